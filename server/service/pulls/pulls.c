#include "server/service/pulls/pulls.h"

#include "server/service/history/lineage.h"
#include "server/service/queue/jobs.h"
#include "server/store/outbox.h"
#include "server/store/repository.h"

#include <inttypes.h>
#include <strings.h>

/* Spares the jobs in CI that measure it as it is in `goes_on`, which may be NULL. */
static kp_status cancel(size_t *out_count, const intake *in, const pull_request *pull,
                        const pull_request *goes_on, const char *reason, kp_error *err)
{
    job_list jobs, unwanted = {0};
    KP_TRY(store_job_of_pull(&jobs, in->txn, pull, err));
    for (size_t i = 0; i < jobs.count; i++) {
        const job *member = &jobs.items[i];
        if (!member->in_ci || !goes_on || !kp_equal(member->spec.head, goes_on->head) ||
            (goes_on->base_branch && !kp_equal(member->spec.base_branch, goes_on->base_branch)))
            *KP_PUSH(in->call->arena, &unwanted) = *member;
    }
    return job_cancel_all(out_count, in->txn, &unwanted, reason, in->call->now_ms, err);
}

kp_status pull_measure(const intake *in, pull_request *pull, const char *filter, kp_sparing sparing,
                       kp_error *err)
{
    job fresh = {.project_id = pull->project_id,
                 .state = JOB_QUEUED,
                 .origin = ORIGIN_PULL_REQUEST,
                 .pull = pull->number,
                 .title = pull->title,
                 .spec = {.base = pull->base ? pull->base : pull->base_branch,
                          .head = pull->head,
                          .base_branch = pull->base_branch,
                          .head_branch = pull->branch,
                          .fetch_ref = pull->fetch_ref,
                          .merge_base = true,
                          .untrusted = pull->from_fork,
                          .filter = filter,
                          .sparing = sparing},
                 .created_ms = in->call->now_ms};
    if (pull->from_fork && !kp_equal(pull->approved, pull->head)) {
        fresh.state = JOB_HELD;
        fresh.reason = "it comes from a fork, so a maintainer must approve it";
    }
    size_t cancelled;
    if (!filter)
        KP_TRY(cancel(&cancelled, in, pull, pull, "a newer job replaces it", err));
    KP_TRY(job_add_for_testbeds(&fresh, in->txn, err));
    if (!filter || !pull->job_id)
        pull->job_id = fresh.id;
    in->outcome->job_id = fresh.id;
    return KP_OK;
}

static bool is_wanted(const project *owner, const forge_pull *now)
{
    bool labelled = false;
    for (size_t i = 0; i < now->labels.count; i++)
        labelled |= strcasecmp(now->labels.items[i], owner->label) == 0;
    const bool by_setting[] = {[MEASURE_ALL] = true,
                               [MEASURE_READY] = !now->draft,
                               [MEASURE_LABELLED] = labelled,
                               [MEASURE_NONE] = false};
    return now->open && by_setting[owner->measure];
}

const char *pull_why_unwanted(kp_arena *arena, const project *owner)
{
    if (owner->measure == MEASURE_LABELLED)
        return kp_sprintf(arena, "only pull requests with the label \"%s\" are measured",
                          owner->label);
    return owner->measure == MEASURE_READY ? "drafts are not measured"
                                           : "it is measured only on request";
}

/* Deliveries overtake each other. The forge's clock has whole seconds, so a tie is settled by which
 * head replaced which. */
static bool is_overtaken(const forge_pull *now, const pull_request *pull)
{
    if (now->updated_ms && now->updated_ms != pull->updated_ms)
        return now->updated_ms < pull->updated_ms;
    return kp_equal(now->head, pull->old_head) && !kp_equal(now->head, pull->head) &&
           !kp_equal(now->before, pull->head);
}

static void update(pull_request *pull, kp_arena *arena, const project *owner, const forge_pull *now)
{
    if (!kp_equal(now->head, pull->head) || !pull->head_ms)
        pull->head_ms = now->updated_ms;
    if (!kp_equal(now->head, pull->head)) {
        pull->old_head = now->before ? now->before : pull->head;
        pull->note = NULL;
    }
    pull->head = now->head;
    pull->title = now->title;
    /* A fork's branch may share its name with one of ours, whose history must stay clean. */
    pull->branch = now->from_fork || !now->head_ref ? lineage_branch_of_pull(arena, now->number)
                                                    : now->head_ref;
    pull->base = now->base;
    pull->base_branch = now->base_branch;
    pull->fetch_ref = now->fetch_ref;
    pull->closed = !now->open;
    pull->merge_commit = now->merge_commit ? now->merge_commit : pull->merge_commit;
    pull->from_fork = now->from_fork;
    pull->wanted = is_wanted(owner, now);
    pull->updated_ms = now->updated_ms ? now->updated_ms : pull->updated_ms;
}

static kp_status has_whole_report(bool *out, const intake *in, const pull_request *pull,
                                  kp_error *err)
{
    job_list jobs, group;
    const job *in_ci;
    KP_TRY(store_job_of_pull(&jobs, in->txn, pull, err));
    KP_TRY(job_left_to_ci(&in_ci, in->txn, &jobs, in->call->now_ms, err));
    KP_TRY(store_job_group(&group, in->txn, pull->job_id, err));
    *out = group.count > 0;
    for (size_t i = 0; i < group.count; i++)
        *out &= !group.items[i].spec.filter && group.items[i].state <= JOB_DONE;
    *out |= in_ci && in_ci->state != JOB_CANCELLED;
    return KP_OK;
}

/* Only a change acts, or each poll would start a job again that had failed or been cancelled. */
static kp_status act(const intake *in, pull_request *pull, const pull_request *was, kp_error *err)
{
    kp_arena *arena = in->call->arena;
    bool moved = !kp_equal(pull->head, was->head) || !kp_equal(pull->base_branch, was->base_branch);
    const char *why_unwanted =
        pull->closed ? "the pull request was closed" : pull_why_unwanted(arena, in->owner);
    size_t cancelled = 0;
    if (!pull->wanted && (was->wanted || pull->closed))
        KP_TRY(cancel(&cancelled, in, was, pull->closed ? NULL : pull, why_unwanted, err));
    if (moved && !pull->closed) {
        const char *reason = kp_equal(pull->head, was->head)
                                 ? "the pull request's base changed"
                                 : kp_sprintf(arena, "superseded by %.7s", pull->head);
        size_t superseded;
        KP_TRY(cancel(&superseded, in, was, pull, reason, err));
        cancelled += superseded;
        KP_TRY(store_ref_set(in->txn, pull->project_id, pull->branch, pull->head, err));
    }
    if (moved)
        pull->job_id = 0;
    if (!pull->closed && (moved || pull->wanted != was->wanted || was->closed))
        KP_TRY(store_outbox_add(in->txn, pull->project_id, OUTBOX_STATUS, pull->head, err));
    if (!pull->closed && moved)
        KP_TRY(store_outbox_add(in->txn, pull->project_id, OUTBOX_COMMENT,
                                kp_sprintf(arena, "%" PRId64, pull->number), err));

    /* Its push may have been judged before we heard which pull request it merged. */
    if (pull->merge_commit && !was->merge_commit)
        KP_TRY(store_outbox_add(in->txn, pull->project_id, OUTBOX_STATUS, pull->merge_commit, err));

    in->outcome->job_id = pull->job_id;
    if (!pull->wanted)
        return cancelled ? KP_OK : intake_ignore(in, why_unwanted);
    bool covered = !moved && was->wanted;
    if (!covered)
        KP_TRY(has_whole_report(&covered, in, pull, err));
    return covered ? intake_ignore(in, "this head already has its job")
                   : pull_measure(in, pull, NULL, KP_SPARE_BENCHMARKS, err);
}

kp_status pull_follow(const intake *in, const forge_pull *now, kp_error *err)
{
    pull_request was;
    kp_status known = store_pull_get(&was, in->txn, in->owner->id, now->number, err);
    if (known != KP_OK && known != KP_NOT_FOUND)
        return known;
    in->outcome->job_id = was.job_id;
    if (known == KP_OK && is_overtaken(now, &was))
        return intake_ignore(in, "a newer event for this pull request came first");
    pull_request pull = was;
    update(&pull, in->call->arena, in->owner, now);
    KP_TRY(act(in, &pull, &was, err));
    return store_pull_save(in->txn, &pull, err);
}
