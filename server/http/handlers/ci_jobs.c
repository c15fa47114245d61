#include "server/service/pulls/ci_jobs.h"
#include "core/base/log.h"
#include "core/formats/measurement_json.h"
#include "server/http/handlers/handlers.h"

#include <inttypes.h>
#include <string.h>

static const char *read_optional(kp_fields *fields, const char *name)
{
    return kp_json_at(fields->object, name) ? kp_field_required(fields, name) : NULL;
}

/* The names with a colon are ours, for forks. */
static const char *read_branch(kp_fields *fields, const char *name)
{
    const char *branch = read_optional(fields, name);
    if (branch && strchr(branch, ':'))
        kp_fields_fail(fields, "\"%s\" is no branch's name", branch);
    return branch;
}

static job read_job(kp_fields *fields)
{
    static const char *const origins[] = {[ORIGIN_PULL_REQUEST] = "pull_request",
                                          [ORIGIN_MERGE_QUEUE] = "merge_queue",
                                          [ORIGIN_API] = "api",
                                          [ORIGIN_PUSH] = "push",
                                          NULL};
    job asked = {.origin = kp_field_choice(fields, "origin", origins, ORIGIN_API)};
    asked.pull = kp_field_int(fields, "pull", 0);
    asked.title = kp_field_string(fields, "title", NULL);
    asked.testbed = kp_field_required(fields, "testbed");
    asked.runner = kp_field_required(fields, "runner");
    asked.ci_run = read_optional(fields, "ci_run");
    asked.spec.base = read_optional(fields, "base");
    asked.spec.base_branch = read_branch(fields, "base_branch");
    asked.spec.head_branch = read_branch(fields, "head_branch");
    asked.spec.untrusted = kp_field_bool(fields, "untrusted", false);
    asked.spec.filter = read_optional(fields, "filter");
    asked.spec.sparing = kp_field_choice(fields, "sparing", kp_sparing_names, KP_SPARE_NOTHING);
    if (asked.spec.base && !kp_is_sha(asked.spec.base))
        kp_fields_fail(fields, "\"base\" must be a full commit id");
    if (asked.pull < 0)
        kp_fields_fail(fields, "\"pull\" must be a pull request's number");
    return asked;
}

kp_status handle_ci_job_start(http_exchange *x, kp_error *err)
{
    static const char *const known[] = {
        "origin", "pull",      "title",  "testbed",     "runner",      "ci_run",  "base",
        "head",   "untrusted", "filter", "base_branch", "head_branch", "sparing", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    job asked = read_job(&fields);
    const kp_json *described = kp_field_object(&fields, "head");
    KP_TRY(fields.status);
    kp_commit head = {0};
    fields = kp_fields_of(described, err);
    kp_commit_read(&head, x->call.arena, &fields);
    if (fields.status != KP_OK)
        return kp_context(err, fields.status, "\"head\"");

    kp_lease lease;
    KP_TRY(ci_job_start(&lease, &x->call, &x->grant.project, &x->grant.token, asked, &head, err));
    kp_log(KP_LOG_INFO, (kp_log_subject){lease.project, asked.runner, .job = lease.job_id},
           "%s: %s started job %" PRId64, lease.project, asked.runner, lease.job_id);
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_lease_write(&writer, NULL, &lease);
    return http_reply_json(x, 201, &writer);
}
