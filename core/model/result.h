/* What one benchmark gave in one run. */
#pragma once

#include "core/model/benchmark_id.h"
#include "core/model/instrument.h"
#include "core/model/metrics.h"
#include "core/model/profile.h"
#include "core/model/properties.h"
#include "core/stats/paired.h"

/* CUDA's events fall on this grid on many GPUs, and on one of 32 ns on the others. */
#define KP_COARSE_EVENT_TICK_NS 1024.0
/* The reason of a result that is skipped only for lack of time. */
#define KP_OUT_OF_BUDGET "the budget ended before it was measured"
/* Follows a suite's name in that of the result which stands for all its benchmarks. */
#define KP_WHOLE_SUITE " (the whole suite)"

typedef enum { KP_RESULT_OK, KP_RESULT_SKIPPED, KP_RESULT_FAILED } kp_result_status;
extern const char *const kp_result_status_names[];

typedef KP_LIST(double) kp_numbers;

/* Why a job did not time a benchmark in full: the change cannot reach it. docs/reach.md has the
 * levels. Such a result is skipped on both sides, with the reason in words. */
typedef enum {
    KP_AFFECTED,
    KP_UNAFFECTED_BY_PATHS,
    KP_UNAFFECTED_BY_INPUTS,
    KP_UNAFFECTED_BY_REACH,
    KP_UNGUARDED, /* By reach, but the budget ended before a guard pair had cleared it. */
} kp_unaffected;
/* The level's word in JSON and in the database; NULL for KP_AFFECTED. */
const char *kp_unaffected_word(kp_unaffected level);
/* KP_AFFECTED for NULL, or a word that is not known. */
kp_unaffected kp_unaffected_named(const char *word);

/* What was measured. */
typedef struct {
    const char *unit; /* Times are always in KP_NS. */
    kp_direction better;
    double value; /* NaN unless the result's status is ok. */
    const char *statistic;
    kp_numbers samples;
    double mean;       /* This and the next two are NaN if unknown. */
    double low, high;  /* The value's 99% interval within its run. */
    int64_t batch;     /* Iterations in a sample; 0 if unknown. */
    double resolution; /* One tick of the clock, as a part of a sample's value; 0 if unknown. */
} kp_figures;

/* What a server adds to a result that it has stored. Elsewhere it is zeroed. */
typedef struct {
    int64_t result_id, benchmark_id;
    bool archived;
    /* In a run that is given to the unpaired rule: */
    kp_numbers history; /* A base's values on that branch and testbed, oldest first. */
    const char *commit; /* The ancestor that it is from, if its own run lacks it; else NULL. */
} kp_stored;

typedef struct {
    kp_benchmark_id id;
    const char *group; /* May be NULL. */
    kp_properties params;
    const char *device; /* "gpu", "cpu", or NULL if the tool does not say. */

    kp_result_status status;
    const char *reason; /* Set unless the status is ok. */
    kp_unaffected unaffected;
    kp_figures figures;
    kp_metrics metrics;
    const char *output_hash; /* May be NULL. */

    kp_pairs pairs; /* In the head of a paired job: its figures against the base. */
    kp_profile profile;
    kp_stored stored;
} kp_result;

typedef struct {
    kp_properties environment;
    KP_LIST(kp_result) benchmarks;
} kp_results;

/* Keeps an even spread of at most that many. */
void kp_numbers_thin(kp_numbers *numbers, size_t most);

/* An ok wall time in ns, with no value yet. Borrows the name. */
kp_result kp_result_named(const char *name);
/* From each result's id to its address. */
kp_id_map kp_results_by_id(kp_arena *arena, const kp_results *results);
/* A stand-in for all of a suite's benchmarks, where their names are not known. */
kp_result kp_result_of_whole_suite(kp_arena *arena, const char *suite);
bool kp_result_is_whole_suite(const kp_result *result);
/* Marks the result as skipped or failed, and drops its figures. Borrows the reason. */
void kp_result_end(kp_result *result, kp_result_status status, const char *reason);

/* Ends the result as unaffected. Borrows the reason. */
void kp_result_spare(kp_result *result, kp_unaffected level, const char *reason);

bool kp_result_is_time(const kp_result *result);
/* Sets the direction that was stated, or if none was, that of the result's unit. */
void kp_result_set_direction(kp_result *result, kp_direction stated);

/* Sets the mean and the interval from the samples, if there are any. */
void kp_result_summarise(kp_result *result);
/* What results from this environment are filed under, unless someone says otherwise. */
const char *kp_default_testbed(const kp_properties *environment);

/* False for NULL. */
bool kp_result_is_out_of_budget(const kp_result *result);
