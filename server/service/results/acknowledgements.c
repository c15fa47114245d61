#include "server/service/results/acknowledgements.h"

#include "core/compare/acceptance.h"
#include "server/store/outbox.h"
#include "server/store/repository.h"

#include <math.h>

static kp_status check_unchanged(const kp_report *report, lineage in,
                                 const acknowledgement_request *request, kp_error *err)
{
    const char *head = report->measurement->runs[KP_HEAD].commit.sha, *seen = head;
    if (request->source.pull && request->source.head)
        KP_TRY(store_commit_resolve(&seen, in.txn, in.project_id, request->source.head, err));
    if (!kp_equal(seen, head))
        return kp_fail(err, KP_CONFLICT,
                       "the pull request has moved on from %.7s to %.7s; look at its report again",
                       seen, head);
    if (request->fingerprint && !kp_equal(request->fingerprint, report->fingerprint))
        return kp_fail(err, KP_CONFLICT, "the report has changed; look at it again");
    return KP_OK;
}

/* Each of these gives whether anything fits the request, be it accepted already or not. */

static bool add_rows(kp_acknowledgements *out, kp_arena *arena, const kp_report *report,
                     const acknowledgement_request *request)
{
    bool any = false;
    for (size_t i = 0; i < report->rows.count; i++) {
        const kp_row *row = &report->rows.items[i];
        const kp_result *benchmark = row->benchmark;
        if (!row_is_chosen(row, request->only) ||
            !kp_pattern_matches(request->pattern, benchmark->id))
            continue;
        any |= row->acknowledgement || kp_row_awaits_acceptance(row);
        if (kp_row_awaits_acceptance(row))
            *KP_PUSH(arena, out) = (kp_acknowledgement){.cause = row->cause,
                                                        .benchmark = benchmark->id,
                                                        .testbed = row->measurement->testbed,
                                                        .change = row->change,
                                                        .head = row->values[KP_HEAD]};
    }
    return any;
}

static bool add_shortfalls(kp_acknowledgements *out, kp_arena *arena, const kp_report *report,
                           const acknowledgement_request *request)
{
    const row_choice *only = &request->only;
    if (!kp_equal(request->pattern, "*") || only->id.name || only->id.suite || only->id.instrument)
        return false;
    bool any = false;
    for (size_t i = 0; i < report->shortfalls.count; i++) {
        const kp_shortfall *shortfall = &report->shortfalls.items[i];
        if (only->testbed && !kp_equal(only->testbed, shortfall->testbed))
            continue;
        any |= shortfall->acknowledgement || kp_shortfall_awaits_acceptance(shortfall);
        if (kp_shortfall_awaits_acceptance(shortfall))
            *KP_PUSH(arena, out) = (kp_acknowledgement){.cause = shortfall->cause,
                                                        .testbed = shortfall->testbed,
                                                        .change = NAN,
                                                        .head = NAN};
    }
    return any;
}

/* Has the forge told of what changed in a scope. A branch's has no status of its own. */
static kp_status post_again(store_txn *txn, int64_t project_id, const char *scope, kp_error *err)
{
    int64_t pull;
    if (kp_after(scope, "pull/") && kp_parse_int(&pull, kp_after(scope, "pull/")))
        return store_outbox_add_pull(txn, project_id, pull, err);
    return store_outbox_add(txn, project_id, OUTBOX_STATUS, kp_after(scope, "commit/"), err);
}

kp_status acknowledge_in(kp_acknowledgements *out, lineage in, acknowledgement_request request,
                         int64_t now_ms, kp_error *err)
{
    kp_report report = {0};
    job unfinished = {0};
    KP_TRY(report_of_source_in(&report, &unfinished, in, request.source, err));
    if (unfinished.id)
        return kp_fail(err, KP_CONFLICT, "the pull request's newest head has no report");
    KP_TRY(check_unchanged(&report, in, &request, err));
    const char *head = report.measurement->runs[KP_HEAD].commit.sha, *scope;
    KP_TRY(report_scope(&scope, in, head, err));

    *out = (kp_acknowledgements){0};
    bool any = add_rows(out, in.arena, &report, &request);
    any |= add_shortfalls(out, in.arena, &report, &request);
    if (!any)
        return kp_fail(err, KP_NOT_FOUND, "the report has nothing to accept that fits \"%s\"",
                       request.only.id.name ? request.only.id.name : request.pattern);
    for (size_t i = 0; i < out->count; i++) {
        out->items[i].by = request.by;
        out->items[i].reason = request.reason;
        out->items[i].time_ms = now_ms;
        KP_TRY(store_acknowledgement_add(&out->items[i], in.txn, in.project_id,
                                         (acknowledgement_place){scope, head}, err));
    }
    KP_TRY(store_outbox_add(in.txn, in.project_id, OUTBOX_STATUS, head, err));
    return store_outbox_add_pull(in.txn, in.project_id, request.source.pull, err);
}

kp_status acknowledge(kp_acknowledgements *out, const service_call *call,
                      acknowledgement_request request, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    lineage in = lineage_of(txn, call->arena, request.source.project_id);
    return store_end(txn, acknowledge_in(out, in, request, call->now_ms, err), err);
}

static kp_status withdraw(size_t *out_count, store_txn *txn, int64_t project_id,
                          const store_ids *ids, kp_error *err)
{
    kp_strings scopes;
    KP_TRY(store_acknowledgements_delete(&scopes, txn, project_id, ids, err));
    *out_count = scopes.count;
    for (size_t i = 0; i < scopes.count; i++)
        if (i == 0 || !kp_equal(scopes.items[i], scopes.items[i - 1]))
            KP_TRY(post_again(txn, project_id, scopes.items[i], err));
    return store_outbox_add_pull(txn, project_id, 0, err);
}

kp_status acknowledgements_withdraw(size_t *out_count, const service_call *call, int64_t project_id,
                                    const store_ids *ids, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, withdraw(out_count, txn, project_id, ids, err), err);
}
