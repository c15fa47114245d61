/* Results, and facts about commits, that were measured or found elsewhere. */
#pragma once

#include "core/model/measurement.h"
#include "server/service/service.h"

/* What is not given is NULL or 0. Commits are as users name them. */
typedef struct {
    int64_t project_id;
    const char *commit, *parent, *base;
    const char *branch;
    int64_t pull;
    const char *testbed; /* Never NULL. */
    const char *suite, *file;
    bool several; /* The file is one of several that are sent together. */
    bool partial;
    int64_t time_ms;
    const char *hash;    /* The same for a repeat of this upload. */
    kp_results *results; /* They are put into their suite. */
} upload;

typedef struct {
    const char *sha, *testbed;
    bool repeated;
} upload_receipt;

/* Merges the results into the commit's uploaded run on that testbed. */
KP_CHECKED kp_status upload_receive(upload_receipt *out, const service_call *call,
                                    const upload *given, kp_error *err);

typedef struct {
    int64_t project_id;
    kp_commit commit;
    kp_commits ancestors;
    kp_strings tags;
    const char *config; /* May be NULL. */
} commit_description;

KP_CHECKED kp_status upload_describe_commit(const service_call *call,
                                            const commit_description *given, kp_error *err);
