#include "runner/measure/scheduler.h"

#include "core/base/clock.h"

#include <math.h>

enum { MOST_THROTTLED_REPEATS = 3 };

double scheduler_left_ms(const scheduler *s)
{
    return (double)(s->deadline_ms - kp_monotonic_ms());
}

tool_target scheduler_target(const scheduler *s, const job_side *side, const kp_suite *suite,
                             kp_device device, const kp_properties *env)
{
    /* Runners on one host differ in their GPU, and so get different cores. */
    tool_target target = {.suite = suite,
                          .checkout = side->checkout,
                          .scratch_dir = side->scratch_dir,
                          .box = side->box,
                          .core_from_last = 1 + (s->gpu ? gpu_index(s->gpu) : 0),
                          .may_use_gpu = s->gpu && device != KP_DEVICE_CPU,
                          .watcher = s->watcher};
    kp_properties_merge(&target.env, s->arena, env);
    kp_properties_set(&target.env, s->arena, "KERNELPACE_DEVICE", kp_device_names[device]);
    if (device == KP_DEVICE_CPU)
        kp_properties_set(&target.env, s->arena, "CUDA_VISIBLE_DEVICES", "");
    return target;
}

suite_ledger *scheduler_suite(const scheduler *s, const char *name)
{
    for (size_t i = 0; i < s->suites.count; i++)
        if (kp_equal(s->suites.items[i].name, name))
            return &s->suites.items[i];
    return NULL;
}

ledger_entry *scheduler_entry(scheduler *s, suite_ledger *suite, const kp_result *benchmark)
{
    /* A search for a peak of memory needs the times that give it. */
    kp_benchmark_id asked = benchmark->id;
    const kp_suite *written = suite->targets[suite->tools[KP_HEAD] ? KP_HEAD : KP_BASE].suite;
    if (written && written->times_give_memory &&
        kp_equal(s->selection.only.instrument, KP_PEAK_MEMORY))
        asked.instrument = NULL;
    tool_choice choice = tool_choose(&s->selection, asked);
    if (choice == FILTERED_OUT)
        return NULL;
    ledger_entry *entry = kp_id_map_get(&suite->by_id, benchmark->id);
    if (!entry)
        entry = ledger_add(suite, s->arena, benchmark);
    entry->ignored = choice == IGNORED;
    entry->threshold = kp_policy_rule(s->selection.policy, benchmark->id).threshold;
    return entry;
}

void scheduler_fail_suite(scheduler *s, suite_ledger *suite, kp_side side, const char *reason)
{
    if (suite->failure[side])
        return;
    suite->failure[side] = kp_strdup(s->arena, reason);
    observer_note(s->watcher, "%s fails on the %s: %s", suite->name, kp_side_names[side], reason);
}

/* Dropping them all would leave no result on a card that always throttles. */
static bool keeps_pair(ledger_entry *entry, throttling throttle)
{
    bool clocks_differ = fabs(throttle.clock_gap) > log1p(entry->threshold);
    if ((throttle.cause || clocks_differ) && entry->throttled_repeats++ < MOST_THROTTLED_REPEATS)
        return false;
    if (throttle.cause)
        entry->throttled_by = throttle.cause;
    entry->clock_gap_sum += throttle.clock_gap;
    return true;
}

void scheduler_record_pair(scheduler *s, ledger_entry *entry, const kp_result results[KP_SIDES],
                           kp_pair pair, throttling throttle)
{
    bool whole = results[KP_BASE].status == KP_RESULT_OK && results[KP_HEAD].status == KP_RESULT_OK;
    if (whole && !kp_equal(results[KP_HEAD].device, "cpu") && !keeps_pair(entry, throttle))
        return;
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (whole || results[side].status != KP_RESULT_OK)
            entry_record(entry, s->arena, side, &results[side], true);
    if (whole)
        *KP_PUSH(s->arena, &entry->sides[KP_HEAD].pairs) = pair;
}

void scheduler_count_compared(scheduler *s)
{
    size_t compared = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        for (size_t j = 0; j < s->suites.items[i].entries.count; j++)
            compared += s->suites.items[i].entries.items[j]->sides[KP_HEAD].pairs.count > 0;
    s->quantiles = kp_quantiles_for(compared);
}

kp_verdict scheduler_judge(const scheduler *s, ledger_entry *entry)
{
    const kp_result *base = &entry->sides[KP_BASE], *head = &entry->sides[KP_HEAD];
    kp_arena scratch = {0};
    kp_rule rule = kp_rule_for(&s->quantiles, entry->threshold, base, head);
    kp_pairs pairs = kp_pairs_at_equal_work(&scratch, base, head);
    kp_verdict verdict = kp_paired_verdict(&rule, &pairs);
    if (pairs.count && kp_why_incomparable(&scratch, base, head))
        verdict = (kp_verdict){KP_UNCLEAR, .pairs = pairs.count};
    entry->settled = !verdict.cut_short;
    kp_arena_free(&scratch);
    return verdict;
}
