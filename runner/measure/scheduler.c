#include "runner/measure/scheduler.h"

#include "core/base/clock.h"

#include <math.h>

enum { MOST_THROTTLED_REPEATS = 3, PROGRESS_EVERY_MS = 200 };
static const double fraction_before_measuring = 0.3;

double scheduler_budget_spent(const scheduler *s)
{
    double left_ms = (double)(s->deadline_ms - kp_monotonic_ms());
    return 1 - left_ms / (double)s->selection.policy->budget_ms;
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

/* Tells the observer how far measuring has come, at most a few times a second. */
static void show_progress(scheduler *s)
{
    if (kp_monotonic_ms() - s->progress_ms < PROGRESS_EVERY_MS)
        return;
    s->progress_ms = kp_monotonic_ms();
    size_t count = 0, settled = 0, most_pairs = 0;
    double done = 0;
    for (size_t i = 0; i < s->suites.count; i++) {
        for (size_t j = 0; j < s->suites.items[i].entries.count; j++) {
            const ledger_entry *entry = s->suites.items[i].entries.items[j];
            size_t pairs = entry->sides[KP_HEAD].pairs.count;
            if (!entry_is_paired(entry))
                continue;
            count++;
            settled += entry->settled;
            most_pairs = pairs > most_pairs ? pairs : most_pairs;
            /* Most settle by 16 pairs, and few need 64. */
            done += entry->settled ? 1 : (double)pairs / (double)(pairs + 10);
        }
    }
    double part = fmin(1, fmax(count ? done / (double)count : 0, scheduler_budget_spent(s)));
    observer_phase(s->watcher, fraction_before_measuring + (1 - fraction_before_measuring) * part,
                   "measuring: pair %zu, %zu of %zu settled", most_pairs, settled, count);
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
    show_progress(s);
}
