/* From a report's causes to its conclusion and its summary. */
#pragma once

#include "core/compare/environment.h"
#include "core/compare/report.h"

/* Adds the causes that one measurement has as a whole. Its rows have been judged. */
void kp_report_find_shortfalls(kp_report *report, kp_arena *arena, kp_mismatch mismatch);
/* Sets the cause, the conclusion and the summary, from the rows, their counts and the shortfalls.
 */
void kp_report_conclude(kp_report *report, kp_arena *arena);
