/* The runner daemon: claims a job, runs it, hands in the outcome, and again. */
#pragma once

#include "runner/probe/gpu.h"
#include "runner/sandbox/sandbox.h"

typedef struct {
    const char *server_url, *token;
    const char *name;
    const char *work_dir;         /* Gets a folder for each project. */
    const char *credentials_file; /* May be NULL. */
    const gpu *gpu;               /* NULL if there is none. */
    const char *testbed;
    kp_strings labels;
    const sandbox *sandbox; /* May be NULL. */
    int64_t job_limit_ms;
    bool (*interrupted)(void);
} daemon_options;

/* Returns KP_OK once interrupted, after putting its job back in the queue. It outlasts an absent
 * server and any job, and fails only if the server refuses it. */
KP_CHECKED kp_status daemon_run(const daemon_options *options, kp_error *err);
