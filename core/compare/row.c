#include "core/compare/row.h"

#include "core/stats/unpaired.h"

#include <math.h>
#include <string.h>

/* An inconclusive row passes if it rules out this much more cost, or twice its threshold. */
static const double least_ruled_out = 0.10;
/* Values are shown to three digits, so a smaller gap from the change cannot be seen. */
static const double unseen_gap = 0.005;

const char *kp_row_unit(const kp_row *row, kp_side side)
{
    if (row->work.rate_unit)
        return row->work.rate_unit;
    return (row->sides[side] ? row->sides[side] : row->benchmark)->figures.unit;
}

bool kp_row_is_doubtful(const kp_row *row)
{
    return row->status == KP_ROW_REGRESSION && row->cause != KP_CAUSE_REGRESSION &&
           !row->acknowledgement;
}

bool kp_row_has_news(const kp_row *row)
{
    return row->output_changed || row->batch_changed || row->work.rate_unit || row->grown_memory;
}

/* A metric such as peak_memory_mb that has grown by a tenth, or NULL. */
static const kp_metric *find_grown_memory(const kp_result *base, const kp_result *head)
{
    static const char *const sizes[] = {"B",  "bytes", "kB",  "KB",  "MB",
                                        "GB", "KiB",   "MiB", "GiB", NULL};
    for (size_t i = 0; i < head->metrics.count; i++) {
        const kp_metric *metric = &head->metrics.items[i];
        if (!strcasestr(metric->name, "mem") && !strcasestr(metric->name, "rss"))
            continue;
        const char *unit = kp_metric_unit(metric);
        bool is_size =
            unit ? kp_word_index(unit, sizes) >= 0 : strcasestr(metric->name, "peak") != NULL;
        if (is_size && metric->value > 1.1 * kp_metrics_get(&base->metrics, metric->name))
            return metric;
    }
    return NULL;
}

double kp_row_metric(const kp_row *row, kp_side side, const char *name)
{
    return row->sides[side] ? kp_metrics_get(&row->sides[side]->metrics, name) : NAN;
}

bool kp_row_is_exact(const kp_row *row)
{
    /* asv measures its peaks of memory pair after pair. */
    return row->measurement->evidence == KP_PAIRED && row->benchmark->pairs.count == 0 &&
           kp_instrument_is_exact(row->benchmark->id.instrument);
}

static double relative_tick(const kp_result *result)
{
    return result->figures.value > 0 ? result->figures.resolution / result->figures.value : 0;
}

kp_rule kp_rule_for(const kp_quantiles *quantiles, double threshold, const kp_result *base,
                    const kp_result *head)
{
    return (kp_rule){quantiles, threshold, fmax(relative_tick(base), relative_tick(head))};
}

static void decide(kp_row *row, kp_row_status status, kp_cause cause, const char *reason)
{
    row->status = status;
    row->cause = cause;
    row->reason = reason;
}

static bool is_paired(const kp_row *row)
{
    return row->measurement->evidence == KP_PAIRED;
}

static const char *why_unlike(kp_arena *arena, const kp_result *base, const kp_result *head)
{
    if (!kp_equal(base->figures.unit, head->figures.unit))
        return kp_sprintf(arena, "the unit changed from %s to %s", base->figures.unit,
                          head->figures.unit);
    if (!kp_equal(base->device, head->device) && base->device && head->device)
        return kp_sprintf(arena, "the base ran on the %s and the head on the %s", base->device,
                          head->device);
    return NULL;
}

const char *kp_why_incomparable(kp_arena *arena, const kp_result *base, const kp_result *head)
{
    const char *unlike = why_unlike(arena, base, head);
    /* The pairs are turned by the head's direction. */
    if (!unlike && base->figures.better && base->figures.better != head->figures.better)
        return kp_sprintf(arena, "the head no longer says that %s is better",
                          kp_direction_word(base->figures.better));
    return unlike;
}

/* Two files that contradict each other leave it unknown. */
static kp_direction direction_of(const kp_row *row, const kp_policy *policy)
{
    kp_direction base = row->sides[KP_BASE]->figures.better;
    kp_direction head = row->sides[KP_HEAD]->figures.better;
    if (is_paired(row))
        return head;
    kp_direction stated = kp_policy_direction(policy, row->benchmark->id);
    if (stated)
        return stated;
    if (!base || !head)
        return base ? base : head;
    return base == head ? base : KP_DIRECTION_UNKNOWN;
}

/* Where a figure does not quite repeat, its sides have the range of their runs, and a resolution.
 */
static kp_verdict exact_verdict(const kp_row *row)
{
    const kp_figures *base = &row->sides[KP_BASE]->figures, *head = &row->sides[KP_HEAD]->figures;
    double estimate = kp_worsening(base->value, head->value, head->better == KP_HIGHER_IS_BETTER);
    double tick = fmax(base->resolution, head->resolution);
    kp_verdict verdict = {KP_UNCLEAR, estimate, NAN, NAN, NAN, .pairs = 0};
    if (fabs(head->value - base->value) <= tick)
        verdict.estimate = 0;
    if (fabs(verdict.estimate) < log1p(row->threshold) * (1 - 1e-12))
        verdict.finding = KP_SAME;
    else if (fmax(head->low - base->high, base->low - head->high) <= tick)
        verdict.worst_case = kp_worsening(base->low, head->high, false);
    else if (!isnan(estimate))
        verdict.finding = estimate > 0 ? KP_WORSE : KP_BETTER;
    return verdict;
}

static kp_verdict paired_verdict(const kp_row *row, kp_arena *arena, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (kp_row_is_exact(row))
        return exact_verdict(row);
    kp_rule rule = kp_rule_for(&judging->quantiles, row->threshold, base, head);
    kp_pairs pairs = kp_pairs_at_equal_work(arena, base, head);
    return kp_paired_verdict(&rule, &pairs);
}

static kp_verdict unpaired_verdict(bool *out_beyond_history, const kp_row *row,
                                   kp_direction direction, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    double more_work = kp_work_ratio(&row->work);
    kp_unpaired_case given = {.base = {base->figures.value, base->figures.low, base->figures.high},
                              .head = {head->figures.value / more_work,
                                       head->figures.low / more_work,
                                       head->figures.high / more_work},
                              .higher_is_better = direction == KP_HIGHER_IS_BETTER,
                              .history = base->stored.history.items,
                              .history_count = base->stored.history.count,
                              .threshold = row->threshold,
                              .benchmarks_compared = judging->compared,
                              .known_quantiles = judging->unpaired_quantiles};
    return kp_unpaired_verdict(out_beyond_history, &given);
}

static double change_of(double figure)
{
    if (fabs(figure) >= KP_UNBOUNDED_FIGURE - 1e-9)
        return figure > 0 ? -1 : INFINITY;
    return expm1(-figure);
}

/* Each side's value is the median of all its samples, but a paired change comes from the pairs. On
 * a noisy machine the two can differ widely, and then the head is shown as the pairs have it. */
static void align_values(kp_row *row, double figure, bool higher_is_better)
{
    double *values = row->values;
    double of_values = kp_worsening(values[KP_BASE], values[KP_HEAD], higher_is_better);
    bool agree = fabs(of_values - figure) <= unseen_gap && of_values * figure >= 0;
    bool has_ratio = fabs(figure) < KP_UNBOUNDED_FIGURE - 1e-9 && values[KP_BASE] > 0;
    if (!agree && has_ratio)
        values[KP_HEAD] = values[KP_BASE] * exp(higher_is_better ? -figure : figure);
}

static void take_figures(kp_row *row, const kp_verdict *verdict, kp_direction direction)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    for (kp_side side = 0; side < KP_SIDES; side++)
        row->values[side] = kp_work_shown(&row->work, side, row->values[side]);
    align_values(row, verdict->estimate, row->work.rate_unit || direction == KP_HIGHER_IS_BETTER);
    row->change = change_of(verdict->estimate);
    /* An interval with no end is none. */
    if (verdict->low > -KP_UNBOUNDED_FIGURE + 1e-9 && isfinite(log1p(row->change))) {
        row->low = change_of(verdict->high);
        row->high = change_of(verdict->low);
    }
    row->pairs = verdict->pairs;
    row->cut_short = verdict->cut_short;
    row->output_changed =
        (base->output_hash && head->output_hash &&
         !kp_equal(base->output_hash, head->output_hash)) ||
        kp_row_metric(row, KP_HEAD, "max_error") > kp_row_metric(row, KP_BASE, "max_error");
    row->grown_memory = find_grown_memory(base, head);
    row->batch_changed = fabs(kp_worsening(kp_row_metric(row, KP_BASE, KP_BATCH_TIME_NS),
                                           kp_row_metric(row, KP_HEAD, KP_BATCH_TIME_NS), false)) >
                         log1p(row->threshold);
}

/* Noise and new software seldom double a cost, but other hardware can. */
static void judge_unpaired_slowdown(kp_row *row, double figure, bool beyond_history,
                                    kp_mismatch mismatch)
{
    bool doubled = figure >= M_LN2 - 1e-9;
    if (doubled && mismatch == KP_OTHER_HARDWARE)
        decide(row, KP_ROW_REGRESSION, KP_CAUSE_SLOWER_ON_OTHER_HARDWARE,
               "doubtful: the hardware differs");
    else if (!doubled && row->measurement->evidence == KP_UNPAIRED_STORED && !beyond_history)
        decide(row, KP_ROW_REGRESSION, KP_CAUSE_SLOWER_WITHOUT_HISTORY,
               "doubtful: too little history to know its noise");
    else if (!doubled && mismatch != KP_SAME_ENVIRONMENT)
        decide(row, KP_ROW_REGRESSION, KP_CAUSE_SLOWER_IN_OTHER_ENVIRONMENT,
               "doubtful: the environments differ");
    else
        decide(row, KP_ROW_REGRESSION, KP_CAUSE_REGRESSION, NULL);
}

static const char *why_unclear(const kp_row *row)
{
    if (!is_paired(row))
        return "past the threshold, but within its noise";
    return row->cut_short ? "the budget ended before it settled"
                          : "too noisy, or too close to the threshold, to call";
}

static void judge_unclear(kp_row *row, const kp_verdict *verdict, kp_direction direction)
{
    double bar = log1p(fmax(least_ruled_out, 2 * row->threshold));
    bool rules_out_slowdown = verdict->worst_case < bar && (direction || verdict->low > -bar);
    if (is_paired(row) && !kp_row_is_exact(row) && verdict->pairs == 0)
        decide(row, KP_ROW_INCONCLUSIVE, KP_CAUSE_NO_PAIR, KP_OUT_OF_BUDGET);
    else if (isnan(verdict->estimate))
        decide(row, KP_ROW_INCONCLUSIVE, KP_CAUSE_NOT_COMPARABLE,
               "a negative value cannot be compared");
    else
        decide(row, KP_ROW_INCONCLUSIVE, rules_out_slowdown ? KP_CAUSE_NONE : KP_CAUSE_TOO_NOISY,
               why_unclear(row));
}

static void judge_values(kp_row *row, kp_arena *arena, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    const char *incomparable =
        (is_paired(row) ? kp_why_incomparable : why_unlike)(arena, base, head);
    if (incomparable) {
        decide(row, KP_ROW_INCONCLUSIVE,
               is_paired(row) ? KP_CAUSE_UNIT_CHANGED : KP_CAUSE_NOT_COMPARABLE, incomparable);
        return;
    }
    kp_direction direction = direction_of(row, judging->policy);
    bool beyond_history = false;
    row->work = kp_work_of(base, head);
    kp_verdict verdict = is_paired(row)
                             ? paired_verdict(row, arena, judging)
                             : unpaired_verdict(&beyond_history, row, direction, judging);
    take_figures(row, &verdict, direction);

    if (verdict.finding == KP_SAME)
        decide(row, KP_ROW_UNTOUCHED, KP_CAUSE_NONE, NULL);
    else if (verdict.finding == KP_UNCLEAR)
        judge_unclear(row, &verdict, direction);
    else if (!direction)
        decide(row, KP_ROW_INCONCLUSIVE, KP_CAUSE_UNKNOWN_DIRECTION,
               kp_sprintf(arena,
                          "nothing says whether more \"%s\" is better; give `better` in "
                          "kernelpace.yml or the result file, or --better to diff",
                          head->figures.unit));
    else if (verdict.finding == KP_BETTER)
        decide(row, KP_ROW_IMPROVEMENT, KP_CAUSE_NONE, NULL);
    else if (verdict.finding == KP_SUSPECT)
        decide(row, KP_ROW_INCONCLUSIVE, KP_CAUSE_SUSPECT,
               "suspect: it looks slower, but the budget ended with too few pairs to be sure");
    else if (is_paired(row))
        decide(row, KP_ROW_REGRESSION, KP_CAUSE_REGRESSION, NULL);
    else
        judge_unpaired_slowdown(row, verdict.estimate, beyond_history, judging->mismatch);
}

/* A paired job asks both sides for the same benchmarks. An upload may be one shard of several. */
static void judge_absent(kp_row *row)
{
    const kp_run *head = &row->measurement->runs[KP_HEAD];
    if (row->benchmark->stored.archived)
        decide(row, KP_ROW_IGNORED, KP_CAUSE_NONE, "archived");
    else if (head->error)
        decide(row, KP_ROW_FAILED, KP_CAUSE_FAILED, "the head does not build");
    else if (!is_paired(row) && head->partial)
        decide(row, KP_ROW_SKIPPED, KP_CAUSE_NONE, "absent from a partial run");
    else if (is_paired(row) && row->benchmark->status == KP_RESULT_OK)
        decide(row, KP_ROW_REMOVED, KP_CAUSE_REMOVED, NULL);
    else if (is_paired(row) && row->benchmark->status == KP_RESULT_FAILED)
        decide(row, KP_ROW_REMOVED, KP_CAUSE_FAILS_ON_BASE, row->benchmark->reason);
    else
        decide(row, KP_ROW_REMOVED, KP_CAUSE_MISSING, NULL);
}

static void judge_without_base(kp_row *row, kp_arena *arena)
{
    const kp_result *base = row->sides[KP_BASE];
    kp_cause cause = KP_CAUSE_NONE;
    if (kp_row_metric(row, KP_BASE, KP_GOOD_RUNS) > 0)
        cause = KP_CAUSE_BASE_LOST;
    else if (base && base->status == KP_RESULT_FAILED)
        cause = KP_CAUSE_FAILS_ON_BASE;
    decide(row, KP_ROW_NEW, cause,
           base ? kp_sprintf(arena, "%s on the base: %s", kp_result_status_names[base->status],
                             base->reason)
                : NULL);
}

/* A head that fails needs no base to be judged by. */
static bool ran_out_of_budget(const kp_row *row)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (!is_paired(row) || (head && head->status == KP_RESULT_FAILED))
        return false;
    return kp_result_is_out_of_budget(base) || kp_result_is_out_of_budget(head);
}

static bool job_spared_it(const kp_row *row)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    return is_paired(row) && base && base->unaffected && head->unaffected &&
           base->status == KP_RESULT_SKIPPED && head->status == KP_RESULT_SKIPPED;
}

/* Jobs spared it all the way from the commit that gave the base its value up to the head. */
static bool has_one_origin(const kp_row *row)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (!base || !head->stored.commit)
        return false;
    const char *base_commit = row->measurement->runs[KP_BASE].commit.sha;
    return kp_equal(head->stored.commit, base->stored.commit ? base->stored.commit : base_commit);
}

static void judge_unaffected(kp_row *row, const char *reason)
{
    bool unguarded = row->sides[KP_BASE]->unaffected == KP_UNGUARDED ||
                     row->sides[KP_HEAD]->unaffected == KP_UNGUARDED;
    row->unaffected = true;
    row->values[KP_BASE] = row->values[KP_HEAD] = NAN;
    decide(row, KP_ROW_UNTOUCHED, unguarded ? KP_CAUSE_UNGUARDED : KP_CAUSE_NONE, reason);
}

/* That a job spared it on one of these commits says nothing of how the two compare. */
static bool lacks_stored_value(const kp_row *row)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (row->measurement->evidence != KP_UNPAIRED_STORED)
        return false;
    return head->unaffected || (base && base->unaffected && head->status == KP_RESULT_OK);
}

void kp_row_judge(kp_row *row, kp_arena *arena, const kp_judging *judging)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    const kp_policy *policy = judging->policy;
    kp_benchmark_rule rule = kp_policy_rule(policy, row->benchmark->id);
    row->threshold = is_paired(row) ? rule.threshold : rule.unpaired_threshold;
    row->change = row->low = row->high = NAN;
    for (kp_side side = 0; side < KP_SIDES; side++)
        row->values[side] = row->sides[side] ? row->sides[side]->figures.value : NAN;
    bool base_measured = base && base->status == KP_RESULT_OK;
    bool base_failed = base && base->status == KP_RESULT_FAILED;

    if (rule.ignore)
        decide(row, KP_ROW_IGNORED, KP_CAUSE_NONE, NULL);
    else if (ran_out_of_budget(row))
        decide(row, KP_ROW_INCONCLUSIVE, KP_CAUSE_NO_PAIR, KP_OUT_OF_BUDGET);
    else if (!head)
        judge_absent(row);
    else if (job_spared_it(row))
        judge_unaffected(row, head->reason);
    else if (has_one_origin(row))
        judge_unaffected(
            row, kp_sprintf(arena, "no change since %.7s has reached it", head->stored.commit));
    else if (lacks_stored_value(row))
        decide(row, KP_ROW_INCONCLUSIVE, KP_CAUSE_NOT_TIMED,
               kp_sprintf(arena,
                          "the %s has no value, as its job found it unaffected by another change",
                          kp_side_names[head->unaffected ? KP_HEAD : KP_BASE]));
    else if (head->status == KP_RESULT_FAILED && base_failed)
        /* Not this change's fault, but no pass either. */
        decide(row, KP_ROW_FAILED, KP_CAUSE_FAILS_ON_BOTH,
               kp_sprintf(arena, "it fails on the base too: %s", head->reason));
    else if (head->status == KP_RESULT_FAILED)
        decide(row, KP_ROW_FAILED, KP_CAUSE_FAILED, head->reason);
    else if (head->status == KP_RESULT_SKIPPED && base_measured)
        /* Some tools turn every exception into a skip. */
        decide(row, KP_ROW_SKIPPED, KP_CAUSE_SKIPPED,
               kp_sprintf(arena, "the base measured it, but the head skips it: %s", head->reason));
    else if (head->status == KP_RESULT_SKIPPED)
        decide(row, KP_ROW_SKIPPED, KP_CAUSE_NONE, head->reason);
    else if (base_measured)
        judge_values(row, arena, judging);
    else
        judge_without_base(row, arena);
    kp_accepted_apply(&judging->accepted, arena, row);
}
