#include "server/service/queue/jobs.h"
#include "server/http/handlers/handlers.h"
#include "server/service/pulls/retry.h"
#include "server/service/queue/fleet.h"

static void write_bisection(kp_writer *writer, const job *record)
{
    const kp_json *outcome;
    kp_error unreadable;
    kp_id_write(writer, "benchmark", record->spec.only);
    if (record->outcome && kp_json_parse(&outcome, writer->text.arena, kp_str_of(record->outcome),
                                         &unreadable) == KP_OK)
        kp_json_copy(writer, "outcome", outcome);
}

void http_write_job(kp_writer *writer, const char *key, const job *record)
{
    kp_write_object(writer, key);
    kp_write_int(writer, "id", record->id);
    kp_write_string(writer, "project", record->project);
    kp_write_string(writer, "state", job_state_names[record->state]);
    kp_write_string(writer, "reason", record->reason);
    kp_write_string(writer, "origin", job_origin_names[record->origin]);
    kp_write_string(writer, "kind", kp_job_kind_names[record->spec.kind]);
    if (record->pull)
        kp_write_int(writer, "pull", record->pull);
    else
        kp_write_null(writer, "pull");
    kp_write_string(writer, "title", record->title);
    kp_write_string(writer, "base", record->spec.base);
    kp_write_string(writer, "head", record->spec.head);
    kp_write_string(writer, "base_branch", record->spec.base_branch);
    kp_write_string(writer, "head_branch", record->spec.head_branch);
    kp_write_string(writer, "filter", record->spec.filter);
    kp_write_string(writer, "sparing", kp_sparing_names[record->spec.sparing]);
    kp_write_bool(writer, "untrusted", record->spec.untrusted);
    kp_write_bool(writer, "in_ci", record->in_ci);
    kp_write_bool(writer, "outdated", record->is_outdated);
    kp_write_string(writer, "testbed", record->testbed);
    kp_write_int(writer, "attempt", record->attempt);
    kp_write_string(writer, "runner", record->runner);
    if (record->state == JOB_RUNNING)
        kp_progress_write(writer, "progress", &record->progress);
    kp_write_optional(writer, "conclusion", record->conclusion);
    kp_write_optional(writer, "summary", record->summary);
    if (record->spec.kind == KP_JOB_BISECT)
        write_bisection(writer, record);
    kp_write_time(writer, "created", record->created_ms);
    kp_write_time(writer, "started", record->started_ms);
    kp_write_time(writer, "finished", record->finished_ms);
    kp_write_object_end(writer);
}

int64_t http_write_listed_job(kp_writer *writer, const http_exchange *x, const void *item)
{
    (void)x;
    const job *record = item;
    http_write_job(writer, NULL, record);
    return record->id;
}

kp_status http_reply_job(http_exchange *x, unsigned code, const job *record)
{
    kp_writer writer = kp_writer_new(x->call.arena);
    http_write_job(&writer, NULL, record);
    return http_reply_json(x, code, &writer);
}

static void read_pair(kp_job_spec *spec, kp_fields *fields)
{
    static const char *const known[] = {"kind",       "base", "head",    "filter",
                                        "merge_base", "all",  "testbed", NULL};
    kp_fields_only(fields, known);
    spec->base = kp_json_at(fields->object, "base") ? kp_field_required(fields, "base") : NULL;
    spec->merge_base = kp_field_bool(fields, "merge_base", false);
    spec->sparing = kp_field_bool(fields, "all", false) ? KP_SPARE_NOTHING : KP_SPARE_BENCHMARKS;
    const char *filter = kp_field_string(fields, "filter", "");
    spec->filter = *filter ? filter : NULL;
}

static void read_bisection(kp_job_spec *spec, kp_fields *fields)
{
    static const char *const known[] = {"kind",  "base",       "head",    "benchmark",
                                        "suite", "instrument", "testbed", NULL};
    kp_fields_only(fields, known);
    spec->base = kp_field_required(fields, "base");
    spec->only.name = kp_field_required(fields, "benchmark");
    /* Uploads may have no suite, but a runner's results always have one. */
    const char *suite = kp_field_string(fields, "suite", "");
    spec->only.suite = *suite ? suite : NULL;
    spec->only.instrument = kp_field_string(fields, "instrument", NULL);
}

static void read_check(kp_job_spec *spec, kp_fields *fields)
{
    (void)spec;
    kp_fields_only(fields, (const char *const[]){"kind", "testbed", NULL});
}

kp_status handle_job_create(http_exchange *x, kp_error *err)
{
    static const char *const names[] = {"pair", "bisect", "check", NULL};
    static const struct {
        kp_job_kind kind;
        void (*read)(kp_job_spec *spec, kp_fields *fields);
    } kinds[] = {
        {KP_JOB_PAIR, read_pair}, {KP_JOB_BISECT, read_bisection}, {KP_JOB_CHECK, read_check}};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, NULL, err));
    int chosen = kp_field_choice(&fields, "kind", names, 0);
    kp_job_spec spec = {.kind = kinds[chosen].kind};
    kinds[chosen].read(&spec, &fields);
    if (spec.kind != KP_JOB_CHECK)
        spec.head = kp_field_required(&fields, "head");
    const char *testbed = kp_field_string(&fields, "testbed", NULL);
    KP_TRY(fields.status);

    job queued;
    KP_TRY(job_queue(&queued, &x->call, x->grant.project.id, spec, testbed, err));
    return http_reply_job(x, 202, &queued);
}

kp_status handle_job_get(http_exchange *x, kp_error *err)
{
    (void)err;
    return http_reply_job(x, 200, &x->grant.job);
}

kp_status handle_job_list(http_exchange *x, kp_error *err)
{
    job_filter filter = {access_scope(&x->grant, x->call.arena), .state = http_query(x, "state")};
    int state;
    if (filter.state)
        KP_TRY(kp_word_choose(&state, "state", filter.state, job_state_names, err));
    KP_TRY(http_query_count(&filter.pull, x, "pull", err));
    store_page page;
    job_list found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(job_page(&found, &x->call, filter, page, err));
    return http_reply_list(x, page, HTTP_LIST("jobs", found, http_write_listed_job));
}

kp_status handle_job_log(http_exchange *x, kp_error *err)
{
    int64_t offset;
    kp_str log;
    KP_TRY(http_query_count(&offset, x, "offset", err));
    KP_TRY(job_log(&log, &x->call, x->grant.job.id, offset, err));
    return http_reply(x, 200, "text/plain; charset=utf-8", log);
}

kp_status handle_job_approve(http_exchange *x, kp_error *err)
{
    KP_TRY(job_approve(&x->grant.job, &x->call, err));
    return http_reply_job(x, 200, &x->grant.job);
}

kp_status handle_job_cancel(http_exchange *x, kp_error *err)
{
    const char *who = x->grant.person.session.name;
    KP_TRY(job_cancel(&x->grant.job, &x->call, who ? who : "an administrator", err));
    return http_reply_job(x, 200, &x->grant.job);
}

kp_status handle_job_retry(http_exchange *x, kp_error *err)
{
    job fresh, like = x->grant.job;
    if (x->body.size) {
        static const char *const known[] = {"all", NULL};
        kp_fields fields;
        KP_TRY(http_body_fields(&fields, x, known, err));
        if (kp_field_bool(&fields, "all", false))
            like.spec.sparing = KP_SPARE_NOTHING;
        KP_TRY(fields.status);
    }
    KP_TRY(job_retry(&fresh, &x->call, &x->grant.project, &like, err));
    return http_reply_job(x, 202, &fresh);
}
