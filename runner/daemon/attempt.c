#include "runner/daemon/attempt.h"

#include "core/base/clock.h"
#include "core/formats/measurement_json.h"
#include "runner/daemon/disk.h"
#include "runner/daemon/handover.h"
#include "runner/history/backfill.h"
#include "runner/history/bisect.h"
#include "runner/job/check.h"
#include "runner/sandbox/child.h"

#include <inttypes.h>

enum {
    DISK_EVERY_MS = 100,
    FULL_BYTES = 16 << 20,
    /* A tool that runs out of space removes what it wrote, perhaps between two of our looks. */
    NEARLY_FULL_BYTES = 1 << 30,
    /* Slurm signals all of an allocation's processes, in no order. A build that it ended must not
     * be handed in as one that failed, so we wait this long to hear of it ourselves. */
    SIGNAL_WAIT_MS = 300,
};

/* Passes all on to the reporter, and stops the job when the disk is full. */
typedef struct {
    const observer *inner;
    const char *folder;
    int64_t least_free_bytes, looked_ms;
} disk_watch;

static void pass_log(void *context, kp_str bytes)
{
    const disk_watch *watch = context;
    watch->inner->log(watch->inner->context, bytes);
}

static void pass_progress(void *context, const kp_progress *progress)
{
    const disk_watch *watch = context;
    watch->inner->progress(watch->inner->context, progress);
}

static void look_at_disk(disk_watch *watch)
{
    int64_t free_bytes = disk_free_bytes(watch->folder);
    if (free_bytes < watch->least_free_bytes)
        watch->least_free_bytes = free_bytes;
    watch->looked_ms = kp_monotonic_ms();
}

static bool is_cancelled(void *context)
{
    disk_watch *watch = context;
    if (kp_monotonic_ms() - watch->looked_ms >= DISK_EVERY_MS)
        look_at_disk(watch);
    return watch->least_free_bytes < FULL_BYTES || watch->inner->cancelled(watch->inner->context);
}

/* What fails on a full disk says nothing of the commits. A quota does not show in the free space,
 * and any build can print the words, so a failure that blames the disk is put to the test. */
static bool disk_was_full(disk_watch *watch, bool is_blamed)
{
    look_at_disk(watch);
    if (watch->least_free_bytes < FULL_BYTES)
        return true;
    return is_blamed && (watch->least_free_bytes < NEARLY_FULL_BYTES ||
                         !disk_can_take(watch->folder, NEARLY_FULL_BYTES));
}

static bool blames_disk(const kp_measurement *measurement)
{
    bool blames = false;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_run *run = &measurement->runs[side];
        blames |= run->error && child_blames_disk(run->error);
        for (size_t i = 0; i < run->results.benchmarks.count; i++) {
            const kp_result *result = &run->results.benchmarks.items[i];
            blames |= result->status == KP_RESULT_FAILED && child_blames_disk(result->reason);
        }
    }
    return blames;
}

/* What is to be handed in. */
typedef struct {
    kp_writer json;
    bool blames_disk;
} job_output;

static kp_status run_its_kind(job_output *out, kp_arena *arena, const job_request *request,
                              kp_error *err)
{
    if (request->spec.kind == KP_JOB_LIST)
        return backfill_list(&out->json, arena, request, err);
    if (request->spec.kind == KP_JOB_CHECK)
        return check_repository(&out->json, arena, request, err);
    if (request->spec.kind == KP_JOB_BISECT) {
        bisection found;
        KP_TRY(bisect_run(&found, arena, request, err));
        bisect_write(&out->json, &found);
        return KP_OK;
    }
    kp_measurement measurement;
    KP_TRY(job_run(&measurement, arena, request, err));
    out->blames_disk = blames_disk(&measurement);
    kp_measurement_thin(&measurement);
    kp_measurement_write(&out->json, NULL, &measurement);
    return KP_OK;
}

static kp_status run_job(job_output *out, kp_arena *arena, const slot *self, const kp_lease *lease,
                         const observer *watcher, kp_error *err)
{
    const daemon_options *options = self->options;
    if (!lease->repository)
        return kp_fail(err, KP_INVALID, "the project has no repository to fetch; set one");
    job_request request = {.remote = lease->repository,
                           .credentials_file = options->credentials_file,
                           .spec = lease->spec,
                           .gpu = options->gpu,
                           .testbed = options->testbed,
                           .sandbox = options->sandbox,
                           .build_network = lease->build_network,
                           .most_benchmarks = KP_MOST_MEASURED_BENCHMARKS,
                           .watcher = watcher};
    KP_TRY(disk_use_project(&request.work_dir, arena, self->work_dir, lease->project_key, err));
    kp_status status = run_its_kind(out, arena, &request, err);
    if (status == KP_CANCELLED && kp_monotonic_ms() >= watcher->deadline_ms)
        return kp_fail(err, KP_FAILED, "the job took over %s (the runner's --time-limit)",
                       kp_duration_text(arena, options->job_limit_ms));
    return status;
}

/* False if the disk filled, and then there is no ending. */
static bool run_watched(job_ending *out, kp_arena *arena, const slot *self, const kp_lease *lease,
                        const observer *inner, int64_t deadline_ms)
{
    disk_watch watch = {inner, self->work_dir, .least_free_bytes = INT64_MAX};
    observer watcher = {pass_log, pass_progress, is_cancelled, &watch, deadline_ms};
    job_output results = {.json = kp_writer_new(arena)};
    kp_arena scratch = {0};
    kp_error err;
    kp_status status = run_job(&results, &scratch, self, lease, &watcher, &err);
    kp_arena_free(&scratch);
    *out = (job_ending){kp_buf_str(&results.json.text),
                        status == KP_OK ? NULL : kp_strdup(arena, err.message)};
    return !disk_was_full(&watch,
                          out->failure ? child_blames_disk(out->failure) : results.blames_disk);
}

/* Fails if the disk is full of what is not ours to remove. */
static kp_status run_with_room(job_ending *out, kp_arena *arena, const slot *self,
                               const kp_lease *lease, const observer *watcher, kp_error *err)
{
    int64_t deadline_ms = kp_monotonic_ms() + self->options->job_limit_ms;
    if (run_watched(out, arena, self, lease, watcher, deadline_ms))
        return KP_OK;
    KP_TRY(disk_make_room(self->work_dir, 0, err));
    observer_note(watcher,
                  "the disk filled, so all kept builds are removed and the job starts over");
    if (run_watched(out, arena, self, lease, watcher, deadline_ms))
        return KP_OK;
    KP_TRY(disk_make_room(self->work_dir, 0, err));
    out->failure = kp_sprintf(arena,
                              "the runner's disk is full: the job does not fit in %s, even with no "
                              "other builds there",
                              self->work_dir);
    return KP_OK;
}

static kp_status hand_back(slot *self, reporter *reports, const kp_lease *lease, const char *reason,
                           kp_error *err)
{
    observer_note(reporter_observer(reports), "%s, so the job goes back to the queue", reason);
    reporter_flush(reports);
    KP_TRY(kp_api_release(self->client, lease, reason, err));
    return kp_fail(err, KP_CANCELLED, "put back in the queue");
}

kp_status attempt_run(slot *self, kp_arena *arena, const kp_lease *lease, kp_error *err)
{
    reporter *reports;
    KP_TRY(slot_report(&reports, arena, self, lease, err));
    const observer *watcher = reporter_observer(reports);
    observer_note(watcher, "attempt %" PRId64 ", on %s", lease->attempt, self->name);
    job_ending ending;
    kp_status status = run_with_room(&ending, arena, self, lease, watcher, err);
    reporter_end_output(reports);
    if (status != KP_OK)
        return hand_back(self, reports, lease, kp_strdup(arena, err->message), err);
    if (self->allocated)
        slot_pause(self, SIGNAL_WAIT_MS);

    /* Even results are dropped now, since the signal may have reached the job's processes too. */
    if (self->options->interrupted() && !self->allocated)
        return hand_back(self, reports, lease, "its runner was stopped", err);
    if (self->options->interrupted()) {
        observer_note(watcher, "Slurm is ending the allocation");
        reporter_flush(reports);
        return kp_fail(err, KP_CANCELLED, "interrupted");
    }
    if (ending.failure && reporter_why_lost(reports))
        return kp_fail(err, KP_CONFLICT, "%s", reporter_why_lost(reports));
    if (ending.failure)
        observer_note(watcher, "%s", ending.failure);
    return handover_send(self, arena, reports, lease, ending, err);
}
