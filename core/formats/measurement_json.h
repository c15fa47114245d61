/* A measurement on its way from a runner to the server. */
#pragma once

#include "core/model/measurement.h"

void kp_measurement_write(kp_writer *writer, const kp_measurement *measurement);
/* Strings are borrowed from `object`. */
KP_CHECKED kp_status kp_measurement_read(kp_measurement *out, kp_arena *arena,
                                         const kp_json *object, kp_error *err);
