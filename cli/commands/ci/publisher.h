/* A job on a server that this process measures, under a lease as a runner has. */
#pragma once

#include "cli/commands/ci/subject.h"
#include "cli/commands/upload/delivery.h"
#include "runner/daemon/reporter.h"

/* As the user gave them, or NULL. */
typedef struct {
    const char *url, *project, *retries;
} publisher_flags;

typedef struct {
    kp_arena *arena;
    delivery to;
    kp_client *reporter_client;
    const char *default_branch; /* NULL unless the project sets it. */
    const char *project_url;

    kp_lease lease; /* Its `job_id` is 0 until the job has started. */
    reporter *beats;
    const observer *screen;
    observer watcher;
} publisher;

/* Takes $KERNELPACE_TOKEN out of this process's environment, where a build could read it. Gives it,
 * or NULL. */
const char *publisher_take_token(kp_arena *arena);
/* Asks the server for the project. */
KP_CHECKED kp_status publisher_open(publisher *out, kp_arena *arena, const publisher_flags *flags,
                                    const char *token, kp_error *err);
/* From here on the server shows the job as running. The request gets its testbed, what the server
 * lets it spare, and a watcher that keeps the lease. */
KP_CHECKED kp_status publisher_start(publisher *self, job_request *request, const subject *what,
                                     const ci_job *ci, kp_error *err);
KP_CHECKED kp_status publisher_finish(publisher *self, kp_measurement *measurement, kp_error *err);
/* Tells the server why the job has no results. If it is the server that stopped the job, `why` gets
 * its reason. Gives the status for the command. */
KP_CHECKED kp_status publisher_fail(publisher *self, kp_status status, kp_error *why);
/* The finished job's report, in a renderer's form. */
KP_CHECKED kp_status publisher_report(kp_str *out, const publisher *self, const char *form,
                                      kp_error *err);
