#include "core/compare/row.h"

#include "core/stats/unpaired.h"

#include <math.h>

double kp_row_value(const kp_row *row, kp_side side)
{
    return row->sides[side] ? row->sides[side]->value : NAN;
}

double kp_row_metric(const kp_row *row, kp_side side, const char *name)
{
    return row->sides[side] ? kp_metrics_get(&row->sides[side]->metrics, name) : NAN;
}

bool kp_row_is_simulated(const kp_row *row)
{
    return row->measurement->evidence == KP_PAIRED &&
           kp_equal(row->benchmark->instrument, KP_CPU_SIMULATION);
}

kp_costs kp_row_growth(kp_arena *arena, const kp_row *row)
{
    enum { MOST = 3 };
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (row->status != KP_ROW_REGRESSION)
        return (kp_costs){0};
    kp_costs grown = kp_costs_growth(arena, &base->functions, &head->functions,
                                     (head->value - base->value) / 100);
    grown.count = grown.count < MOST ? grown.count : MOST;
    return grown;
}

static double relative_tick(const kp_result *result)
{
    return result->value > 0 ? result->resolution / result->value : 0;
}

kp_rule kp_rule_for(const kp_quantiles *quantiles, double threshold, const kp_result *base,
                    const kp_result *head)
{
    return (kp_rule){quantiles, threshold, fmax(relative_tick(base), relative_tick(head))};
}

static void decide(kp_row *row, kp_row_status status, kp_conclusion conclusion, const char *reason)
{
    row->status = status;
    row->conclusion = conclusion;
    row->reason = reason;
}

const char *kp_why_incomparable(kp_arena *arena, const kp_result *base, const kp_result *head)
{
    if (!kp_equal(base->unit, head->unit) || base->higher_is_better != head->higher_is_better)
        return kp_sprintf(arena, "the unit or its direction changed (%s to %s)", base->unit,
                          head->unit);
    if (!kp_equal(base->device, head->device) && base->device && head->device)
        return kp_sprintf(arena, "the base ran on the %s and the head on the %s", base->device,
                          head->device);
    return NULL;
}

static const char *why_unclear(const kp_row *row)
{
    bool paired = row->measurement->evidence == KP_PAIRED;
    if (paired && row->pairs == 0 && !kp_row_is_simulated(row))
        return "the budget ended before it was measured";
    if (isnan(row->change))
        return "a value of zero or less cannot be compared";
    if (!paired)
        return "past the threshold, but within its noise";
    return row->cut_short ? "the budget ended before it settled"
                          : "too noisy, or too close to the threshold, to call";
}

static kp_verdict simulated_verdict(double base, double head, double threshold)
{
    if (!(base > 0 && head > 0))
        return (kp_verdict){KP_UNCLEAR, NAN, NAN, NAN, .pairs = 0};
    double estimate = log(head / base);
    kp_finding way = estimate > 0 ? KP_WORSE : KP_BETTER;
    bool changed = fmax(base, head) >= fmin(base, head) * (1 + threshold);
    return (kp_verdict){changed ? way : KP_SAME, estimate, NAN, NAN, .pairs = 0};
}

static kp_verdict paired_verdict(const kp_row *row, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (kp_row_is_simulated(row))
        return simulated_verdict(base->value, head->value, row->threshold);
    kp_rule rule = kp_rule_for(&judging->quantiles, row->threshold, base, head);
    return kp_paired_verdict(&rule, &head->pairs);
}

static kp_verdict unpaired_verdict(kp_row *row, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    kp_unpaired_case given = {.base = {base->value, base->low, base->high},
                              .head = {head->value, head->low, head->high},
                              .higher_is_better = head->higher_is_better,
                              .history = base->history.items,
                              .history_count = base->history.count,
                              .threshold = row->threshold,
                              .benchmarks_compared = judging->compared,
                              .known_quantiles = judging->unpaired_quantiles};
    bool has_band;
    kp_verdict verdict = kp_unpaired_verdict(&has_band, &given);
    if (verdict.finding == KP_WORSE) {
        row->lacks_history = row->measurement->evidence == KP_UNPAIRED_STORED && !has_band &&
                             verdict.estimate < M_LN2 - 1e-9;
        row->doubtful = row->lacks_history || judging->environments_differ;
    }
    return verdict;
}

static const kp_acknowledgement *find_acknowledgement(const kp_row *row)
{
    const kp_acknowledgements *all = &row->measurement->acknowledgements;
    for (size_t i = 0; i < all->count; i++)
        if (kp_equal(all->items[i].name, row->benchmark->name) &&
            kp_equal(all->items[i].suite, row->benchmark->suite) &&
            kp_equal(all->items[i].instrument, row->benchmark->instrument) &&
            kp_equal(all->items[i].testbed, row->measurement->testbed))
            return &all->items[i];
    return NULL;
}

/* An acknowledgement holds until even the interval's best end is worse by the threshold again. */
static void judge_regression(kp_row *row, kp_arena *arena)
{
    const kp_acknowledgement *given = find_acknowledgement(row);
    double best_case = fmax(row->change, row->high);
    const char *reason = NULL;
    if (given && (1 + given->change) / (1 + best_case) <= 1 + row->threshold) {
        row->acknowledgement = given;
        row->doubtful = row->lacks_history = false;
        reason = kp_sprintf(arena, "acknowledged by %s: %s", given->by, given->reason);
    } else if (row->doubtful) {
        reason = row->lacks_history ? "doubtful: too little history to know its noise"
                                    : "doubtful: the environments differ";
    } else if (given) {
        reason = kp_sprintf(arena, "clearly worse than the %.1f%% that %s acknowledged",
                            100 * given->change, given->by);
    }
    kp_conclusion unacknowledged = row->doubtful ? KP_NEUTRAL : KP_FAIL;
    decide(row, KP_ROW_REGRESSION, row->acknowledgement ? KP_PASS : unacknowledged, reason);
}

static void judge_times(kp_row *row, kp_arena *arena, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    const char *incomparable = kp_why_incomparable(arena, base, head);
    if (incomparable) {
        decide(row, KP_ROW_INCONCLUSIVE, KP_NEUTRAL, incomparable);
        return;
    }
    bool paired = row->measurement->evidence == KP_PAIRED;
    kp_verdict verdict = paired ? paired_verdict(row, judging) : unpaired_verdict(row, judging);
    row->change = expm1(-verdict.estimate);
    row->low = expm1(-verdict.high);
    row->high = expm1(-verdict.low);
    row->pairs = verdict.pairs;
    row->cut_short = verdict.cut_short;
    row->output_changed =
        (base->output_hash && head->output_hash &&
         !kp_equal(base->output_hash, head->output_hash)) ||
        kp_row_metric(row, KP_HEAD, "max_error") > kp_row_metric(row, KP_BASE, "max_error");

    if (verdict.finding == KP_WORSE)
        judge_regression(row, arena);
    else if (verdict.finding == KP_BETTER)
        decide(row, KP_ROW_IMPROVEMENT, KP_PASS, NULL);
    else if (verdict.finding == KP_SAME)
        decide(row, KP_ROW_UNTOUCHED, KP_PASS, NULL);
    else
        decide(row, KP_ROW_INCONCLUSIVE, paired && !row->pairs ? KP_NEUTRAL : KP_PASS,
               why_unclear(row));
}

static void judge_absent(kp_row *row)
{
    const kp_run *head = &row->measurement->runs[KP_HEAD];
    if (row->benchmark->archived)
        decide(row, KP_ROW_IGNORED, KP_PASS, "archived");
    else if (head->error)
        decide(row, KP_ROW_FAILED, KP_FAIL, "the head does not build");
    else if (head->partial || row->measurement->filter)
        decide(row, KP_ROW_SKIPPED, KP_PASS, "absent from a partial run");
    else
        decide(row, KP_ROW_REMOVED, KP_NEUTRAL, NULL);
}

void kp_row_judge(kp_row *row, kp_arena *arena, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    const kp_policy *policy = judging->policy;
    kp_benchmark_rule rule = kp_policy_rule(policy, row->benchmark->suite, row->benchmark->name);
    bool paired = row->measurement->evidence == KP_PAIRED;
    row->threshold = paired ? rule.threshold : rule.unpaired_threshold;
    row->change = row->low = row->high = NAN;
    bool base_measured = base && base->status == KP_RESULT_OK;
    bool base_failed = base && base->status == KP_RESULT_FAILED;

    if (rule.ignore)
        decide(row, KP_ROW_IGNORED, KP_PASS, NULL);
    else if (!head)
        judge_absent(row);
    else if (head->status == KP_RESULT_FAILED && base_failed)
        /* Not this change's fault, but no pass either. */
        decide(row, KP_ROW_FAILED, KP_NEUTRAL,
               kp_sprintf(arena, "it fails on the base too: %s", head->reason));
    else if (head->status == KP_RESULT_FAILED)
        decide(row, KP_ROW_FAILED, KP_FAIL, head->reason);
    else if (head->status == KP_RESULT_SKIPPED && base_measured)
        /* Some tools turn every exception into a skip. */
        decide(row, KP_ROW_SKIPPED, KP_FAIL,
               kp_sprintf(arena, "the base measured it, but the head skips it: %s", head->reason));
    else if (head->status == KP_RESULT_SKIPPED)
        decide(row, KP_ROW_SKIPPED, KP_PASS, head->reason);
    else if (base_measured)
        judge_times(row, arena, judging);
    else if (base)
        decide(row, KP_ROW_NEW, KP_PASS,
               kp_sprintf(arena, "%s on the base: %s", kp_result_status_names[base->status],
                          base->reason));
    else
        decide(row, KP_ROW_NEW, KP_PASS, NULL);
}
