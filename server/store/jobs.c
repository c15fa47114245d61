#include "server/store/jobs.h"

#include "server/store/query.h"

#include <inttypes.h>
#include <stdio.h>

#define SELECT_JOB                                                                             \
    "SELECT job.id, project_id, project.name, state, reason, origin, pull, title, base, head," \
    " base_branch, head_branch, fetch_ref, merge_base, untrusted, filter, kind, benchmark,"    \
    " suite, instrument, config_from, commits, every, place_ms, sparing, attempt, token_id,"   \
    " runner,"                                                                                 \
    " coalesce(phase, ''), coalesce(fraction, 0), conclusion, summary, job.created_ms,"        \
    " started_ms, finished_ms, testbed, coalesce(first_id, job.id), outcome, in_ci, ci_run,"   \
    " replaced, origin = 'pull_request' AND EXISTS (SELECT 1 FROM pull AS its"                 \
    "  WHERE its.project_id = job.project_id AND its.number = job.pull"                        \
    "  AND (its.closed OR its.head != job.head))"                                              \
    " FROM job JOIN project ON project.id = project_id"

const char *const job_state_names[] = {"held",   "queued",    "running", "done",
                                       "failed", "cancelled", NULL};
const char *const job_origin_names[] = {"pull_request", "merge_queue", "api", "push",
                                        "drift",        "backfill",    NULL};
/* Lower goes first, as people wait for those jobs. Stored jobs hold these numbers. */
static const int priorities[] = {
    [ORIGIN_PULL_REQUEST] = 0, [ORIGIN_MERGE_QUEUE] = 0, [ORIGIN_API] = 0,
    [ORIGIN_PUSH] = 1,         [ORIGIN_DRIFT] = 2,       [ORIGIN_BACKFILL] = 3,
};

static void read_spec(kp_job_spec *out, query *q)
{
    out->base = query_text(q);
    out->head = query_text(q);
    out->base_branch = query_text(q);
    out->head_branch = query_text(q);
    out->fetch_ref = query_text(q);
    out->merge_base = query_int(q);
    out->untrusted = query_int(q);
    out->filter = query_text(q);
    out->kind = query_choice(q, kp_job_kind_names);
    out->only.name = query_text(q);
    out->only.suite = query_text(q);
    out->only.instrument = query_text(q);
    out->config_from = query_text(q);
    out->commits = query_int(q);
    out->every = query_int(q);
    out->place_ms = query_int(q);
    out->sparing = query_choice(q, kp_sparing_names);
}

static void read_job(job *out, query *q)
{
    out->id = query_int(q);
    out->project_id = query_int(q);
    out->project = query_text(q);
    out->state = query_choice(q, job_state_names);
    out->reason = query_text(q);
    out->origin = query_choice(q, job_origin_names);
    out->pull = query_int(q);
    out->title = query_text(q);
    read_spec(&out->spec, q);
    out->attempt = query_int(q);
    out->token_id = query_int(q);
    out->runner = query_text(q);
    snprintf(out->progress.phase, sizeof out->progress.phase, "%s", query_text(q));
    out->progress.fraction = query_real(q);
    out->conclusion = query_text(q);
    out->summary = query_text(q);
    out->created_ms = query_int(q);
    out->started_ms = query_int(q);
    out->finished_ms = query_int(q);
    out->testbed = query_text(q);
    out->first_id = query_int(q);
    out->outcome = query_text(q);
    out->in_ci = query_int(q);
    out->ci_run = query_text(q);
    out->replaced = query_int(q);
    out->is_outdated = query_int(q);
}

static kp_status read_jobs(job_list *out, query *q, kp_error *err)
{
    *out = (job_list){0};
    while (query_next(q))
        read_job(KP_PUSH(q->txn->arena, out), q);
    return query_finish(q, err);
}

kp_status store_job_add(job *record, store_txn *txn, kp_error *err)
{
    query q = query_start(
        txn, "INSERT INTO job (project_id, state, reason, origin, priority, pull, title, base,"
             " head, base_branch, head_branch, fetch_ref, merge_base, filter, created_ms,"
             " testbed, first_id, untrusted, kind, benchmark, suite, instrument, config_from,"
             " commits, every, place_ms, sparing, in_ci, ci_run)"
             " VALUES (:project, :state, :reason, :origin, :priority, :pull, :title, :base, :head,"
             " :base_branch, :head_branch, :fetch_ref, :merge_base, :filter, :now,"
             " :testbed, :first, :untrusted, :kind, :benchmark, :suite, :instrument, :config_from,"
             " :commits, :every, :place, :sparing, :in_ci, :ci_run) RETURNING id");
    query_bind_int(&q, ":project", record->project_id);
    query_bind_text(&q, ":state", job_state_names[record->state]);
    query_bind_text(&q, ":reason", record->reason);
    query_bind_text(&q, ":origin", job_origin_names[record->origin]);
    query_bind_int(&q, ":priority", priorities[record->origin]);
    query_bind_id(&q, ":pull", record->pull);
    query_bind_text(&q, ":title", record->title);
    query_bind_text(&q, ":testbed", record->testbed);
    query_bind_id(&q, ":first", record->first_id);
    query_bind_text(&q, ":base", record->spec.base);
    query_bind_text(&q, ":head", record->spec.head);
    query_bind_text(&q, ":base_branch", record->spec.base_branch);
    query_bind_text(&q, ":head_branch", record->spec.head_branch);
    query_bind_text(&q, ":fetch_ref", record->spec.fetch_ref);
    query_bind_int(&q, ":merge_base", record->spec.merge_base);
    query_bind_int(&q, ":untrusted", record->spec.untrusted);
    query_bind_text(&q, ":filter", record->spec.filter);
    query_bind_text(&q, ":kind", kp_job_kind_names[record->spec.kind]);
    query_bind_text(&q, ":benchmark", record->spec.only.name);
    query_bind_text(&q, ":suite", record->spec.only.suite);
    query_bind_text(&q, ":instrument", record->spec.only.instrument);
    query_bind_text(&q, ":config_from", record->spec.config_from);
    query_bind_id(&q, ":commits", record->spec.commits);
    query_bind_id(&q, ":every", record->spec.every);
    query_bind_id(&q, ":place", record->spec.place_ms);
    query_bind_text(&q, ":sparing", kp_sparing_names[record->spec.sparing]);
    query_bind_int(&q, ":in_ci", record->in_ci);
    query_bind_text(&q, ":ci_run", record->ci_run);
    query_bind_int(&q, ":now", record->created_ms);
    if (query_next(&q))
        record->id = query_int(&q);
    return query_finish(&q, err);
}

kp_status store_job_get(job *out, store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(txn, SELECT_JOB " WHERE job.id = :id");
    query_bind_int(&q, ":id", id);
    if (query_next(&q))
        read_job(out, &q);
    return query_finish_one(&q, err, "there is no job %" PRId64, id);
}

kp_status store_job_group(job_list *out, store_txn *txn, int64_t first_id, kp_error *err)
{
    query q =
        query_start(txn, SELECT_JOB " WHERE job.id = :first OR first_id = :first ORDER BY job.id");
    query_bind_int(&q, ":first", first_id);
    return read_jobs(out, &q, err);
}

kp_status store_job_last_drift(job *out, store_txn *txn, int64_t project_id, int64_t before_id,
                               kp_error *err)
{
    query q = query_start(txn, SELECT_JOB " WHERE project_id = :project AND origin = 'drift'"
                                          " AND job.id < :before ORDER BY job.id DESC LIMIT 1");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":before", before_id ? before_id : INT64_MAX);
    if (query_next(&q))
        read_job(out, &q);
    return query_finish_one(&q, err, "there has been no drift job");
}

kp_status store_job_bisections(job_list *out, store_txn *txn, int64_t project_id, kp_error *err)
{
    query q = query_start(txn, SELECT_JOB " WHERE project_id = :project AND kind = 'bisect'"
                                          " ORDER BY job.id DESC LIMIT 200");
    query_bind_int(&q, ":project", project_id);
    return read_jobs(out, &q, err);
}

#define IN_REPORT_ORDER " ORDER BY in_ci, coalesce(first_id, job.id) DESC, job.id"

kp_status store_job_of_pull(job_list *out, store_txn *txn, const pull_request *pull, kp_error *err)
{
    /* A job in CI goes by its head, as it may start before the forge has told us of that. */
    query q = query_start(txn, SELECT_JOB
                          " WHERE NOT replaced AND origin = 'pull_request' AND job.id IN ("
                          " SELECT id FROM job INDEXED BY job_by_pull WHERE project_id = :project"
                          "  AND pull = :pull AND id >= :from AND NOT in_ci"
                          " UNION ALL SELECT id FROM job INDEXED BY job_by_head"
                          "  WHERE project_id = :project AND head = :head AND in_ci"
                          "  AND base_branch = coalesce(:target, base_branch)"
                          "  AND coalesce(pull = :pull, head_branch = :branch))" IN_REPORT_ORDER);
    query_bind_int(&q, ":project", pull->project_id);
    query_bind_int(&q, ":pull", pull->number);
    query_bind_id(&q, ":from", pull->job_id);
    query_bind_text(&q, ":head", pull->head);
    query_bind_text(&q, ":target", pull->base_branch);
    query_bind_text(&q, ":branch", pull->branch);
    return read_jobs(out, &q, err);
}

kp_status store_job_of_commit(job_list *out, store_txn *txn, int64_t project_id, const char *head,
                              kp_error *err)
{
    query q = query_start(txn, "SELECT coalesce(first_id, id), origin FROM job"
                               " WHERE project_id = :project AND head = :head AND NOT replaced"
                               " AND origin IN ('pull_request', 'merge_queue', 'push')"
                               " ORDER BY in_ci, filter IS NULL DESC, id DESC LIMIT 1");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":head", head);
    int64_t first_id = query_next(&q) ? query_int(&q) : 0;
    const char *origin = first_id ? query_text(&q) : NULL;
    KP_TRY(query_finish(&q, err));

    q = query_start(txn, SELECT_JOB " WHERE NOT replaced AND job.id IN (SELECT :first"
                                    " UNION ALL SELECT id FROM job WHERE first_id = :first"
                                    " UNION ALL SELECT id FROM job INDEXED BY job_by_head"
                                    "  WHERE project_id = :project AND head = :head AND in_ci"
                                    "  AND origin = :origin)" IN_REPORT_ORDER);
    query_bind_int(&q, ":first", first_id);
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":head", head);
    query_bind_text(&q, ":origin", origin);
    return read_jobs(out, &q, err);
}

kp_status store_job_rivals(job_list *out, store_txn *txn, const job *wanted, kp_error *err)
{
    query q = query_start(txn, SELECT_JOB " WHERE project_id = :project AND head = :head"
                                          " AND origin = :origin AND NOT replaced");
    query_bind_int(&q, ":project", wanted->project_id);
    query_bind_text(&q, ":head", wanted->spec.head);
    query_bind_text(&q, ":origin", job_origin_names[wanted->origin]);
    return read_jobs(out, &q, err);
}

kp_status store_job_replace(store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET replaced = 1 WHERE id = :id");
    query_bind_int(&q, ":id", id);
    return query_finish(&q, err);
}

/* A page of each project's, so that the jobs of those out of scope are never walked. */
#define LIST_JOBS(index, condition)                                                          \
    SELECT_JOB " WHERE job.id IN (SELECT listed.id FROM project CROSS JOIN job AS listed"    \
               "  WHERE " IN_SCOPE " AND listed.id IN (SELECT id FROM job INDEXED BY " index \
               "   WHERE project_id = project.id AND id < :cursor AND " condition            \
               "   ORDER BY id DESC LIMIT :limit)) ORDER BY job.id DESC LIMIT :limit"

kp_status store_job_list(job_list *out, store_txn *txn, job_filter filter, store_page page,
                         kp_error *err)
{
    const char *sql = LIST_JOBS("job_by_project", ":pull IS NULL AND :state IS NULL");
    if (filter.pull)
        sql = LIST_JOBS("job_by_pull", "pull = :pull AND state = coalesce(:state, state)");
    else if (filter.state)
        sql = LIST_JOBS("job_by_project_state", ":pull IS NULL AND state = :state");
    query q = query_start(txn, sql);
    query_bind_scope(&q, filter.scope);
    query_bind_id(&q, ":pull", filter.pull);
    query_bind_text(&q, ":state", filter.state);
    query_bind_int(&q, ":cursor", page.cursor ? page.cursor : INT64_MAX);
    query_bind_int(&q, ":limit", page.limit);
    return read_jobs(out, &q, err);
}

kp_status store_job_queue(job_list *out, store_txn *txn, project_scope scope, int64_t limit,
                          kp_error *err)
{
    /* The states happen to sort backwards as they are wanted. The rest foretells store_job_claim,
     * as if no job ended meanwhile: each that starts gives its project one more that is running. */
    query q = query_start(txn, SELECT_JOB
                          " WHERE state IN ('running', 'queued', 'held') AND " IN_SCOPE
                          " ORDER BY state DESC, priority, iif(state = 'queued', count(*) OVER ("
                          "  PARTITION BY project_id ORDER BY state DESC, priority, job.id), 0),"
                          " iif(state = 'queued', sum(state = 'running') OVER ("
                          "  PARTITION BY project_id), 0) DESC,"
                          " iif(state = 'queued', turn, 0), job.id LIMIT :limit");
    query_bind_scope(&q, scope);
    query_bind_int(&q, ":limit", limit);
    return read_jobs(out, &q, err);
}

kp_status store_job_asked(job *out, store_txn *txn, int64_t project_id, const char *base,
                          const char *head, kp_error *err)
{
    query q =
        query_start(txn, SELECT_JOB " WHERE project_id = :project AND head = :head"
                                    " AND base IS :base AND origin = 'api' AND kind = 'pair'"
                                    " ORDER BY finished_ms IS NULL DESC, job.id DESC LIMIT 1");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":head", head);
    query_bind_text(&q, ":base", base);
    *out = (job){0};
    if (query_next(&q))
        read_job(out, &q);
    return query_finish(&q, err);
}

kp_status store_job_like(job *out, store_txn *txn, const job *wanted, kp_error *err)
{
    query q =
        query_start(txn, SELECT_JOB " WHERE project_id = :project AND head = :head"
                                    " AND base IS :base AND origin = :origin"
                                    " AND benchmark IS :benchmark AND kind = :kind AND NOT in_ci"
                                    " AND state NOT IN ('failed', 'cancelled')"
                                    " ORDER BY job.id DESC LIMIT 1");
    query_bind_int(&q, ":project", wanted->project_id);
    query_bind_text(&q, ":head", wanted->spec.head);
    query_bind_text(&q, ":base", wanted->spec.base);
    query_bind_text(&q, ":benchmark", wanted->spec.only.name);
    query_bind_text(&q, ":kind", kp_job_kind_names[wanted->spec.kind]);
    query_bind_text(&q, ":origin", job_origin_names[wanted->origin]);
    if (query_next(&q))
        read_job(out, &q);
    return query_finish_one(&q, err, "there is no such job");
}

kp_status store_job_move(store_txn *txn, const job *record, int64_t now_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET state = :state, reason = :reason,"
                               " conclusion = :conclusion, summary = :summary, finished_ms = :end,"
                               " outcome = :outcome, lease_until_ms = NULL, stranded_ms = NULL"
                               " WHERE id = :id");
    query_bind_int(&q, ":id", record->id);
    query_bind_text(&q, ":state", job_state_names[record->state]);
    query_bind_text(&q, ":reason", record->reason);
    query_bind_text(&q, ":conclusion", record->conclusion);
    query_bind_text(&q, ":summary", record->summary);
    query_bind_text(&q, ":outcome", record->outcome);
    query_bind_id(&q, ":end", job_has_ended(record) ? now_ms : 0);
    return query_finish(&q, err);
}
