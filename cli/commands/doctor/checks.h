/* The checks of `kernelpace doctor`. None changes the host's settings, and none stops another. */
#pragma once

#include "cli/settings.h"
#include "runner/daemon/daemon.h"

/* With a warning, jobs run but may be noisier or lack something. With a problem, they fail. */
typedef enum { FINDING_OK, FINDING_WARNING, FINDING_PROBLEM } finding_status;

typedef struct {
    const char *check;
    finding_status status;
    const char *message;
    const char *fix; /* NULL if all is well. */
} finding;

typedef struct {
    kp_arena *arena;
    runner_flags chosen;
    const char *server_url; /* The flag's value, or NULL. */

    /* What the earlier checks have set up, as a runner would. */
    daemon_options runner;
    bool can_run;    /* Commands can run as a job's would. */
    bool has_nvcc;   /* A build would find it. */
    bool has_device; /* We hold the lock that a measuring job would. */

    const char *check; /* The one under way. */
    KP_LIST(finding) findings;
} checkup;

KP_PRINTF(2) void found_ok(checkup *self, const char *format, ...);
KP_PRINTF(4)
void found(checkup *self, finding_status status, const char *fix, const char *format, ...);
/* Runs a line of sh where a build would run. `*out` is the end of what it printed. */
KP_CHECKED kp_status checkup_run(const char **out, checkup *self, const char *command,
                                 kp_error *err);

void check_gpu(checkup *self);
void check_work(checkup *self);
void check_sandbox(checkup *self);
void check_tools(checkup *self);
void check_noise(checkup *self);
void check_cuda(checkup *self);
void check_credentials(checkup *self);
void check_server(checkup *self);
