#include "core/report/unaffected.h"

#include "core/base/map.h"

size_t kp_rows_before_unaffected(const kp_report *report)
{
    size_t count = report->rows.count;
    while (count && report->rows.items[count - 1].unaffected)
        count--;
    return count;
}

size_t kp_rows_notable(const kp_report *report)
{
    size_t in_tables = kp_rows_before_unaffected(report);
    size_t count =
        report->rows.count - report->counts[KP_ROW_UNTOUCHED] - report->counts[KP_ROW_IGNORED];
    while (count < in_tables && kp_row_has_news(&report->rows.items[count]))
        count++;
    return count;
}

kp_unaffected_groups kp_group_unaffected(kp_arena *arena, const kp_report *report, size_t most)
{
    kp_unaffected_groups groups = {0};
    kp_map by_reason = {0};
    for (size_t i = kp_rows_before_unaffected(report); i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        const char *reason = row->cause == KP_CAUSE_UNGUARDED
                                 ? kp_sprintf(arena, "unguarded: %s", row->reason)
                                 : row->reason;
        if (groups.count >= most && !kp_map_get(&by_reason, reason))
            reason = "other reasons, which the report's JSON and CSV give";
        kp_unaffected_group *group = kp_map_get(&by_reason, reason);
        if (!group) {
            *KP_PUSH(arena, &groups) = group = KP_NEW(arena, kp_unaffected_group, 1);
            group->reason = reason;
            kp_map_put(&by_reason, arena, reason, group);
        }
        *KP_PUSH(arena, &group->names) = row->benchmark->id.name;
    }
    return groups;
}
