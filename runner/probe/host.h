/* The machine, apart from its GPU. What cannot be found out is left out. */
#pragma once

#include "runner/sandbox/sandbox.h"

/* Adds cpu.*, os.*, host.name and state.load. `cpu.model` is always set. */
void host_describe(kp_properties *environment, kp_arena *arena);
/* Adds the versions of the cc, c++ and nvcc that a build with the variables `env` would find in
 * `box`, which may be NULL. */
void host_describe_compilers(kp_properties *environment, kp_arena *arena, const kp_properties *env,
                             sandbox *box);
const char *host_name(kp_arena *arena);
