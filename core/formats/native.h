/* Our own result file, which docs/results.md describes. */
#pragma once

#include "core/formats/format.h"

extern const kp_format kp_native_format;

/* Reads a result file that stands inside other JSON. Strings are borrowed from it. It passes over
 * "unaffected", which only a measurement may claim. */
KP_CHECKED kp_status kp_native_read(kp_results *out, kp_arena *arena, const kp_json *object,
                                    kp_error *err);
void kp_native_write(kp_writer *writer, const char *key, const kp_results *results);
