#include "core/compare/report.h"

#include "core/compare/conclusion.h"
#include "core/compare/row.h"
#include "core/compare/warnings.h"
#include "core/stats/unpaired.h"

#include <math.h>
#include <stdlib.h>

const char *const kp_row_status_names[] = {"failed",  "regression", "improvement", "inconclusive",
                                           "new",     "removed",    "skipped",     "untouched",
                                           "ignored", NULL};

/* One row for each benchmark of either side. */
static void match_rows(kp_report *report, kp_arena *arena)
{
    const kp_run *runs = report->measurement->runs;
    size_t most = runs[KP_BASE].results.benchmarks.count + runs[KP_HEAD].results.benchmarks.count;
    report->rows.items = KP_NEW(arena, kp_row, most);
    report->rows.capacity = most;

    kp_id_map rows = {0};
    kp_map_reserve(&rows.table, arena, most / 2);
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        for (size_t i = 0; i < runs[side].results.benchmarks.count; i++) {
            const kp_result *result = &runs[side].results.benchmarks.items[i];
            kp_benchmark_id id = result->id;
            kp_row *row = kp_id_map_get(&rows, id);
            if (!row) {
                row = &report->rows.items[report->rows.count];
                *row = (kp_row){.benchmark = result,
                                .measurement = report->measurement,
                                .position = report->rows.count++};
                kp_id_map_put(&rows, arena, id, row);
            }
            row->sides[side] = result;
        }
    }
}

/* A paired job counts those that failed part way too, as the runner did when it decided to stop.
 * A guard pair is no test by the rule. */
static size_t count_compared(const kp_report *report)
{
    size_t compared = 0;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        const kp_result *head = row->sides[KP_HEAD];
        if (report->measurement->evidence == KP_PAIRED)
            compared += head && head->pairs.count > 0 && !head->unaffected;
        else
            compared += row->sides[KP_BASE] && head &&
                        !isnan(row->sides[KP_BASE]->figures.value + head->figures.value);
    }
    return compared;
}

/* Whatever else blocks a merge stands between the regressions and the improvements. */
static int rank(const kp_row *row)
{
    if (row->unaffected)
        return 2 * KP_ROW_STATUSES;
    bool blocks = kp_causes[row->cause].conclusion >= KP_INCOMPLETE;
    return blocks && row->status > KP_ROW_REGRESSION ? 2 * KP_ROW_REGRESSION + 1
                                                     : 2 * (int)row->status;
}

static int in_report_order(const void *first, const void *second)
{
    const kp_row *a = first, *b = second;
    if (rank(a) != rank(b))
        return rank(a) - rank(b);
    if (a->status == KP_ROW_REGRESSION && a->conclusion != b->conclusion)
        return a->conclusion > b->conclusion ? -1 : 1;
    if (a->status == KP_ROW_REGRESSION && a->change != b->change)
        return a->change < b->change ? -1 : 1;
    if (a->status == KP_ROW_IMPROVEMENT && a->change != b->change)
        return a->change > b->change ? -1 : 1;
    if (a->cause != b->cause)
        return a->cause > b->cause ? -1 : 1;
    if (kp_row_has_news(a) != kp_row_has_news(b))
        return kp_row_has_news(a) ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static void add_totals(kp_report *report)
{
    double log_sum = 0;
    size_t compared = 0;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        report->counts[row->status]++;
        report->unaffected += row->unaffected;
        if (isfinite(log1p(row->change))) {
            log_sum += log1p(row->change);
            compared++;
        }
    }
    report->geomean = compared ? expm1(log_sum / (double)compared) : 0;
}

/* The first regression or improvement. In a report that blocks, only a row that blocks too may
 * stand for it, or a gain or an accepted loss would draw the eye from the failure. */
static void find_impact(kp_report *report)
{
    bool blocks = report->conclusion >= KP_INCOMPLETE;
    for (size_t i = 0; !report->impact_row && i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        bool has_changed = row->status == KP_ROW_REGRESSION ||
                           (row->status == KP_ROW_IMPROVEMENT && !blocks && isfinite(row->change));
        if (has_changed && (!blocks || row->conclusion >= KP_INCOMPLETE)) {
            report->impact_row = row;
            report->impact = row->change;
        }
    }
}

void kp_report_make(kp_report *out, kp_arena *arena, const kp_measurement *measurement)
{
    *out = (kp_report){.measurement = measurement, .conclusion = KP_PASS};
    match_rows(out, arena);
    kp_differences differences = kp_measurement_differences(arena, measurement);
    kp_report_warn_of_runs(out, arena, &differences);
    kp_judging judging = {.policy = &measurement->policy, .compared = count_compared(out)};
    judging.quantiles = kp_quantiles_for(judging.compared);
    judging.unpaired_quantiles = KP_NEW(arena, double, KP_MOST_HISTORY);
    judging.mismatch = kp_mismatch_of(arena, &differences);
    judging.accepted = kp_accepted_in(arena, measurement);
    for (size_t i = 0; i < out->rows.count; i++)
        kp_row_judge(&out->rows.items[i], arena, &judging);
    qsort(out->rows.items, out->rows.count, sizeof *out->rows.items, in_report_order);
    add_totals(out);
    kp_report_warn_of_rows(out, arena);
    kp_report_find_shortfalls(out, arena, judging.mismatch);
    kp_report_conclude(out, arena);
    find_impact(out);
}

static void add_section(kp_report *report, kp_arena *arena, const kp_report *section)
{
    for (size_t i = 0; i < section->rows.count; i++) {
        kp_row *row = KP_PUSH(arena, &report->rows);
        *row = section->rows.items[i];
        row->position = report->rows.count;
    }
    for (size_t i = 0; i < section->warnings.count; i++) {
        kp_warning *warning = KP_PUSH(arena, &report->warnings);
        *warning = section->warnings.items[i];
        warning->testbed = section->measurement->testbed;
    }
    for (size_t i = 0; i < section->shortfalls.count; i++)
        *KP_PUSH(arena, &report->shortfalls) = section->shortfalls.items[i];
}

void kp_report_join(kp_report *out, kp_arena *arena, const kp_measurement *measurements,
                    size_t count)
{
    if (count == 1) {
        kp_report_make(out, arena, measurements);
        return;
    }
    *out = (kp_report){.measurement = measurements, .conclusion = KP_PASS};
    for (size_t i = 0; i < count; i++) {
        kp_report *section = KP_PUSH(arena, &out->sections);
        kp_report_make(section, arena, &measurements[i]);
        add_section(out, arena, section);
    }
    if (out->rows.count)
        qsort(out->rows.items, out->rows.count, sizeof *out->rows.items, in_report_order);
    add_totals(out);
    kp_report_conclude(out, arena);
    find_impact(out);
}

const kp_report *kp_report_sections(size_t *out_count, const kp_report *report)
{
    *out_count = report->sections.count ? report->sections.count : 1;
    return report->sections.count ? report->sections.items : report;
}

bool kp_report_is_all_unaffected(const kp_report *report)
{
    size_t rows = 0;
    for (int status = 0; status < KP_ROW_STATUSES; status++)
        rows += report->counts[status];
    return report->unaffected && report->unaffected + report->counts[KP_ROW_IGNORED] == rows;
}
