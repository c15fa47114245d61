#include "server/service/lineage.h"

#include "server/store/repository.h"
#include "server/store/runs.h"

#include <inttypes.h>

enum { MOST_ANCESTORS = 1000, MOST_LISTED = 250, RUNS_REVIEWED = 40 };

static void visit(ancestors *out, kp_arena *arena, const char *sha)
{
    if (ancestors_have(out, sha))
        return;
    out->cut |= out->commits.count == MOST_ANCESTORS;
    if (out->cut)
        return;
    KP_PUSH(arena, &out->commits)->sha = sha;
    kp_map_put(&out->by_sha, arena, sha, out);
}

/* Does not go past the commits in `fence`, which may be NULL. */
static kp_status walk(ancestors *out, lineage in, const char *sha, const ancestors *fence,
                      kp_error *err)
{
    *out = (ancestors){0};
    visit(out, in.arena, sha);
    for (size_t i = 0; i < out->commits.count; i++) {
        kp_commit commit;
        KP_TRY(store_commit_get(&commit, in.txn, in.project_id, out->commits.items[i].sha, err));
        out->commits.items[i] = commit;
        for (size_t j = 0;
             j < commit.parents.count && !(fence && ancestors_have(fence, commit.sha)); j++)
            visit(out, in.arena, commit.parents.items[j]);
    }
    return KP_OK;
}

kp_status lineage_ancestors(ancestors *out, lineage in, const char *sha, kp_error *err)
{
    return walk(out, in, sha, NULL, err);
}

static bool meet(const ancestors *a, const ancestors *b)
{
    for (size_t i = 0; i < a->commits.count; i++)
        if (ancestors_have(b, a->commits.items[i].sha))
            return true;
    return false;
}

kp_status lineage_between(kp_commits *out, lineage in, const char *base, const char *head,
                          kp_error *err)
{
    ancestors of_base = {0}, of_head;
    if (base)
        KP_TRY(lineage_ancestors(&of_base, in, base, err));
    KP_TRY(walk(&of_head, in, head, &of_base, err));
    /* Where the two are not known to meet, only the head is surely the change's own. */
    size_t most = meet(&of_head, &of_base) ? MOST_LISTED : 1;
    *out = (kp_commits){0};
    for (size_t i = of_head.commits.count < most ? of_head.commits.count : most; i-- > 0;)
        if (!ancestors_have(&of_base, of_head.commits.items[i].sha))
            *KP_PUSH(in.arena, out) = of_head.commits.items[i];
    return KP_OK;
}

/* The commit is off the branch if its line and the tip's have parted. If it only descends from the
 * tip, we have not yet heard of the newer tip. */
static kp_status has_parted(bool *out, lineage in, const char *sha, const ancestors *of_tip,
                            kp_error *err)
{
    ancestors of_commit;
    KP_TRY(walk(&of_commit, in, sha, of_tip, err));
    *out = meet(&of_commit, of_tip) && !of_commit.cut &&
           !ancestors_have(&of_commit, of_tip->commits.items[0].sha);
    return KP_OK;
}

kp_status lineage_review_branch(lineage in, const char *branch, kp_error *err)
{
    const char *tip = NULL;
    if (branch)
        KP_TRY(store_ref_get(&tip, in.txn, in.project_id, branch, err));
    if (!tip)
        return KP_OK;
    ancestors of_tip;
    run_list runs;
    branch_window window = {in.project_id, branch, .with_force_pushed = true,
                            .limit = RUNS_REVIEWED};
    KP_TRY(lineage_ancestors(&of_tip, in, tip, err));
    KP_TRY(store_runs_of_branch(&runs, in.txn, window, err));
    for (size_t i = 0; i < runs.count; i++) {
        const stored_run *run = &runs.items[i];
        bool gone = run->force_pushed && !ancestors_have(&of_tip, run->sha);
        if (!gone && !ancestors_have(&of_tip, run->sha))
            KP_TRY(has_parted(&gone, in, run->sha, &of_tip, err));
        if (gone != run->force_pushed)
            KP_TRY(store_runs_set_force_pushed(in.txn, in.project_id, branch, run->sha, gone, err));
    }
    return KP_OK;
}

kp_status lineage_note_force_push(lineage in, const char *branch, const char *old_tip,
                                  kp_error *err)
{
    const char *tip;
    kp_commits dropped;
    KP_TRY(store_ref_get(&tip, in.txn, in.project_id, branch, err));
    KP_TRY(lineage_between(&dropped, in, tip, old_tip, err));
    for (size_t i = 0; i < dropped.count; i++)
        KP_TRY(store_runs_set_force_pushed(in.txn, in.project_id, branch, dropped.items[i].sha,
                                           true, err));
    return KP_OK;
}

const char *lineage_branch_of_pull(kp_arena *arena, int64_t number)
{
    return kp_sprintf(arena, "pull:%" PRId64, number);
}
