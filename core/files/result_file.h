/* Result files on disk, with the side files that lie in their folder. Not for the server. */
#pragma once

#include "core/formats/format.h"

/* Reads a file that the user names; "-" is standard input. Every failure is
 * KP_INVALID, and its message starts with the file's name. A file with no benchmarks is one. */
KP_CHECKED kp_status kp_result_file_read(kp_results *out, kp_arena *arena, const char *path,
                                         kp_read_options options, kp_error *err);
/* The same for two files at once. If both are bad, the error is the first's. */
KP_CHECKED kp_status kp_result_file_read_two(kp_results *const out[2], kp_arena *arena,
                                             const char *const paths[2], kp_read_options options,
                                             kp_error *err);
/* What messages call that file. */
const char *kp_result_file_name(const char *path);

/* Reads what a benchmark program wrote, which may have no benchmarks. KP_NOT_FOUND if it wrote
 * nothing. Messages do not name the file, whose path means nothing to the user. */
KP_CHECKED kp_status kp_result_file_collect(kp_results *out, kp_arena *arena, const char *path,
                                            const char *format, kp_error *err);
