#include "cli/hosting.h"

#include "cli/signals.h"
#include "core/base/clock.h"
#include "core/base/log.h"

enum { IDLE_MS = 100, TICKS_IN_A_LEASE = 10 };

kp_status hosting_start(hosting *out, kp_arena *arena, const server_options *options, kp_error *err)
{
    *out = (hosting){.tick_every_ms = options->lease_ms / TICKS_IN_A_LEASE};
    return server_start(&out->server, arena, options, err);
}

kp_status hosting_add_runner(hosting *self, kp_arena *arena, runner_flags chosen, kp_error *err)
{
    const char *url = server_url(self->server);
    const cli_flag flags[] = {SERVER_FLAG(url), RUNNER_FLAGS(chosen), {0}};
    kp_strings words = settings_given_flags(arena, flags);
    const char **argv = KP_NEW(arena, const char *, words.count + 3);
    argv[0] = CHILD_SELF;
    argv[1] = "runner";
    for (size_t i = 0; i < words.count; i++)
        argv[i + 2] = words.items[i];

    const char *token;
    KP_TRY(server_temporary_token(&token, self->server, arena, "runner", err));
    kp_properties env = child_environment(arena);
    kp_properties_set(&env, arena, "KERNELPACE_TOKEN", token);
    return child_start(&self->runner, arena,
                       &(child_spec){.argv = argv, .env = &env, .output = OUTPUT_SHARED}, err);
}

kp_status hosting_idle(hosting *self, kp_error *err)
{
    kp_sleep_ms(IDLE_MS);
    if (signals_interrupted())
        return kp_fail(err, KP_CANCELLED, "interrupted");
    if (self->runner && child_has_ended(self->runner))
        return kp_fail(err, KP_FAILED, "the runner has ended, so the server stops too");
    if (kp_monotonic_ms() - self->ticked_ms >= self->tick_every_ms) {
        self->ticked_ms = kp_monotonic_ms();
        if (server_tick(self->server, err) != KP_OK)
            kp_log_warning("%s", err->message);
    }
    return KP_OK;
}

kp_status hosting_run(hosting *self, kp_error *err)
{
    kp_status status;
    while ((status = hosting_idle(self, err)) == KP_OK) {
    }
    return status == KP_CANCELLED ? KP_OK : status;
}
