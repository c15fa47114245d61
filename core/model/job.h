/* What the server and a runner say to each other about a job. */
#pragma once

#include "core/model/benchmark_id.h"

typedef enum {
    KP_JOB_PAIR,
    KP_JOB_BISECT, /* Finds the commit after the base, up to the head, that changed a benchmark. */
    KP_JOB_LIST,   /* Lists those commits of `head_branch` for a backfill. */
    KP_JOB_SINGLE, /* Measures the head once, with no base, for its point in the history. */
    KP_JOB_CHECK,  /* Fetches the repository, and reads the default branch's kernelpace.yml. */
} kp_job_kind;
extern const char *const kp_job_kind_names[];

/* How far a job may go in leaving out what its change cannot reach; see docs/reach.md. */
typedef enum {
    KP_SPARE_NOTHING,
    KP_SPARE_SUITES,     /* By paths and by inputs. */
    KP_SPARE_BENCHMARKS, /* By reach too. */
} kp_sparing;
extern const char *const kp_sparing_names[];

enum { KP_MOST_BACKFILLED = 1000 };

/* What to compare. The runner resolves the names, since the server never touches git. */
typedef struct {
    const char *base, *head;               /* Commits, branches or tags. No base: head's parent. */
    const char *base_branch, *head_branch; /* May be NULL. */
    const char *fetch_ref;                 /* Where a pull request's head is found; may be NULL. */
    bool merge_base;                       /* Measure where head left the base, not the base. */
    bool untrusted;                        /* The head is a stranger's, as from a fork. */
    const char *filter;                    /* May be NULL. */

    kp_sparing sparing;
    kp_job_kind kind;
    kp_benchmark_id only;    /* Within the filter. */
    const char *config_from; /* Lends its kernelpace.yml to commits with none; may be NULL. */
    int64_t commits, every;  /* A list takes every so many of at most that many; 0: all. */
    int64_t place_ms;        /* The head's place in the history; 0: its own time. */
} kp_job_spec;

/* The others hand in an outcome: a JSON object of their own. */
static inline bool kp_job_has_measurement(const kp_job_spec *spec)
{
    return spec->kind == KP_JOB_PAIR || spec->kind == KP_JOB_SINGLE;
}

/* A job in a runner's hands. Every later write quotes `attempt`. */
typedef struct {
    int64_t job_id, attempt;
    int64_t lease_ms;  /* How long the lease lasts without a heartbeat. */
    int64_t log_bytes; /* Where this attempt's log starts. */
    const char *token; /* Writes to this attempt of this job, and does nothing else. */
    const char *project;
    /* Names the project's folder. It is the name that the project was created with, followed by
     * "~N" if it was the Nth to be. So it survives a renaming, and is never another project's. */
    const char *project_key;
    const char *repository; /* NULL if the project has none. */
    int64_t pull;           /* 0 if it is for no pull request. */
    bool build_network;     /* The project's administrator lets builds use the network. */
    kp_job_spec spec;
} kp_lease;

typedef struct {
    char phase[200]; /* For people, such as "building the head". */
    double fraction; /* Of the whole job, from 0 to 1. */
} kp_progress;

void kp_lease_write(kp_writer *writer, const char *key, const kp_lease *lease);
KP_CHECKED kp_status kp_lease_read(kp_lease *out, const kp_json *object, kp_error *err);

void kp_progress_write(kp_writer *writer, const char *key, const kp_progress *progress);
KP_CHECKED kp_status kp_progress_read(kp_progress *out, const kp_json *object, kp_error *err);

/* Project names go into addresses and folder names: 1 to 100 of letters, digits, '.', '_' and '-',
 * starting with a letter or digit. */
bool kp_is_project_name(const char *name);
