/* The runner daemon: claims a job, runs it, hands in the outcome, and again. */
#pragma once

#include "runner/daemon/slurm.h"
#include "runner/probe/gpu.h"
#include "runner/sandbox/sandbox.h"

typedef struct {
    const char *server_url, *token;
    const char *name;
    const char *work_dir;         /* Gets a folder for each project. */
    int64_t work_limit_bytes;     /* For all of those, between jobs. */
    const char *credentials_file; /* May be NULL. */
    const gpu *gpu;               /* NULL if there is none. */
    const char *testbed;
    kp_strings labels;
    const sandbox *sandbox; /* May be NULL. */
    int64_t job_limit_ms;
    const slurm_options *slurm; /* NULL: jobs run in this process. */
    bool (*interrupted)(void);
} daemon_options;

/* Returns KP_OK once interrupted, after putting its jobs back in the queue. It outlasts an absent
 * server, a full disk and any job, and fails only if the server or Slurm refuses it. */
KP_CHECKED kp_status daemon_run(const daemon_options *options, kp_error *err);

/* Inside an allocation: runs the one job whose lease the daemon left in `work_dir`. It needs no
 * token. An error means that the job could not be started. */
KP_CHECKED kp_status daemon_run_allocated(const daemon_options *options, kp_error *err);
