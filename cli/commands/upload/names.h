/* The names by which result files are known from one commit to the next. */
#pragma once

#include "cli/commands/upload/origin.h"

/* One for each path: its file's name, without the extension and what changes from run to run, after
 * as many folders as tell it from the others. KP_INVALID if two would still be the same. */
KP_CHECKED kp_status names_of_files(kp_strings *out, kp_arena *arena, const kp_strings *paths,
                                    const origin *from, const ci_job *ci, kp_error *err);
