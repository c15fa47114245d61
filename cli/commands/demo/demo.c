/* Plays every part: the administrator, GitHub and the reviewer. It uses the public API alone. */
#include "cli/commands/demo/demo_repository.h"
#include "cli/hosting.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/crypto.h"
#include "core/base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROJECT "/projects/demo"
#define PULL PROJECT "/pulls/1"

typedef struct {
    kp_arena *arena;
    hosting host;
    kp_client *client;
    terminal screen;
    int64_t job_id, log_bytes;
} demo;

static void remove_folder(void *path)
{
    kp_error err;
    if (kp_file_remove(path, &err) != KP_OK)
        fprintf(stderr, "kernelpace: %s\n", err.message);
}

static kp_status make_folder(const char **out, kp_arena *arena, kp_error *err)
{
    const char *parent = getenv("TMPDIR");
    char *path =
        kp_sprintf(arena, "%s/kernelpace-demo-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(path))
        return kp_fail_errno(err, "cannot make the folder %s", path);
    kp_arena_defer(arena, remove_folder, path);
    return kp_folder_make(out, arena, path, 0700, err);
}

static kp_status start_services(demo *self, const char *folder, const char *listen,
                                const char *gpu_choice, kp_error *err)
{
    kp_arena *arena = self->arena;
    server_options options = {.data_dir = kp_sprintf(arena, "%s/data", folder),
                              .listen = listen ? listen : SERVER_DEFAULT_LISTEN,
                              .lease_ms = SERVER_DEFAULT_LEASE_MS};
    kp_arena *attempt = kp_arena_nested(arena);
    kp_status status = hosting_start(&self->host, attempt, &options, err);
    if (status == KP_CONFLICT && !listen) {
        kp_arena_free(attempt);
        options.listen = "127.0.0.1:0";
        status = hosting_start(&self->host, attempt, &options, err);
    }
    KP_TRY(status == KP_CONFLICT ? KP_FAILED : status);

    const char *token;
    KP_TRY(server_temporary_token(&token, self->host.server, arena, "admin", err));
    KP_TRY(kp_client_open(&self->client, arena, server_url(self->host.server), token, err));
    runner_flags chosen = {kp_sprintf(arena, "%s/work", folder), gpu_choice, .no_sandbox = true};
    return hosting_add_runner(&self->host, arena, chosen, err);
}

static kp_status add_project(demo *self, const demo_repository *repository, const char *secret,
                             kp_error *err)
{
    kp_writer body = kp_writer_new(self->arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "name", "demo");
    kp_write_string(&body, "repository", repository->path);
    kp_write_bool(&body, "public", true);
    kp_write_string(&body, "webhook_secret", secret);
    kp_write_object_end(&body);
    kp_reply reply;
    kp_request request = {"POST", "/projects", .body = kp_buf_str(&body.text)};
    return kp_client_send(&reply, self->arena, self->client, &request, err);
}

static kp_status deliver_webhook(demo *self, const demo_repository *repository, const char *secret,
                                 kp_error *err)
{
    kp_arena *arena = self->arena;
    const char *body =
        kp_sprintf(arena,
                   "{\"action\": \"opened\", \"pull_request\": {\"number\": 1, "
                   "\"title\": \"A faster Gaussian blur and a more accurate variance\","
                   " \"head\": {\"ref\": \"" DEMO_PULL_BRANCH "\", \"sha\": \"%s\","
                   " \"repo\": {\"id\": 1}},"
                   " \"base\": {\"ref\": \"main\", \"sha\": \"%s\", \"repo\": {\"id\": 1}}}}",
                   repository->pull_head, repository->main_tip);
    kp_request request = {"POST", PROJECT "/webhook", .body = kp_str_of(body)};
    kp_properties_set(&request.headers, arena, "X-GitHub-Event", "pull_request");
    kp_properties_set(&request.headers, arena, "X-Hub-Signature-256",
                      kp_sprintf(arena, "sha256=%s", kp_hmac_sha256(arena, secret, request.body)));
    const kp_json *reply;
    KP_TRY(kp_client_json(&reply, arena, self->client, &request, err));
    kp_fields fields = kp_fields_of(reply, err);
    self->job_id = kp_field_int(&fields, "job", 0);
    return fields.status;
}

static kp_status show_job(bool *done, demo *self, kp_arena *scratch, kp_error *err)
{
    const observer *watcher = &self->screen.watcher;
    const char *path = kp_sprintf(scratch, "/jobs/%" PRId64, self->job_id);
    const kp_json *job;
    kp_reply log;
    KP_TRY(kp_client_json(&job, scratch, self->client, &(kp_request){"GET", .path = path}, err));
    path = kp_sprintf(scratch, "%s/log?offset=%" PRId64, path, self->log_bytes);
    KP_TRY(kp_client_send(&log, scratch, self->client, &(kp_request){"GET", .path = path}, err));
    self->log_bytes += (int64_t)log.body.size;
    watcher->log(watcher->context, log.body);

    kp_progress progress;
    if (kp_progress_read(&progress, kp_json_at(job, "progress"), err) == KP_OK)
        watcher->progress(watcher->context, &progress);
    const char *state = kp_json_as_string(kp_json_at(job, "state"));
    if (kp_equal(state, "failed") || kp_equal(state, "cancelled"))
        return kp_fail(err, KP_FAILED, "the job %s: %s", state,
                       kp_json_as_string(kp_json_at(job, "reason")));
    /* The demo's own code must build; a report that says it does not is no demonstration. */
    const char *summary = kp_json_as_string(kp_json_at(job, "summary"));
    if (summary && strstr(summary, "does not build"))
        return kp_fail(err, KP_FAILED, "the demo does not build here; the log above says why");
    *done = kp_equal(state, "done");
    return KP_OK;
}

static kp_status follow_job(demo *self, kp_error *err)
{
    for (bool done = false; !done;) {
        KP_TRY(hosting_idle(&self->host, err));
        KP_TRY(hosting_idle(&self->host, err));
        kp_arena scratch = {0};
        kp_status status = show_job(&done, self, &scratch, err);
        kp_arena_free(&scratch);
        KP_TRY(status);
    }
    return KP_OK;
}

static kp_status measure_pull(demo *self, const char *folder, kp_error *err)
{
    const observer *watcher = &self->screen.watcher;
    const char *secret = kp_random_secret(self->arena);
    demo_repository repository;
    KP_TRY(demo_repository_make(&repository, self->arena,
                                kp_sprintf(self->arena, "%s/kernels.git", folder), err));
    KP_TRY(add_project(self, &repository, secret, err));
    KP_TRY(deliver_webhook(self, &repository, secret, err));
    observer_note(watcher, "delivered the webhook of pull request 1; watch it at %s" PULL,
                  server_url(self->host.server));
    return follow_job(self, err);
}

/* The browser must outlive us, so it leaves the process group that we would end. */
static void open_browser(kp_arena *arena, const char *url)
{
    if (!isatty(STDERR_FILENO) || (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")))
        return;
    kp_properties env = child_environment(arena);
    const char *command =
        kp_sprintf(arena, "setsid -f xdg-open %s >/dev/null 2>&1; true", child_quote(arena, url));
    child *process;
    kp_error ignored;
    if (child_start(&process, arena, &(child_spec){.command = command, .env = &env}, &ignored) !=
        KP_OK)
        fputs("Could not open a browser.\n", stderr);
}

kp_status cli_demo(cli_call *call, kp_error *err)
{
    const char *listen = NULL, *gpu_choice = NULL, *folder;
    bool once = false;
    report_flags chosen = {0};
    const cli_flag flags[] = {
        {"--once", .help = "Print the report and exit, instead of serving it", .given = &once},
        {"--listen", "HOST:PORT",
         "Default: " SERVER_DEFAULT_LISTEN ", or any port if that is taken", .value = &listen},
        GPU_FLAG(gpu_choice),
        REPORT_FLAGS(chosen),
        {0},
    };
    const kp_renderer *form;
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    KP_TRY(terminal_report_form(&form, chosen, err));

    signals_hold();
    setenv("KERNELPACE_LOG", "warning", false); /* The job's own log tells the story. */
    demo self = {.arena = call->arena};
    KP_TRY(make_folder(&folder, self.arena, err));
    KP_TRY(start_services(&self, folder, listen, gpu_choice, err));
    terminal_open(&self.screen);
    kp_status status = measure_pull(&self, folder, err);
    terminal_close(&self.screen);
    KP_TRY(status);

    kp_reply report;
    kp_request request = {"GET", .path = kp_sprintf(self.arena, PULL "?format=%s", form->name)};
    KP_TRY(kp_client_send(&report, self.arena, self.client, &request, err));
    terminal_print(report.body);
    if (once)
        return KP_OK;
    const char *url = server_url(self.host.server);
    fprintf(stderr,
            "\nThe report is at %s" PULL "\nAs JSON:  curl %s/api/v1" PULL
            "\nCtrl-C stops the demo and removes its files.\n",
            url, url);
    open_browser(self.arena, kp_sprintf(self.arena, "%s" PULL, url));
    return hosting_run(&self.host, err);
}
