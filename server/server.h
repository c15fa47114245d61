/* The server: it stores and judges, and never touches git or runs a user's code. */
#pragma once

#include "core/base/str.h"

#define SERVER_DEFAULT_LISTEN "127.0.0.1:8650"
enum { SERVER_DEFAULT_LEASE_MS = 60000, SERVER_DEFAULT_RUNNER_WAIT_MS = 3600000 };

typedef struct {
    const char *data_dir;
    const char *listen;
    const char *public_url; /* Where forges reach it; NULL for the address that it listens on. */
    int64_t lease_ms;
    int64_t runner_wait_ms;                /* 0: the default. */
    int64_t keep_samples_ms, keep_logs_ms; /* 0: for ever. */
} server_options;

typedef struct server server;

/* Serves from its own threads until `arena` is freed, which the caller also does after a failure.
 * KP_CONFLICT if the address is in use. */
KP_CHECKED kp_status server_start(server **out, kp_arena *arena, const server_options *options,
                                  kp_error *err);

/* http://HOST:PORT, as it listens. */
const char *server_url(const server *running);
/* Does what is due by the clock. Call it a few times within a lease. */
KP_CHECKED kp_status server_tick(server *running, kp_error *err);
/* A token of that role for every project, which ends when the server next starts. */
KP_CHECKED kp_status server_temporary_token(const char **out, server *running, kp_arena *arena,
                                            const char *role, kp_error *err);
