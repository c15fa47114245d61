/* Tables for a person: one of times, and one of checks. */
#pragma once

#include "report.h"

typedef struct {
    char text[64];
} kp__cell;

/* Four digits, in the largest of `units`, each 1000 times the last, that leaves at least 1. */
static inline kp__cell kp__scaled(double value, const char *units)
{
    const char *unit;
    size_t length = kp__next_word(&unit, &units, " ");
    while (value >= 999.95 && *units) {
        value /= 1000;
        length = kp__next_word(&unit, &units, " ");
    }
    kp__cell cell;
    kp__number number = kp__format_number(value, value >= 9999.5 ? KP__TIME_DIGITS : 4);
    snprintf(cell.text, sizeof cell.text, "%s %.*s", number.text, (int)length, unit);
    return cell;
}

static inline kp__cell kp__scaled_time(double time_ns)
{
    return kp__scaled(time_ns, "ns us ms s");
}

static inline kp__cell kp__scaled_bandwidth(double bytes_per_s)
{
    return kp__scaled(bytes_per_s, "B/s kB/s MB/s GB/s TB/s");
}

static inline int kp__name_width(const kp_suite *suite)
{
    size_t width = strlen("benchmark");
    for (size_t i = 0; i < suite->count; i++)
        if (strlen(suite->benchmarks[i].name) > width)
            width = strlen(suite->benchmarks[i].name);
    return (int)width;
}

static inline void kp__table_heading(kp__report *report)
{
    const kp__device *device = report->device;
    kp__cell peak = kp__scaled_bandwidth(device->peak_bytes_per_s);
    fprintf(report->out, "Device: %s (%s", kp__device_name(device), device->description);
    if (device->peak_bytes_per_s > 0)
        fprintf(report->out, ", peak %s", peak.text);
    fprintf(report->out, ")\n\n%-*s  device", report->name_width, "benchmark");
}

/* Returns kp_ok; if not, the row is complete. */
static inline bool kp__table_start_row(kp__report *report, const kp_state *state)
{
    fprintf(report->out, "%-*s  %-6s", report->name_width, state->request.benchmark->name,
            kp__device_name(report->device));
    if (!kp_ok(state))
        fprintf(report->out, "  %s: %s\n", kp__status_name(&state->outcome), state->outcome.reason);
    return kp_ok(state);
}

static inline void kp__table_end_row(kp__report *report, const kp_state *state)
{
    for (const kp__metric *metric = state->metrics; metric; metric = metric->next) {
        kp__number value = kp__format_number(metric->value, 6);
        if (strcmp(metric->name, "bytes") != 0)
            fprintf(report->out, "  %s=%s", metric->name, value.text);
    }
    fputc('\n', report->out);
}

static inline void kp__times_begin(kp__report *report)
{
    kp__table_heading(report);
    fprintf(report->out, "  instrument  %9s  %9s  %10s%s\n", "median", "min", "bandwidth",
            report->device->peak_bytes_per_s > 0 ? "  of peak" : "");
}

static inline void kp__times_row(kp__report *report, const kp_state *state)
{
    if (!kp__table_start_row(report, state))
        return;
    const double peak_bytes_per_s = report->device->peak_bytes_per_s;
    kp__summary summary = kp__summarise(&state->sampler);
    kp__cell median = kp__scaled_time(summary.median_ns), min = kp__scaled_time(summary.min_ns);
    kp__cell bandwidth = {"-"}, share = {"-"};
    if (state->bytes && summary.median_ns > 0) {
        double bytes_per_s = (double)state->bytes * 1e9 / summary.median_ns;
        bandwidth = kp__scaled_bandwidth(bytes_per_s);
        if (peak_bytes_per_s > 0) {
            long long permille = kp__round(1000 * bytes_per_s / peak_bytes_per_s);
            snprintf(share.text, sizeof share.text, "%lld.%lld%%", permille / 10, permille % 10);
        }
    }
    fprintf(report->out, "  %-10s  %9s  %9s  %10s", kp__instrument_name(state->request.instrument),
            median.text, min.text, bandwidth.text);
    if (peak_bytes_per_s > 0)
        fprintf(report->out, "  %7s", share.text);
    kp__table_end_row(report, state);
}

static inline void kp__checks_begin(kp__report *report)
{
    kp__table_heading(report);
    fputs("  check\n", report->out);
}

static inline void kp__checks_row(kp__report *report, const kp_state *state)
{
    if (!kp__table_start_row(report, state))
        return;
    kp__hash_text hash = kp__format_hash(state);
    if (state->checked)
        fprintf(report->out, "  ok  hash=%s", hash.text);
    else
        fputs("  unchecked: it ran, but has no reference", report->out);
    kp__table_end_row(report, state);
}
