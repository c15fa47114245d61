#include "runner/daemon/daemon.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/formats/measurement_json.h"
#include "runner/daemon/reporter.h"
#include "runner/job/backfill.h"
#include "runner/job/bisect.h"
#include "runner/probe/host.h"

#include <inttypes.h>

enum { CLAIM_WAIT_S = 25, RETRY_MS = 1000, HAND_IN_FOR_MS = 30 * 60000 };

typedef struct {
    const daemon_options *options;
    kp_client *client, *reporter_client;
    kp_runner said;
    bool server_away;
} runner;

static void wait_for_server(runner *self, const kp_error *err)
{
    if (!self->server_away)
        kp_log_warning("%s; trying again until it answers", err->message);
    self->server_away = true;
    for (int waited_ms = 0; waited_ms < RETRY_MS && !self->options->interrupted(); waited_ms += 50)
        kp_sleep_ms(50);
}

/* Writes what is to be handed in. */
static kp_status run_its_kind(kp_writer *out, kp_arena *arena, const job_request *request,
                              kp_error *err)
{
    if (request->spec.kind == KP_JOB_LIST)
        return backfill_list(out, arena, request, err);
    if (request->spec.kind == KP_JOB_BISECT) {
        bisection found;
        KP_TRY(bisect_run(&found, arena, request, err));
        bisect_write(out, &found);
        return KP_OK;
    }
    kp_measurement measurement;
    KP_TRY(job_run(&measurement, arena, request, err));
    kp_measurement_write(out, &measurement);
    return KP_OK;
}

static kp_status run_job(kp_writer *out, kp_arena *arena, const runner *self, const kp_lease *lease,
                         const observer *watcher, kp_error *err)
{
    const daemon_options *options = self->options;
    observer_note(watcher, "attempt %" PRId64 ", on %s", lease->attempt, options->name);
    if (!lease->repository)
        return kp_fail(err, KP_INVALID, "the project has no repository to fetch; set one");
    observer *limited = KP_NEW(arena, observer, 1);
    *limited = *watcher;
    limited->deadline_ms = kp_monotonic_ms() + options->job_limit_ms;
    job_request request = {.remote = lease->repository,
                           .credentials_file = options->credentials_file,
                           .spec = lease->spec,
                           .work_dir =
                               kp_sprintf(arena, "%s/%s", options->work_dir, lease->project),
                           .gpu = options->gpu,
                           .testbed = options->testbed,
                           .sandbox = options->sandbox,
                           .build_network = lease->build_network,
                           .retry_clean = true,
                           .watcher = limited};
    kp_status status = run_its_kind(out, arena, &request, err);
    if (status == KP_CANCELLED && kp_monotonic_ms() >= limited->deadline_ms)
        return kp_fail(err, KP_FAILED, "the job took over %s (the runner's --time-limit)",
                       kp_duration_text(arena, options->job_limit_ms));
    return status;
}

/* Hands in the results, or else the failure, and waits out a server that is away. */
static kp_status hand_in(runner *self, reporter *reports, const kp_lease *lease, kp_str results,
                         const char *failure, kp_error *err)
{
    int64_t deadline_ms = kp_monotonic_ms() + HAND_IN_FOR_MS;
    for (;;) {
        reporter_flush(reports);
        kp_status status = failure ? kp_api_fail(self->client, lease, failure, err)
                                   : kp_api_finish(self->client, lease, results, err);
        if (status != KP_UNAVAILABLE || self->options->interrupted() ||
            kp_monotonic_ms() > deadline_ms)
            return status;
        wait_for_server(self, err);
    }
}

static kp_status work_on(runner *self, kp_arena *arena, const kp_lease *lease, kp_error *err)
{
    reporter *reports;
    KP_TRY(reporter_start(&reports, arena, self->reporter_client, lease, self->options->gpu,
                          self->options->interrupted, err));
    const observer *watcher = reporter_observer(reports);
    kp_writer results = kp_writer_new(arena);
    kp_status status = run_job(&results, arena, self, lease, watcher, err);
    if (reporter_why_lost(reports))
        return kp_fail(err, KP_CONFLICT, "%s", reporter_why_lost(reports));
    if (status == KP_CANCELLED) {
        observer_note(watcher, "the runner is stopping, so the job goes back to the queue");
        reporter_flush(reports);
        KP_TRY(kp_api_release(self->client, lease, "its runner was stopped", err));
        return kp_fail(err, KP_CANCELLED, "put back in the queue");
    }
    if (status == KP_OK) {
        status = hand_in(self, reports, lease, kp_buf_str(&results.text), NULL, err);
        if (status == KP_OK || status == KP_CONFLICT || self->options->interrupted())
            return status;
        kp_error_prefix(err, "the server did not take the results");
    }
    const char *failure = kp_strdup(arena, err->message);
    observer_note(watcher, "%s", failure);
    KP_TRY(hand_in(self, reports, lease, (kp_str){0}, failure, err));
    return kp_fail(err, KP_FAILED, "%s", failure);
}

static kp_status take_one_job(runner *self, kp_arena *arena, kp_error *err)
{
    const daemon_options *options = self->options;
    kp_lease *lease = KP_NEW(arena, kp_lease, 1); /* The reporter reads it until `arena` ends. */
    self->said.health = health_of(options->gpu);
    kp_status status = kp_api_claim(lease, arena, self->client, &self->said, CLAIM_WAIT_S,
                                    options->interrupted, err);
    if (status == KP_UNAVAILABLE) {
        wait_for_server(self, err);
        return KP_OK;
    }
    self->server_away = false;
    if (status == KP_NOT_FOUND || status == KP_CANCELLED)
        return KP_OK;
    if (status != KP_OK)
        return kp_context(err, KP_FAILED, "the server refuses this runner");

    kp_log_info("%s: starting job %" PRId64, lease->project, lease->job_id);
    status = work_on(self, arena, lease, err);
    kp_log_info("%s: job %" PRId64 ": %s", lease->project, lease->job_id,
                status == KP_OK ? "handed in" : err->message);
    return KP_OK;
}

static kp_runner introduce(kp_arena *arena, const daemon_options *options)
{
    kp_properties machine = {0};
    host_describe(&machine, arena);
    if (options->gpu)
        gpu_describe(options->gpu, &machine, arena);
    return (kp_runner){.name = options->name,
                       .testbed = options->testbed,
                       .labels = options->labels,
                       .gpu = kp_properties_get(&machine, "gpu.name"),
                       .gpu_uuid = kp_properties_get(&machine, "host.gpu_uuid"),
                       .driver = kp_properties_get(&machine, "gpu.driver"),
                       .cpu = kp_properties_get(&machine, "cpu.model")};
}

kp_status daemon_run(const daemon_options *options, kp_error *err)
{
    kp_arena arena = {0};
    runner self = {.options = options, .said = introduce(&arena, options)};
    kp_status status =
        kp_client_open(&self.client, &arena, options->server_url, options->token, err);
    if (status == KP_OK)
        status =
            kp_client_open(&self.reporter_client, &arena, options->server_url, options->token, err);
    while (status == KP_OK && !options->interrupted()) {
        kp_arena job_arena = {0};
        status = take_one_job(&self, &job_arena, err);
        kp_arena_free(&job_arena);
    }
    kp_arena_free(&arena);
    return status;
}
