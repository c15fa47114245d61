/* kernelpace's result file, one benchmark a line. */
#pragma once

#include "report.h"
#include "sampling.h"

static inline void kp__json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if ((unsigned char)*text < ' ')
            fprintf(out, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, out);
    }
    fputc('"', out);
}

static inline void kp__json_key(FILE *out, bool is_first, const char *key)
{
    fputs(is_first ? "" : ", ", out);
    kp__json_string(out, key);
    fputs(": ", out);
}

static inline void kp__json_text(FILE *out, bool is_first, const char *key, const char *text)
{
    kp__json_key(out, is_first, key);
    kp__json_string(out, text);
}

static inline void kp__json_number(FILE *out, double value, int digits)
{
    kp__number number = kp__format_number(value, digits);
    fputs(number.text, out);
}

static inline void kp__json_begin(kp__report *report)
{
    const kp__device *device = report->device;
    fputs("{\"kernelpace\": 1,\n \"environment\": {", report->out);
    for (int i = 0; i < device->fact_count; i++)
        kp__json_text(report->out, i == 0, device->facts[i].key, device->facts[i].value);
    fputs("},\n \"benchmarks\": [", report->out);
}

static inline void kp__json_measurement(FILE *out, const kp_state *state)
{
    const kp__sampler *sampler = &state->sampler;
    fputs(", \"unit\": \"ns\", \"better\": \"lower\", \"value\": ", out);
    kp__json_number(out, kp__summarise(sampler).median_ns, KP__TIME_DIGITS);
    fputs(", \"statistic\": \"median\", \"samples\": [", out);
    for (int i = 0; i < sampler->sample_count; i++) {
        fputs(i ? ", " : "", out);
        kp__json_number(out, sampler->samples_ns[i], KP__TIME_DIGITS);
    }
    fputs("], \"resolution\": ", out);
    kp__json_number(out, kp__sample_tick_ns(state) / (double)sampler->wished_iterations,
                    KP__TIME_DIGITS);
    fputs(", \"metrics\": {", out);
    for (const kp__metric *metric = state->metrics; metric; metric = metric->next) {
        kp__json_key(out, metric == state->metrics, metric->name);
        kp__json_number(out, metric->value, KP__VALUE_DIGITS);
    }
    fputc('}', out);
    if (state->checked) {
        kp__hash_text hash = kp__format_hash(state);
        kp__json_text(out, false, "output_hash", hash.text);
    }
}

static inline void kp__json_row(kp__report *report, const kp_state *state)
{
    FILE *out = report->out;
    const kp__benchmark *benchmark = state->request.benchmark;
    fputs(report->rows ? ",\n  {" : "\n  {", out);
    kp__json_text(out, true, "name", benchmark->name);
    kp__json_text(out, false, "group", benchmark->group->name);
    fputs(", \"params\": {", out);
    for (int i = 0; i < benchmark->group->axis_count; i++)
        kp__json_text(out, i == 0, benchmark->group->axes[i].name, benchmark->values[i]);
    fputc('}', out);
    kp__json_text(out, false, "device", kp__device_name(report->device));
    kp__json_text(out, false, "instrument", kp__instrument_name(state->request.instrument));
    kp__json_text(out, false, "status", kp__status_name(&state->outcome));
    if (kp_ok(state))
        kp__json_measurement(out, state);
    else
        kp__json_text(out, false, "reason", state->outcome.reason);
    fputc('}', out);
}

static inline void kp__json_end(kp__report *report)
{
    fputs("]}\n", report->out);
}
