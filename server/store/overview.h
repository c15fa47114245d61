/* Short lists for a project's first page, and for choosing what to compare. */
#pragma once

#include "core/model/properties.h"
#include "server/store/store.h"

typedef struct {
    const char *sha, *subject, *author; /* The last two may be NULL. */
    int64_t time_ms;
} branch_commit;

typedef KP_LIST(branch_commit) branch_commits;

/* The branch's newest commits that have a run, or a push's job that has not given one. */
KP_CHECKED kp_status store_latest_commits(branch_commits *out, store_txn *txn, int64_t project_id,
                                          const char *branch, int64_t limit, kp_error *err);
/* The branches and tags whose names start so, in order, each with its commit. */
KP_CHECKED kp_status store_refs(kp_properties *out, store_txn *txn, int64_t project_id,
                                const char *prefix, int64_t limit, kp_error *err);
