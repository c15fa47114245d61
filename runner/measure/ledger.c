#include "runner/measure/ledger.h"

#include "core/base/crypto.h"
#include "core/compare/work.h"
#include "core/stats/summary.h"

#include <math.h>

/* Keeps a tool with long runs from outweighing its other runs, and from filling the database. */
enum { MOST_SAMPLES_OF_A_PROCESS = 64 };
/* Failures in a row that end a side, if it has never worked and if it has. */
enum { TRIES_IF_BROKEN = 3, TRIES_IF_FLAKY = 5 };

ledger_entry *ledger_add(suite_ledger *suite, kp_arena *arena, const kp_result *result)
{
    kp_result identity = kp_result_named(NULL);
    identity.id = kp_id_copy(arena, result->id);
    identity.group = kp_strdup(arena, result->group);
    kp_properties_merge(&identity.params, arena, &result->params);

    ledger_entry *entry = KP_NEW(arena, ledger_entry, 1);
    entry->sides[KP_BASE] = entry->sides[KP_HEAD] = identity;
    entry->position = suite->entries.count;
    *KP_PUSH(arena, &suite->entries) = entry;
    kp_id_map_put(&suite->by_id, arena, identity.id, entry);
    return entry;
}

static void add_samples(kp_result *kept, kp_arena *arena, const kp_result *result)
{
    size_t count = result->figures.samples.count;
    size_t taken = count < MOST_SAMPLES_OF_A_PROCESS ? count : MOST_SAMPLES_OF_A_PROCESS;
    for (size_t i = 0; i < taken; i++)
        *KP_PUSH(arena, &kept->figures.samples) = result->figures.samples.items[i * count / taken];
    if (count == 0)
        *KP_PUSH(arena, &kept->figures.samples) = result->figures.value;
    kept->figures.value = kp_median(kept->figures.samples.items, kept->figures.samples.count);
}

/* Each is the median over the recorded processes. One that only the survey gives, such as the error
 * of its check, stays as that gave it. */
static void add_metrics(ledger_entry *entry, kp_arena *arena, kp_side side, const kp_result *result,
                        bool recorded)
{
    kp_metrics *kept = &entry->sides[side].metrics;
    kp_metrics_merge(kept, arena, &result->metrics);
    for (size_t i = 0; recorded && i < result->metrics.count; i++) {
        kp_metric *metric = kp_metrics_find(kept, result->metrics.items[i].name);
        kp_numbers *values = kp_map_get(&entry->metric_values[side], metric->name);
        if (!values) {
            values = KP_NEW(arena, kp_numbers, 1);
            kp_map_put(&entry->metric_values[side], arena, metric->name, values);
        }
        *KP_PUSH(arena, values) = metric->value;
        metric->value = kp_median(values->items, values->count);
    }
}

static double best_of(const kp_result *result)
{
    double best = result->figures.value;
    for (size_t i = 0; i < result->figures.samples.count; i++)
        best = (result->figures.better == KP_HIGHER_IS_BETTER ? fmax : fmin)(
            best, result->figures.samples.items[i]);
    return best;
}

static bool is_tried_again(ledger_entry *entry, kp_side side)
{
    bool base_is_unreliable = side == KP_BASE || entry->last_failure[KP_BASE];
    if (!base_is_unreliable || entry->sides[kp_other(side)].status == KP_RESULT_FAILED)
        return false;
    return ++entry->failures[side] < (entry->good_runs[side] ? TRIES_IF_FLAKY : TRIES_IF_BROKEN);
}

static void take_first_run(ledger_entry *entry, kp_arena *arena, kp_side side,
                           const kp_result *result)
{
    kp_result *kept = &entry->sides[side];
    kept->device = kp_strdup(arena, result->device);
    kept->figures.unit = kp_strdup(arena, result->figures.unit);
    kept->figures.better = result->figures.better;
    kept->output_hash = kp_strdup(arena, result->output_hash);
    kept->figures.value = result->figures.value;
    if (result->group && !kp_equal(kept->group, result->group))
        kept->group = kp_strdup(arena, result->group);
    entry->first_best[side] = best_of(result);
}

void entry_record(ledger_entry *entry, kp_arena *arena, kp_side side, const kp_result *result,
                  bool recorded)
{
    kp_result *kept = &entry->sides[side];
    entry->presence[side] = PRESENT;
    if (kept->status != KP_RESULT_OK)
        return;
    if (!entry->good_runs[side])
        take_first_run(entry, arena, side, result);
    /* Some tools turn every exception into a skip. */
    bool only_base_skips =
        result->status == KP_RESULT_SKIPPED && side == KP_BASE && entry_runs_on(entry, KP_HEAD);
    if (result->status == KP_RESULT_FAILED || only_base_skips) {
        entry->last_failure[side] = kp_strdup(arena, result->reason);
        entry->last_ending[side] = result->status;
        if (is_tried_again(entry, side))
            return;
    }
    if (result->status != KP_RESULT_OK) {
        kp_result_end(kept, result->status, kp_strdup(arena, result->reason));
        return;
    }
    if (!kp_equal(kept->figures.unit, result->figures.unit)) {
        entry_fail(entry, side, "its unit changed from one run to the next");
        return;
    }
    entry->good_runs[side]++;
    entry->failures[side] = 0;
    entry->work_varies |= !kp_work_is_steady(kept, result);
    add_metrics(entry, arena, side, result, recorded);
    if (entry->work_varies)
        kp_work_forget(kept);
    kept->figures.batch = result->figures.batch;
    kept->figures.resolution = result->figures.resolution;
    if (recorded)
        add_samples(kept, arena, result);
}

void entry_fail(ledger_entry *entry, kp_side side, const char *reason)
{
    entry->presence[side] = PRESENT;
    kp_result_end(&entry->sides[side], KP_RESULT_FAILED, reason);
}

bool entry_runs_on(const ledger_entry *entry, kp_side side)
{
    return !entry->ignored && entry->presence[side] != ABSENT &&
           entry->sides[side].status == KP_RESULT_OK;
}

bool entry_is_paired(const ledger_entry *entry)
{
    return entry_runs_on(entry, KP_BASE) && entry_runs_on(entry, KP_HEAD);
}

double entry_suspicion(const ledger_entry *entry)
{
    const kp_pairs *pairs = &entry->sides[KP_HEAD].pairs;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < pairs->count; i++) {
        least = fmin(least, pairs->items[i].best);
        most = fmax(most, pairs->items[i].best);
    }
    if (pairs->count == 0)
        least = most = log(entry->first_best[KP_HEAD] / entry->first_best[KP_BASE]);
    return isfinite(least) ? fmax(0, fmax(least, -most)) : 0;
}

static bool is_mostly_slower(const ledger_entry *entry)
{
    const kp_pairs *pairs = &entry->sides[KP_HEAD].pairs;
    size_t slower = 0;
    for (size_t i = 0; i < pairs->count; i++)
        slower += pairs->items[i].best > log1p(entry->threshold);
    return 2 * slower > pairs->count;
}

bool entry_looks_changed(const ledger_entry *entry)
{
    if (entry->is_likeliest && !entry->unreached && is_mostly_slower(entry))
        return true;
    double pairs = fmax(1, (double)entry->sides[KP_HEAD].pairs.count);
    return entry_suspicion(entry) > fmax(log(1.5) / (pairs * pairs), 2 * log1p(entry->threshold));
}

double entry_weight(const ledger_entry *entry)
{
    double weight = 0;
    for (kp_side side = 0; side < KP_SIDES; side++)
        weight += entry_runs_on(entry, side) ? pace_weight(&entry->sides[side]) : 0;
    return weight;
}

bool entry_is_live(const suite_ledger *suite, const ledger_entry *entry)
{
    return suite->live && !entry->alone && (entry->untried || entry_is_paired(entry));
}

double ledger_start_up_ms(const suite_ledger *suite)
{
    return suite->live ? suite->start_up.ms : fmax(0, pace_predict_ms(&suite->pace, 0));
}

double entry_cost_ms(const suite_ledger *suite, const ledger_entry *entry)
{
    if (entry_is_live(suite, entry) || entry->pair_ms > 0)
        return entry->pair_ms;
    return pace_predict_ms(&suite->pace, entry_weight(entry)) - pace_predict_ms(&suite->pace, 0);
}

kp_side ledger_take_turns(suite_ledger *suite)
{
    kp_side by_chance = kp_random_bit() ? KP_HEAD : KP_BASE;
    suite->first = suite->rounds++ % 2 ? kp_other(suite->first) : by_chance;
    return suite->first;
}

size_t ledger_untried(const suite_ledger *suite)
{
    size_t count = 0;
    for (size_t i = 0; i < suite->entries.count; i++)
        count += suite->entries.items[i]->untried;
    return count;
}

static bool has_metric(const kp_result *result, const char *name)
{
    return !isnan(kp_metrics_get(&result->metrics, name));
}

static void warn_of_timing(const ledger_entry *entry, kp_arena *arena, kp_measurement *out)
{
    bool base = has_metric(&entry->sides[KP_BASE], "sync_fallback");
    bool head = has_metric(&entry->sides[KP_HEAD], "sync_fallback");
    if (entry_is_paired(entry) && base != head)
        kp_warn(&out->warnings, arena, "launch_delay_timed",
                "Only on the %s does %s synchronise, so only there do its times include launch "
                "delays.",
                kp_side_names[head ? KP_HEAD : KP_BASE], entry->sides[KP_HEAD].id.name);
}

static void close_result(ledger_entry *entry, kp_arena *arena, kp_side side, bool is_listed)
{
    kp_result *result = &entry->sides[side];
    if (result->status == KP_RESULT_OK && entry->last_failure[side] && !entry->good_runs[side])
        kp_result_end(result, entry->last_ending[side], entry->last_failure[side]);
    bool is_unmeasured = !is_listed || isnan(result->figures.value);
    if (result->status == KP_RESULT_OK && is_unmeasured)
        kp_result_end(result, KP_RESULT_SKIPPED, entry->ignored ? "ignored" : KP_OUT_OF_BUDGET);
    else if (result->status != KP_RESULT_OK && !result->unaffected && side == KP_BASE &&
             entry->good_runs[side])
        kp_metrics_set(&result->metrics, arena, KP_GOOD_RUNS, entry->good_runs[side]);
}

static void add_whole_suite(kp_results *results, kp_arena *arena, const suite_ledger *suite,
                            kp_result_status status, const char *reason)
{
    kp_result whole = kp_result_of_whole_suite(arena, suite->name);
    kp_result_end(&whole, status, reason);
    *KP_PUSH(arena, &results->benchmarks) = whole;
}

/* A suite that failed as a whole gets a row of its own, unless a benchmark already shows it. */
static void close_side(suite_ledger *suite, kp_arena *arena, kp_side side, kp_measurement *out)
{
    kp_results *results = &out->runs[side].results;
    const char *failure = suite->failure[side];
    bool shown = false;
    for (size_t i = 0; i < suite->entries.count; i++) {
        kp_result *result = &suite->entries.items[i]->sides[side];
        presence seen = suite->entries.items[i]->presence[side];
        if (seen == ABSENT)
            continue;
        if (seen == ASSUMED)
            kp_result_end(result, KP_RESULT_FAILED, failure);
        close_result(suite->entries.items[i], arena, side, suite->is_listed);
        if (!result->device)
            result->device = suite->device[side];
        shown |= result->status == KP_RESULT_FAILED && !suite->entries.items[i]->ignored;
        *KP_PUSH(arena, &results->benchmarks) = *result;
    }
    if (!suite->is_listed && suite->entries.count == 0 && !failure)
        add_whole_suite(results, arena, suite, KP_RESULT_SKIPPED, KP_OUT_OF_BUDGET);
    if (!failure)
        return;
    if (side == KP_BASE)
        kp_warn(&out->warnings, arena, "base_failed", "The suite %s fails on the base: %s",
                suite->name, failure);
    bool hides_nothing = side == KP_BASE && !suite->failure[KP_HEAD] && !suite->base_list_is_unsure;
    if (!shown && !hides_nothing)
        add_whole_suite(results, arena, suite, KP_RESULT_FAILED, failure);
}

void ledger_close(suite_ledger *suite, kp_arena *arena, kp_measurement *out)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        close_side(suite, arena, side, out);
    for (size_t i = 0; i < suite->entries.count; i++)
        warn_of_timing(suite->entries.items[i], arena, out);
}
