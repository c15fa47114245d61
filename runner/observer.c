#include "runner/observer.h"

#include "core/base/clock.h"

#include <stdio.h>

void observer_note(const observer *watcher, const char *format, ...)
{
    kp_arena scratch = {0};
    kp_buf line = {.arena = &scratch};
    kp_buf_puts(&line, "==> ");
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&line, format, args);
    va_end(args);
    kp_buf_putc(&line, '\n');
    watcher->log(watcher->context, kp_buf_str(&line));
    kp_arena_free(&scratch);
}

void observer_phase(const observer *watcher, double fraction, const char *format, ...)
{
    kp_progress progress = {.fraction = fraction};
    va_list args;
    va_start(args, format);
    vsnprintf(progress.phase, sizeof progress.phase, format, args);
    va_end(args);
    watcher->progress(watcher->context, &progress);
}

kp_status observer_check(const observer *watcher, kp_error *err)
{
    if (watcher->deadline_ms && kp_monotonic_ms() >= watcher->deadline_ms)
        return kp_fail(err, KP_CANCELLED, "out of time");
    return watcher->cancelled(watcher->context) ? kp_fail(err, KP_CANCELLED, "interrupted") : KP_OK;
}

observer observer_until(const observer *watcher, int64_t deadline_ms)
{
    observer bounded = *watcher;
    if (!bounded.deadline_ms || deadline_ms < bounded.deadline_ms)
        bounded.deadline_ms = deadline_ms;
    return bounded;
}
