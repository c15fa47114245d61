/* Which causes someone has accepted, and which are left to accept. */
#pragma once

#include "core/compare/report.h"

/* A measurement's acknowledgements on its own testbed, by benchmark. */
typedef struct {
    kp_id_map by_benchmark;
} kp_accepted;

kp_accepted kp_accepted_in(kp_arena *arena, const kp_measurement *measurement);
/* Gives a judged row its conclusion, and the oldest acknowledgement that covers its cause. */
void kp_accepted_apply(const kp_accepted *accepted, kp_arena *arena, kp_row *row);
/* The oldest that covers it, or NULL. */
const kp_acknowledgement *kp_shortfall_acknowledgement(const kp_measurement *measurement,
                                                       kp_shortfall shortfall);

bool kp_row_awaits_acceptance(const kp_row *row);
bool kp_shortfall_awaits_acceptance(const kp_shortfall *shortfall);
/* Sets `acceptable` and `fingerprint`. */
void kp_report_list_acceptable(kp_report *report, kp_arena *arena);
