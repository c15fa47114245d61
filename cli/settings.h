/* Settings that several commands share, and their defaults from the environment. */
#pragma once

#include "cli/command.h"
#include "core/client/client.h"

#define SERVER_FLAG(url)                                                               \
    {                                                                                  \
        "--server", "URL", "The server (default: $KERNELPACE_SERVER)", .value = &(url) \
    }

#define GPU_FLAG(choice)                                                                          \
    {                                                                                             \
        "--gpu", "INDEX|UUID", "The GPU, as nvidia-smi -L names it (default: the first visible)", \
            .value = &(choice)                                                                    \
    }

/* The flags of a runner, which `serve` and `demo` pass on to theirs. */
typedef struct {
    const char *work_dir, *gpu, *name, *testbed;
    bool no_sandbox;
} runner_flags;

#define RUNNER_FLAGS(chosen)                                                                     \
    {"--work", "DIR", "Where the runner keeps mirrors and builds", .value = &(chosen).work_dir}, \
        GPU_FLAG((chosen).gpu),                                                                  \
        {"--name", "NAME", "The runner's name (default: the host's)", .value = &(chosen).name},  \
        {"--testbed", "LABEL", "What results are filed under (default: the GPU's name)",         \
         .value = &(chosen).testbed},                                                            \
    {                                                                                            \
        "--no-sandbox", .help = "Accept that builds run with the runner's own rights",           \
                        .given = &(chosen).no_sandbox                                            \
    }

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
