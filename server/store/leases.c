#include "server/store/leases.h"

#include "server/store/query.h"

#include <math.h>

/* It looks at each project's first job only, so a long backfill costs nothing. */
static kp_status find_next(int64_t *out_id, store_txn *txn, job_claim claim, kp_error *err)
{
    query q = query_start(
        txn, "SELECT job.id FROM project CROSS JOIN job ON job.id = ("
             "  SELECT id FROM job INDEXED BY job_queued"
             "  WHERE state = 'queued' AND project_id = project.id"
             "  AND (testbed IS NULL OR testbed = :testbed) ORDER BY priority, id LIMIT 1)"
             " WHERE coalesce(:project, project.id) = project.id"
             " AND " HAS_PROJECTS_LABELS(
                 ":labels") " ORDER BY priority, (SELECT count(*) FROM job AS busy"
                            "  WHERE busy.state = 'running' AND +busy.project_id = project.id),"
                            " turn, job.id LIMIT 1");
    query_bind_text(&q, ":testbed", claim.runner->testbed);
    query_bind_strings(&q, ":labels", &claim.runner->labels);
    query_bind_id(&q, ":project", claim.project_id);
    *out_id = query_next(&q) ? query_int(&q) : 0;
    return query_finish_one(&q, err, "no job is queued");
}

kp_status store_job_claim(int64_t *out_id, store_txn *txn, job_claim claim, kp_error *err)
{
    KP_TRY(find_next(out_id, txn, claim, err));
    query q = query_start(txn, "UPDATE project SET turn = 1 + (SELECT max(turn) FROM project)"
                               " WHERE id = (SELECT project_id FROM job WHERE id = :id)");
    query_bind_int(&q, ":id", *out_id);
    KP_TRY(query_finish(&q, err));
    return store_job_start(txn, *out_id, claim, err);
}

kp_status store_job_start(store_txn *txn, int64_t id, job_claim claim, kp_error *err)
{
    query q = query_start(
        txn, "UPDATE job SET state = 'running', attempt = attempt + 1, lease_until_ms = :until,"
             " token_id = :token, token_hash = :hash, runner = :runner, started_ms = :now,"
             " reason = NULL, phase = 'starting', fraction = 0, stranded_ms = NULL WHERE id = :id");
    query_bind_int(&q, ":id", id);
    query_bind_int(&q, ":until", claim.until_ms);
    query_bind_int(&q, ":token", claim.token_id);
    query_bind_text(&q, ":hash", claim.token_hash);
    query_bind_text(&q, ":runner", claim.runner->name);
    query_bind_int(&q, ":now", claim.now_ms);
    return query_finish(&q, err);
}

kp_status store_job_check_token(store_txn *txn, int64_t id, const char *hash, kp_error *err)
{
    query q = query_start(txn, "SELECT 1 FROM job WHERE id = :id AND token_hash = :hash");
    query_bind_int(&q, ":id", id);
    query_bind_text(&q, ":hash", hash);
    return query_finish_one(&q, err,
                            "a job's token only writes to that job, and only until the job is "
                            "handed on or its runner's token is revoked");
}

kp_status store_job_revoke_tokens(store_txn *txn, int64_t token_id, kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET token_hash = NULL"
                               " WHERE state IN ('queued', 'running') AND token_id = :token");
    query_bind_int(&q, ":token", token_id);
    return query_finish(&q, err);
}

kp_status store_job_renew(store_txn *txn, int64_t id, int64_t until_ms, const kp_progress *progress,
                          kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET lease_until_ms = :until,"
                               " phase = coalesce(:phase, phase),"
                               " fraction = coalesce(:fraction, fraction) WHERE id = :id");
    query_bind_int(&q, ":id", id);
    query_bind_int(&q, ":until", until_ms);
    query_bind_text(&q, ":phase", progress ? progress->phase : NULL);
    query_bind_real(&q, ":fraction", progress ? progress->fraction : NAN);
    return query_finish(&q, err);
}

kp_status store_job_renew_all(store_txn *txn, int64_t until_ms, kp_error *err)
{
    query q = query_start(
        txn, "UPDATE job SET lease_until_ms = iif(state = 'running', :until, NULL),"
             " stranded_ms = iif(stranded_ms, :until, NULL) WHERE state IN ('queued', 'running')");
    query_bind_int(&q, ":until", until_ms);
    return query_finish(&q, err);
}

kp_status store_job_expire(size_t *out_count, store_txn *txn, int64_t now_ms, int most_lost,
                           kp_error *err)
{
    query q = query_start(
        txn, "UPDATE job SET leases_lost = leases_lost + 1, lease_until_ms = NULL,"
             " state = iif(leases_lost + 1 < :most, 'queued', 'failed'),"
             " finished_ms = iif(leases_lost + 1 < :most, NULL, :now),"
             " reason = format('the runner %s stopped answering (%d of %d tries)', runner,"
             "  leases_lost + 1, :most)"
             " WHERE state = 'running' AND NOT in_ci AND lease_until_ms < :now RETURNING id");
    query_bind_int(&q, ":now", now_ms);
    query_bind_int(&q, ":most", most_lost);
    kp_status status = query_finish(&q, err);
    *out_count = q.rows;
    return status;
}

kp_status store_job_expire_in_ci(store_txn *txn, int64_t now_ms, int64_t grace_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET state = 'failed', lease_until_ms = NULL,"
                               " finished_ms = :now, reason = 'its CI job stopped answering'"
                               " WHERE state = 'running' AND in_ci AND lease_until_ms < :before");
    query_bind_int(&q, ":now", now_ms);
    query_bind_int(&q, ":before", now_ms - grace_ms);
    return query_finish(&q, err);
}
