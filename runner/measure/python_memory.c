#include "runner/measure/python_memory.h"

#include <math.h>
#include <string.h>

/* A few more small tensors are no regression, and the host's heap is laid out by chance. */
static const struct place {
    const char *metric, *device;
    double resolution_bytes;
} places[] = {{"peak_gpu_memory_bytes", "gpu", 64 << 10},
              {"peak_host_memory_bytes", "cpu", 4 << 20}};

bool python_memory_differs(const ledger_entry *entry)
{
    for (const struct place *place = places; place < places + KP_COUNT(places); place++) {
        double base = kp_metrics_get(&entry->sides[KP_BASE].metrics, place->metric);
        double head = kp_metrics_get(&entry->sides[KP_HEAD].metrics, place->metric);
        if (fabs(head - base) > fmax(place->resolution_bytes, entry->threshold * fmin(base, head)))
            return true;
    }
    return false;
}

/* `values` are those of each process, and may be NULL. */
static void take_peak(kp_result *peak, kp_result *timed, kp_metric *metric,
                      const kp_numbers *values)
{
    peak->figures.value = peak->figures.low = peak->figures.high = metric->value;
    for (size_t i = 0; values && i < values->count; i++) {
        peak->figures.low = fmin(peak->figures.low, values->items[i]);
        peak->figures.high = fmax(peak->figures.high, values->items[i]);
    }
    kp_metric *last = timed->metrics.items + --timed->metrics.count;
    memmove(metric, metric + 1, (size_t)(last - metric) * sizeof *metric);
}

static kp_result peak_of(kp_result *timed, kp_side side, const ledger_entry *entry)
{
    kp_result peak = kp_result_named(timed->id.name);
    peak.id = (kp_benchmark_id){timed->id.suite, timed->id.name, KP_PEAK_MEMORY};
    peak.group = timed->group;
    peak.params = timed->params;
    peak.figures.unit = KP_BYTES;
    peak.unaffected = timed->unaffected;
    for (const struct place *place = places; place < places + KP_COUNT(places); place++) {
        kp_metric *metric = kp_metrics_find(&timed->metrics, place->metric);
        if (!metric)
            continue;
        take_peak(&peak, timed, metric,
                  entry ? kp_map_get(&entry->metric_values[side], place->metric) : NULL);
        peak.device = place->device;
        peak.figures.resolution = place->resolution_bytes;
    }
    if (timed->status != KP_RESULT_OK)
        kp_result_end(&peak, timed->status, timed->reason);
    else if (!peak.device)
        kp_result_end(
            &peak, KP_RESULT_SKIPPED,
            "it has no round to spare, or its memory on the GPU is not PyTorch's or CuPy's");
    return peak;
}

void python_memory_add(kp_results *results, kp_arena *arena, kp_side side, const kp_suite *suite,
                       const suite_ledger *ledger)
{
    kp_map named = {0};
    for (size_t i = 0, count = results->benchmarks.count; i < count; i++) {
        kp_result *timed = &results->benchmarks.items[i];
        const kp_instrument *instrument = kp_instrument_named(timed->id.instrument);
        if (!kp_equal(timed->id.suite, suite->name) || kp_result_is_whole_suite(timed) ||
            !instrument || instrument->rule != KP_RULE_PAIRS)
            continue;
        kp_result peak =
            peak_of(timed, side, ledger ? kp_id_map_get(&ledger->by_id, timed->id) : NULL);
        if (!kp_map_get(&named, peak.id.name)) /* It may have two timers. */
            *KP_PUSH(arena, &results->benchmarks) = peak;
        kp_map_put(&named, arena, peak.id.name, &named);
    }
}
