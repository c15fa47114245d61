#include "runner/daemon/slot.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "core/base/log.h"

#include <inttypes.h>

enum { TICK_MS = 50, RETRY_MS = 1000 };

kp_status slot_open(slot *out, kp_arena *arena, const daemon_options *options, const char *name,
                    const char *work_dir, kp_error *err)
{
    *out = (slot){.options = options, .name = name, .work_dir = work_dir};
    KP_TRY(kp_client_open(&out->client, arena, options->server_url, options->token, err));
    return kp_client_open(&out->reporter_client, arena, options->server_url, NULL, err);
}

kp_status slot_report(reporter **out, kp_arena *arena, const slot *self, const kp_lease *lease,
                      kp_error *err)
{
    return reporter_start(out, arena, self->reporter_client, lease, self->options->gpu,
                          self->options->interrupted, err);
}

void slot_log(const slot *self, const kp_lease *lease, const char *text)
{
    kp_log(KP_LOG_INFO, (kp_log_subject){lease->project, self->name, .job = lease->job_id},
           "%s: job %" PRId64 ": %s", lease->project, lease->job_id, text);
}

void slot_pause(const slot *self, int64_t ms)
{
    for (int64_t waited_ms = 0; waited_ms < ms && !self->options->interrupted();
         waited_ms += TICK_MS)
        kp_sleep_ms(TICK_MS);
}

void slot_wait_for_server(slot *self, const kp_error *err)
{
    if (!self->server_away)
        kp_log_warning("%s; trying again until it answers", err->message);
    self->server_away = true;
    slot_pause(self, RETRY_MS);
}

const char *slot_attempt_name(kp_arena *arena, const kp_lease *lease)
{
    return kp_sprintf(arena, "kernelpace-%" PRId64 "-%.10s", lease->job_id,
                      kp_sha256(arena, kp_str_of(lease->token)));
}
