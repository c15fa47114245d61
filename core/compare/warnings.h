/* The warnings that follow from a measurement and its judged rows. */
#pragma once

#include "core/compare/report.h"

void kp_report_warn(kp_report *report, kp_arena *arena);
