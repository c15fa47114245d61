/* What this machine adds to a result file's environment. */
#pragma once

#include "core/model/properties.h"

/* `gpu_choice` may be NULL. */
KP_CHECKED kp_status machine_describe(kp_properties *out, kp_arena *arena, const char *gpu_choice,
                                      kp_error *err);
/* Adds what the file does not say, unless it names another GPU or CPU. */
void machine_complete(kp_properties *of_file, kp_arena *arena, const kp_properties *machine,
                      const char *file_name);
