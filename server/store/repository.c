#include "server/store/repository.h"

#include "server/store/query.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

kp_status store_ref_set(store_txn *txn, int64_t project_id, const char *name, const char *sha,
                        kp_error *err)
{
    query q =
        query_start(txn, sha ? "REPLACE INTO ref (project_id, name, sha)"
                               " VALUES (:project, :name, :sha)"
                             : "DELETE FROM ref WHERE project_id = :project AND name = :name");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":name", name);
    if (sha)
        query_bind_text(&q, ":sha", sha);
    return query_finish(&q, err);
}

kp_status store_ref_get(const char **out_sha, store_txn *txn, int64_t project_id, const char *name,
                        kp_error *err)
{
    query q = query_start(txn, "SELECT sha FROM ref WHERE project_id = :project AND name = :name");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":name", name);
    *out_sha = query_next(&q) ? query_text(&q) : NULL;
    return query_finish(&q, err);
}

static query about_commit(store_txn *txn, const char *sql, int64_t project_id, const char *sha)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":sha", sha);
    return q;
}

kp_status store_commit_add(store_txn *txn, int64_t project_id, const kp_commit *commit,
                           kp_error *err)
{
    kp_buf parents = {.arena = txn->arena};
    for (size_t i = 0; i < commit->parents.count; i++)
        kp_buf_printf(&parents, "%s%s", i ? " " : "", commit->parents.items[i]);
    /* Someone who names one parent must not erase a merge's other. */
    query q = about_commit(
        txn,
        "INSERT INTO git_commit (project_id, sha, parents, subject, author, time_ms,"
        " config) VALUES (:project, :sha, :parents, :subject, :author, :time, NULL)"
        " ON CONFLICT DO UPDATE SET subject = coalesce(:subject, subject),"
        " author = coalesce(:author, author), time_ms = coalesce(:time, time_ms),"
        " parents = iif(:parents IS NULL OR instr(parents, :parents), parents, :parents)",
        project_id, commit->sha);
    query_bind_text(&q, ":parents", parents.data);
    query_bind_text(&q, ":subject", commit->subject);
    query_bind_text(&q, ":author", commit->author);
    query_bind_id(&q, ":time", commit->time_ms);
    return query_finish(&q, err);
}

static void read_parents(kp_strings *out, query *q)
{
    for (const char *at = query_text(q); at && *at; at += *at == ' ') {
        kp_str parent = {at, strcspn(at, " ")};
        *KP_PUSH(q->txn->arena, out) = kp_str_copy(q->txn->arena, parent);
        at += parent.size;
    }
}

kp_status store_commit_parents(kp_strings *out, store_txn *txn, int64_t project_id, const char *sha,
                               kp_error *err)
{
    query q = about_commit(
        txn, "SELECT parents FROM git_commit WHERE project_id = :project AND sha = :sha",
        project_id, sha);
    *out = (kp_strings){0};
    if (query_next(&q))
        read_parents(out, &q);
    return query_finish(&q, err);
}

kp_status store_commit_get(kp_commit *out, store_txn *txn, int64_t project_id, const char *sha,
                           kp_error *err)
{
    query q = about_commit(
        txn,
        "SELECT subject, author, time_ms, parents, EXISTS (SELECT 1 FROM run"
        "  JOIN result ON run_id = run.id WHERE run.project_id = :project AND run.sha = :sha"
        "  AND NOT detached)"
        " FROM git_commit WHERE project_id = :project AND sha = :sha",
        project_id, sha);
    *out = (kp_commit){.sha = sha};
    if (query_next(&q)) {
        out->subject = query_text(&q);
        out->author = query_text(&q);
        out->time_ms = query_int(&q);
        read_parents(&out->parents, &q);
        out->measured = query_int(&q);
    }
    return query_finish(&q, err);
}

kp_status store_commit_set_config(store_txn *txn, int64_t project_id, const char *sha,
                                  const char *config, kp_error *err)
{
    query q = about_commit(txn,
                           "UPDATE git_commit SET config = coalesce(config, :config)"
                           " WHERE project_id = :project AND sha = :sha",
                           project_id, sha);
    query_bind_text(&q, ":config", config);
    return query_finish(&q, err);
}

kp_status store_commit_config(const char **out, store_txn *txn, int64_t project_id, const char *sha,
                              kp_error *err)
{
    query q = about_commit(
        txn, "SELECT config FROM git_commit WHERE project_id = :project AND sha = :sha", project_id,
        sha);
    *out = query_next(&q) ? query_text(&q) : NULL;
    return query_finish(&q, err);
}

kp_status store_branch_config(const char **out, store_txn *txn, int64_t project_id,
                              const char *branch, const char *but_sha, kp_error *err)
{
    query q = about_commit(txn,
                           "SELECT config FROM run INDEXED BY run_by_branch"
                           " CROSS JOIN git_commit USING (project_id, sha)"
                           " WHERE project_id = :project AND branch = :branch AND sha != :sha"
                           " AND NOT force_pushed AND config IS NOT NULL"
                           " ORDER BY run.time_ms DESC, run.id DESC LIMIT 1",
                           project_id, but_sha);
    query_bind_text(&q, ":branch", branch);
    *out = query_next(&q) ? query_text(&q) : NULL;
    return query_finish(&q, err);
}

static kp_status resolve_name(const char **out_sha, store_txn *txn, int64_t project_id,
                              const char *name, kp_error *err)
{
    if (kp_is_sha(name)) {
        *out_sha = name;
        return KP_OK;
    }
    /* As in git, a ref wins over a prefix. Every id that has the prefix sorts below prefix + 'g'.
     */
    query q = query_start(
        txn, "WITH named AS (SELECT sha FROM ref WHERE project_id = :project AND name = :name)"
             " SELECT sha FROM named UNION ALL"
             " SELECT sha FROM git_commit WHERE project_id = :project AND length(:name) >= 4"
             "  AND sha >= lower(:name) AND sha < lower(:name) || 'g'"
             "  AND NOT EXISTS (SELECT 1 FROM named) LIMIT 2");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":name", name);
    *out_sha = query_next(&q) ? query_text(&q) : NULL;
    KP_TRY(query_finish_one(&q, err, "no known commit, branch or tag is named \"%s\"", name));
    if (q.rows > 1)
        return kp_fail(err, KP_INVALID, "several commits start with %s; give more digits", name);
    return KP_OK;
}

/* Takes one "~N" or "^N" off `*steps`, and follows it. `*sha` becomes NULL where that is unknown.
 */
static kp_status take_step(const char **sha, const char **steps, store_txn *txn, int64_t project_id,
                           kp_error *err)
{
    enum { MOST_DIGITS = 4 };
    char sign = *(*steps)++;
    size_t digits = strspn(*steps, "0123456789");
    size_t number = digits ? strtoul(*steps, NULL, 10) : 1;
    *steps += digits;
    if (digits > MOST_DIGITS || (sign != '~' && sign != '^'))
        *sha = NULL;
    size_t generations = sign == '~' ? number : number > 0, which = sign == '~' ? 0 : number - 1;
    for (; *sha && generations; generations--) {
        kp_strings parents;
        KP_TRY(store_commit_parents(&parents, txn, project_id, *sha, err));
        *sha = which < parents.count ? parents.items[which] : NULL;
    }
    return KP_OK;
}

kp_status store_commit_resolve(const char **out_sha, store_txn *txn, int64_t project_id,
                               const char *name, kp_error *err)
{
    const char *steps = name + strcspn(name, "~^");
    const char *start = kp_str_copy(txn->arena, (kp_str){name, (size_t)(steps - name)});
    KP_TRY(resolve_name(out_sha, txn, project_id, start, err));
    while (*out_sha && *steps)
        KP_TRY(take_step(out_sha, &steps, txn, project_id, err));
    return *out_sha ? KP_OK : kp_fail(err, KP_NOT_FOUND, "no known commit is \"%s\"", name);
}
