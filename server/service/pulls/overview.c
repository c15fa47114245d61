#include "server/service/pulls/overview.h"

#include "server/service/pulls/notices.h"
#include "server/service/results/reports.h"
#include "server/store/repository.h"

#include <string.h>

static verdict verdict_of(kp_arena *arena, const head_state *now)
{
    verdict kept = {.state =
                        kp_conclusion_names[now->report ? now->report->conclusion : KP_NEUTRAL],
                    .summary = kp_strdup(arena, now->headline),
                    .has_report = now->report != NULL};
    if (now->cause) {
        kept.state = job_state_names[now->cause->state];
        kept.job_id = now->cause->id;
    } else if (now->report) {
        kept.summary = kp_strdup(arena, now->report->summary);
    }
    if (now->report) {
        kept.impact = now->report->impact;
        kept.unaffected = now->report->unaffected;
        memcpy(kept.counts, now->report->counts, sizeof kept.counts);
    }
    return kept;
}

/* Of the pull request, or without one, of the commit. Only one report is in memory at a time. */
static kp_status judge(verdict *out, const service_call *call, const project *owner,
                       const pull_request *pull, const char *sha, kp_error *err)
{
    service_call apart = *call;
    apart.arena = kp_arena_nested(call->arena);
    notice_context context = {lineage_of(NULL, apart.arena, owner->id), owner, .public_url = ""};
    head_state now;
    KP_TRY(service_read(&context.in.txn, &apart, err));
    kp_status status = pull ? head_state_of_pull(&now, &context, pull, err)
                            : head_state_of_push(&now, &context, sha, err);
    status = store_end(context.in.txn, status, err);
    /* One head that cannot be judged must not hide the others. */
    if (status == KP_NOT_FOUND || status == KP_INVALID)
        now = (head_state){.headline = kp_sprintf(apart.arena, "Not judged: %s", err->message)};
    else if (status != KP_OK)
        return status;
    *out = verdict_of(call->arena, &now);
    kp_arena_free(apart.arena);
    return KP_OK;
}

kp_status overview_tip(verdict *out, const service_call *call, const project *owner,
                       const char *branch, kp_error *err)
{
    store_txn *txn;
    const char *sha;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_commit_resolve(&sha, txn, owner->id, branch, err), err));
    return judge(out, call, owner, NULL, sha, err);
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
            KP_TRY(judge(&item->now, call, owner, &item->pull, NULL, err));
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
        KP_TRY(judge(&item->now, call, owner, NULL, item->commit.sha, err));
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

static kp_status survey(comparison *out, lineage in, const char *base, const char *head,
                        kp_error *err)
{
    *out = (comparison){0};
    KP_TRY(store_job_asked(&out->asked, in.txn, in.project_id, base, head, err));
    kp_report report;
    kp_status status = report_of_commits_in(&report, in, base, head, err);
    if (status == KP_NOT_FOUND || status == KP_INVALID) {
        out->why_none = kp_strdup(in.arena, err->message);
        return KP_OK;
    }
    KP_TRY(status);
    size_t count;
    const kp_report *sections = kp_report_sections(&count, &report);
    for (size_t i = 0; i < count; i++)
        out->paired |= sections[i].measurement->job_id != 0;
    return KP_OK;
}

kp_status overview_comparison(comparison *out, const service_call *call, int64_t project_id,
                              const char *base, const char *head, kp_error *err)
{
    lineage in = lineage_of(NULL, call->arena, project_id);
    KP_TRY(service_read(&in.txn, call, err));
    return store_end(in.txn, survey(out, in, base, head, err), err);
}
