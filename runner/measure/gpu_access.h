/* A program whose CUDA cannot reach the GPU often goes on with the CPU, as if the machine had none.
 * Its times would then pass for the GPU's. */
#pragma once

#include "runner/measure/scheduler.h"

/* For a harness program, all of whose results have one device. */
bool gpu_access_ran_on(const kp_results *results, const char *device);

/* Judges a side's survey, which gave `results` and traced its libraries into `trace_dir`. KP_FAILED
 * if the job has a GPU, and the suite looked for it and cannot have found it. */
KP_CHECKED kp_status gpu_access_check(scheduler *s, kp_arena *scratch, const tool *driver,
                                      const tool_target *target, const kp_results *results,
                                      const char *trace_dir, kp_error *err);
