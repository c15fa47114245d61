#include "runner/daemon/reporter.h"

#include "core/base/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    TICK_MS = 50,
    SEND_EVERY_MS = 500,
    /* A heartbeat is also how we hear of a cancellation. */
    HEARTBEAT_AT_LEAST_EVERY_MS = 2000,
    HEALTH_AT_MOST_EVERY_MS = 2000,
    PIECE_BYTES = 256 << 10,
    /* A longer log loses its middle, since an error is at its end. */
    LOG_START_BYTES = 4 << 20,
    LOG_END_BYTES = 512 << 10,
};

struct reporter {
    observer watcher;
    const kp_lease *lease;
    const gpu *device;
    bool (*interrupted)(void);
    pthread_t thread;
    atomic_bool stopping, lost, heard;
    kp_error why_lost; /* Written once, before `lost`. */

    pthread_mutex_t sending; /* Guards these, and is taken before `lock`. */
    kp_client *client;
    int64_t heartbeat_ms;

    pthread_mutex_t lock; /* Guards these. */
    kp_arena log_arena;
    kp_buf unsent;
    int64_t sent_bytes; /* Changes only under both locks. */
    size_t logged_bytes;
    kp_buf held_back; /* The latest of what came after the log's start. */
    size_t dropped_bytes;
    kp_progress progress;
    bool progressed;
    kp_health health;
    int64_t health_ms;
};

kp_health health_of(const gpu *device)
{
    gpu_state state = device ? gpu_read_state(device) : (gpu_state){0};
    return (kp_health){state.sm_clock_mhz, state.memory_clock_mhz, state.temperature_c,
                       state.throttle};
}

static void on_log(void *context, kp_str bytes)
{
    reporter *self = context;
    pthread_mutex_lock(&self->lock);
    if (self->logged_bytes < LOG_START_BYTES) {
        kp_buf_append(&self->unsent, bytes);
        self->logged_bytes += bytes.size;
        if (self->logged_bytes >= LOG_START_BYTES)
            kp_buf_puts(&self->unsent,
                        "\n==> the log is too long; its end follows when the job ends\n");
    } else {
        kp_buf_append(&self->held_back, bytes);
    }
    if (self->held_back.size > 2 * LOG_END_BYTES) {
        self->dropped_bytes += self->held_back.size - LOG_END_BYTES;
        kp_buf_consume(&self->held_back, self->held_back.size - LOG_END_BYTES);
    }
    pthread_mutex_unlock(&self->lock);
}

void reporter_end_output(reporter *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->dropped_bytes)
        kp_buf_printf(&self->unsent, "==> %zu bytes are left out here\n", self->dropped_bytes);
    kp_buf_append(&self->unsent, kp_buf_str(&self->held_back));
    self->held_back.size = self->dropped_bytes = self->logged_bytes = 0;
    pthread_mutex_unlock(&self->lock);
}

static void on_progress(void *context, const kp_progress *progress)
{
    reporter *self = context;
    pthread_mutex_lock(&self->lock);
    self->progress = *progress;
    self->progressed = true;
    /* Here, between the job's steps: from our own thread, NVML would be asked during a sample. */
    if (kp_monotonic_ms() - self->health_ms >= HEALTH_AT_MOST_EVERY_MS) {
        self->health = health_of(self->device);
        self->health_ms = kp_monotonic_ms();
    }
    pthread_mutex_unlock(&self->lock);
}

static bool is_cancelled(void *context)
{
    reporter *self = context;
    return self->lost || self->interrupted();
}

/* While the server is away the job goes on, since the server renews every lease when it is back. */
static void note_reply(reporter *self, kp_status status, const kp_error *err)
{
    if (kp_api_lease_is_lost(status) && !self->lost) {
        self->why_lost = *err;
        self->lost = true;
    }
}

/* False if there was nothing to send, or the server did not take it. */
static bool send_log_piece(reporter *self)
{
    kp_arena scratch = {0};
    pthread_mutex_lock(&self->lock);
    kp_str piece = kp_buf_str(&self->unsent);
    piece.size = piece.size < PIECE_BYTES ? piece.size : PIECE_BYTES;
    piece.data = kp_str_copy(&scratch, piece);
    pthread_mutex_unlock(&self->lock);

    kp_error err;
    kp_status status =
        piece.size ? kp_api_append_log(self->client, self->lease,
                                       self->lease->log_bytes + self->sent_bytes, piece, &err)
                   : KP_OK;
    kp_arena_free(&scratch);
    note_reply(self, status, &err);
    if (status != KP_OK || piece.size == 0)
        return false;
    pthread_mutex_lock(&self->lock);
    self->sent_bytes += (int64_t)piece.size;
    kp_buf_consume(&self->unsent, piece.size);
    pthread_mutex_unlock(&self->lock);
    return true;
}

static void send_heartbeat_if_due(reporter *self)
{
    pthread_mutex_lock(&self->lock);
    kp_progress progress = self->progress;
    kp_health health = self->health;
    bool progressed = self->progressed;
    self->progressed = false;
    pthread_mutex_unlock(&self->lock);

    int64_t silent_ms = kp_monotonic_ms() - self->heartbeat_ms;
    if (!progressed && silent_ms < HEARTBEAT_AT_LEAST_EVERY_MS &&
        silent_ms < self->lease->lease_ms / 4)
        return;
    kp_error err;
    self->heartbeat_ms = kp_monotonic_ms();
    /* Only news is sent: under Slurm two of us keep one lease, and only one knows the phase. */
    kp_status status =
        kp_api_heartbeat(self->client, self->lease, progressed ? &progress : NULL, &health, &err);
    note_reply(self, status, &err);
    self->heard = status == KP_OK;
    pthread_mutex_lock(&self->lock);
    self->progressed |= progressed && status == KP_UNAVAILABLE;
    pthread_mutex_unlock(&self->lock);
}

void reporter_flush(reporter *self)
{
    pthread_mutex_lock(&self->sending);
    do
        send_heartbeat_if_due(self);
    while (send_log_piece(self));
    pthread_mutex_unlock(&self->sending);
}

static void *report(void *context)
{
    reporter *self = context;
    int64_t every_ms = self->lease->lease_ms / 4;
    every_ms = every_ms < SEND_EVERY_MS ? every_ms : SEND_EVERY_MS;
    for (int64_t sent_ms = 0; !self->stopping && !self->lost; kp_sleep_ms(TICK_MS)) {
        if (kp_monotonic_ms() - sent_ms < every_ms)
            continue;
        reporter_flush(self);
        sent_ms = kp_monotonic_ms();
    }
    return NULL;
}

static void stop(void *object)
{
    reporter *self = object;
    self->stopping = true;
    pthread_join(self->thread, NULL);
    kp_arena_free(&self->log_arena);
}

kp_status reporter_start(reporter **out, kp_arena *arena, kp_client *client, const kp_lease *lease,
                         const gpu *device, bool (*interrupted)(void), kp_error *err)
{
    reporter *self = KP_NEW(arena, reporter, 1);
    *self = (reporter){.watcher = {on_log, on_progress, is_cancelled, .context = self},
                       .lease = lease,
                       .device = device,
                       .health = health_of(device),
                       .interrupted = interrupted,
                       .sending = PTHREAD_MUTEX_INITIALIZER,
                       .client = client,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .unsent = {.arena = &self->log_arena},
                       .held_back = {.arena = &self->log_arena}};
    int code = pthread_create(&self->thread, NULL, report, self);
    if (code != 0)
        return kp_fail(err, KP_FAILED, "cannot start a thread: %s", strerror(code));
    kp_arena_defer(arena, stop, self);
    *out = self;
    return KP_OK;
}

const observer *reporter_observer(const reporter *self)
{
    return &self->watcher;
}

const char *reporter_why_lost(reporter *self)
{
    return self->lost ? self->why_lost.message : NULL;
}

bool reporter_is_heard(reporter *self)
{
    return self->heard;
}

kp_str reporter_unsent(int64_t *out_offset, kp_arena *arena, reporter *self)
{
    pthread_mutex_lock(&self->lock);
    kp_str unsent = kp_buf_str(&self->unsent);
    unsent.data = kp_str_copy(arena, unsent);
    *out_offset = self->lease->log_bytes + self->sent_bytes;
    pthread_mutex_unlock(&self->lock);
    return unsent;
}
