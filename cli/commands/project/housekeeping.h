/* The subcommands of `project` that rename, delete, export and import. */
#pragma once

#include "cli/command.h"
#include "core/client/client.h"

typedef struct {
    kp_arena *arena;
    kp_client *client;
    const char *project;
    const char *const *operands; /* Those after the project. */
    const char *suite, *testbed; /* May be NULL. */
    bool is_confirmed;
} housekeeping_call;

typedef struct {
    const char *name;
    size_t operands; /* After the project. */
    kp_status (*run)(const housekeeping_call *call, kp_error *err);
} housekeeping_command;

/* The one that the call's operands ask for, or NULL. */
const housekeeping_command *housekeeping_find(const cli_call *call);
