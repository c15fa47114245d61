/* The warnings that follow from a measurement and its judged rows. */
#pragma once

#include "core/compare/report.h"

/* Those that the judging of rows needs to know of. */
void kp_report_warn_of_runs(kp_report *report, kp_arena *arena);
void kp_report_warn_of_rows(kp_report *report, kp_arena *arena);

/* The keys that both have with different values, of those that can change a result. */
kp_differences kp_environment_differences(kp_arena *arena, const kp_properties *base,
                                          const kp_properties *head);
