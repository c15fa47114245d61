/* The numbers beside a result's value. */
#pragma once

#include "core/base/json_read.h"
#include "core/base/json_write.h"

typedef struct {
    const char *name;
    double value;
    const char *unit; /* As its tool states it; NULL if that does not. */
} kp_metric;

typedef KP_LIST(kp_metric) kp_metrics;

/* The metrics that a verdict heeds. The first two give the work in one iteration. */
#define KP_ITEMS_PER_ITERATION "items_per_iteration"
#define KP_BYTES_PER_ITERATION "bytes_per_iteration"
/* On a base's failed result: it gave a value this many times before it failed for good. */
#define KP_GOOD_RUNS "good_runs"
/* NVBench's time for launches back to back, with warm caches. It is shown, and not judged. */
#define KP_BATCH_TIME_NS "batch_time_ns"

/* The stated unit, else the one that its name ends in, as in "cpu_time_ns"; else NULL. */
const char *kp_metric_unit(const kp_metric *metric);

/* NULL if absent. */
kp_metric *kp_metrics_find(const kp_metrics *metrics, const char *name);
/* NaN if absent. */
double kp_metrics_get(const kp_metrics *metrics, const char *name);
/* These add or replace, and copy the strings. */
kp_metric *kp_metrics_set(kp_metrics *metrics, kp_arena *arena, const char *name, double value);
void kp_metrics_merge(kp_metrics *into, kp_arena *arena, const kp_metrics *from);

/* In JSON they are two objects by name: one of the values, and one of the stated units. */
void kp_metrics_write(kp_writer *writer, const char *key, const kp_metrics *metrics);
bool kp_metrics_state_units(const kp_metrics *metrics);
void kp_metrics_write_units(kp_writer *writer, const char *key, const kp_metrics *metrics);
/* Leaves out nulls. Either object may be NULL. */
KP_CHECKED kp_status kp_metrics_read(kp_metrics *out, kp_arena *arena, const kp_json *values,
                                     const kp_json *units, kp_error *err);
