#include "server/service/pulls/events.h"

#include "server/service/history/lineage.h"
#include "server/service/pulls/commands.h"
#include "server/service/pulls/pulls.h"
#include "server/service/pulls/retry.h"
#include "server/service/queue/jobs.h"
#include "server/store/outbox.h"
#include "server/store/repository.h"

static kp_status queue_once(const intake *in, job fresh, kp_error *err)
{
    fresh.project_id = in->owner->id;
    fresh.state = JOB_QUEUED;
    fresh.created_ms = in->call->now_ms;
    job earlier;
    job_list rivals;
    const job *in_ci;
    KP_TRY(store_job_rivals(&rivals, in->txn, &fresh, err));
    KP_TRY(job_left_to_ci(&in_ci, in->txn, &rivals, in->call->now_ms, err));
    kp_status known = in_ci ? KP_OK : store_job_like(&earlier, in->txn, &fresh, err);
    if (known == KP_OK) {
        in->outcome->job_id = in_ci ? in_ci->id : earlier.id;
        return intake_ignore(in, "this commit already has its job");
    }
    KP_TRY(known == KP_NOT_FOUND ? job_add_for_testbeds(&fresh, in->txn, err) : known);
    in->outcome->job_id = fresh.id;
    return KP_OK;
}

static kp_status take_push(const intake *in, const forge_push *push, kp_error *err)
{
    KP_TRY(store_ref_set(in->txn, in->owner->id, push->ref, push->head, err));
    if (push->forced && push->before && !push->is_tag)
        KP_TRY(lineage_note_force_push(lineage_of(in->txn, in->call->arena, in->owner->id),
                                       push->ref, push->before, err));
    const char *branch = in->owner->default_branch ? in->owner->default_branch
                         : push->default_branch    ? push->default_branch
                                                   : "main";
    if (!push->head)
        return intake_ignore(in, "the push deleted a ref");
    if (push->is_tag || !kp_equal(push->ref, branch))
        return intake_ignore(
            in, kp_sprintf(in->call->arena, "only pushes to the branch %s are measured", branch));
    if (in->owner->measure == MEASURE_NONE)
        return intake_ignore(in, ONLY_ON_REQUEST);
    kp_job_spec spec = {push->before, push->head, .base_branch = branch, .head_branch = branch,
                        .sparing = KP_SPARE_SUITES};
    return queue_once(in, (job){.origin = ORIGIN_PUSH, .title = push->title, .spec = spec}, err);
}

/* The job belongs to the pull request, so that what was accepted there holds in the queue. */
static kp_status take_merge_group(const intake *in, const forge_merge_group *group, kp_error *err)
{
    if (group->withdrawn) {
        job_list jobs;
        size_t cancelled = 0;
        KP_TRY(store_job_of_commit(&jobs, in->txn, in->owner->id, group->head, err));
        if (jobs.count && jobs.items[0].origin == ORIGIN_MERGE_QUEUE)
            KP_TRY(job_cancel_all(&cancelled, in->txn, &jobs, "it left the merge queue",
                                  in->call->now_ms, err));
        return cancelled ? KP_OK : intake_ignore(in, "the merge group has no job to cancel");
    }
    const char *branch = kp_after(group->fetch_ref ? group->fetch_ref : "", "refs/heads/");
    kp_job_spec spec = {group->base,
                        group->head,
                        .base_branch = group->base_branch,
                        .head_branch = branch,
                        .fetch_ref = group->fetch_ref,
                        .sparing = KP_SPARE_BENCHMARKS};
    KP_TRY(queue_once(
        in,
        (job){
            .origin = ORIGIN_MERGE_QUEUE, .pull = group->pull, .title = group->title, .spec = spec},
        err));
    if (in->owner->measure != MEASURE_NONE || in->outcome->why_ignored)
        return KP_OK;
    /* The queue waits for a status, and a commit has one only through its job. */
    job_list jobs, queued = {0};
    size_t cancelled;
    KP_TRY(store_job_of_commit(&jobs, in->txn, in->owner->id, group->head, err));
    for (size_t i = 0; i < jobs.count; i++)
        if (!jobs.items[i].in_ci)
            *KP_PUSH(in->call->arena, &queued) = jobs.items[i];
    return job_cancel_all(&cancelled, in->txn, &queued, ONLY_ON_REQUEST, in->call->now_ms, err);
}

static kp_status take_rerun(const intake *in, const char *commit, kp_error *err)
{
    job_list jobs;
    KP_TRY(store_job_of_commit(&jobs, in->txn, in->owner->id, commit, err));
    if (jobs.count == 0)
        return intake_ignore(in, "the commit has no job to run again; comment /kernelpace run");
    kp_status status = job_retry_in(in, &jobs.items[0], err);
    return status == KP_CONFLICT ? intake_ignore(in, kp_strdup(in->call->arena, err->message))
                                 : status;
}

static kp_status take_pipeline(const intake *in, forge_subject subject, kp_error *err)
{
    if (subject.pull)
        return store_outbox_add_pull(in->txn, in->owner->id, subject.pull, err);
    pull_list pulls;
    KP_TRY(store_pulls_at(&pulls, in->txn, in->owner->id, subject.commit, err));
    return pulls.count
               ? store_outbox_add(in->txn, in->owner->id, OUTBOX_STATUS, subject.commit, err)
               : intake_ignore(in, "the pipeline is for no merge request");
}

kp_status event_take(const intake *in, const forge_event *event, kp_error *err)
{
    switch (event->kind) {
    case EVENT_PULL:
        return pull_follow(in, &event->pull, err);
    case EVENT_PUSH:
        return take_push(in, &event->push, err);
    case EVENT_MERGE_GROUP:
        return take_merge_group(in, &event->group, err);
    case EVENT_COMMENT:
        return command_receive(in, &event->comment, err);
    case EVENT_RERUN:
        return take_rerun(in, event->subject.commit, err);
    case EVENT_PIPELINE:
        return take_pipeline(in, event->subject, err);
    case EVENT_IGNORED:
        break;
    }
    return intake_ignore(in, event->why_ignored);
}
