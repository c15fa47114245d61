/* How the environments of two runs differ, and how much that matters. */
#pragma once

#include "core/model/measurement.h"

/* The keys that both have with different values, of those that can change a result. */
kp_differences kp_environment_differences(kp_arena *arena, const kp_properties *base,
                                          const kp_properties *head);
/* The same for a measurement's two runs. Two testbeds with no other difference differ in that. */
kp_differences kp_measurement_differences(kp_arena *arena, const kp_measurement *measurement);

/* From the least to the most. A patch to the operating system counts as the same. */
typedef enum { KP_SAME_ENVIRONMENT, KP_OTHER_SOFTWARE, KP_OTHER_HARDWARE } kp_mismatch;
kp_mismatch kp_mismatch_of(kp_arena *arena, const kp_differences *differences);

/* The version's major and minor release: "3.11.9" gives "3.11", and "2.1.0+cu118" "2.1+cu118". */
const char *kp_release_of(kp_arena *arena, const char *version);
