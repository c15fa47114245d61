#include "core/compare/conclusion.h"

#include "core/compare/acceptance.h"

#include <string.h>

static void add_shortfall(kp_report *report, kp_arena *arena, kp_cause cause, const char *testbed)
{
    kp_shortfall shortfall = {cause, .testbed = testbed};
    shortfall.acknowledgement = kp_shortfall_acknowledgement(report->measurement, shortfall);
    *KP_PUSH(arena, &report->shortfalls) = shortfall;
}

/* Only a paired job with no filter knows that its list is whole. */
static bool head_measures_nothing(const kp_report *report)
{
    const kp_measurement *measurement = report->measurement;
    if (measurement->evidence != KP_PAIRED || measurement->filter ||
        measurement->kernels.stands_alone || measurement->runs[KP_HEAD].partial)
        return false;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        const kp_result *head = row->sides[KP_HEAD];
        bool runs = (head && head->status == KP_RESULT_OK) || kp_result_is_out_of_budget(head);
        if (row->status != KP_ROW_IGNORED && (runs || row->unaffected))
            return false;
    }
    return report->rows.count == 0 || report->counts[KP_ROW_IGNORED] < report->rows.count;
}

void kp_report_find_shortfalls(kp_report *report, kp_arena *arena, kp_mismatch mismatch)
{
    const kp_measurement *measurement = report->measurement;
    const kp_run *base = &measurement->runs[KP_BASE];
    const char *testbed = measurement->testbed;
    if (measurement->runs[KP_HEAD].error)
        add_shortfall(report, arena, KP_CAUSE_HEAD_DOES_NOT_BUILD, testbed);
    else if (head_measures_nothing(report))
        add_shortfall(report, arena, KP_CAUSE_NOTHING_MEASURED, testbed);

    if (base->error && base->unavailable)
        add_shortfall(report, arena, KP_CAUSE_BASE_UNAVAILABLE, testbed);
    else if (base->error)
        add_shortfall(report, arena, KP_CAUSE_BASE_DOES_NOT_BUILD, testbed);
    else if (!kp_run_exists(base))
        add_shortfall(report, arena, KP_CAUSE_NO_BASE, testbed);
    if (kp_kernel_findings_forbidden(&measurement->kernels))
        add_shortfall(report, arena, KP_CAUSE_FAIL_ON, testbed);
    if (measurement->kernels.unchecked)
        add_shortfall(report, arena, KP_CAUSE_KERNELS_UNCHECKED, testbed);
    /* A faster machine can hide a slowdown as well as a slower one can feign it. */
    if (mismatch == KP_OTHER_HARDWARE && measurement->evidence != KP_PAIRED)
        add_shortfall(report, arena, KP_CAUSE_OTHER_HARDWARE, testbed);

    for (size_t i = 0; i < measurement->shortfalls.count; i++)
        add_shortfall(report, arena, measurement->shortfalls.items[i].cause,
                      measurement->shortfalls.items[i].testbed);
}

static const char *counts_text(kp_arena *arena, const kp_report *report)
{
    size_t acknowledged[KP_ROW_STATUSES] = {0};
    for (size_t i = 0; i < report->rows.count; i++)
        acknowledged[report->rows.items[i].status] += report->rows.items[i].acknowledgement != NULL;
    kp_buf text = {.arena = arena};
    for (int status = 0; status < KP_ROW_STATUSES; status++) {
        size_t unaffected = status == KP_ROW_UNTOUCHED ? report->unaffected : 0;
        size_t count = report->counts[status] - unaffected;
        bool noun = status == KP_ROW_REGRESSION || status == KP_ROW_IMPROVEMENT;
        if (count)
            kp_buf_printf(&text, "%s%zu %s%s", text.size ? ", " : "", count,
                          kp_row_status_names[status], noun && count > 1 ? "s" : "");
        if (acknowledged[status])
            kp_buf_printf(&text, " (%zu acknowledged)", acknowledged[status]);
        if (unaffected)
            kp_buf_printf(&text, "%s%zu unaffected", text.size ? ", " : "", unaffected);
    }
    return kp_buf_text(&text);
}

static bool has_verdict(const kp_row *row)
{
    bool was_compared = row->status == KP_ROW_REGRESSION || row->status == KP_ROW_IMPROVEMENT ||
                        row->status == KP_ROW_UNTOUCHED || row->status == KP_ROW_INCONCLUSIVE;
    return was_compared || row->acknowledgement;
}

/* The words for the sections that only inspected kernels; NULL if there are none. */
static const char *inspection_text(kp_arena *arena, const kp_report *report)
{
    int64_t compared = 0, changed = 0;
    size_t count = report->sections.count ? report->sections.count : 1;
    const kp_report *sections = report->sections.count ? report->sections.items : report;
    for (size_t i = 0; i < count; i++) {
        const kp_kernel_findings *findings = &sections[i].measurement->kernels;
        compared += findings->stands_alone ? findings->compared : 0;
        changed += findings->stands_alone ? findings->changed : 0;
    }
    return compared ? kp_sprintf(arena, "%jd of %jd kernels changed, and nothing was timed",
                                 (intmax_t)changed, (intmax_t)compared)
                    : NULL;
}

/* The causes speak of time, but a benchmark may count bytes. */
static const char *in_words_for_its_rows(kp_arena *arena, const kp_report *report, const char *text)
{
    const char *word = strstr(text, "slower");
    for (size_t i = 0; word && i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        bool is_meant = row->cause == report->cause && !row->acknowledgement;
        if (is_meant && !kp_unit_tells_speed(kp_row_unit(row, KP_HEAD)))
            return kp_sprintf(arena, "%.*sworse%s", (int)(word - text), text,
                              word + strlen("slower"));
    }
    return text;
}

void kp_report_conclude(kp_report *report, kp_arena *arena)
{
    size_t rows_with[KP_CAUSES] = {0};
    const char *inspected = inspection_text(arena, report);
    kp_cause gravest = inspected ? KP_CAUSE_NONE : KP_CAUSE_NOTHING_JUDGED;
    for (size_t i = 0; i < report->rows.count; i++)
        if (has_verdict(&report->rows.items[i]))
            gravest = KP_CAUSE_NONE;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        if (row->acknowledgement)
            continue;
        rows_with[row->cause]++;
        gravest = row->cause > gravest ? row->cause : gravest;
    }
    for (size_t i = 0; i < report->shortfalls.count; i++) {
        const kp_shortfall *shortfall = &report->shortfalls.items[i];
        if (!shortfall->acknowledgement && shortfall->cause > gravest)
            gravest = shortfall->cause;
    }

    kp_report_list_acceptable(report, arena);
    report->cause = gravest;
    report->conclusion = kp_causes[gravest].conclusion;
    const char *counts = counts_text(arena, report);
    if (!*counts && inspected)
        counts = inspected;
    if (gravest == KP_CAUSE_NONE) {
        report->summary = counts;
        return;
    }
    report->summary =
        in_words_for_its_rows(arena, report, kp_cause_text(arena, gravest, rows_with[gravest]));
    if (*counts)
        report->summary = kp_sprintf(arena, "%s (%s)", report->summary, counts);
}
