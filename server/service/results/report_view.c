#include "server/service/results/report_view.h"

#include "core/report/render.h"
#include "server/service/memo.h"
#include "server/store/repository.h"
#include "server/store/results.h"

#include <inttypes.h>
#include <string.h>

bool row_is_chosen(const kp_row *row, row_choice choice)
{
    return kp_id_fits(choice.id, row->benchmark->id) &&
           (!choice.testbed || kp_equal(choice.testbed, row->measurement->testbed));
}

kp_status report_of_source_in(kp_report *out, job *instead, lineage in, report_source source,
                              kp_error *err)
{
    *instead = (job){0};
    if (source.pull)
        return report_of_pull_in(out, instead, in, source.pull, err);
    if (!source.job_id)
        return report_of_commits_in(out, in, source.base, source.head, err);
    job record;
    kp_status status = store_job_get(&record, in.txn, source.job_id, err);
    if (status == KP_NOT_FOUND || (status == KP_OK && record.project_id != in.project_id))
        return kp_fail(err, KP_NOT_FOUND, "the project has no job %" PRId64, source.job_id);
    KP_TRY(status);
    return report_of_job_in(out, in, source.job_id, err);
}

static kp_status add_samples(kp_row *row, lineage in, kp_error *err)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        if (!row->sides[side])
            continue;
        kp_result *whole = KP_NEW(in.arena, kp_result, 1);
        *whole = *row->sides[side];
        KP_TRY(store_result_add_samples(whole, in.txn, err));
        row->sides[side] = whole;
    }
    return KP_OK;
}

static kp_status narrow(kp_report *report, lineage in, row_choice choice, size_t limit,
                        kp_error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < report->rows.count && (limit == 0 || kept < limit); i++)
        if (row_is_chosen(&report->rows.items[i], choice))
            report->rows.items[kept++] = report->rows.items[i];
    report->rows.count = kept;
    for (size_t i = 0; choice.id.name && i < kept; i++)
        KP_TRY(add_samples(&report->rows.items[i], in, err));
    return KP_OK;
}

/* Someone who names the head that they saw gets its report, also after the next push. */
static kp_status find_report(kp_report *out, job *instead, lineage in, report_source source,
                             kp_error *err)
{
    kp_status status = report_of_source_in(out, instead, in, source, err);
    if (!source.pull || !source.head || (status != KP_OK && status != KP_NOT_FOUND))
        return status;
    if (status == KP_OK && !instead->id &&
        kp_equal(out->measurement->runs[KP_HEAD].commit.sha, source.head))
        return KP_OK;
    *instead = (job){0};
    return report_of_commits_in(out, in, NULL, source.head, err);
}

kp_status report_view(kp_report *out, job *instead, const service_call *call, report_source source,
                      row_choice choice, size_t limit, kp_error *err)
{
    lineage in = lineage_of(NULL, call->arena, source.project_id);
    KP_TRY(service_read(&in.txn, call, err));
    kp_status status = find_report(out, instead, in, source, err);
    if (status == KP_OK && !instead->id)
        status = narrow(out, in, choice, limit, err);
    return store_end(in.txn, status, err);
}

typedef struct {
    report_source source;
    size_t limit;
} page_request;

/* The answer is a byte for `is_paired`, and then the JSON. */
static kp_status render_page(kp_str *out, const service_call *call, void *context, kp_error *err)
{
    const page_request *asked = context;
    kp_report report;
    job instead;
    KP_TRY(report_view(&report, &instead, call, asked->source, (row_choice){0}, asked->limit, err));
    size_t count = 0;
    char is_paired = false;
    const kp_report *sections = instead.id ? NULL : kp_report_sections(&count, &report);
    for (size_t i = 0; i < count; i++)
        if (sections[i].measurement->evidence == KP_PAIRED)
            is_paired = true;
    kp_buf answer = {.arena = call->arena};
    kp_buf_append(&answer, (kp_str){&is_paired, 1});
    if (!instead.id)
        kp_buf_append(&answer, kp_render_json(call->arena, &report));
    *out = kp_buf_str(&answer);
    return KP_OK;
}

kp_status report_first_page(report_page *out, const service_call *call, report_source source,
                            size_t limit, kp_error *err)
{
    /* So that all the names of a commit share one answer. */
    if (!source.job_id && !source.pull) {
        store_txn *txn;
        KP_TRY(service_read(&txn, call, err));
        KP_TRY(store_end(
            txn, store_commit_resolve(&source.head, txn, source.project_id, source.head, err),
            err));
    }
    const char *head = source.head ? source.head : "", *base = source.base ? source.base : "";
    const char *key = kp_sprintf(call->arena, "page %" PRId64 " %" PRId64 " %zu %zu %s%s",
                                 source.job_id, source.pull, limit, strlen(head), head, base);
    kp_str answer;
    memo_question question = {source.project_id, key, render_page, &(page_request){source, limit}};
    KP_TRY(memo_answer(&answer, call, question, err));
    *out = (report_page){{answer.data + 1, answer.size - 1}, .is_paired = answer.data[0]};
    return KP_OK;
}
