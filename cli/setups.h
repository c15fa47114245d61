/* The flags that give each side of a comparison an environment of its own. */
#pragma once

#include "cli/command.h"
#include "runner/request.h"

/* Start it zeroed. */
typedef struct {
    kp_strings variables[KP_SIDES];
    const char *builds[KP_SIDES];
} setup_flags;

#define SETUP_FLAGS_OF(flags, side, word)                                                  \
    {"--" word "-env", "NAME=VALUE", "A variable for the " word " alone; may be repeated", \
     .values = &(flags).variables[side]},                                                  \
    {                                                                                      \
        "--" word "-build", "COMMAND", "Build the " word " by this",                       \
            .value = &(flags).builds[side]                                                 \
    }

#define SETUP_FLAGS(flags) \
    SETUP_FLAGS_OF(flags, KP_BASE, "base"), SETUP_FLAGS_OF(flags, KP_HEAD, "head")

/* With any of them given, the request then spares nothing: no file shows what they change. */
KP_CHECKED kp_status setups_apply(job_request *request, kp_arena *arena, const setup_flags *flags,
                                  kp_error *err);
