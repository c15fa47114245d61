/* What the readers of all formats share. */
#pragma once

#include "core/base/map.h"
#include "core/formats/format.h"

/* Nanoseconds in a unit such as "us" or "seconds"; 0 for one that is no time. */
double kp_ns_in(const char *unit);
/* The same for what people write, such as "Seconds" or "ns/iter". */
double kp_ns_in_free_text(kp_arena *arena, const char *unit);

/* The reason of a row whose time is absent, zero or negative. */
#define KP_NO_TIME "the tool gave no time above zero"

/* KP_TOO_LARGE if there are more than `limit` of `what`, which is a plural. */
KP_CHECKED kp_status kp_check_count(size_t count, size_t limit, const char *what, kp_error *err);

/* Appends a row, whose address holds until the next. Borrows the name. Fails past the limits. */
KP_CHECKED kp_status kp_row_add(kp_result **out, kp_results *results, kp_arena *arena,
                                const char *name, kp_error *err);
/* Passes `status` on. A failure's message then says in which benchmark, counted from 1. */
KP_CHECKED kp_status kp_row_blame(kp_status status, size_t number, const char *name, kp_error *err);

/* These fail past the limits, and leave out a NULL or NaN value. */
KP_CHECKED kp_status kp_row_set_param(kp_result *row, kp_arena *arena, const char *key,
                                      const char *value, kp_error *err);
KP_CHECKED kp_status kp_row_set_metric(kp_result *row, kp_arena *arena, const char *name,
                                       double value, kp_error *err);
KP_CHECKED kp_status kp_environment_set(kp_properties *environment, kp_arena *arena,
                                        const char *key, const char *value, kp_error *err);

/* Moves the metric out of each row that has it, into a row whose instrument is the metric's name.
 * KP_INVALID if no row has it. */
KP_CHECKED kp_status kp_rows_from_metric(kp_results *results, kp_arena *arena, const char *name,
                                         kp_error *err);

/* What a tool says of its samples, in ns. What it does not say is NaN. */
typedef struct {
    double median, mean, deviation, count;
} kp_summary;

/* Sets the value and its interval. Give the row its samples first, if it has any. */
void kp_row_set_summary(kp_result *row, kp_summary summary);
/* Gives the row the work in one iteration, from its rates and the time that they are over. */
void kp_row_derive_work(kp_result *row, kp_arena *arena, double time_ns);
/* Takes an array of seconds as the samples, unless it holds anything else. */
void kp_row_set_seconds(kp_result *row, kp_arena *arena, const kp_json *array);

/* The name, or "NAME #2" and so on if `taken` has it: for different benchmarks of one name. */
const char *kp_name_apart(kp_map *taken, kp_arena *arena, const char *name);

/* The same in a format that has repeats: an `identity` that comes again gets the name that it had.
 */
typedef struct {
    kp_map taken, by_identity;
} kp_names;

const char *kp_name_of(kp_names *names, kp_arena *arena, const char *identity, const char *name);

/* The same for all rows from index `first` on, in a format that has no repeats. */
void kp_rows_name_apart(kp_results *results, kp_arena *arena, size_t first);

/* NaN unless there is a finite number at the path. */
double kp_number_at(const kp_json *object, const char *dotted_path);
/* NULL unless there is a string at the path. */
const char *kp_string_at(const kp_json *object, const char *dotted_path);
/* Fails if it is absent. */
const kp_json *kp_required_array(kp_fields *fields, const char *path);

/* Copies what `object` has at each path, if it is not empty. The table ends with a NULL key. */
typedef struct {
    const char *key, *path;
} kp_fact;

void kp_environment_copy(kp_properties *environment, kp_arena *arena, const kp_json *object,
                         const kp_fact *facts);
