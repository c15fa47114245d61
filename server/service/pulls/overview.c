#include "server/service/pulls/overview.h"

#include "server/service/memo.h"
#include "server/service/pulls/notices.h"
#include "server/service/results/report_view.h"
#include "server/store/repository.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void sum_up(verdict *out, const head_state *now)
{
    const kp_report *report = now->report;
    *out = (verdict){.state = kp_conclusion_names[report ? report->conclusion : KP_NEUTRAL],
                     .has_report = report != NULL};
    snprintf(out->summary, sizeof out->summary, "%s",
             report && !now->cause ? report->summary : now->headline);
    if (now->cause) {
        out->state = job_state_names[now->cause->state];
        out->job_id = now->cause->id;
    }
    if (!report)
        return;
    out->impact = report->impact;
    out->unaffected = report->unaffected;
    memcpy(out->counts, report->counts, sizeof out->counts);
    if (report->impact_row)
        snprintf(out->impact_unit, sizeof out->impact_unit, "%s",
                 kp_row_unit(report->impact_row, KP_HEAD));
}

/* A pull request's head, or else a commit. */
typedef struct {
    int64_t project_id, pull;
    const char *sha;
} head_name;

static kp_status find_state(head_state *out, lineage in, const head_name *head, kp_error *err)
{
    project owner;
    pull_request pull;
    KP_TRY(store_project_get(&owner, in.txn, head->project_id, err));
    notice_context context = {in, &owner, .public_url = ""};
    if (!head->pull)
        return head_state_of_push(out, &context, head->sha, err);
    KP_TRY(store_pull_get(&pull, in.txn, head->project_id, head->pull, err));
    return head_state_of_pull(out, &context, &pull, err);
}

/* Only one report is in memory at a time. */
static kp_status judge_afresh(kp_str *out, const service_call *call, void *context, kp_error *err)
{
    const head_name *head = context;
    service_call apart = *call;
    apart.arena = kp_arena_nested(call->arena);
    lineage in = lineage_of(NULL, apart.arena, head->project_id);
    head_state now = {0};
    KP_TRY(service_read(&in.txn, &apart, err));
    kp_status status = store_end(in.txn, find_state(&now, in, head, err), err);
    /* One head that cannot be judged must not hide the others. */
    if (status == KP_NOT_FOUND || status == KP_INVALID)
        now = (head_state){.headline = kp_sprintf(apart.arena, "Not judged: %s", err->message)};
    else if (status != KP_OK)
        return status;
    verdict *kept = KP_NEW(call->arena, verdict, 1);
    sum_up(kept, &now);
    kp_arena_free(apart.arena);
    *out = (kp_str){(char *)kept, sizeof *kept};
    return KP_OK;
}

static kp_status judge(verdict *out, const service_call *call, head_name head, kp_error *err)
{
    kp_str bytes;
    const char *key =
        kp_sprintf(call->arena, "verdict %" PRId64 " %s", head.pull, head.sha ? head.sha : "");
    KP_TRY(
        memo_answer(&bytes, call, (memo_question){head.project_id, key, judge_afresh, &head}, err));
    memcpy(out, bytes.data, sizeof *out);
    return KP_OK;
}

kp_status overview_tip(verdict *out, const service_call *call, const project *owner,
                       const char *branch, kp_error *err)
{
    store_txn *txn;
    const char *sha;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_commit_resolve(&sha, txn, owner->id, branch, err), err));
    return judge(out, call, (head_name){owner->id, .sha = sha}, err);
}

/* One that only uploads have named goes by its head's subject. */
static kp_status list_open(pull_list *out, store_txn *txn, int64_t project_id, store_page page,
                           kp_error *err)
{
    KP_TRY(store_pulls_open(out, txn, project_id, page, err));
    for (size_t i = 0; i < out->count; i++) {
        kp_commit head;
        if (out->items[i].title)
            continue;
        KP_TRY(store_commit_get(&head, txn, project_id, out->items[i].head, err));
        out->items[i].title = head.subject;
    }
    return KP_OK;
}

kp_status overview_pulls(pull_verdicts *out, const service_call *call, const project *owner,
                         store_page page, kp_error *err)
{
    store_txn *txn;
    pull_list open = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, list_open(&open, txn, owner->id, page, err), err));
    *out = (pull_verdicts){0};
    for (size_t i = 0; i < open.count; i++) {
        pull_verdict *item = KP_PUSH(call->arena, out);
        item->pull = open.items[i];
        if (i + 1 < (size_t)page.limit)
            KP_TRY(judge(&item->now, call, (head_name){owner->id, .pull = item->pull.number}, err));
    }
    return KP_OK;
}

kp_status overview_branch(commit_verdicts *out, const service_call *call, const project *owner,
                          const char *branch, int64_t limit, kp_error *err)
{
    store_txn *txn;
    branch_commits latest = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_latest_commits(&latest, txn, owner->id, branch, limit, err), err));
    *out = (commit_verdicts){0};
    for (size_t i = 0; i < latest.count; i++) {
        commit_verdict *item = KP_PUSH(call->arena, out);
        item->commit = latest.items[i];
        KP_TRY(judge(&item->now, call, (head_name){owner->id, .sha = item->commit.sha}, err));
    }
    return KP_OK;
}

kp_status overview_refs(kp_properties *out, const service_call *call, int64_t project_id,
                        const char *prefix, int64_t limit, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_refs(out, txn, project_id, prefix, limit, err), err);
}

kp_status overview_comparison(comparison *out, const service_call *call, int64_t project_id,
                              const char *base, const char *head, kp_error *err)
{
    report_page page;
    report_source source = {project_id, .base = base, .head = head};
    kp_status status = report_first_page(&page, call, source, FIRST_PAGE_ROWS, err);
    if (status == KP_OK)
        *out = (comparison){.paired = page.is_paired};
    else if (status == KP_NOT_FOUND || status == KP_INVALID)
        *out = (comparison){.why_none = kp_strdup(call->arena, err->message)};
    else
        return status;
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_job_asked(&out->asked, txn, project_id, base, head, err), err);
}
