/* A measurement on its way from a runner to the server. */
#pragma once

#include "core/model/measurement.h"

/* A server takes this many JSON values, which is enough for that many benchmarks with all their
 * pairs once their samples are thinned. */
enum { KP_MOST_MEASUREMENT_VALUES = 20000000, KP_MOST_MEASURED_BENCHMARKS = 50000 };

/* Keeps an even spread of each result's samples, as far as a server needs. Values stay. */
void kp_measurement_thin(kp_measurement *measurement);
void kp_measurement_write(kp_writer *writer, const char *key, const kp_measurement *measurement);
/* Strings are borrowed from `object`. */
KP_CHECKED kp_status kp_measurement_read(kp_measurement *out, kp_arena *arena,
                                         const kp_json *object, kp_error *err);

void kp_run_write(kp_writer *writer, const char *key, const kp_run *run);
/* A head must have a commit. */
KP_CHECKED kp_status kp_run_read(kp_run *run, kp_arena *arena, const kp_json *object, kp_side side,
                                 kp_error *err);

/* The commit's fields and its parents, as members of an open object. */
void kp_whole_commit_write(kp_writer *writer, const kp_commit *commit);
void kp_commits_write(kp_writer *writer, const char *key, const kp_commits *commits);

/* Reads `subject` or `message`, `author`, `time`, `parents`, and `commit` unless `out` has its id.
 */
void kp_commit_read(kp_commit *out, kp_arena *arena, kp_fields *fields);
/* `array` may be NULL. */
KP_CHECKED kp_status kp_commits_read(kp_commits *out, kp_arena *arena, const kp_json *array,
                                     kp_error *err);
