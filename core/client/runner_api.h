/* The calls that a runner makes. Those that take a lease use its token in place of the client's,
 * are refused once it is lost, and can be repeated safely. */
#pragma once

#include "core/client/client.h"
#include "core/model/job.h"
#include "core/model/runner.h"

/* Waits up to `wait_s` for a job; KP_NOT_FOUND if none came. */
KP_CHECKED kp_status kp_api_claim(kp_lease *out, kp_arena *arena, kp_client *client,
                                  const kp_runner *runner, int wait_s, bool (*cancelled)(void),
                                  kp_error *err);
/* With a NULL `progress` it only renews the lease. */
KP_CHECKED kp_status kp_api_heartbeat(kp_client *client, const kp_lease *lease,
                                      const kp_progress *progress, const kp_health *health,
                                      kp_error *err);
/* `offset` counts from the start of the job's whole log. */
KP_CHECKED kp_status kp_api_append_log(kp_client *client, const kp_lease *lease, int64_t offset,
                                       kp_str bytes, kp_error *err);
/* `results` is the JSON of a measurement or of an outcome, as the job's kind has it. */
KP_CHECKED kp_status kp_api_finish(kp_client *client, const kp_lease *lease, kp_str results,
                                   bool (*cancelled)(void), kp_error *err);
KP_CHECKED kp_status kp_api_fail(kp_client *client, const kp_lease *lease, const char *reason,
                                 kp_error *err);
/* Puts the job back in the queue. */
KP_CHECKED kp_status kp_api_release(kp_client *client, const kp_lease *lease, const char *reason,
                                    kp_error *err);

/* Whether such a call's status means that the job is no longer ours. */
static inline bool kp_api_lease_is_lost(kp_status status)
{
    return status == KP_CONFLICT || status == KP_NOT_FOUND || status == KP_UNAUTHORIZED ||
           status == KP_FORBIDDEN;
}
