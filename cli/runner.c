#include "core/model/runner.h"
#include "cli/enclosure.h"
#include "cli/signals.h"
#include "core/base/log.h"
#include "core/model/result.h"
#include "runner/git/credentials.h"
#include "runner/probe/host.h"

/* Checks the file before any job needs it, and keeps it and its keys from builds. */
static kp_status guard_credentials(runner_flags *chosen, kp_arena *arena, kp_error *err)
{
    credentials known;
    KP_TRY(credentials_read(&known, arena, chosen->credentials, err));
    if (known.group_can_read)
        kp_log_warning("the members of its group can read %s", known.path);
    if (chosen->no_sandbox)
        return KP_OK;
    *KP_PUSH(arena, &chosen->hidden) = known.path;
    for (size_t i = 0; i < known.hosts.count; i++)
        if (known.hosts.items[i].key)
            *KP_PUSH(arena, &chosen->hidden) = known.hosts.items[i].key;
    return KP_OK;
}

kp_status cli_runner(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    const char *url = NULL, *log_format = NULL;
    runner_flags chosen = {0};
    const cli_flag flags[] = {
        SERVER_FLAG(url), LOG_FORMAT_FLAG(log_format), RUNNER_FLAGS(chosen), {0}};
    server_access server;
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    KP_TRY(kp_log_choose_format(log_format, err));
    KP_TRY(settings_server(&server, url, err));
    if (!server.token)
        return kp_fail(err, KP_INVALID,
                       "set $KERNELPACE_TOKEN to a token from: kernelpace token create runner");

    if (chosen.credentials)
        KP_TRY(guard_credentials(&chosen, arena, err));

    signals_hold();
    gpu *device;
    KP_TRY(gpu_open(&device, arena, chosen.gpu, err));
    kp_properties machine = {0};
    host_describe(&machine, arena);
    if (device)
        gpu_describe(device, &machine, arena);
    daemon_options options = {.server_url = server.url,
                              .token = server.token,
                              .name = chosen.name ? chosen.name : host_name(arena),
                              .credentials_file = chosen.credentials,
                              .gpu = device,
                              .testbed =
                                  chosen.testbed ? chosen.testbed : kp_default_testbed(&machine),
                              .interrupted = signals_interrupted};
    KP_TRY(settings_work_folder(&options.work_dir, arena, chosen.work_dir, device, err));
    for (size_t i = 0; i < chosen.labels.count; i++)
        kp_labels_split(&options.labels, arena, chosen.labels.items[i]);
    KP_TRY(kp_labels_check(&options.labels, err));
    KP_TRY(enclosure_prepare(&options, arena, &chosen, err));
    if (device && options.sandbox && !gpu_has_memory_node())
        kp_log_warning("there is no /dev/nvidia-uvm, and CUDA cannot make it from inside the "
                       "sandbox; run nvidia-modprobe -u -c 0");
    kp_log_info("%s is taking jobs from %s, on %s, in %s", options.name, server.url,
                device ? gpu_uuid(device) : "the cpu", options.work_dir);
    return daemon_run(&options, err);
}
