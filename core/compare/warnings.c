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
        kp_warn(&report->warnings, arena, "base_failed", "The base %s, so nothing was compared: %s",
                base->unavailable ? "could not be built here" : "does not build", base->error);
    if (!kp_run_exists(base))
        kp_warn(&report->warnings, arena, "no_base",
                "There is no measured commit to compare the head with.");
}

static void warn_of_environment(kp_report *report, kp_arena *arena, const kp_differences *fields)
{
    kp_buf keys = {.arena = arena};
    for (size_t i = 0; i < fields->count; i++)
        kp_buf_printf(&keys, "%s%s", i ? ", " : "", fields->items[i].key);
    if (fields->count)
        kp_warn(&report->warnings, arena, "environment_mismatch",
                "Base and head ran in environments that differ in %s.", kp_buf_text(&keys))
            ->fields = *fields;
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

void kp_report_warn_of_runs(kp_report *report, kp_arena *arena, const kp_differences *differences)
{
    warn_of_builds(report, arena);
    warn_of_environment(report, arena, differences);
    if (report->measurement->evidence != KP_PAIRED)
        warn_of_unknown_gpu(report, arena);
    if (report->measurement->kernels.unchecked)
        kp_warn(&report->warnings, arena, "kernels_unchecked", "%s",
                report->measurement->kernels.unchecked);
    const kp_warnings *given = &report->measurement->warnings;
    for (size_t i = 0; i < given->count; i++)
        *KP_PUSH(arena, &report->warnings) = given->items[i];
}

static bool is_skewed(const kp_result *result)
{
    return result && result->figures.value > 0 && result->figures.mean > 0 &&
           (result->figures.mean > 2 * result->figures.value ||
            result->figures.value > 2 * result->figures.mean);
}

void kp_report_warn_of_rows(kp_report *report, kp_arena *arena)
{
    size_t cut_short = 0, output_changed = 0, work_changed = 0, lack_history = 0, skewed = 0;
    const char *skewed_name = NULL;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        cut_short += row->cut_short;
        output_changed += row->output_changed;
        lack_history += row->cause == KP_CAUSE_SLOWER_WITHOUT_HISTORY && !row->acknowledgement;
        work_changed += row->work.rate_unit != NULL;
        /* The paired rule weighs the means itself. */
        if (row->measurement->evidence != KP_PAIRED && row->status != KP_ROW_IGNORED &&
            (is_skewed(row->sides[KP_BASE]) || is_skewed(row->sides[KP_HEAD])) && skewed++ == 0)
            skewed_name = row->benchmark->id.name;
    }
    if (report->counts[KP_ROW_REMOVED])
        kp_warn(&report->warnings, arena, "benchmarks_removed", "The head lacks %s of the base.",
                benchmarks(arena, report->counts[KP_ROW_REMOVED]));
    /* A runner's own warning says more. */
    if (cut_short && !kp_warnings_have(&report->warnings, "budget_reached"))
        kp_warn(&report->warnings, arena, "budget_reached",
                "The budget ended before %s had settled. A larger budget in kernelpace.yml gives "
                "surer verdicts.",
                benchmarks(arena, cut_short));
    if (output_changed)
        kp_warn(&report->warnings, arena, "output_changed",
                "The output of %s changed. Check that the new result is right.",
                benchmarks(arena, output_changed));
    if (work_changed)
        kp_warn(&report->warnings, arena, "work_changed",
                "The work in one iteration of %s changed, so the rate is judged, and not the time.",
                benchmarks(arena, work_changed));
    if (lack_history)
        kp_warn(&report->warnings, arena, "no_history",
                "The noise of %s is unknown until the base's branch has %d runs on this testbed. "
                "Until then, only a large slowdown fails.",
                benchmarks(arena, lack_history), KP_LEAST_HISTORY);
    if (skewed)
        kp_warn(&report->warnings, arena, "skewed_samples",
                "In %s, such as %s, the mean is far from the median. A compile or a warm-up may be "
                "inside the timing.",
                benchmarks(arena, skewed), skewed_name);
}
