#include "runner/daemon/daemon.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "runner/daemon/allocation.h"
#include "runner/daemon/attempt.h"
#include "runner/daemon/disk.h"
#include "runner/daemon/handover.h"
#include "runner/probe/host.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CLAIM_WAIT_S = 25, FULL_DISK_RETRY_MS = 1000 };

typedef struct {
    slot place;
    kp_runner said;
    int64_t work_limit_bytes;
    bool disk_full;
    bool retired; /* It is left from a start with more slots, and only ends what it had begun. */
    pthread_t thread;
    kp_status status;
    kp_error err;
} runner;

static void run_here(slot *place, kp_arena *arena, const kp_lease *lease)
{
    kp_error err;
    slot_log(place, lease,
             attempt_run(place, arena, lease, &err) == KP_OK ? "handed in" : err.message);
}

static bool has_room(runner *self)
{
    kp_error err;
    bool was_full = self->disk_full;
    self->disk_full = disk_make_room(self->place.work_dir, self->work_limit_bytes, &err) != KP_OK;
    if (self->disk_full && !was_full)
        kp_log_warning("%s; taking no job until there is room", err.message);
    if (was_full && !self->disk_full)
        kp_log_info("the disk has room again");
    if (self->disk_full)
        slot_pause(&self->place, FULL_DISK_RETRY_MS);
    return !self->disk_full;
}

static kp_status take_one_job(runner *self, kp_arena *arena, kp_error *err)
{
    slot *place = &self->place;
    const daemon_options *options = place->options;
    kp_lease *lease = KP_NEW(arena, kp_lease, 1); /* The reporter reads it until `arena` ends. */
    self->said.health = health_of(options->gpu);
    kp_status status = kp_api_claim(lease, arena, place->client, &self->said, CLAIM_WAIT_S,
                                    options->interrupted, err);
    if (status == KP_UNAVAILABLE) {
        slot_wait_for_server(place, err);
        return KP_OK;
    }
    place->server_away = false;
    if (status == KP_NOT_FOUND || status == KP_CANCELLED)
        return KP_OK;
    if (status != KP_OK)
        return kp_context(err, KP_FAILED, "the server refuses this runner");

    slot_log(place, lease, "starting");
    (options->slurm ? allocation_run : run_here)(place, arena, lease);
    return KP_OK;
}

static void *take_jobs(void *context)
{
    runner *self = context;
    bool (*interrupted)(void) = self->place.options->interrupted;
    if (self->place.options->slurm)
        allocation_resume(&self->place);
    while (self->status == KP_OK && !interrupted()) {
        handover_resume(&self->place);
        bool ready = !interrupted() && has_room(self);
        if (self->retired)
            break;
        kp_arena job_arena = {0};
        if (ready)
            self->status = take_one_job(self, &job_arena, &self->err);
        kp_arena_free(&job_arena);
    }
    return NULL;
}

static kp_runner introduce(kp_arena *arena, const slot *place)
{
    const daemon_options *options = place->options;
    kp_properties machine = {0};
    if (!options->slurm)
        host_describe(&machine, arena);
    if (options->gpu)
        gpu_describe(options->gpu, &machine, arena);
    return (kp_runner){.name = place->name,
                       .testbed = options->testbed,
                       .labels = options->labels,
                       .gpu = kp_properties_get(&machine, "gpu.name"),
                       .gpu_uuid = kp_properties_get(&machine, "host.gpu_uuid"),
                       .driver = kp_properties_get(&machine, "gpu.driver"),
                       .cpu = kp_properties_get(&machine, "cpu.model")};
}

static kp_status run_locally(kp_arena *arena, const daemon_options *options, kp_error *err)
{
    runner self = {.work_limit_bytes = options->work_limit_bytes};
    KP_TRY(slot_open(&self.place, arena, options, options->name, options->work_dir, err));
    self.said = introduce(arena, &self.place);
    take_jobs(&self);
    *err = self.err;
    return self.status;
}

typedef KP_LIST(runner) runner_list;

static kp_status open_slots(runner_list *out, kp_arena *arena, const daemon_options *options,
                            kp_error *err)
{
    int64_t count = options->slurm->most_jobs;
    for (int64_t number = 1;; number++) {
        const char *folder = kp_sprintf(arena, "%s/.slurm/%" PRId64, options->work_dir, number);
        if (number > count && !kp_file_exists(folder))
            return KP_OK;
        runner *added = KP_PUSH(arena, out);
        added->retired = number > count;
        added->work_limit_bytes = added->retired ? 0 : options->work_limit_bytes / count;
        KP_TRY(kp_folder_make(&folder, arena, folder, 0700, err));
        KP_TRY(slot_open(&added->place, arena, options,
                         kp_sprintf(arena, "%s/%" PRId64, options->name, number), folder, err));
        added->said = introduce(arena, &added->place);
    }
}

static kp_status run_through_slurm(kp_arena *arena, const daemon_options *options, kp_error *err)
{
    kp_status status =
        kp_file_lock(arena, kp_sprintf(arena, "%s/.slurm.lock", options->work_dir), err);
    if (status == KP_CONFLICT)
        return kp_fail(err, KP_FAILED, "another runner submits from %s; give each its own --work",
                       options->work_dir);
    KP_TRY(status);
    runner_list all = {0};
    KP_TRY(open_slots(&all, arena, options, err));
    bool resumes = false;
    for (size_t i = 0; i < all.count; i++)
        resumes |= allocation_is_left(&all.items[i].place, arena);
    /* What is under way must be followed, even while Slurm would take nothing new. */
    if (!resumes)
        KP_TRY(slurm_try_options(options->slurm, arena, err));

    size_t started = 0;
    for (int code; started < all.count; started++) {
        runner *next = &all.items[started];
        if ((code = pthread_create(&next->thread, NULL, take_jobs, next)) != 0) {
            status = kp_fail(err, KP_FAILED, "cannot start a thread: %s", strerror(code));
            kp_log_warning("%s", err->message);
            break;
        }
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(all.items[i].thread, NULL);
        if (all.items[i].status != KP_OK) {
            status = all.items[i].status;
            *err = all.items[i].err;
        }
    }
    return status;
}

kp_status daemon_run(const daemon_options *options, kp_error *err)
{
    kp_arena arena = {0};
    kp_status status = (options->slurm ? run_through_slurm : run_locally)(&arena, options, err);
    kp_arena_free(&arena);
    return status;
}

static kp_status run_allocated(slot *place, kp_arena *arena, const daemon_options *options,
                               kp_error *err)
{
    const char *name = kp_sprintf(arena, "%s, as Slurm job %s on %s", options->name,
                                  getenv("SLURM_JOB_ID"), host_name(arena));
    KP_TRY(slot_open(place, arena, options, name, options->work_dir, err));
    place->allocated = true;
    kp_lease *lease = KP_NEW(arena, kp_lease, 1);
    KP_TRY(allocation_read_lease(lease, arena, place, err));
    if (!kp_equal(getenv("SLURM_JOB_NAME"), slot_attempt_name(arena, lease)))
        return kp_fail(err, KP_FAILED, "%s now belongs to another allocation", place->work_dir);
    run_here(place, arena, lease);
    return KP_OK;
}

kp_status daemon_run_allocated(const daemon_options *options, kp_error *err)
{
    if (!getenv("SLURM_JOB_ID"))
        return kp_fail(err, KP_INVALID, "this runs only inside a Slurm allocation");
    kp_arena arena = {0};
    slot place;
    kp_status status = run_allocated(&place, &arena, options, err);
    kp_arena_free(&arena);
    return status;
}
