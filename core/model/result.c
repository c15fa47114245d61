#include "core/model/result.h"

#include "core/stats/summary.h"
#include "core/stats/unpaired.h"

#include <math.h>

const char *const kp_result_status_names[] = {"ok", "skipped", "failed", NULL};

static const char *const unaffected_words[] = {"paths", "inputs", "reach", "unguarded", NULL};

const char *kp_unaffected_word(kp_unaffected level)
{
    return level == KP_AFFECTED ? NULL : unaffected_words[level - KP_UNAFFECTED_BY_PATHS];
}

kp_unaffected kp_unaffected_named(const char *word)
{
    int index = word ? kp_word_index(word, unaffected_words) : -1;
    return index < 0 ? KP_AFFECTED : (kp_unaffected)(KP_UNAFFECTED_BY_PATHS + index);
}

void kp_numbers_thin(kp_numbers *numbers, size_t most)
{
    if (numbers->count <= most)
        return;
    for (size_t i = 0; i < most; i++)
        numbers->items[i] = numbers->items[i * numbers->count / most];
    numbers->count = most;
}

kp_result kp_result_named(const char *name)
{
    return (kp_result){.id = {"", name, KP_WALL_TIME},
                       .figures = {KP_NS, KP_LOWER_IS_BETTER, NAN, "median", .mean = NAN,
                                   .low = NAN, .high = NAN}};
}

kp_result kp_result_of_whole_suite(kp_arena *arena, const char *suite)
{
    kp_result whole = kp_result_named(kp_sprintf(arena, "%s" KP_WHOLE_SUITE, suite));
    whole.id.suite = suite;
    return whole;
}

bool kp_result_is_whole_suite(const kp_result *result)
{
    return kp_equal(kp_after(result->id.name, result->id.suite), KP_WHOLE_SUITE);
}

kp_id_map kp_results_by_id(kp_arena *arena, const kp_results *results)
{
    kp_id_map by_id = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        kp_id_map_put(&by_id, arena, results->benchmarks.items[i].id,
                      &results->benchmarks.items[i]);
    return by_id;
}

void kp_result_end(kp_result *result, kp_result_status status, const char *reason)
{
    result->status = status;
    result->reason = reason;
    result->figures.value = result->figures.mean = result->figures.low = result->figures.high = NAN;
    result->figures.samples.count = 0;
}

void kp_result_spare(kp_result *result, kp_unaffected level, const char *reason)
{
    kp_result_end(result, KP_RESULT_SKIPPED, reason);
    result->unaffected = level;
}

bool kp_result_is_time(const kp_result *result)
{
    return kp_equal(result->figures.unit, KP_NS);
}

void kp_result_set_direction(kp_result *result, kp_direction stated)
{
    result->figures.better = stated ? stated : kp_direction_of_unit(result->figures.unit);
}

void kp_result_summarise(kp_result *result)
{
    const double *samples = result->figures.samples.items;
    size_t count = result->figures.samples.count;
    if (count < 2)
        return;
    result->figures.mean = kp_mean(samples, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - result->figures.mean) * (samples[i] - result->figures.mean);
    kp_bounded bounded =
        kp_equal(result->figures.statistic, "mean")
            ? kp_bound_by_deviation(result->figures.value, sqrt(squares / (double)(count - 1)),
                                    count, false)
            : kp_bound_median(result->figures.value, samples, count);
    result->figures.low = bounded.low;
    result->figures.high = bounded.high;
}

const char *kp_default_testbed(const kp_properties *environment)
{
    const char *const keys[] = {"gpu.name", "cpu.model"};
    for (size_t i = 0; i < KP_COUNT(keys); i++) {
        const char *name = kp_properties_get(environment, keys[i]);
        if (name && *name)
            return name;
    }
    return "unknown";
}

bool kp_result_is_out_of_budget(const kp_result *result)
{
    return result && result->status == KP_RESULT_SKIPPED &&
           kp_equal(result->reason, KP_OUT_OF_BUDGET);
}
