#include "server/service/projects.h"
#include "core/base/crypto.h"
#include "core/base/log.h"
#include "server/http/handlers.h"
#include "server/service/webhooks.h"

#include <inttypes.h>

/* Secrets never come back, except for a webhook secret that we made, once. */
static void write_project(kp_writer *writer, const http_exchange *x, const project *record,
                          const char *new_secret)
{
    kp_write_object(writer, NULL);
    kp_write_string(writer, "name", record->name);
    kp_write_string(writer, "repository", record->repository);
    kp_write_string(writer, "default_branch", record->default_branch);
    kp_write_bool(writer, "public", record->is_public);
    kp_write_string(
        writer, "webhook_url",
        kp_sprintf(x->call.arena, "%s/api/v1/projects/%s/webhook", x->public_url, record->name));
    kp_write_bool(writer, "build_network", record->build_network);
    kp_write_optional(writer, "webhook_secret", new_secret);
    kp_write_object(writer, "forge");
    kp_write_string(writer, "kind", record->forge.kind);
    kp_write_string(writer, "api_url", record->forge.api_url);
    kp_write_string(writer, "repo", record->forge.repo);
    kp_write_object_end(writer);
    kp_write_time(writer, "created", record->created_ms);
    kp_write_object_end(writer);
}

static kp_status reply_project(http_exchange *x, unsigned code, const project *record,
                               const char *new_secret)
{
    kp_writer writer = kp_writer_new(x->call.arena);
    write_project(&writer, x, record, new_secret);
    return http_reply_json(x, code, &writer);
}

/* Changes only what the body names. */
static kp_status read_settings(project *record, http_exchange *x, kp_error *err)
{
    static const char *const known[] = {"name",           "repository", "default_branch", "public",
                                        "webhook_secret", "forge",      "build_network",  NULL};
    static const char *const known_in_forge[] = {"kind", "api_url", "repo", "token", NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    if (!record->name)
        record->name = kp_field_required(&fields, "name");
    else if (!kp_equal(kp_field_string(&fields, "name", record->name), record->name))
        kp_fields_fail(&fields, "a project cannot be renamed");
    record->repository = kp_field_string(&fields, "repository", record->repository);
    record->default_branch = kp_field_string(&fields, "default_branch", record->default_branch);
    record->is_public = kp_field_bool(&fields, "public", record->is_public);
    record->build_network = kp_field_bool(&fields, "build_network", record->build_network);
    record->webhook_secret = kp_field_string(&fields, "webhook_secret", record->webhook_secret);
    const kp_json *forge_object = kp_field_object(&fields, "forge");
    if (fields.status != KP_OK || !forge_object)
        return fields.status;

    fields = kp_fields_of(forge_object, err);
    kp_fields_only(&fields, known_in_forge);
    record->forge.kind = kp_field_string(&fields, "kind", record->forge.kind);
    record->forge.api_url = kp_field_string(&fields, "api_url", record->forge.api_url);
    record->forge.repo = kp_field_string(&fields, "repo", record->forge.repo);
    record->forge.token = kp_field_string(&fields, "token", record->forge.token);
    return fields.status;
}

kp_status handle_project_create(http_exchange *x, kp_error *err)
{
    const char *made_secret = kp_random_secret(x->call.arena);
    project record = {.webhook_secret = made_secret, .forge.kind = forge_github.name};
    KP_TRY(read_settings(&record, x, err));
    KP_TRY(project_save(&record, &x->call, err));
    return reply_project(x, 201, &record,
                         record.webhook_secret == made_secret ? made_secret : NULL);
}

kp_status handle_project_change(http_exchange *x, kp_error *err)
{
    KP_TRY(read_settings(&x->grant.project, x, err));
    KP_TRY(project_save(&x->grant.project, &x->call, err));
    return reply_project(x, 200, &x->grant.project, NULL);
}

kp_status handle_project_get(http_exchange *x, kp_error *err)
{
    (void)err;
    return reply_project(x, 200, &x->grant.project, NULL);
}

static int64_t write_listed_project(kp_writer *writer, const http_exchange *x, const void *item)
{
    const project *record = item;
    write_project(writer, x, record, NULL);
    return record->id;
}

kp_status handle_project_list(http_exchange *x, kp_error *err)
{
    store_page page;
    project_list found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(project_page(&found, &x->call, &x->grant.token, page, err));
    return http_reply_list(x, page, HTTP_LIST("projects", found, write_listed_project));
}

kp_status handle_webhook(http_exchange *x, kp_error *err)
{
    const project *owner = &x->grant.project;
    webhook_outcome outcome;
    kp_status status =
        webhook_receive(&outcome, &x->call, owner, &(forge_delivery){x->headers, x->body}, err);
    if (status != KP_OK) {
        kp_log_warning("%s: refused a webhook: %s", owner->name, err->message);
        return status;
    }
    if (outcome.why_ignored)
        kp_log_info("%s: ignored a webhook: %s", owner->name, outcome.why_ignored);
    else
        kp_log_info("%s: took a webhook for job %" PRId64, owner->name, outcome.job_id);

    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    if (outcome.job_id)
        kp_write_int(&writer, "job", outcome.job_id);
    kp_write_optional(&writer, "ignored", outcome.why_ignored);
    kp_write_object_end(&writer);
    return http_reply_json(x, outcome.why_ignored ? 200 : 202, &writer);
}
