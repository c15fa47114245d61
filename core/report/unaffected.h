/* A report's unaffected rows, which can be hundreds, told by their reasons. Nothing is escaped. */
#pragma once

#include "core/compare/report.h"

typedef struct {
    const char *reason;
    kp_strings names;
} kp_unaffected_group;

typedef KP_LIST(kp_unaffected_group *) kp_unaffected_groups;

/* How many rows stand before the unaffected, which come last. */
size_t kp_rows_before_unaffected(const kp_report *report);
/* How many of those stand before the first that has nothing to say. */
size_t kp_rows_notable(const kp_report *report);
/* In the order of their first rows, and so the unguarded first. Rows that would need more than
 * `most` groups share one more. */
kp_unaffected_groups kp_group_unaffected(kp_arena *arena, const kp_report *report, size_t most);
