#include "tests/bench/trace.h"

#include "core/model/measurement.h"

#include <string.h>

enum { ROUNDS = 32, ROW_SAMPLES = 6, SIDE_FIELD = 3, BENCHMARK_FIELD = 5, FIRST_SAMPLE_FIELD = 6 };

static bool add_row(kp_numbers samples[][KP_SIDES], kp_arena *arena, char *line)
{
    double fields[FIRST_SAMPLE_FIELD + ROW_SAMPLES];
    char *rest;
    strtok_r(line, ",", &rest);
    for (size_t i = 1; i < KP_COUNT(fields); i++) {
        const char *field = strtok_r(NULL, ", \r\n", &rest);
        if (!field || !kp_parse_number(&fields[i], field) || fields[i] < 0)
            return false;
    }
    if (fields[SIDE_FIELD] >= KP_SIDES || fields[BENCHMARK_FIELD] >= TRACE_BENCHMARKS)
        return false;
    kp_numbers *list = &samples[(size_t)fields[BENCHMARK_FIELD]][(size_t)fields[SIDE_FIELD]];
    for (size_t i = FIRST_SAMPLE_FIELD; i < KP_COUNT(fields); i++)
        *KP_PUSH(arena, list) = fields[i];
    return true;
}

kp_status trace_read(trace *out, kp_arena *arena, FILE *from, bool live, kp_error *err)
{
    kp_numbers samples[TRACE_BENCHMARKS][KP_SIDES] = {0};
    char line[256];
    for (size_t number = 1; fgets(line, sizeof line, from); number++)
        if (number > 1 && !add_row(samples, arena, line))
            return kp_fail(err, KP_INVALID, "line %zu is no row of a trace", number);

    size_t rounds_per_pair = live ? 2 : 1, step = rounds_per_pair * ROW_SAMPLES;
    *out = (trace){.reports = samples[0][KP_BASE].count / ROW_SAMPLES / ROUNDS,
                   .pairs_per_report = ROUNDS / rounds_per_pair};
    size_t count = out->reports * ROUNDS * ROW_SAMPLES;
    for (size_t i = 0; i < TRACE_BENCHMARKS; i++) {
        if (count == 0 || samples[i][KP_BASE].count != count || samples[i][KP_HEAD].count != count)
            return kp_fail(err, KP_INVALID, "benchmark %zu lacks some rounds", i);
        const double *base = samples[i][KP_BASE].items, *head = samples[i][KP_HEAD].items;
        for (size_t at = 0; at < count; at += step)
            *KP_PUSH(arena, &out->pairs[i]) =
                live
                    ? kp_pair_of_visits(base + at, head + at, KP_LIVE_VISITS, step / KP_LIVE_VISITS)
                    : kp_pair_of(base + at, step, head + at, step, false);
    }
    return KP_OK;
}
