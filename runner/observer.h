/* How a running job talks to whoever started it: the daemon's reporter, or a terminal. */
#pragma once

#include "core/model/job.h"

typedef struct {
    void (*log)(void *context, kp_str bytes);
    void (*progress)(void *context, const kp_progress *progress);
    /* Asked several times a second while the job waits. Once true, it ends with KP_CANCELLED. */
    bool (*cancelled)(void *context);
    void *context;
    int64_t deadline_ms; /* On the monotonic clock, when it counts as cancelled. 0: never. */
} observer;

/* Adds a line of our own to the log, marked apart from what children print. */
KP_PRINTF(2) void observer_note(const observer *watcher, const char *format, ...);
KP_PRINTF(3) void observer_phase(const observer *watcher, double fraction, const char *format, ...);
/* KP_CANCELLED, or KP_OK to go on. */
KP_CHECKED kp_status observer_check(const observer *watcher, kp_error *err);
/* The same watcher, which also counts as cancelled from that moment on. */
observer observer_until(const observer *watcher, int64_t deadline_ms);
