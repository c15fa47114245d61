/* Keeps a job's lease alive and streams its log and progress, from a thread of its own, so that a
 * slow or absent server never disturbs a measurement. */
#pragma once

#include "core/client/runner_api.h"
#include "runner/observer.h"
#include "runner/probe/gpu.h"

typedef struct reporter reporter;

/* `device` may be NULL, and then nothing is known. */
kp_health health_of(const gpu *device);

/* `client` is the reporter's alone until it stops, which it does when `arena` is freed. */
KP_CHECKED kp_status reporter_start(reporter **out, kp_arena *arena, kp_client *client,
                                    const kp_lease *lease, const gpu *device,
                                    bool (*interrupted)(void), kp_error *err);
/* It cancels the job when the lease is lost, or `interrupted` is true. */
const observer *reporter_observer(const reporter *self);
/* Why the server took the job back, or NULL while it is ours. */
const char *reporter_why_lost(reporter *self);
/* The job has printed all that it will, so the end of a log that was too long can be sent. */
void reporter_end_output(reporter *self);
/* Sends what is left of the log, as far as the server takes it now. */
void reporter_flush(reporter *self);
/* Whether the server took the last heartbeat. */
bool reporter_is_heard(reporter *self);
/* A copy of what is left of the log, and where in the job's whole log that belongs. */
kp_str reporter_unsent(int64_t *out_offset, kp_arena *arena, reporter *self);
