/* A place for one job at a time, with a folder of its own. A local runner is one slot, and one that
 * submits to Slurm has a thread for each of several. */
#pragma once

#include "runner/daemon/daemon.h"
#include "runner/daemon/reporter.h"

typedef struct {
    const daemon_options *options;
    const char *name, *work_dir;
    kp_client *client, *reporter_client;
    /* It runs inside an allocation. Waiting for the server, and deciding what a signal means for
     * the job, are then left to the daemon outside. */
    bool allocated;
    bool server_away;
} slot;

KP_CHECKED kp_status slot_open(slot *out, kp_arena *arena, const daemon_options *options,
                               const char *name, const char *work_dir, kp_error *err);
/* `lease` must last as long as `arena`. */
KP_CHECKED kp_status slot_report(reporter **out, kp_arena *arena, const slot *self,
                                 const kp_lease *lease, kp_error *err);
/* Logs a line about a job. */
void slot_log(const slot *self, const kp_lease *lease, const char *text);
/* Sleeps, unless the runner is stopped. */
void slot_pause(const slot *self, int64_t ms);
/* Pauses between tries, and logs the first error of an absence. */
void slot_wait_for_server(slot *self, const kp_error *err);
/* A name for files and allocations that no other attempt has, on any server. It is no secret. */
const char *slot_attempt_name(kp_arena *arena, const kp_lease *lease);
