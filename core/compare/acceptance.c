#include "core/compare/acceptance.h"

#include "core/base/crypto.h"

#include <math.h>

typedef KP_LIST(const kp_acknowledgement *) acknowledgement_list;

/* Values of two jobs differ by about this much, and a noisy change from the true one. */
static const double drift_between_jobs = 0.10, most_excused_by_noise = 0.25;

static bool can_be_accepted(kp_cause cause)
{
    return kp_causes[cause].acceptance != KP_ACCEPT_NEVER;
}

kp_accepted kp_accepted_in(kp_arena *arena, const kp_measurement *measurement)
{
    kp_accepted accepted = {0};
    for (size_t i = 0; i < measurement->acknowledgements.count; i++) {
        const kp_acknowledgement *given = &measurement->acknowledgements.items[i];
        if (!given->benchmark.name || !kp_equal(given->testbed, measurement->testbed))
            continue;
        kp_benchmark_id id = given->benchmark;
        acknowledgement_list *list = kp_id_map_get(&accepted.by_benchmark, id);
        if (!list)
            kp_id_map_put(&accepted.by_benchmark, arena, id,
                          list = KP_NEW(arena, acknowledgement_list, 1));
        *KP_PUSH(arena, list) = given;
    }
    return accepted;
}

/* It holds until even the interval's best end is worse by the threshold again, or the change itself
 * is far worse. */
static bool covers_slowdown(const kp_acknowledgement *given, const kp_row *row)
{
    /* Every growth from zero is the same change, so there the value is the size. */
    if (row->change == -1)
        return given->change == -1 && row->values[KP_HEAD] <= given->head * (1 + row->threshold);
    double accepted = 1 + given->change;
    return accepted / (1 + fmax(row->change, row->high)) <= 1 + row->threshold &&
           accepted / (1 + row->change) <= 1 + fmax(row->threshold, most_excused_by_noise);
}

static bool covers(const kp_acknowledgement *given, const kp_row *row)
{
    switch (kp_causes[row->cause].acceptance) {
    case KP_ACCEPT_SAME_CAUSE:
    case KP_ACCEPT_ONE_HEAD:
        return given->cause == row->cause;
    case KP_ACCEPT_SLOWDOWN:
        return kp_causes[given->cause].acceptance == KP_ACCEPT_SLOWDOWN &&
               covers_slowdown(given, row);
    case KP_ACCEPT_CHANGE:
        return given->cause == row->cause &&
               fabs(kp_worsening(given->head, row->values[KP_HEAD], false)) <=
                   log1p(fmax(row->threshold, drift_between_jobs));
    case KP_ACCEPT_NEVER:
        break;
    }
    return false;
}

void kp_accepted_apply(const kp_accepted *accepted, kp_arena *arena, kp_row *row)
{
    row->conclusion = kp_causes[row->cause].conclusion;
    if (!can_be_accepted(row->cause))
        return;
    const acknowledgement_list *list = kp_id_map_get(&accepted->by_benchmark, row->benchmark->id);
    for (size_t i = 0; list && i < list->count && !row->acknowledgement; i++) {
        const kp_acknowledgement *given = list->items[i];
        if (covers(given, row)) {
            row->acknowledgement = given;
            row->conclusion = KP_PASS;
            row->reason = kp_sprintf(arena, "acknowledged by %s: %s", given->by, given->reason);
        } else if (row->cause == KP_CAUSE_REGRESSION && given->change < 0) {
            row->reason = kp_sprintf(arena, "clearly worse than the %.1f%% that %s acknowledged",
                                     100 * given->change, given->by);
        }
    }
}

const kp_acknowledgement *kp_shortfall_acknowledgement(const kp_measurement *measurement,
                                                       kp_shortfall shortfall)
{
    for (size_t i = 0; i < measurement->acknowledgements.count; i++) {
        const kp_acknowledgement *given = &measurement->acknowledgements.items[i];
        if (given->cause == shortfall.cause && kp_equal(given->testbed, shortfall.testbed))
            return given;
    }
    return NULL;
}

bool kp_row_awaits_acceptance(const kp_row *row)
{
    return can_be_accepted(row->cause) && !row->acknowledgement;
}

bool kp_shortfall_awaits_acceptance(const kp_shortfall *shortfall)
{
    return can_be_accepted(shortfall->cause) && !shortfall->acknowledgement;
}

static size_t count_acceptable(const kp_report *report)
{
    size_t count = 0;
    for (size_t i = 0; i < report->rows.count; i++)
        count += kp_row_awaits_acceptance(&report->rows.items[i]);
    for (size_t i = 0; i < report->shortfalls.count; i++)
        count += kp_shortfall_awaits_acceptance(&report->shortfalls.items[i]);
    return count;
}

static const char *fingerprint_of(kp_arena *arena, const kp_report *report)
{
    kp_arena scratch = {0};
    kp_writer all = kp_writer_new(&scratch);
    kp_write_string(&all, NULL, report->measurement->runs[KP_HEAD].commit.sha);
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        if (!can_be_accepted(row->cause))
            continue;
        const char *const texts[] = {kp_causes[row->cause].code, row->measurement->testbed,
                                     row->benchmark->id.suite, row->benchmark->id.name,
                                     row->benchmark->id.instrument};
        for (size_t j = 0; j < KP_COUNT(texts); j++)
            kp_write_string(&all, NULL, texts[j]);
        kp_buf_append(&all.text, (kp_str){(const char *)row->values, sizeof row->values});
    }
    for (size_t i = 0; i < report->shortfalls.count; i++) {
        kp_write_string(&all, NULL, kp_causes[report->shortfalls.items[i].cause].code);
        kp_write_string(&all, NULL, report->shortfalls.items[i].testbed);
    }
    const char *hash = kp_sprintf(arena, "%.32s", kp_sha256(&scratch, kp_buf_str(&all.text)));
    kp_arena_free(&scratch);
    return hash;
}

void kp_report_list_acceptable(kp_report *report, kp_arena *arena)
{
    report->acceptable = count_acceptable(report);
    report->fingerprint = fingerprint_of(arena, report);
}
