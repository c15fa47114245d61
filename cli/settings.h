/* Settings that several commands share, and their defaults from the environment. */
#pragma once

#include "cli/command.h"
#include "core/client/client.h"
#include "runner/probe/gpu.h"

#define SERVER_FLAG(url)                                                               \
    {                                                                                  \
        "--server", "URL", "The server (default: $KERNELPACE_SERVER)", .value = &(url) \
    }

#define LOG_FORMAT_FLAG(name)                                                                \
    {                                                                                        \
        "--log-format", "FORMAT", "The log's form: text (default) or json", .value = &(name) \
    }

#define GPU_FLAG(choice)                                                                          \
    {                                                                                             \
        "--gpu", "INDEX|UUID", "The GPU, as nvidia-smi -L names it (default: the first visible)", \
            .value = &(choice)                                                                    \
    }

/* The flags of a runner, which `serve` and `demo` pass on to theirs. */
typedef struct {
    const char *work_dir, *gpu, *name, *testbed;
    const char *credentials;
    kp_strings labels, slurm_options;
    const char *executor, *slurm_jobs, *work_limit;
    bool no_sandbox;
    kp_strings mounts, hidden, variables;
    const char *rootfs, *time_limit, *memory_limit, *process_limit, *output_limit, *disk_limit,
        *tmp_limit;
} runner_flags;

#define SANDBOX_FLAGS(chosen)                                                              \
    {"--mount", "DIR", "Show it in the sandbox, read-only; repeatable",                    \
     .values = &(chosen).mounts},                                                          \
        {"--hide", "PATH", "Keep it unseen, though it is in a mount; repeatable",          \
         .values = &(chosen).hidden},                                                      \
        {"--env", "NAME[=VALUE]", "Pass a variable into the sandbox; repeatable",          \
         .values = &(chosen).variables},                                                   \
        {"--rootfs", "DIR", "An unpacked image, for this machine's system folders",        \
         .value = &(chosen).rootfs},                                                       \
        {"--memory-limit", "SIZE", "For one command (default: 3/4 of the machine's)",      \
         .value = &(chosen).memory_limit},                                                 \
        {"--process-limit", "N", "Its processes and threads (default: 8192)",              \
         .value = &(chosen).process_limit},                                                \
        {"--output-limit", "SIZE", "What it may print (default: 256M)",                    \
         .value = &(chosen).output_limit},                                                 \
        {"--tmp-limit", "SIZE", "Its /tmp, and its /dev/shm (default: 1/8 of the memory)", \
         .value = &(chosen).tmp_limit},                                                    \
    {                                                                                      \
        "--disk-limit", "SIZE", "A side's checkout and cache (default: 50G)",              \
            .value = &(chosen).disk_limit                                                  \
    }

#define RUNNER_FLAGS(chosen)                                                                     \
    {"--work", "DIR", "Where the runner keeps mirrors and builds", .value = &(chosen).work_dir}, \
        {"--credentials", "FILE", "Tokens and SSH keys for private repositories",                \
         .value = &(chosen).credentials},                                                        \
        GPU_FLAG((chosen).gpu),                                                                  \
        {"--name", "NAME", "The runner's name (default: the host's)", .value = &(chosen).name},  \
        {"--testbed", "NAME", "What results are filed under (default: the GPU's name)",          \
         .value = &(chosen).testbed},                                                            \
        {"--label", "LABEL", "What it offers to projects that require it; repeatable",           \
         .values = &(chosen).labels},                                                            \
        {"--executor", "local|slurm", "Where jobs run (default: local)",                         \
         .value = &(chosen).executor},                                                           \
        {"--slurm-option", "OPTION", "For sbatch, such as partition=gpu; repeatable",            \
         .values = &(chosen).slurm_options},                                                     \
        {"--slurm-jobs", "N", "Allocations at once, waiting or running (default: 4)",            \
         .value = &(chosen).slurm_jobs},                                                         \
        {"--work-limit", "SIZE", "All that it keeps between jobs (default: 200G)",               \
         .value = &(chosen).work_limit},                                                         \
        {"--time-limit", "DURATION", "For a whole job (default: 6h)",                            \
         .value = &(chosen).time_limit},                                                         \
        SANDBOX_FLAGS(chosen),                                                                   \
    {                                                                                            \
        "--no-sandbox", .help = "Accept that builds run with the runner's own rights",           \
                        .given = &(chosen).no_sandbox                                            \
    }

/* The flags among `flags` that have been given, as words for another command line. */
kp_strings settings_given_flags(kp_arena *arena, const cli_flag *flags);

typedef struct {
    const char *url, *token;
} server_access;

/* NULL if it is unset or empty. */
const char *settings_variable(const char *name);
/* `url_flag` may be NULL. The token is NULL if $KERNELPACE_TOKEN is not set. */
KP_CHECKED kp_status settings_server(server_access *out, const char *url_flag, kp_error *err);
KP_CHECKED kp_status settings_client(kp_client **out, kp_arena *arena, const char *url_flag,
                                     kp_error *err);
/* A folder of that name in the user's cache. */
KP_CHECKED kp_status settings_cache_folder(const char **out, kp_arena *arena, const char *name,
                                           kp_error *err);
/* Makes a runner's work folder: `flag`, or if that is NULL, one for the device in the cache. */
KP_CHECKED kp_status settings_work_folder(const char **out, kp_arena *arena, const char *flag,
                                          const gpu *device, kp_error *err);
