#include "cli/commands/ci/publisher.h"

#include "cli/settings.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/formats/measurement_json.h"
#include "runner/probe/host.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *publisher_take_token(kp_arena *arena)
{
    const char *token = kp_strdup(arena, settings_variable("KERNELPACE_TOKEN"));
    /* unsetenv would leave it in /proc. A CI service may have it under a second name too. */
    for (char **entry = environ; token && *entry; entry++) {
        char *value = strchr(*entry, '=');
        if (value && kp_equal(value + 1, token))
            memset(value + 1, 0, strlen(token));
    }
    return token;
}

static kp_status call_for_json(const kp_json **out, const publisher *self, kp_request request,
                               kp_error *err)
{
    kp_reply reply;
    KP_TRY(delivery_call(&reply, self->arena, &self->to, request, err));
    if (kp_json_parse(out, self->arena, reply.body, err) != KP_OK)
        return kp_fail(err, KP_FAILED, "the server did not answer as kernelpace does");
    return KP_OK;
}

static const char *project_path(const publisher *self)
{
    return kp_sprintf(self->arena, "/projects/%s", kp_url_escape(self->arena, self->to.project));
}

kp_status publisher_open(publisher *out, kp_arena *arena, const publisher_flags *flags,
                         const char *token, kp_error *err)
{
    server_access server;
    const kp_json *project, *session;
    *out = (publisher){.arena = arena, .to.project = flags->project};
    KP_TRY(settings_server(&server, flags->url, err));
    KP_TRY(delivery_read_settings(&out->to, flags->retries, err));
    if (!token)
        return kp_fail(err, KP_INVALID,
                       "set $KERNELPACE_TOKEN to a token from: kernelpace token create upload");
    KP_TRY(kp_client_open(&out->to.client, arena, server.url, token, err));
    KP_TRY(kp_client_open(&out->reporter_client, arena, server.url, NULL, err));
    KP_TRY(call_for_json(&project, out, (kp_request){"GET", .path = project_path(out)}, err));
    KP_TRY(call_for_json(&session, out, (kp_request){"GET", .path = "/session"}, err));
    const char *public_url = kp_json_as_string(kp_json_at(session, "url"));
    out->default_branch = kp_json_as_string(kp_json_at(project, "default_branch"));
    out->project_url =
        kp_sprintf(arena, "%s%s", public_url ? public_url : server.url, project_path(out));
    return KP_OK;
}

/* As an upload does for a commit that is no pull request's. So the server has the policy of the
 * default branch, by which it judges later changes. */
static kp_status describe(const publisher *self, repo *git, const char *sha, kp_error *err)
{
    origin from;
    origin_flags named = {.repo_dir = repo_folder(git), .commit = sha};
    delivery to = self->to;
    to.from = &from;
    KP_TRY(origin_find(&from, self->arena, &named, &(ci_job){0}, &(kp_strings){0}, err));
    return delivery_describe(self->arena, &to, err);
}

static const char *testbed_of(kp_arena *arena, const gpu *device)
{
    kp_properties machine = {0};
    host_describe(&machine, arena);
    if (device)
        gpu_describe(device, &machine, arena);
    return kp_default_testbed(&machine);
}

static void write_head(kp_writer *body, repo *git, const char *sha)
{
    kp_commit head;
    const char *tree;
    kp_error unfetched;
    if (repo_commit(&head, &tree, git, sha, &unfetched) != KP_OK)
        head = (kp_commit){.sha = sha};
    kp_write_object(body, "head");
    kp_commit_write(body, &head);
    delivery_write_strings(body, "parents", &head.parents);
    kp_write_object_end(body);
}

static kp_str describe_job(kp_arena *arena, const job_request *request, const subject *what,
                           const ci_job *ci)
{
    static const char *const origins[] = {[SUBJECT_PULL] = "pull_request",
                                          [SUBJECT_MERGE_QUEUE] = "merge_queue",
                                          [SUBJECT_PUSH] = "push",
                                          [SUBJECT_OTHER] = "api"};
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "origin", origins[what->kind]);
    kp_write_int(&body, "pull", what->pull);
    kp_write_optional(&body, "title", what->by_service ? ci->title : NULL);
    kp_write_bool(&body, "untrusted", what->by_service && ci->from_fork);
    kp_write_optional(&body, "base", what->base);
    write_head(&body, request->local, what->head);
    kp_write_optional(&body, "base_branch", what->base_branch);
    kp_write_optional(&body, "head_branch", what->head_branch);
    kp_write_optional(&body, "filter", request->spec.filter);
    kp_write_string(&body, "sparing", kp_sparing_names[request->spec.sparing]);
    kp_write_string(&body, "testbed", request->testbed);
    kp_write_string(&body, "runner",
                    ci->job_name ? kp_sprintf(arena, "%s, job %s", ci->name, ci->job_name)
                                 : host_name(arena));
    kp_write_optional(&body, "ci_run", ci->job_name ? ci->matrix_id : NULL);
    kp_write_object_end(&body);
    return kp_buf_str(&body.text);
}

/* The log stays here: it may hold other secrets, which only the CI service knows to mask. */
static void on_log(void *context, kp_str bytes)
{
    const publisher *self = context;
    self->screen->log(self->screen->context, bytes);
}

static void on_progress(void *context, const kp_progress *progress)
{
    const publisher *self = context;
    const observer *server = reporter_observer(self->beats);
    self->screen->progress(self->screen->context, progress);
    server->progress(server->context, progress);
}

static bool is_cancelled(void *context)
{
    const publisher *self = context;
    return self->screen->cancelled(self->screen->context) || reporter_why_lost(self->beats);
}

kp_status publisher_start(publisher *self, job_request *request, const subject *what,
                          const ci_job *ci, kp_error *err)
{
    kp_arena *arena = self->arena;
    if (what->kind == SUBJECT_PUSH && what->base)
        KP_TRY(describe(self, request->local, what->base, err));
    if (what->kind == SUBJECT_PUSH)
        KP_TRY(describe(self, request->local, what->head, err));
    if (!request->testbed)
        request->testbed = testbed_of(arena, request->gpu);

    const kp_json *reply;
    kp_lease lease;
    kp_request start = {"POST", kp_sprintf(arena, "%s/ci-jobs", project_path(self)),
                        .body = describe_job(arena, request, what, ci)};
    KP_TRY(call_for_json(&reply, self, start, err));
    if (kp_lease_read(&lease, reply, err) != KP_OK)
        return kp_context(err, KP_FAILED, "the server's lease");
    self->lease = lease;
    KP_TRY(reporter_start(&self->beats, arena, self->reporter_client, &self->lease, NULL,
                          signals_interrupted, err));
    observer_note(reporter_observer(self->beats), "it is measured in CI, which has its log");
    observer_note(request->watcher, "this is %s/jobs/%" PRId64, self->project_url, lease.job_id);

    self->screen = request->watcher;
    self->watcher = (observer){on_log, on_progress, is_cancelled, .context = self};
    request->watcher = &self->watcher;
    request->most_benchmarks = KP_MOST_MEASURED_BENCHMARKS;
    request->spec.head_branch = lease.spec.head_branch;
    if (lease.spec.sparing < request->spec.sparing && what->kind != SUBJECT_OTHER && what->base)
        observer_note(request->watcher,
                      "the server lacks the base's kernelpace.yml, so no benchmark is left out");
    request->spec.sparing = lease.spec.sparing;
    return KP_OK;
}

kp_status publisher_finish(publisher *self, kp_measurement *measurement, kp_error *err)
{
    kp_writer body = kp_writer_new(self->arena);
    kp_measurement_thin(measurement);
    kp_measurement_write(&body, NULL, measurement);
    reporter_flush(self->beats);
    kp_status status;
    int64_t retries = 0;
    do
        status = kp_api_finish(self->to.client, &self->lease, kp_buf_str(&body.text),
                               signals_interrupted, err);
    while (delivery_waits(&self->to, retries++, status, err));
    if (status == KP_OK)
        return KP_OK;
    kp_error_prefix(err, "the results were not published");
    /* The lease of a server that is away runs out by itself. */
    return status == KP_UNAVAILABLE ? status : publisher_fail(self, KP_FAILED, err);
}

kp_status publisher_fail(publisher *self, kp_status status, kp_error *why)
{
    if (status == KP_CANCELLED && self->beats && reporter_why_lost(self->beats))
        return kp_fail(why, KP_FAILED, "the server stopped it: %s", reporter_why_lost(self->beats));
    if (!self->lease.job_id)
        return status;
    const char *reason = status == KP_CANCELLED ? "its CI job was stopped" : why->message;
    kp_error err;
    kp_status told;
    int64_t retries = 0;
    do
        told = kp_api_fail(self->to.client, &self->lease, reason, &err);
    while (delivery_waits(&self->to, retries++, told, &err));
    if (told != KP_OK && !kp_api_lease_is_lost(told))
        terminal_note("The server was not told that the job failed: %s.", err.message);
    return status;
}

kp_status publisher_report(kp_str *out, const publisher *self, const char *form, kp_error *err)
{
    kp_reply reply;
    const char *path =
        kp_sprintf(self->arena, "/jobs/%" PRId64 "/report?format=%s", self->lease.job_id, form);
    if (delivery_call(&reply, self->arena, &self->to, (kp_request){"GET", .path = path}, err) !=
        KP_OK)
        return kp_context(err, KP_FAILED, "the results are stored, but their report did not come");
    *out = reply.body;
    return KP_OK;
}
