/* A server in this process, with perhaps a runner beside it. For `serve` and `demo`. */
#pragma once

#include "cli/settings.h"
#include "runner/sandbox/child.h"
#include "server/server.h"

typedef struct {
    server *server;
    child *runner; /* May be NULL. */
    int64_t tick_every_ms, ticked_ms;
} hosting;

/* Both stop when `arena` is freed, the runner first. Call signals_hold before. */
KP_CHECKED kp_status hosting_start(hosting *out, kp_arena *arena, const server_options *options,
                                   kp_error *err);
/* The runner is a process of its own, and knows the server only by HTTP, like any other. */
KP_CHECKED kp_status hosting_add_runner(hosting *self, kp_arena *arena, runner_flags chosen,
                                        kp_error *err);
/* Sleeps a moment and does what is due. KP_CANCELLED after Ctrl-C; it fails if the runner ended. */
KP_CHECKED kp_status hosting_idle(hosting *self, kp_error *err);
/* Idles until Ctrl-C. */
KP_CHECKED kp_status hosting_run(hosting *self, kp_error *err);
