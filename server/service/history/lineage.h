/* Questions about a project's commits, answered from the parents that runners and uploads have
 * reported. That knowledge has gaps, so nothing is concluded from mere absence. */
#pragma once

#include "core/base/map.h"
#include "core/model/measurement.h"
#include "server/store/store.h"

/* One project, within a transaction. */
typedef struct {
    store_txn *txn;
    kp_arena *arena;
    int64_t project_id;
} lineage;

static inline lineage lineage_of(store_txn *txn, kp_arena *arena, int64_t project_id)
{
    return (lineage){txn, arena, project_id};
}

/* A commit and its ancestors, the nearest first. They are read only as far as the questions about
 * them need, and never past the first 1,000. */
typedef struct {
    lineage in;
    const char *start;
    kp_strings shas;
    kp_map by_sha;
    size_t followed; /* How many have had their parents added. */
    bool cut;        /* There are more than will be read. */
} ancestors;

/* With a NULL `sha` there are none. */
ancestors lineage_ancestors(lineage in, const char *sha);
/* Index 0 is the commit itself. Gives NULL past the last. */
KP_CHECKED kp_status ancestors_at(const char **out_sha, ancestors *line, size_t index,
                                  kp_error *err);
KP_CHECKED kp_status ancestors_have(bool *out, ancestors *line, const char *sha, kp_error *err);

/* The commits that `head` has and `base` lacks, oldest first. `base` may be NULL. */
KP_CHECKED kp_status lineage_between(kp_commits *out, lineage in, const char *base,
                                     const char *head, kp_error *err);

/* Marks the branch's runs whose commits its tip has provably left behind, and clears those that it
 * has again. `branch` may be NULL. */
KP_CHECKED kp_status lineage_review_branch(lineage in, const char *branch, kp_error *err);
/* The forge says that the branch was forced away from `old_tip`. */
KP_CHECKED kp_status lineage_note_force_push(lineage in, const char *branch, const char *old_tip,
                                             kp_error *err);

/* The name that stands in for a pull request's branch, where that is a fork's or unknown. No branch
 * of git's has a colon. */
const char *lineage_branch_of_pull(kp_arena *arena, int64_t number);
