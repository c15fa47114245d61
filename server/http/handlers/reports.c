#include "core/formats/native.h"
#include "core/report/render.h"
#include "server/http/handlers/handlers.h"
#include "server/service/results/report_view.h"

#include <inttypes.h>

static report_source source_of(const http_exchange *x)
{
    report_source source = {x->grant.project.id, x->grant.job.id, .pull = x->number};
    source.base = http_query(x, "base");
    source.head = http_query(x, "head");
    return source;
}

static kp_status reply_report(http_exchange *x, kp_error *err)
{
    const char *format = http_query(x, "format");
    const kp_renderer *form;
    int64_t limit;
    KP_TRY(kp_renderer_find(&form, format ? format : "json", err));
    KP_TRY(http_query_count(&limit, x, "limit", err));
    row_choice choice = {
        {http_query(x, "suite"), http_query(x, "benchmark"), http_query(x, "instrument")},
        http_query(x, "testbed")};
    bool chooses = choice.id.name || choice.id.suite || choice.id.instrument || choice.testbed;
    /* The other forms would pass off some rows as all. */
    if ((limit || chooses) && form->render != kp_render_json)
        return kp_fail(err, KP_INVALID, "format=%s has every row; only json can choose some",
                       form->name);

    report_page first = {0};
    if (limit && !chooses)
        KP_TRY(report_first_page(&first, &x->call, source_of(x), (size_t)limit, err));
    if (first.json.size)
        return http_reply(x, 200, form->content_type, first.json);

    kp_report report;
    job instead;
    KP_TRY(report_view(&report, &instead, &x->call, source_of(x), choice, (size_t)limit, err));
    if (instead.id)
        return http_reply_job(x, 202, &instead);
    /* Here a browser would be forbidden the page's own styles. */
    if (form->render == kp_render_html)
        kp_properties_set(&x->reply.headers, x->call.arena, "Content-Disposition",
                          "attachment; filename=kernelpace.html");
    return http_reply(
        x, 200, form->content_type,
        (choice.id.name ? kp_render_json_in_depth : form->render)(x->call.arena, &report));
}

kp_status handle_job_report(http_exchange *x, kp_error *err)
{
    const job *record = &x->grant.job;
    if (!job_has_ended(record))
        return http_reply_job(x, 202, record);
    if (!kp_job_has_measurement(&record->spec))
        return kp_fail(err, KP_NOT_FOUND, "job %" PRId64 " has no report, as its kind is %s",
                       record->id, kp_job_kind_names[record->spec.kind]);
    if (record->state != JOB_DONE)
        return kp_fail(err, KP_NOT_FOUND, "job %" PRId64 " has no report, as its state is %s: %s",
                       record->id, job_state_names[record->state], record->reason);
    return reply_report(x, err);
}

kp_status handle_pull_report(http_exchange *x, kp_error *err)
{
    return reply_report(x, err);
}

kp_status handle_compare(http_exchange *x, kp_error *err)
{
    if (!http_query(x, "head"))
        return kp_fail(err, KP_INVALID, "give head=, as a commit, a branch or a tag");
    return reply_report(x, err);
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
