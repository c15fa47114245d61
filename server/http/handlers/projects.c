#include "server/service/access/projects.h"
#include "core/base/crypto.h"
#include "core/model/runner.h"
#include "server/forge/forge.h"
#include "server/http/handlers/handlers.h"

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
    kp_write_string(writer, "measure", project_measure_names[record->measure]);
    kp_write_string(writer, "label", record->label);
    kp_write_strings(writer, "runner_labels", &record->runner_labels);
    kp_write_bool(writer, "informational", record->informational);
    kp_write_string(writer, "poll",
                    record->poll_ms ? kp_duration_text(x->call.arena, record->poll_ms) : "off");
    kp_write_string(writer, "drift_tag", record->drift_tag);
    kp_write_string(writer, "drift_every", kp_duration_text(x->call.arena, record->drift_ms));
    kp_write_bool(writer, "notifies", record->notify_url);
    static const char *const words[] = {
        [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ADMIN] = "admin"};
    access_level access = access_to(&x->grant, record->id);
    bool is_admin = access == ACCESS_ADMIN;
    kp_write_string(writer, "access", words[access]);
    if (is_admin)
        kp_write_string(writer, "notify_error", record->notify_error);
    kp_write_bool(writer, "build_network", record->build_network);
    kp_write_optional(writer, "webhook_secret", new_secret);
    kp_write_object(writer, "forge");
    kp_write_string(writer, "kind", record->forge.kind);
    kp_write_string(writer, "api_url", record->forge.api_url);
    kp_write_string(writer, "repo", record->forge.repo);
    kp_write_string(writer, "app_id", record->forge.app_id);
    kp_write_bool(writer, "posts", forge_can_post(&record->forge));
    if (is_admin)
        kp_write_string(writer, "error", record->forge_error);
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

/* An empty string unsets it. */
static void read_optional(const char **setting, kp_fields *fields, const char *name)
{
    const char *given = kp_field_string(fields, name, *setting);
    *setting = given && *given ? given : NULL;
}

static kp_status read_forge(forge_settings *settings, kp_arena *arena, const kp_json *object,
                            kp_error *err)
{
    static const char *const known[] = {"kind",   "api_url", "repo", "token",
                                        "app_id", "app_key", NULL};
    kp_fields fields = kp_fields_of(object, err);
    kp_fields_only(&fields, known);
    forge_settings before = *settings;
    settings->kind = kp_field_string(&fields, "kind", settings->kind);
    read_optional(&settings->api_url, &fields, "api_url");
    read_optional(&settings->repo, &fields, "repo");
    /* Or whoever may change the settings could have a stored secret sent to a host of theirs. */
    bool moved =
        !kp_equal(before.kind, settings->kind) || !kp_equal(before.api_url, settings->api_url);
    if (moved || kp_json_at(object, "token") || kp_json_at(object, "app_key"))
        settings->token = settings->app_id = settings->app_key = NULL;
    if (kp_json_at(object, "app_id"))
        settings->app_id = kp_json_as_text(arena, kp_json_at(object, "app_id"));
    else if (kp_json_at(object, "app_key"))
        settings->app_id = before.app_id;
    read_optional(&settings->token, &fields, "token");
    read_optional(&settings->app_key, &fields, "app_key");
    return fields.status;
}

static void read_interval(int64_t *ms, kp_fields *fields, const char *name)
{
    const char *text = kp_field_string(fields, name, NULL);
    if (text && (!kp_parse_duration(ms, text) || *ms < 1000))
        kp_fields_fail(fields, "\"%s\" must be a duration of 1s or more, such as 5m or 24h", name);
}

/* Changes only what the body names. */
static kp_status read_settings(project *record, void *exchange, kp_error *err)
{
    http_exchange *x = exchange;
    static const char *const known[] = {
        "name",           "repository",    "default_branch", "public",
        "webhook_secret", "forge",         "measure",        "label",
        "informational",  "build_network", "poll",           "drift_tag",
        "drift_every",    "notify_url",    "runner_labels",  NULL};
    kp_fields fields;
    KP_TRY(http_body_fields(&fields, x, known, err));
    const char *name = record->name && !kp_json_at(fields.object, "name")
                           ? record->name
                           : kp_field_required(&fields, "name");
    /* A refusal would tell which names other projects have. */
    if (x->grant.token.project_id && !kp_equal(name, record->name))
        return kp_fail(err, KP_FORBIDDEN,
                       "only an administrator of the whole server may rename a project");
    record->name = name;
    read_optional(&record->repository, &fields, "repository");
    read_optional(&record->default_branch, &fields, "default_branch");
    record->is_public = kp_field_bool(&fields, "public", record->is_public);
    record->build_network = kp_field_bool(&fields, "build_network", record->build_network);
    record->webhook_secret = kp_field_string(&fields, "webhook_secret", record->webhook_secret);
    record->measure = kp_field_choice(&fields, "measure", project_measure_names, record->measure);
    record->label = kp_field_string(&fields, "label", record->label);
    kp_labels_read(&record->runner_labels, x->call.arena, &fields, "runner_labels");
    record->informational = kp_field_bool(&fields, "informational", record->informational);
    if (kp_equal(kp_field_string(&fields, "poll", NULL), "off"))
        record->poll_ms = 0;
    else
        read_interval(&record->poll_ms, &fields, "poll");
    read_interval(&record->drift_ms, &fields, "drift_every");
    read_optional(&record->drift_tag, &fields, "drift_tag");
    read_optional(&record->notify_url, &fields, "notify_url");
    record->forge_error = record->notify_error = NULL;
    const kp_json *forge_object = kp_field_object(&fields, "forge");
    if (fields.status != KP_OK || !forge_object)
        return fields.status;
    return read_forge(&record->forge, x->call.arena, forge_object, err);
}

kp_status handle_project_create(http_exchange *x, kp_error *err)
{
    const char *made_secret = kp_random_secret(x->call.arena);
    project record = project_defaults(made_secret);
    KP_TRY(read_settings(&record, x, err));
    KP_TRY(project_create(&record, &x->call, err));
    return reply_project(x, 201, &record,
                         record.webhook_secret == made_secret ? made_secret : NULL);
}

kp_status handle_project_change(http_exchange *x, kp_error *err)
{
    KP_TRY(project_change(&x->grant.project, &x->call, (project_edit){read_settings, x}, err));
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
    KP_TRY(project_page(&found, &x->call, access_scope(&x->grant, x->call.arena), page, err));
    return http_reply_list(x, page, HTTP_LIST("projects", found, write_listed_project));
}
