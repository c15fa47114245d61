#include "server/service/queue/backfill.h"

#include "core/model/measurement.h"
#include "server/store/backfill.h"
#include "server/store/projects.h"
#include "server/store/runners.h"

kp_status backfill_aim(job *list, store_txn *txn, kp_arena *arena, kp_error *err)
{
    kp_job_spec *spec = &list->spec;
    bool up_to_tip = !spec->head || kp_equal(spec->head, spec->head_branch);
    KP_TRY(store_project_default_branch(&spec->head_branch, txn, list->project_id, err));
    spec->head = up_to_tip ? spec->head_branch : spec->head;
    list->title = kp_sprintf(arena, "Backfill %s", spec->head_branch);
    return KP_OK;
}

static kp_status add_list(job *list, store_txn *txn, const service_call *call, kp_error *err)
{
    KP_TRY(backfill_aim(list, txn, call->arena, err));
    list->spec.kind = KP_JOB_LIST;
    list->state = JOB_QUEUED;
    list->origin = ORIGIN_BACKFILL;
    list->created_ms = call->now_ms;
    KP_TRY(store_job_add(list, txn, err));
    KP_TRY(store_mark_stranded(txn, call->now_ms, err));
    return store_job_get(list, txn, list->id, err);
}

kp_status backfill_start(job *wanted, const service_call *call, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, add_list(wanted, txn, call, err), err));
    queue_announce(&call->service->queue);
    return KP_OK;
}

/* `single` has all that the commits' jobs share. */
static kp_status add_commit(size_t *queued, store_txn *txn, job single, const kp_strings *testbeds,
                            const kp_json *commit, kp_error *err)
{
    kp_fields fields = kp_fields_of(commit, err);
    single.spec.head = kp_field_required(&fields, "commit");
    single.spec.place_ms = kp_field_int(&fields, "place_ms", 0);
    single.title = kp_field_string(&fields, "subject", NULL);
    int64_t time_ms = kp_field_int(&fields, "time_ms", 0);
    if (!kp_is_sha(single.spec.head))
        kp_fields_fail(&fields, "\"%s\" is no commit id", single.spec.head);
    KP_TRY(fields.status);
    if (single.spec.place_ms != time_ms)
        KP_TRY(store_backfill_place(txn, &single, time_ms, err));
    for (size_t i = 0; i < testbeds->count; i++) {
        bool covered;
        single.testbed = testbeds->items[i];
        KP_TRY(store_backfill_covers(&covered, txn, &single, err));
        if (!covered)
            KP_TRY(store_job_add(&single, txn, err));
        *queued += !covered;
    }
    return KP_OK;
}

kp_status backfill_queue_listed(job *list, store_txn *txn, const service_call *call,
                                const kp_json *listed, kp_error *err)
{
    kp_fields fields = kp_fields_of(listed, err);
    job single = {.project_id = list->project_id,
                  .state = JOB_QUEUED,
                  .origin = ORIGIN_BACKFILL,
                  .spec = {.kind = KP_JOB_SINGLE,
                           .head_branch = list->spec.head_branch,
                           .config_from = kp_field_required(&fields, "tip")},
                  .created_ms = call->now_ms};
    const kp_json *commits = kp_field_array(&fields, "commits");
    size_t count = kp_json_count(commits), queued = 0;
    if (count > KP_MOST_BACKFILLED)
        kp_fields_fail(&fields, "a backfill takes at most %d commits", KP_MOST_BACKFILLED);
    KP_TRY(fields.status);

    kp_strings testbeds = {0};
    if (!list->testbed)
        KP_TRY(store_testbeds(&testbeds, txn, list->project_id, call->now_ms, err));
    if (testbeds.count == 0)
        *KP_PUSH(call->arena, &testbeds) = list->testbed;
    KP_JSON_EACH (commit, commits)
        KP_TRY(add_commit(&queued, txn, single, &testbeds, commit, err));
    list->summary =
        kp_sprintf(call->arena, "queued %zu job%s for %zu commit%s%s", queued,
                   queued == 1 ? "" : "s", count, count == 1 ? "" : "s",
                   queued < count * testbeds.count ? "; the rest have results or jobs" : "");
    return KP_OK;
}

kp_status backfill_cancel(size_t *out_count, const service_call *call, int64_t project_id,
                          kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_backfill_cancel(out_count, txn, project_id, call->now_ms, err),
                     err);
}
