#include "core/compare/warnings.h"

static const char *benchmarks(kp_arena *arena, size_t count)
{
    return kp_sprintf(arena, "%zu benchmark%s", count, count == 1 ? "" : "s");
}

static void warn_of_builds(kp_report *report, kp_arena *arena)
{
    const kp_run *base = &report->measurement->runs[KP_BASE];
    const kp_run *head = &report->measurement->runs[KP_HEAD];
    if (head->error)
        kp_warn(&report->warnings, arena, "head_failed", "The head does not build: %s",
                head->error);
    if (base->error)
        kp_warn(&report->warnings, arena, "base_failed",
                "The base does not build, so nothing was compared: %s", base->error);
    if (!base->commit.sha)
        kp_warn(&report->warnings, arena, "no_base", "The head has no commit to be compared with.");
}

/* These describe the moment, the machine's identity or the code under test. */
static bool may_differ(const char *key)
{
    return kp_after(key, "host.") || kp_after(key, "state.") || kp_after(key, "build.");
}

static void warn_of_environment(kp_report *report, kp_arena *arena)
{
    const kp_properties *base = &report->measurement->runs[KP_BASE].results.environment;
    const kp_properties *head = &report->measurement->runs[KP_HEAD].results.environment;
    kp_warning warning = {.code = "environment_mismatch"};
    kp_buf keys = {.arena = arena};
    for (size_t i = 0; i < base->count; i++) {
        const kp_property *before = &base->items[i];
        const char *after = kp_properties_get(head, before->key);
        if (!after || may_differ(before->key) || kp_equal(before->value, after))
            continue;
        *KP_PUSH(arena, &warning.fields) = (kp_difference){before->key, before->value, after};
        kp_buf_printf(&keys, "%s%s", keys.size ? ", " : "", before->key);
    }
    if (warning.fields.count == 0)
        return;
    warning.message = kp_sprintf(arena, "Base and head ran in environments that differ in %s.",
                                 kp_buf_text(&keys));
    *KP_PUSH(arena, &report->warnings) = warning;
}

static void warn_of_rows(kp_report *report, kp_arena *arena)
{
    size_t cut_short = 0, output_changed = 0, removed = report->counts[KP_ROW_REMOVED];
    for (size_t i = 0; i < report->rows.count; i++) {
        cut_short += report->rows.items[i].cut_short;
        output_changed += report->rows.items[i].output_changed;
    }
    if (removed)
        kp_warn(&report->warnings, arena, "benchmarks_removed", "The head lacks %s of the base.",
                benchmarks(arena, removed));
    if (cut_short)
        kp_warn(&report->warnings, arena, "budget_reached",
                "The budget ended before %s had settled. A larger budget in kernelpace.yml gives "
                "surer verdicts.",
                benchmarks(arena, cut_short));
    if (output_changed)
        kp_warn(&report->warnings, arena, "output_changed",
                "The output of %s changed. Check that the new result is right.",
                benchmarks(arena, output_changed));
}

void kp_report_warn(kp_report *report, kp_arena *arena)
{
    warn_of_builds(report, arena);
    warn_of_environment(report, arena);
    const kp_warnings *seen_by_runner = &report->measurement->warnings;
    for (size_t i = 0; i < seen_by_runner->count; i++)
        *KP_PUSH(arena, &report->warnings) = seen_by_runner->items[i];
    warn_of_rows(report, arena);
}
