/* Two runs on one testbed, and all else that a verdict on them needs. A paired job makes one, and
 * so do two files or two uploads. A report is a pure function of it. */
#pragma once

#include "core/model/cause.h"
#include "core/model/kernel_findings.h"
#include "core/model/policy.h"
#include "core/model/result.h"

typedef enum { KP_BASE, KP_HEAD, KP_SIDES } kp_side;
extern const char *const kp_side_names[];

static inline kp_side kp_other(kp_side side)
{
    return side == KP_BASE ? KP_HEAD : KP_BASE;
}

/* What is not known is NULL or 0. */
typedef struct {
    const char *sha;
    const char *subject, *author;
    int64_t time_ms;
    kp_strings parents;
    bool measured; /* In a report's list: it has results, so it can be compared. */
} kp_commit;

typedef KP_LIST(kp_commit) kp_commits;

/* A run has a commit or a file. With neither, it is a base that does not exist. */
typedef struct {
    kp_commit commit;
    const char *file;
    const char *branch; /* May be NULL. */
    bool dirty;         /* The working tree was measured, and it differs from the commit. */
    bool partial;       /* A benchmark that it lacks was left out, not removed. */
    const char *config; /* From a runner: the commit's own kernelpace.yml, if it is good. */
    const char *error;  /* Why this side has no results, such as a failed build; else NULL. */
    bool unavailable;   /* The error is the machine's or the network's, and not the commit's. */
    kp_results results;
} kp_run;

static inline bool kp_run_exists(const kp_run *run)
{
    return run->commit.sha || run->file;
}

/* Someone accepted a cause, of one benchmark on a testbed or of the testbed's whole report. */
typedef struct {
    int64_t id;
    kp_cause cause;
    kp_benchmark_id benchmark; /* Zeroed for a whole report's cause. */
    const char *testbed;
    double change, head; /* The row's figures, as they were shown; NaN where it had none. */
    const char *by, *reason;
    int64_t time_ms;
} kp_acknowledgement;

typedef KP_LIST(kp_acknowledgement) kp_acknowledgements;

/* A cause that belongs to a testbed's whole report, and to no row. */
typedef struct {
    kp_cause cause;
    const char *testbed;
    const kp_acknowledgement *acknowledgement; /* Set in a report, if one holds. */
} kp_shortfall;

typedef KP_LIST(kp_shortfall) kp_shortfalls;

typedef struct {
    const char *key, *base, *head;
} kp_difference;

typedef KP_LIST(kp_difference) kp_differences;

typedef struct {
    const char *code, *message;
    kp_differences fields;     /* For environment_mismatch. */
    const char *wanted, *used; /* For base_fallback. */
    const char *testbed;       /* Set in a report of several sections. */
} kp_warning;

typedef KP_LIST(kp_warning) kp_warnings;

typedef enum {
    KP_PAIRED,
    KP_UNPAIRED_FILES,  /* No history can be had, so none is asked for. */
    KP_UNPAIRED_STORED, /* The base's results have theirs. */
} kp_evidence;

typedef struct {
    kp_evidence evidence;
    int64_t job_id; /* 0 unless a server stored it from a job. */
    const char *testbed;
    const char *base_testbed; /* NULL unless the base ran on another. */
    kp_policy policy;
    const char *config; /* The kernelpace.yml that it is from, which is what is sent and stored. */
    const char *filter; /* May be NULL. */
    int64_t measuring_ms;
    kp_run runs[KP_SIDES];
    kp_commits commits;       /* Those that the head has and the base lacks, oldest first. */
    kp_commits ancestry;      /* From a runner: the base's recent ancestors. */
    kp_warnings warnings;     /* What does not follow from the results. */
    kp_shortfalls shortfalls; /* From the server: what it knows to be missing. */
    kp_acknowledgements acknowledgements; /* Oldest first. */
    kp_kernel_findings kernels;           /* From a runner. */
} kp_measurement;

/* Whether the text is a full commit id, in lower case. */
bool kp_is_sha(const char *text);

/* The commit's fields, as members of an open object. */
void kp_commit_write(kp_writer *writer, const kp_commit *commit);
void kp_acknowledgement_write(kp_writer *writer, const char *key, const kp_acknowledgement *given);

/* Borrows `code`. */
KP_PRINTF(4)
kp_warning *kp_warn(kp_warnings *warnings, kp_arena *arena, const char *code, const char *format,
                    ...);
bool kp_warnings_have(const kp_warnings *warnings, const char *code);
void kp_warnings_write(kp_writer *writer, const char *key, const kp_warnings *warnings);
