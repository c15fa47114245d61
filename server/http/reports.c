#include "server/service/reports.h"
#include "core/formats/native.h"
#include "core/report/render.h"
#include "server/http/handlers.h"
#include "server/service/acknowledgements.h"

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

kp_status handle_job_report(http_exchange *x, kp_error *err)
{
    const job *record = &x->grant.job;
    const kp_renderer *form;
    KP_TRY(chosen_renderer(&form, x, err));
    if (!job_has_ended(record))
        return http_reply_job(x, 202, record);
    if (record->state != JOB_DONE)
        return kp_fail(err, KP_NOT_FOUND, "job %" PRId64 " has no report, as its state is %s: %s",
                       record->id, job_state_names[record->state], record->reason);
    kp_report report;
    KP_TRY(report_of_job(&report, &x->call, record, err));
    return reply_report(x, form, &report);
}

kp_status handle_pull_report(http_exchange *x, kp_error *err)
{
    const kp_renderer *form;
    kp_report report;
    job instead;
    KP_TRY(chosen_renderer(&form, x, err));
    KP_TRY(report_of_pull(&report, &instead, &x->call, x->grant.project.id, x->number, err));
    return instead.id ? http_reply_job(x, 202, &instead) : reply_report(x, form, &report);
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

kp_status handle_acknowledge(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"pull", "head", "benchmark", "by", "reason", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    acknowledgement_request request = {.project_id = x->grant.project.id};
    request.pull = kp_field_int(&fields, "pull", 0);
    request.head = kp_field_string(&fields, "head", NULL);
    request.pattern = kp_field_string(&fields, "benchmark", "*");
    request.by =
        kp_json_at(fields.object, "by") ? kp_field_required(&fields, "by") : x->grant.token.name;
    request.reason = kp_field_required(&fields, "reason");
    if (!request.pull == !request.head)
        kp_fields_fail(&fields, "give either \"pull\" or \"head\"");
    KP_TRY(fields.status);

    kp_acknowledgements made;
    KP_TRY(acknowledge(&made, &x->call, request, err));
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, "acknowledgements");
    for (size_t i = 0; i < made.count; i++)
        kp_acknowledgement_write(&writer, NULL, &made.items[i]);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    return http_reply_json(x, 201, &writer);
}

kp_status handle_withdraw(http_exchange *x, kp_error *err)
{
    KP_TRY(acknowledgement_withdraw(&x->call, x->grant.project.id, x->number, err));
    return http_reply_empty(x);
}
