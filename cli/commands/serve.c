#include "cli/hosting.h"
#include "cli/signals.h"
#include "core/base/log.h"

#include <stdio.h>
#include <string.h>

static kp_status check_options(server_options *options, kp_arena *arena, const char *lease,
                               kp_error *err)
{
    if (!options->data_dir)
        return kp_fail(err, KP_INVALID, "give --data DIR, the folder for the database");
    if (lease && (!kp_parse_duration(&options->lease_ms, lease) || options->lease_ms < 1000))
        return kp_fail(err, KP_INVALID, "--lease must be a duration of 1s or more, such as 2m");
    const char *url = options->public_url;
    if (url && !kp_after(url, "http://") && !kp_after(url, "https://"))
        return kp_fail(err, KP_INVALID, "--url must start with http:// or https://");
    if (url && kp_ends_with(url, "/"))
        options->public_url = kp_str_copy(arena, (kp_str){url, strlen(url) - 1});
    return KP_OK;
}

/* Someone who writes 6m for six months must not lose everything. */
static kp_status read_keep(int64_t *out_ms, const char *flag, const char *text, kp_error *err)
{
    enum { DAY_MS = 86400000 };
    if (text && (!kp_parse_duration(out_ms, text) || *out_ms < DAY_MS))
        return kp_fail(err, KP_INVALID, "%s must be a duration of 1d or more, such as 90d", flag);
    return KP_OK;
}

kp_status cli_serve(cli_call *call, kp_error *err)
{
    server_options options = {.listen = SERVER_DEFAULT_LISTEN, .lease_ms = SERVER_DEFAULT_LEASE_MS};
    const char *lease = NULL, *runner_wait = NULL, *keep_samples = NULL, *keep_logs = NULL;
    const char *log_format = NULL;
    bool with_runner = false;
    runner_flags chosen = {0};
    const cli_flag flags[] = {
        {"--data", "DIR", "The folder for the database", .value = &options.data_dir},
        {"--listen", "HOST:PORT", "Default: " SERVER_DEFAULT_LISTEN "; port 0 picks one",
         .value = &options.listen},
        {"--url", "URL", "The address at which forges reach it", .value = &options.public_url},
        {"--lease", "DURATION", "How long a silent runner keeps its job (default: 60s)",
         .value = &lease},
        {"--runner-wait", "DURATION", "How long a job waits while no runner is alive (default: 1h)",
         .value = &runner_wait},
        {"--keep-samples", "DURATION", "Drop raw samples after that long (default: never)",
         .value = &keep_samples},
        {"--keep-logs", "DURATION", "Drop jobs' logs after that long (default: never)",
         .value = &keep_logs},
        LOG_FORMAT_FLAG(log_format),
        {"--runner", .help = "Also start a runner, with the flags below", .given = &with_runner},
        RUNNER_FLAGS(chosen),
        {0},
    };
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    KP_TRY(kp_log_choose_format(log_format, err));
    KP_TRY(check_options(&options, call->arena, lease, err));
    if (runner_wait && !kp_parse_duration(&options.runner_wait_ms, runner_wait))
        return kp_fail(err, KP_INVALID, "--runner-wait must be a duration, such as 30m");
    KP_TRY(read_keep(&options.keep_samples_ms, "--keep-samples", keep_samples, err));
    KP_TRY(read_keep(&options.keep_logs_ms, "--keep-logs", keep_logs, err));
    const cli_flag runners[] = {RUNNER_FLAGS(chosen), {0}};
    if (!with_runner && settings_given_flags(call->arena, runners).count)
        return kp_fail(err, KP_INVALID, "a runner's flags need --runner");

    if (!chosen.no_sandbox)
        *KP_PUSH(call->arena, &chosen.hidden) = options.data_dir;

    signals_hold();
    hosting host;
    kp_status status = hosting_start(&host, call->arena, &options, err);
    KP_TRY(status == KP_CONFLICT ? KP_FAILED : status);
    if (with_runner)
        KP_TRY(hosting_add_runner(&host, call->arena, chosen, err));
    printf("listening on %s\n", server_url(host.server));
    fflush(stdout);
    return hosting_run(&host, err);
}
