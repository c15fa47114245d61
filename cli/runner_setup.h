/* From a runner's flags to its limits and its sandbox. */
#pragma once

#include "cli/settings.h"
#include "runner/daemon/daemon.h"

/* Checks the flags, and sets the limits on a job's time and the work folder. */
KP_CHECKED kp_status runner_setup_read_limits(daemon_options *options, kp_arena *arena,
                                              runner_flags *chosen, kp_error *err);
/* Sets those and the sandbox in `options`, which has its work folder and GPU. Fails unless a
 * sandbox starts, or none is wanted. */
KP_CHECKED kp_status runner_setup_prepare(daemon_options *options, kp_arena *arena,
                                          runner_flags *chosen, kp_error *err);
