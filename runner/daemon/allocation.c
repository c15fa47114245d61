#include "runner/daemon/allocation.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "runner/daemon/handover.h"
#include "runner/sandbox/child.h"

#include <stdio.h>

/* No project's name starts with a dot. */
#define LEASE ".allocation.json"
#define SCRIPT ".allocation.sh"
#define OUTPUT ".allocation.log"

enum {
    TICK_MS = 50,
    /* Slurm's controller is shared, so we ask less often the longer nothing changes. */
    SHORTEST_POLL_MS = 250,
    LONGEST_POLL_MS = 15000,
    SUBMIT_FOR_MS = 10 * 60000,
    LONGEST_AT_LIMIT_HOURS = 12,
    OWN_END_WAIT_MS = 3000,
    STOPPING_WAIT_MS = 10000,
    FILE_LIMIT_BYTES = 1 << 20,
    EXCERPT_BYTES = 1000,
};

typedef struct {
    slot *place;
    const slurm_options *slurm;
    kp_arena *arena;
    const kp_lease *lease;
    const char *name;
    reporter *reports;
    bool submitted, started;
    int64_t at_limit_since_ms; /* 0 unless it waits at a shared limit. */
    const char *shown;         /* The last that we said of it. */
    int64_t changed_ms;
    /* What is to become of the job. With neither it has ended, or its lease is left to run out. */
    const char *failure, *why_released;
} allocation;

static const char *in_slot(const slot *self, kp_arena *arena, const char *name)
{
    return kp_sprintf(arena, "%s/%s", self->work_dir, name);
}

static kp_status write_files(const allocation *a, kp_error *err)
{
    kp_arena *arena = a->arena;
    kp_buf script = {.arena = arena};
    kp_buf_puts(&script, "#!/bin/sh\nexec");
    for (size_t i = 0; i < a->slurm->command.count; i++)
        kp_buf_printf(&script, " %s", child_quote(arena, a->slurm->command.items[i]));
    kp_buf_printf(&script, " --work=%s --name=%s\n", child_quote(arena, a->place->work_dir),
                  child_quote(arena, a->place->name));
    kp_writer lease = kp_writer_new(arena);
    kp_lease_write(&lease, NULL, a->lease);
    KP_TRY(kp_file_remove(in_slot(a->place, arena, OUTPUT), err));
    KP_TRY(kp_file_write(in_slot(a->place, arena, SCRIPT), kp_buf_str(&script), 0600, err));
    return kp_file_write(in_slot(a->place, arena, LEASE), kp_buf_str(&lease.text), 0600, err);
}

kp_status allocation_read_lease(kp_lease *out, kp_arena *arena, const slot *self, kp_error *err)
{
    kp_str text;
    const kp_json *object;
    KP_TRY(kp_file_read(&text, arena, in_slot(self, arena, LEASE), FILE_LIMIT_BYTES, err));
    KP_TRY(kp_json_parse(&object, arena, text, err));
    return kp_lease_read(out, object, err);
}

/* Logs what is new. Until the node has a phase of its own to show, that is the job's too. */
static void show(allocation *a, const char *text)
{
    if (kp_equal(text, a->shown))
        return;
    a->shown = kp_strdup(a->arena, text);
    a->changed_ms = kp_monotonic_ms();
    slot_log(a->place, a->lease, text);
    if (!a->started)
        observer_phase(reporter_observer(a->reports), 0, "%s", text);
}

static int64_t poll_ms(int64_t since_ms)
{
    int64_t ms = (kp_monotonic_ms() - since_ms) / 4;
    return ms < SHORTEST_POLL_MS ? SHORTEST_POLL_MS : ms > LONGEST_POLL_MS ? LONGEST_POLL_MS : ms;
}

static const char *describe_failure(const allocation *a, const slurm_job *job)
{
    kp_str output;
    kp_error unread;
    const char *path = in_slot(a->place, a->arena, OUTPUT);
    if (kp_file_read(&output, a->arena, path, FILE_LIMIT_BYTES, &unread) != KP_OK)
        output = kp_str_of(kp_equal(job->state, "FAILED")
                               ? "It left no output. Do the nodes have the runner's --work folder?"
                               : "");
    if (output.size > EXCERPT_BYTES)
        output = (kp_str){output.data + output.size - EXCERPT_BYTES, EXCERPT_BYTES};
    return kp_sprintf(a->arena, "Slurm job %s ended as %s%s%s", job->id, job->state,
                      output.size ? "\n" : "", kp_printable(a->arena, output, true));
}

static bool is_too_long_at_limit(allocation *a, const slurm_job *job, int64_t now_ms)
{
    if (!slurm_waits_at_shared_limit(job))
        a->at_limit_since_ms = 0;
    else if (!a->at_limit_since_ms)
        a->at_limit_since_ms = now_ms;
    return a->at_limit_since_ms &&
           now_ms - a->at_limit_since_ms > (int64_t)LONGEST_AT_LIMIT_HOURS * 3600000;
}

/* True if there is no more to wait for. */
static bool judge(allocation *a, kp_arena *scratch, const slurm_job *job)
{
    a->submitted = true;
    a->started = job->stage != SLURM_WAITING;
    show(a, a->started
                ? kp_sprintf(scratch, "Slurm job %s is %s", job->id, job->state)
                : kp_sprintf(scratch, "waiting in Slurm as job %s (%s)", job->id, job->reason));
    /* After a suspension, time-outs would fall on innocent benchmarks. */
    if (job->stage == SLURM_PREEMPTED || job->stage == SLURM_SUSPENDED)
        a->why_released = kp_sprintf(a->arena, "Slurm job %s was pre-empted", job->id);
    if (job->stage == SLURM_STUCK)
        a->failure = kp_sprintf(a->arena,
                                "Slurm would never start job %s (%s); check the runner's "
                                "--slurm-option and --time-limit",
                                job->id, job->reason);
    if (job->stage == SLURM_FAILED)
        a->failure = describe_failure(a, job);
    if (!is_too_long_at_limit(a, job, kp_monotonic_ms()))
        return job->stage > SLURM_RUNNING;
    a->failure = kp_sprintf(a->arena,
                            "Slurm job %s waited for %d hours at a limit (%s); ask for less with "
                            "the runner's --slurm-option, or have the limit raised",
                            job->id, LONGEST_AT_LIMIT_HOURS, job->reason);
    return true;
}

/* Asks first, even before the first try: an sbatch that timed out may have been heard. */
static bool step(allocation *a, kp_arena *scratch, int64_t began_ms)
{
    kp_error err;
    slurm_job job;
    kp_status status = slurm_find(&job, a->slurm, scratch, a->name, &err);
    if (status == KP_OK)
        return judge(a, scratch, &job);
    if (status == KP_NOT_FOUND && a->submitted) {
        a->why_released = "Slurm does not know its allocation";
        return true;
    }
    if (status == KP_NOT_FOUND)
        a->submitted = slurm_submit(a->slurm, scratch, a->name, in_slot(a->place, scratch, SCRIPT),
                                    in_slot(a->place, scratch, OUTPUT), &err) == KP_OK;
    if (status != KP_NOT_FOUND || !a->submitted)
        show(a, err.message);
    if (!a->submitted && kp_monotonic_ms() - began_ms > SUBMIT_FOR_MS)
        a->failure = kp_sprintf(a->arena, "Slurm did not take the job: %s", err.message);
    return a->failure != NULL;
}

static void follow(allocation *a)
{
    const observer *watcher = reporter_observer(a->reports);
    int64_t began_ms = a->changed_ms = kp_monotonic_ms();
    for (int64_t due_ms = 0; !watcher->cancelled(watcher->context); kp_sleep_ms(TICK_MS)) {
        if (kp_monotonic_ms() < due_ms)
            continue;
        kp_arena scratch = {0};
        bool over = step(a, &scratch, began_ms);
        kp_arena_free(&scratch);
        if (over)
            return;
        due_ms = kp_monotonic_ms() + poll_ms(a->changed_ms);
    }
    if (reporter_why_lost(a->reports))
        slot_log(a->place, a->lease, reporter_why_lost(a->reports));
    else
        a->why_released = "its runner was stopped";
}

/* Sees to it that the allocation is over, since the next one gets its folder. A node that is
 * running hears from the server as we do, and gets a moment to end by itself. False if we are
 * stopped first.
 */
static bool clear_away(allocation *a)
{
    bool (*interrupted)(void) = a->place->options->interrupted;
    bool cancelled = false, over = false;
    a->started = true;
    for (int64_t began_ms = kp_monotonic_ms();;) {
        int64_t waited_ms = kp_monotonic_ms() - began_ms;
        kp_arena scratch = {0};
        kp_error err;
        slurm_job job;
        kp_status status = slurm_find(&job, a->slurm, &scratch, a->name, &err);
        over = status == KP_NOT_FOUND || (status == KP_OK && job.stage >= SLURM_PREEMPTED);
        if (status == KP_OK && !over && !cancelled &&
            (job.stage != SLURM_RUNNING || interrupted() || waited_ms > OWN_END_WAIT_MS)) {
            status = slurm_cancel(a->slurm, &scratch, job.id, &err);
            cancelled = status == KP_OK;
        }
        if (status != KP_OK && !over)
            show(a, err.message);
        kp_arena_free(&scratch);
        if (over || (interrupted() && waited_ms > STOPPING_WAIT_MS))
            return over;
        kp_sleep_ms(SHORTEST_POLL_MS);
        slot_pause(a->place, poll_ms(began_ms) - SHORTEST_POLL_MS);
    }
}

static void settle(allocation *a)
{
    kp_error err;
    kp_status status = KP_OK;
    /* Whatever befell the allocation, it had finished. */
    if (handover_is_waiting(a->place, a->arena, a->lease))
        return;
    if (a->failure)
        status = handover_send(a->place, a->arena, a->reports, a->lease,
                               (job_ending){.failure = a->failure}, &err);
    else if (a->why_released)
        status = kp_api_release(a->place->client, a->lease, a->why_released, &err);
    if (a->failure || a->why_released)
        slot_log(a->place, a->lease, status == KP_OK ? "put back in the queue" : err.message);
}

static void see_through(slot *self, kp_arena *arena, const kp_lease *lease, bool resumed)
{
    allocation a = {self,
                    self->options->slurm,
                    arena,
                    lease,
                    slot_attempt_name(arena, lease),
                    .submitted = resumed,
                    .started = resumed};
    kp_error err;
    if (slot_report(&a.reports, arena, self, lease, &err) != KP_OK) {
        kp_log_warning("%s", err.message);
        return;
    }
    if (!resumed && write_files(&a, &err) != KP_OK)
        a.failure = kp_strdup(arena, err.message);
    else
        follow(&a);
    /* A failure may wait long for the server, and must hold no GPU meanwhile. */
    bool over = a.failure && clear_away(&a);
    settle(&a);
    if (over || clear_away(&a))
        remove(in_slot(self, arena, LEASE));
    else
        kp_log_warning("Slurm may still have %s; the next start will see to it", a.name);
}

void allocation_run(slot *self, kp_arena *arena, const kp_lease *lease)
{
    see_through(self, arena, lease, false);
}

bool allocation_is_left(const slot *self, kp_arena *arena)
{
    return kp_file_exists(in_slot(self, arena, LEASE));
}

void allocation_resume(slot *self)
{
    kp_arena arena = {0};
    kp_error err;
    kp_lease lease;
    kp_status status = allocation_read_lease(&lease, &arena, self, &err);
    if (status == KP_OK)
        see_through(self, &arena, &lease, true);
    else if (status != KP_NOT_FOUND)
        kp_log_warning("cannot follow the allocation of %s: %s", self->name, err.message);
    kp_arena_free(&arena);
}
