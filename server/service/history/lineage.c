#include "server/service/history/lineage.h"

#include "server/store/repository.h"
#include "server/store/runs.h"

#include <inttypes.h>

enum { MOST_ANCESTORS = 1000, MOST_LISTED = 250, RUNS_REVIEWED = 40 };

static bool has_reached(const ancestors *line, const char *sha)
{
    return kp_map_get(&line->by_sha, sha) != NULL;
}

static void visit(ancestors *line, const char *sha)
{
    if (has_reached(line, sha))
        return;
    line->cut |= line->shas.count == MOST_ANCESTORS;
    if (line->cut)
        return;
    *KP_PUSH(line->in.arena, &line->shas) = sha;
    kp_map_put(&line->by_sha, line->in.arena, sha, (void *)sha);
}

ancestors lineage_ancestors(lineage in, const char *sha)
{
    ancestors line = {in, .start = sha};
    if (sha)
        visit(&line, sha);
    return line;
}

static bool has_more(const ancestors *line)
{
    return line->followed < line->shas.count && !line->cut;
}

static kp_status follow_next(ancestors *line, kp_error *err)
{
    kp_strings parents;
    KP_TRY(store_commit_parents(&parents, line->in.txn, line->in.project_id,
                                line->shas.items[line->followed++], err));
    for (size_t i = 0; i < parents.count; i++)
        visit(line, parents.items[i]);
    return KP_OK;
}

kp_status ancestors_at(const char **out_sha, ancestors *line, size_t index, kp_error *err)
{
    while (index >= line->shas.count && has_more(line))
        KP_TRY(follow_next(line, err));
    *out_sha = index < line->shas.count ? line->shas.items[index] : NULL;
    return KP_OK;
}

kp_status ancestors_have(bool *out, ancestors *line, const char *sha, kp_error *err)
{
    while (!has_reached(line, sha) && has_more(line))
        KP_TRY(follow_next(line, err));
    *out = has_reached(line, sha);
    return KP_OK;
}

/* Reads all that there are, but does not go past what `fence`, if given, has reached. */
static kp_status walk(ancestors *line, const ancestors *fence, kp_error *err)
{
    while (has_more(line)) {
        if (fence && has_reached(fence, line->shas.items[line->followed]))
            line->followed++;
        else
            KP_TRY(follow_next(line, err));
    }
    return KP_OK;
}

static bool meet(const ancestors *a, const ancestors *b)
{
    for (size_t i = 0; i < a->shas.count; i++)
        if (has_reached(b, a->shas.items[i]))
            return true;
    return false;
}

/* Most heads lead to their base with no merge between, and then its ancestors do not matter. */
static kp_status walk_to_base(ancestors *of_head, ancestors *of_base, kp_error *err)
{
    ancestors straight = lineage_ancestors(of_head->in, of_head->start);
    while (has_more(&straight) && straight.followed + 1 == straight.shas.count) {
        if (has_reached(of_base, straight.shas.items[straight.followed])) {
            *of_head = straight;
            return KP_OK;
        }
        KP_TRY(follow_next(&straight, err));
    }
    KP_TRY(walk(of_base, NULL, err));
    return walk(of_head, of_base, err);
}

kp_status lineage_between(kp_commits *out, lineage in, const char *base, const char *head,
                          kp_error *err)
{
    ancestors of_base = lineage_ancestors(in, base), of_head = lineage_ancestors(in, head);
    if (base && head)
        KP_TRY(walk_to_base(&of_head, &of_base, err));
    /* Where the two are not known to meet, only the head is surely the change's own. */
    size_t most = meet(&of_head, &of_base) ? MOST_LISTED : 1;
    *out = (kp_commits){0};
    for (size_t i = of_head.shas.count < most ? of_head.shas.count : most; i-- > 0;)
        if (!has_reached(&of_base, of_head.shas.items[i]))
            KP_TRY(store_commit_get(KP_PUSH(in.arena, out), in.txn, in.project_id,
                                    of_head.shas.items[i], err));
    return KP_OK;
}

/* The commit is off the branch if its line and the tip's have parted. If it only descends from the
 * tip, we have not yet heard of the newer tip. `of_tip` has been read to its end. */
static kp_status has_parted(bool *out, const char *sha, const ancestors *of_tip, kp_error *err)
{
    ancestors of_commit = lineage_ancestors(of_tip->in, sha);
    KP_TRY(walk(&of_commit, of_tip, err));
    *out = meet(&of_commit, of_tip) && !of_commit.cut && !has_reached(&of_commit, of_tip->start);
    return KP_OK;
}

kp_status lineage_review_branch(lineage in, const char *branch, kp_error *err)
{
    const char *tip = NULL;
    if (branch)
        KP_TRY(store_ref_get(&tip, in.txn, in.project_id, branch, err));
    if (!tip)
        return KP_OK;
    ancestors of_tip = lineage_ancestors(in, tip);
    run_list runs;
    branch_window window = {in.project_id, branch, .with_force_pushed = true,
                            .limit = RUNS_REVIEWED};
    KP_TRY(store_runs_of_branch(&runs, in.txn, window, err));
    for (size_t i = 0; i < runs.count; i++) {
        const stored_run *run = &runs.items[i];
        bool kept;
        KP_TRY(ancestors_have(&kept, &of_tip, run->sha, err));
        bool gone = run->force_pushed && !kept;
        if (!gone && !kept)
            KP_TRY(has_parted(&gone, run->sha, &of_tip, err));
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
