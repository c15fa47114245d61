#include "core/model/runner.h"
#include "cli/runner_setup.h"
#include "cli/signals.h"
#include "core/base/log.h"
#include "core/model/result.h"
#include "runner/daemon/disk.h"
#include "runner/git/credentials.h"
#include "runner/probe/host.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SLURM_JOBS = 4, MOST_SLURM_JOBS = 64, SLURM_SPARE_MINUTES = 5 };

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

static kp_status read_options(daemon_options *out, runner_flags *chosen, cli_call *call,
                              kp_error *err)
{
    const char *url = NULL, *log_format = NULL;
    const cli_flag flags[] = {
        SERVER_FLAG(url), LOG_FORMAT_FLAG(log_format), RUNNER_FLAGS(*chosen), {0}};
    server_access server;
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    KP_TRY(kp_log_choose_format(log_format, err));
    KP_TRY(settings_server(&server, url, err));
    *out = (daemon_options){.server_url = server.url,
                            .token = server.token,
                            .name = chosen->name ? chosen->name : host_name(call->arena),
                            .credentials_file = chosen->credentials,
                            .testbed = chosen->testbed,
                            .interrupted = signals_interrupted};
    for (size_t i = 0; i < chosen->labels.count; i++)
        kp_labels_split(&out->labels, call->arena, chosen->labels.items[i]);
    signals_hold();
    return kp_labels_check(&out->labels, err);
}

/* For jobs that run in this process. */
static kp_status prepare_machine(daemon_options *options, kp_arena *arena, runner_flags *chosen,
                                 kp_error *err)
{
    if (chosen->credentials)
        KP_TRY(guard_credentials(chosen, arena, err));
    gpu *device;
    KP_TRY(gpu_open(&device, arena, chosen->gpu, err));
    kp_properties machine = {0};
    host_describe(&machine, arena);
    if (device)
        gpu_describe(device, &machine, arena);
    options->gpu = device;
    options->testbed = chosen->testbed ? chosen->testbed : kp_default_testbed(&machine);
    KP_TRY(settings_work_folder(&options->work_dir, arena, chosen->work_dir, device, err));
    /* The sandbox needs a little room, which a runner that was killed may not have left. */
    if (disk_make_room(options->work_dir, INT64_MAX, err) != KP_OK)
        kp_log_warning("%s", err->message);
    KP_TRY(runner_setup_prepare(options, arena, chosen, err));
    if (device && options->sandbox && !gpu_has_memory_node())
        kp_log_warning("there is no /dev/nvidia-uvm, and CUDA cannot make it from inside the "
                       "sandbox; run nvidia-modprobe -u -c 0");
    return KP_OK;
}

/* This executable, with the flags that mean something on a node. */
static kp_status write_command(kp_strings *out, kp_arena *arena, const daemon_options *options,
                               runner_flags chosen, kp_error *err)
{
    char *self = KP_NEW(arena, char, PATH_MAX);
    if (!realpath("/proc/self/exe", self))
        return kp_fail_errno(err, "cannot find this executable");
    chosen.executor = chosen.slurm_jobs = chosen.work_dir = chosen.name = NULL;
    chosen.slurm_options = (kp_strings){0};
    chosen.testbed = options->testbed;
    if (!chosen.no_sandbox) /* It has the other allocations' tokens. */
        *KP_PUSH(arena, &chosen.hidden) = options->work_dir;
    const char *url = options->server_url;
    const cli_flag flags[] = {SERVER_FLAG(url), RUNNER_FLAGS(chosen), {0}};
    kp_strings words = settings_given_flags(arena, flags);
    *KP_PUSH(arena, out) = self;
    *KP_PUSH(arena, out) = SLURM_JOB_COMMAND;
    for (size_t i = 0; i < words.count; i++)
        *KP_PUSH(arena, out) = words.items[i];
    return KP_OK;
}

static kp_status read_slurm_flags(slurm_options *out, kp_arena *arena, const runner_flags *chosen,
                                  int64_t job_limit_ms, kp_error *err)
{
    out->most_jobs = SLURM_JOBS;
    if (chosen->gpu)
        return kp_fail(err, KP_INVALID,
                       "Slurm chooses the GPU; for a kind of them, give "
                       "--slurm-option gres=gpu:KIND:1 in place of --gpu");
    if (chosen->slurm_jobs && (!kp_parse_int(&out->most_jobs, chosen->slurm_jobs) ||
                               out->most_jobs < 1 || out->most_jobs > MOST_SLURM_JOBS))
        return kp_fail(err, KP_INVALID, "--slurm-jobs must be a number from 1 to %d",
                       MOST_SLURM_JOBS);
    /* Our default may be more than a partition allows, so without the flag it has its own. */
    if (chosen->time_limit)
        KP_TRY(slurm_add_option(
            out, arena,
            kp_sprintf(arena, "time=%" PRId64, job_limit_ms / 60000 + SLURM_SPARE_MINUTES), err));
    for (size_t i = 0; i < chosen->slurm_options.count; i++)
        KP_TRY(slurm_add_option(out, arena, chosen->slurm_options.items[i], err));
    for (size_t i = 0; i < chosen->variables.count; i++)
        if (!strchr(chosen->variables.items[i], '='))
            *KP_PUSH(arena, &out->variables) = chosen->variables.items[i];
    return KP_OK;
}

static kp_status prepare_slurm(daemon_options *options, kp_arena *arena, runner_flags *chosen,
                               kp_error *err)
{
    slurm_options *slurm = KP_NEW(arena, slurm_options, 1);
    options->slurm = slurm;
    options->testbed = chosen->testbed ? chosen->testbed : "slurm";
    KP_TRY(runner_setup_read_limits(options, arena, chosen, err));
    KP_TRY(read_slurm_flags(slurm, arena, chosen, options->job_limit_ms, err));
    if (!chosen->work_dir)
        KP_TRY(settings_cache_folder(&chosen->work_dir, arena, "runner/slurm", err));
    KP_TRY(settings_work_folder(&options->work_dir, arena, chosen->work_dir, NULL, err));
    return write_command(&slurm->command, arena, options, *chosen, err);
}

kp_status cli_runner(cli_call *call, kp_error *err)
{
    static const char *const executors[] = {"local", "slurm", NULL};
    daemon_options options;
    runner_flags chosen = {0};
    int by_slurm = 0;
    KP_TRY(read_options(&options, &chosen, call, err));
    if (!options.token)
        return kp_fail(err, KP_INVALID,
                       "set $KERNELPACE_TOKEN to a token from: kernelpace token create runner");
    if (chosen.executor)
        KP_TRY(kp_word_choose(&by_slurm, "--executor", chosen.executor, executors, err));
    if (!by_slurm && (chosen.slurm_jobs || chosen.slurm_options.count))
        return kp_fail(err, KP_INVALID, "--slurm-option and --slurm-jobs need --executor slurm");
    KP_TRY((by_slurm ? prepare_slurm : prepare_machine)(&options, call->arena, &chosen, err));
    const char *device = options.gpu ? gpu_uuid(options.gpu) : "the cpu";
    kp_log_info("%s is taking jobs from %s, on %s, in %s", options.name, options.server_url,
                by_slurm ? "Slurm" : device, options.work_dir);
    return daemon_run(&options, err);
}

kp_status cli_slurm_job(cli_call *call, kp_error *err)
{
    daemon_options options;
    runner_flags chosen = {0};
    KP_TRY(read_options(&options, &chosen, call, err));
    KP_TRY(prepare_machine(&options, call->arena, &chosen, err));
    return daemon_run_allocated(&options, err);
}
