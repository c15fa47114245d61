/* The warnings that follow from a measurement and its judged rows. They explain, and decide
 * nothing.
 */
#pragma once

#include "core/compare/report.h"

/* `differences` are those of the runs' environments. */
void kp_report_warn_of_runs(kp_report *report, kp_arena *arena, const kp_differences *differences);
void kp_report_warn_of_rows(kp_report *report, kp_arena *arena);
