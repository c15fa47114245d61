#include "server/service/reports.h"
#include "core/formats/native.h"
#include "core/report/render.h"
#include "server/http/handlers.h"
#include "server/service/jobs.h"

#include <inttypes.h>

static kp_status chosen_renderer(const kp_renderer **out, const http_exchange *x, kp_error *err)
{
    const char *format = http_query(x, "format");
    return kp_renderer_find(out, format ? format : "json", err);
}

static kp_status reply_report(http_exchange *x, const kp_renderer *form, const kp_report *report)
{
    return http_reply(x, 200, form->content_type, form->render(x->call.arena, report));
}

/* 202 and the job, until it is done. */
static kp_status reply_report_of_job(http_exchange *x, const job *record, kp_error *err)
{
    const kp_renderer *form;
    KP_TRY(chosen_renderer(&form, x, err));
    if (record->state != JOB_DONE)
        return http_reply_job(x, 202, record);
    kp_report report;
    KP_TRY(report_of_job(&report, &x->call, record->id, err));
    return reply_report(x, form, &report);
}

kp_status handle_job_report(http_exchange *x, kp_error *err)
{
    const job *record = &x->grant.job;
    if (record->state == JOB_FAILED || record->state == JOB_CANCELLED)
        return kp_fail(err, KP_NOT_FOUND, "job %" PRId64 " has no report, as its state is %s: %s",
                       record->id, job_state_names[record->state], record->reason);
    return reply_report_of_job(x, record, err);
}

kp_status handle_pull_report(http_exchange *x, kp_error *err)
{
    job newest;
    KP_TRY(job_of_pull(&newest, &x->call, x->grant.project.id, x->number, err));
    return reply_report_of_job(x, &newest, err);
}

kp_status handle_compare(http_exchange *x, kp_error *err)
{
    const char *head = http_query(x, "head");
    if (!head)
        return kp_fail(err, KP_INVALID, "give head=, as a commit, a branch or a tag");
    const kp_renderer *form;
    kp_report report;
    KP_TRY(chosen_renderer(&form, x, err));
    KP_TRY(report_of_commits(&report, &x->call, x->grant.project.id, http_query(x, "base"), head,
                             err));
    return reply_report(x, form, &report);
}

kp_status handle_job_results(http_exchange *x, kp_error *err)
{
    int side = KP_HEAD;
    if (http_query(x, "side"))
        KP_TRY(kp_word_choose(&side, "side", http_query(x, "side"), kp_side_names, err));
    kp_results results;
    KP_TRY(results_of_job(&results, &x->call, x->grant.job.id, side, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_native_write(&writer, NULL, &results);
    return http_reply_json(x, 200, &writer);
}
