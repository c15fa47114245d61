#include "server/store/overview.h"

#include "server/store/query.h"

/* A commit is run again as the base of each pull request, and on each testbed. */
enum { RUNS_PER_COMMIT = 100 };

kp_status store_latest_commits(branch_commits *out, store_txn *txn, int64_t project_id,
                               const char *branch, int64_t limit, kp_error *err)
{
    query q = query_start(
        txn, "WITH runs AS (SELECT sha, time_ms, id FROM run WHERE project_id = :project"
             "  AND branch = :branch AND NOT force_pushed ORDER BY time_ms DESC LIMIT :window),"
             " pushes AS (SELECT head, head_branch, title, created_ms, id FROM job"
             "  WHERE project_id = :project AND origin = 'push' ORDER BY id DESC LIMIT :limit),"
             " seen AS (SELECT sha, NULL AS title, max(time_ms) AS at_ms, min(id) AS place"
             "  FROM runs GROUP BY sha"
             "  UNION ALL SELECT head, title, min(created_ms), id FROM pushes"
             "  WHERE head_branch = :branch AND NOT EXISTS (SELECT 1 FROM run"
             "   INDEXED BY run_by_commit"
             "   WHERE project_id = :project AND sha = head AND branch = :branch) GROUP BY head)"
             " SELECT seen.sha, coalesce(subject, title), author, at_ms FROM seen"
             " LEFT JOIN git_commit ON project_id = :project AND git_commit.sha = seen.sha"
             " ORDER BY at_ms DESC, place DESC LIMIT :limit");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":branch", branch);
    query_bind_int(&q, ":window", limit * RUNS_PER_COMMIT);
    query_bind_int(&q, ":limit", limit);
    *out = (branch_commits){0};
    while (query_next(&q)) {
        branch_commit *commit = KP_PUSH(txn->arena, out);
        commit->sha = query_text(&q);
        commit->subject = query_text(&q);
        commit->author = query_text(&q);
        commit->time_ms = query_int(&q);
    }
    return query_finish(&q, err);
}

kp_status store_refs(kp_properties *out, store_txn *txn, int64_t project_id, const char *prefix,
                     int64_t limit, kp_error *err)
{
    /* A name with a colon is our own stand-in for a fork's branch. */
    query q = query_start(txn, "SELECT name, sha FROM ref WHERE project_id = :project"
                               " AND name >= :prefix AND name < :prefix || char(1114111)"
                               " AND NOT instr(name, ':') ORDER BY name LIMIT :limit");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":prefix", prefix);
    query_bind_int(&q, ":limit", limit);
    *out = (kp_properties){0};
    while (query_next(&q)) {
        kp_property *ref = KP_PUSH(txn->arena, out);
        ref->key = query_text(&q);
        ref->value = query_text(&q);
    }
    return query_finish(&q, err);
}
