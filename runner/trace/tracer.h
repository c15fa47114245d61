/* Having a command's processes record what they do on the GPU, whatever its tool. */
#pragma once

#include "core/formats/gpu_trace.h"
#include "runner/tools/tool.h"

/* Gives the target the variables for that, and an empty folder for the traces. It slows launches,
 * so the run must not be timed. */
KP_CHECKED kp_status tracer_attach(const char **out_folder, tool_target *target, kp_arena *arena,
                                   kp_error *err);
/* Call it once the processes have ended. KP_NOT_FOUND if none of them started CUDA; any other error
 * says why the trace is not whole. */
KP_CHECKED kp_status tracer_read(kp_gpu_trace *out, kp_arena *arena, const char *folder,
                                 kp_error *err);
