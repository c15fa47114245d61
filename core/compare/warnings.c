#include "core/compare/warnings.h"

#include "core/stats/unpaired.h"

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
    if (!kp_run_exists(base))
        kp_warn(&report->warnings, arena, "no_base",
                "There is no measured commit to compare the head with.");
}

/* These describe the moment, the machine's identity or the code under test. */
static bool may_differ(const char *key)
{
    return kp_after(key, "host.") || kp_after(key, "state.") || kp_after(key, "build.");
}

kp_differences kp_environment_differences(kp_arena *arena, const kp_properties *base,
                                          const kp_properties *head)
{
    kp_differences found = {0};
    for (size_t i = 0; i < base->count; i++) {
        const kp_property *before = &base->items[i];
        const char *after = kp_properties_get(head, before->key);
        if (after && !may_differ(before->key) && !kp_equal(before->value, after))
            *KP_PUSH(arena, &found) = (kp_difference){before->key, before->value, after};
    }
    return found;
}

static void warn_of_environment(kp_report *report, kp_arena *arena)
{
    const kp_properties *base = &report->measurement->runs[KP_BASE].results.environment;
    const kp_properties *head = &report->measurement->runs[KP_HEAD].results.environment;
    kp_warning warning = {.code = "environment_mismatch",
                          .fields = kp_environment_differences(arena, base, head)};
    kp_buf keys = {.arena = arena};
    for (size_t i = 0; i < warning.fields.count; i++)
        kp_buf_printf(&keys, "%s%s", i ? ", " : "", warning.fields.items[i].key);
    const kp_measurement *measurement = report->measurement;
    if (measurement->base_testbed && warning.fields.count == 0) {
        *KP_PUSH(arena, &warning.fields) =
            (kp_difference){"testbed", measurement->base_testbed, measurement->testbed};
        kp_buf_puts(&keys, "their testbed");
    }
    if (warning.fields.count == 0)
        return;
    warning.message = kp_sprintf(arena, "Base and head ran in environments that differ in %s.",
                                 kp_buf_text(&keys));
    *KP_PUSH(arena, &report->warnings) = warning;
}

/* One side names its GPU and the other does not, so a change of card would go unseen. */
static void warn_of_unknown_gpu(kp_report *report, kp_arena *arena)
{
    const kp_run *runs = report->measurement->runs;
    for (kp_side side = 0; side < KP_SIDES && kp_run_exists(&runs[KP_BASE]); side++) {
        const char *theirs =
            kp_properties_get(&runs[kp_other(side)].results.environment, "gpu.name");
        if (theirs && !kp_properties_get(&runs[side].results.environment, "gpu.name"))
            kp_warn(&report->warnings, arena, "gpu_unknown",
                    "The %s's GPU is unknown, and may not be the %s's %s.", kp_side_names[side],
                    kp_side_names[kp_other(side)], theirs);
    }
}

void kp_report_warn_of_runs(kp_report *report, kp_arena *arena)
{
    warn_of_builds(report, arena);
    warn_of_environment(report, arena);
    if (report->measurement->evidence != KP_PAIRED)
        warn_of_unknown_gpu(report, arena);
    const kp_warnings *given = &report->measurement->warnings;
    for (size_t i = 0; i < given->count; i++)
        *KP_PUSH(arena, &report->warnings) = given->items[i];
}

static bool is_skewed(const kp_result *result)
{
    return result && result->value > 0 && result->mean > 0 &&
           (result->mean > 2 * result->value || result->value > 2 * result->mean);
}

void kp_report_warn_of_rows(kp_report *report, kp_arena *arena)
{
    size_t cut_short = 0, output_changed = 0, lack_history = 0, skewed = 0;
    const char *skewed_name = NULL;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        cut_short += row->cut_short;
        output_changed += row->output_changed;
        lack_history += row->lacks_history;
        /* The paired rule weighs the means itself. */
        if (row->measurement->evidence != KP_PAIRED && row->status != KP_ROW_IGNORED &&
            (is_skewed(row->sides[KP_BASE]) || is_skewed(row->sides[KP_HEAD])) && skewed++ == 0)
            skewed_name = row->benchmark->name;
    }
    if (report->counts[KP_ROW_REMOVED])
        kp_warn(&report->warnings, arena, "benchmarks_removed", "The head lacks %s of the base.",
                benchmarks(arena, report->counts[KP_ROW_REMOVED]));
    if (cut_short)
        kp_warn(&report->warnings, arena, "budget_reached",
                "The budget ended before %s had settled. A larger budget in kernelpace.yml gives "
                "surer verdicts.",
                benchmarks(arena, cut_short));
    if (output_changed)
        kp_warn(&report->warnings, arena, "output_changed",
                "The output of %s changed. Check that the new result is right.",
                benchmarks(arena, output_changed));
    if (lack_history)
        kp_warn(&report->warnings, arena, "no_history",
                "The noise of %s is unknown until the base's branch has %d runs on this testbed. "
                "Until then, only a slowdown by a factor of 2 fails.",
                benchmarks(arena, lack_history), KP_LEAST_HISTORY);
    if (skewed)
        kp_warn(&report->warnings, arena, "skewed_samples",
                "In %s, such as %s, the mean is far from the median. A compile or a warm-up may be "
                "inside the timing.",
                benchmarks(arena, skewed), skewed_name);
}
