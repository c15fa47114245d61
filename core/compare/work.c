#include "core/compare/work.h"

#include <math.h>

/* Tools print rates and times to a few digits, so the work that follows from them is not exact. */
static const double rounding = 0.02;

/* Items come first: a kernel that is fused moves fewer bytes for the same items. */
static const struct {
    const char *metric, *rate_unit;
} measures[] = {{KP_ITEMS_PER_ITERATION, "items/s"}, {KP_BYTES_PER_ITERATION, "B/s"}};

static bool differ(double a, double b, double tolerance)
{
    return fabs(log(a / b)) > tolerance;
}

static bool is_time(const kp_result *result)
{
    return kp_result_is_time(result) && result->figures.value > 0;
}

/* Google Benchmark takes a run's total, and programs often give it one iteration's by mistake. A
 * slower head then runs fewer iterations, and would seem to do more work in each. */
static bool has_fixed_total(const kp_work *work, const kp_result *base, const kp_result *head,
                            double tolerance)
{
    return base->figures.batch && head->figures.batch &&
           !isnan(kp_metrics_get(&head->metrics, "cpu_time_ns")) &&
           !differ(work->amounts[KP_BASE] * (double)base->figures.batch,
                   work->amounts[KP_HEAD] * (double)head->figures.batch, tolerance);
}

kp_work kp_work_of(const kp_result *base, const kp_result *head)
{
    if (!is_time(base) || !is_time(head))
        return (kp_work){0};
    for (size_t i = 0; i < KP_COUNT(measures); i++) {
        kp_work work = {{kp_metrics_get(&base->metrics, measures[i].metric),
                         kp_metrics_get(&head->metrics, measures[i].metric)},
                        measures[i].rate_unit};
        if (!(work.amounts[KP_BASE] > 0 && work.amounts[KP_HEAD] > 0))
            continue;
        double tolerance = rounding + (base->figures.resolution / base->figures.value +
                                       head->figures.resolution / head->figures.value) /
                                          2;
        bool changed = differ(work.amounts[KP_BASE], work.amounts[KP_HEAD], tolerance) &&
                       !has_fixed_total(&work, base, head, tolerance);
        return changed ? work : (kp_work){0};
    }
    return (kp_work){0};
}

double kp_work_ratio(const kp_work *work)
{
    return work->rate_unit ? work->amounts[KP_HEAD] / work->amounts[KP_BASE] : 1;
}

double kp_work_shown(const kp_work *work, kp_side side, double value)
{
    return work->rate_unit ? 1e9 * work->amounts[side] / value : value;
}

kp_pairs kp_pairs_at_equal_work(kp_arena *arena, const kp_result *base, const kp_result *head)
{
    kp_work work = kp_work_of(base, head);
    if (!work.rate_unit)
        return head->pairs;
    double more_work = log(kp_work_ratio(&work));
    kp_pairs pairs = {0};
    for (size_t i = 0; i < head->pairs.count; i++)
        *KP_PUSH(arena, &pairs) =
            (kp_pair){head->pairs.items[i].best - more_work, head->pairs.items[i].mean - more_work};
    return pairs;
}

bool kp_work_is_steady(const kp_result *one, const kp_result *other)
{
    for (size_t i = 0; i < KP_COUNT(measures); i++)
        if (differ(kp_metrics_get(&one->metrics, measures[i].metric),
                   kp_metrics_get(&other->metrics, measures[i].metric), rounding))
            return false;
    return true;
}

void kp_work_forget(kp_result *result)
{
    size_t kept = 0;
    for (size_t i = 0; i < result->metrics.count; i++) {
        const char *name = result->metrics.items[i].name;
        if (!kp_equal(name, KP_ITEMS_PER_ITERATION) && !kp_equal(name, KP_BYTES_PER_ITERATION))
            result->metrics.items[kept++] = result->metrics.items[i];
    }
    result->metrics.count = kept;
}
