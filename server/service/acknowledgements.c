#include "server/service/acknowledgements.h"

#include "server/store/acknowledgements.h"
#include "server/store/outbox.h"

kp_status acknowledge_in(kp_acknowledgements *out, lineage in, acknowledgement_request request,
                         int64_t now_ms, kp_error *err)
{
    kp_report report = {0};
    job unfinished = {0};
    report_source source = {request.project_id, request.job_id, request.pull, request.base,
                            request.head};
    KP_TRY(report_of_source_in(&report, &unfinished, in, source, err));
    if (unfinished.id)
        return kp_fail(err, KP_CONFLICT, "the pull request's newest head has no report");
    const char *scope;
    KP_TRY(report_scope(&scope, in, report.measurement->runs[KP_HEAD].commit.sha, err));

    *out = (kp_acknowledgements){0};
    for (size_t i = 0; i < report.rows.count; i++) {
        const kp_row *row = &report.rows.items[i];
        const kp_result *benchmark = row->benchmark;
        if (row->status != KP_ROW_REGRESSION || !row_is_chosen(row, request.only) ||
            !kp_pattern_matches(request.pattern, benchmark->suite, benchmark->name))
            continue;
        kp_acknowledgement *made = KP_PUSH(in.arena, out);
        *made = (kp_acknowledgement){.suite = benchmark->suite,
                                     .name = benchmark->name,
                                     .instrument = benchmark->instrument,
                                     .testbed = row->measurement->testbed,
                                     .change = row->change,
                                     .by = request.by,
                                     .reason = request.reason,
                                     .time_ms = now_ms};
        KP_TRY(store_acknowledgement_add(made, in.txn, in.project_id, scope, err));
    }
    if (out->count == 0)
        return kp_fail(err, KP_NOT_FOUND, "the report has no regression that fits \"%s\"",
                       request.only.name ? request.only.name : request.pattern);
    KP_TRY(store_outbox_add(in.txn, in.project_id, OUTBOX_STATUS,
                            report.measurement->runs[KP_HEAD].commit.sha, err));
    return store_outbox_add_pull(in.txn, in.project_id, request.pull, err);
}

kp_status acknowledge(kp_acknowledgements *out, const service_call *call,
                      acknowledgement_request request, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    lineage in = lineage_of(txn, call->arena, request.project_id);
    return store_end(txn, acknowledge_in(out, in, request, call->now_ms, err), err);
}

kp_status acknowledgement_withdraw(const service_call *call, int64_t project_id, int64_t id,
                                   kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = store_acknowledgement_delete(txn, project_id, id, err);
    if (status == KP_OK)
        status = store_outbox_add_pull(txn, project_id, 0, err);
    return store_end(txn, status, err);
}
