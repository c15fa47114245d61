#include "server/service/pulls/ci_jobs.h"

#include "server/service/history/lineage.h"
#include "server/service/queue/jobs.h"
#include "server/service/queue/leases.h"
#include "server/store/repository.h"
#include "server/store/runners.h"

#include <inttypes.h>

typedef struct {
    lineage in;
    int64_t now_ms;
    job *fresh;
    const kp_commit *head;
} start;

/* A late job for an older commit leaves the tip where it is. `tip` may be NULL. */
static kp_status follows_tip(bool *out, const start *s, const char *tip, kp_error *err)
{
    *out = !tip || kp_equal(tip, s->fresh->spec.base);
    if (*out || kp_equal(tip, s->head->sha))
        return KP_OK;
    ancestors of_head = lineage_ancestors(s->in, s->head->sha);
    ancestors of_tip = lineage_ancestors(s->in, tip);
    kp_commit known;
    bool precedes;
    KP_TRY(ancestors_have(out, &of_head, tip, err));
    KP_TRY(ancestors_have(&precedes, &of_tip, s->head->sha, err));
    KP_TRY(store_commit_get(&known, s->in.txn, s->in.project_id, tip, err));
    *out |= !precedes && known.time_ms && s->head->time_ms >= known.time_ms;
    return KP_OK;
}

static kp_status move_branch(const start *s, kp_error *err)
{
    const char *tip, *branch = s->fresh->spec.head_branch;
    bool follows;
    if (!branch)
        return KP_OK;
    KP_TRY(store_ref_get(&tip, s->in.txn, s->in.project_id, branch, err));
    KP_TRY(follows_tip(&follows, s, tip, err));
    return follows ? store_ref_set(s->in.txn, s->in.project_id, branch, s->head->sha, err) : KP_OK;
}

/* For a pull request that no forge has told us of. */
static kp_status move_pull(const start *s, pull_request *pull, kp_error *err)
{
    bool follows;
    job_list older;
    size_t cancelled;
    KP_TRY(follows_tip(&follows, s, pull->head, err));
    if (!follows)
        return KP_OK;
    KP_TRY(store_job_of_pull(&older, s->in.txn, pull, err));
    KP_TRY(job_cancel_all(&cancelled, s->in.txn, &older,
                          kp_sprintf(s->in.arena, "superseded by %.7s", s->head->sha), s->now_ms,
                          err));
    pull->head = s->head->sha;
    pull->title = s->fresh->title;
    return store_pull_save(s->in.txn, pull, err);
}

/* A branch's pipeline does not know its pull request. */
static kp_status find_number(const start *s, kp_error *err)
{
    pull_list pulls;
    KP_TRY(store_pulls_at(&pulls, s->in.txn, s->in.project_id, s->head->sha, err));
    for (size_t i = 0; i < pulls.count; i++)
        if (!pulls.items[i].closed && kp_equal(pulls.items[i].branch, s->fresh->spec.head_branch) &&
            kp_equal(pulls.items[i].base_branch, s->fresh->spec.base_branch))
            s->fresh->pull = pulls.items[i].number;
    return KP_OK;
}

/* What the forge has said wins over what the job says. */
static kp_status join_pull(const start *s, kp_error *err)
{
    job *fresh = s->fresh;
    kp_job_spec *spec = &fresh->spec;
    pull_request pull;
    kp_status known = store_pull_get(&pull, s->in.txn, s->in.project_id, fresh->pull, err);
    if (known != KP_NOT_FOUND)
        KP_TRY(known);
    spec->untrusted |= pull.from_fork;
    if (spec->untrusted && !kp_equal(pull.approved, spec->head))
        return kp_fail(err, KP_CONFLICT,
                       "the pull request is a fork's, so a maintainer must first comment "
                       "\"/kernelpace approve %s\"",
                       spec->head);
    if (pull.base_branch && kp_equal(pull.head, spec->head) &&
        !kp_equal(pull.base_branch, spec->base_branch))
        return kp_fail(err, KP_CONFLICT, "pull request %" PRId64 " is for the branch %s, not %s",
                       pull.number, pull.base_branch, spec->base_branch);

    const char *main_branch;
    KP_TRY(store_project_default_branch(&main_branch, s->in.txn, s->in.project_id, err));
    if (pull.branch)
        spec->head_branch = pull.branch;
    else if (spec->untrusted || !spec->head_branch || kp_equal(spec->head_branch, main_branch))
        spec->head_branch = lineage_branch_of_pull(s->in.arena, pull.number);
    spec->fetch_ref = pull.fetch_ref;
    fresh->title = pull.base_branch ? pull.title : fresh->title;
    return pull.base_branch || pull.job_id ? KP_OK : move_pull(s, &pull, err);
}

/* The rules that leave benchmarks out are the base's, so we must have those. */
static kp_status limit_sparing(const start *s, kp_error *err)
{
    kp_job_spec *spec = &s->fresh->spec;
    const char *config, *main_branch;
    KP_TRY(store_commit_config(&config, s->in.txn, s->in.project_id, spec->base, err));
    KP_TRY(store_project_default_branch(&main_branch, s->in.txn, s->in.project_id, err));
    bool is_history = s->fresh->origin == ORIGIN_PUSH ||
                      (!s->fresh->pull && kp_equal(spec->head_branch, main_branch));
    if (!config)
        spec->sparing = KP_SPARE_NOTHING;
    else if (is_history && spec->sparing > KP_SPARE_SUITES)
        spec->sparing = KP_SPARE_SUITES;
    return KP_OK;
}

static bool is_run_again(const job *earlier, const job *fresh)
{
    bool same_subject = earlier->pull && fresh->pull
                            ? earlier->pull == fresh->pull
                            : kp_equal(earlier->spec.base_branch, fresh->spec.base_branch);
    return earlier->in_ci && same_subject && kp_equal(earlier->testbed, fresh->testbed) &&
           (!fresh->spec.filter || kp_equal(earlier->spec.filter, fresh->spec.filter));
}

/* A forge's event queues a job whether or not there is a runner. */
static bool was_never_taken(const job *earlier, const job *fresh)
{
    return !earlier->in_ci && earlier->attempt == 0 && earlier->pull == fresh->pull &&
           !fresh->spec.filter;
}

static kp_status replace_earlier(const start *s, kp_error *err)
{
    const job *fresh = s->fresh;
    job_list rivals, replaced = {0};
    bool has_runners;
    size_t cancelled;
    KP_TRY(store_job_rivals(&rivals, s->in.txn, fresh, err));
    KP_TRY(store_has_runners(&has_runners, s->in.txn, s->in.project_id, s->now_ms, err));
    for (size_t i = 0; i < rivals.count; i++) {
        const job *earlier = &rivals.items[i];
        if (!is_run_again(earlier, fresh) && (has_runners || !was_never_taken(earlier, fresh)))
            continue;
        if (fresh->ci_run && kp_equal(earlier->ci_run, fresh->ci_run) &&
            !kp_equal(earlier->runner, fresh->runner))
            return kp_fail(err, KP_CONFLICT,
                           "job %" PRId64 " of this same CI run has the testbed \"%s\"; give each "
                           "job of a matrix its own --testbed",
                           earlier->id, fresh->testbed);
        KP_TRY(store_job_replace(s->in.txn, earlier->id, err));
        *KP_PUSH(s->in.arena, &replaced) = *earlier;
    }
    return job_cancel_all(&cancelled, s->in.txn, &replaced, "a newer job in CI replaces it",
                          s->now_ms, err);
}

static kp_status add(const start *s, kp_error *err)
{
    job *fresh = s->fresh;
    KP_TRY(store_commit_add(s->in.txn, s->in.project_id, s->head, err));
    if (fresh->origin == ORIGIN_PULL_REQUEST && !fresh->pull)
        KP_TRY(find_number(s, err));
    if (fresh->origin == ORIGIN_PULL_REQUEST && fresh->pull)
        KP_TRY(join_pull(s, err));
    KP_TRY(limit_sparing(s, err));
    if (fresh->origin != ORIGIN_API)
        KP_TRY(replace_earlier(s, err));
    KP_TRY(move_branch(s, err));
    return store_job_add(fresh, s->in.txn, err);
}

static kp_status check(const job *asked, const project *owner, kp_error *err)
{
    const kp_job_spec *spec = &asked->spec;
    bool is_pull = asked->origin == ORIGIN_PULL_REQUEST;
    if (asked->origin != ORIGIN_API && kp_equal(spec->base, spec->head))
        return kp_fail(err, KP_INVALID, "%.7s would be compared with itself", spec->head);
    if (is_pull && (!spec->base_branch || (!asked->pull && !spec->head_branch)))
        return kp_fail(err, KP_INVALID,
                       "a pull request's job needs its base branch, and its number or its branch");
    if (is_pull && !spec->untrusted && kp_equal(spec->base_branch, spec->head_branch))
        return kp_fail(err, KP_INVALID, "the branch %s cannot be its own base", spec->head_branch);
    if (spec->untrusted && !(is_pull && asked->pull))
        return kp_fail(err, KP_INVALID, "a fork's job needs its pull request's number");
    if (asked->pull && !is_pull && asked->origin != ORIGIN_MERGE_QUEUE)
        return kp_fail(err, KP_INVALID, "a job of this origin has no pull request");
    if (asked->origin == ORIGIN_PUSH &&
        (!spec->head_branch || !kp_equal(spec->base_branch, spec->head_branch) ||
         (owner->default_branch && !kp_equal(spec->head_branch, owner->default_branch))))
        return kp_fail(err, KP_INVALID, "both branches of a push must be the default branch");
    return KP_OK;
}

kp_status ci_job_start(kp_lease *out, const service_call *call, const project *owner,
                       const token *holder, job asked, const kp_commit *head, kp_error *err)
{
    asked.project_id = owner->id;
    asked.state = JOB_QUEUED;
    asked.in_ci = true;
    asked.created_ms = call->now_ms;
    asked.spec.head = head->sha;
    asked.spec.merge_base = asked.origin == ORIGIN_PULL_REQUEST;
    KP_TRY(check(&asked, owner, err));

    start s = {lineage_of(NULL, call->arena, owner->id), call->now_ms, &asked, head};
    KP_TRY(service_write(&s.in.txn, call, err));
    kp_status status = add(&s, err);
    if (status == KP_OK)
        status = lease_start_in(out, s.in.txn, call, holder, &asked, err);
    return store_end(s.in.txn, status, err);
}
