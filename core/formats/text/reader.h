/* What the readers of tools' text share: going through lines, and keeping results within limits. */
#pragma once

#include "core/formats/format.h"
#include "core/formats/text/scan.h"

/* About what a parameter or a metric takes, besides its text. */
enum { KP_FIELD_BYTES = 64 };

typedef struct {
    kp_results *out;
    kp_arena *arena;
    kp_error *err;
    kp_str rest;
    kp_str line;   /* Trimmed. */
    kp_str raw;    /* The same, with its spaces. */
    size_t number; /* From 1. */
    bool unended;  /* The file stops inside this line, so it may be cut short. */
    size_t kept_bytes;
} kp_reader;

kp_reader kp_reader_of(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err);
bool kp_reader_next(kp_reader *reader);
bool kp_any_line(const kp_source *source, bool (*is_mark)(kp_str line));

/* KP_INVALID, with the line's number. */
#define kp_refuse(reader, ...)                 \
    (kp_error_set((reader)->err, __VA_ARGS__), \
     kp_context((reader)->err, KP_INVALID, "line %zu", (reader)->number))
/* Passes `status` on. A failure's message then starts with the line, if the reader is at one. */
KP_CHECKED kp_status kp_reader_place(const kp_reader *reader, kp_status status);
/* For a line that should be `what`, such as "a row of the table", and is not. */
KP_CHECKED kp_status kp_refuse_line(kp_reader *reader, const char *what);

const char *kp_reader_copy(kp_reader *reader, kp_str text);
/* Sets a key of the environment, unless the value is empty. */
void kp_reader_describe(kp_reader *reader, const char *key, kp_str value);
/* Adds a metric, unless it is not finite or there are too many. */
void kp_reader_metric(kp_reader *reader, kp_result *result, kp_str name, double value);
/* Gives a time the bytes in one iteration, unless the rate has too few digits to tell them. */
void kp_reader_bytes_at(kp_reader *reader, kp_result *result, kp_figure mb_per_second);
/* Adds the parameters of a name such as "copy/size=8/type=u8", where `mark` is "=". */
void kp_reader_params(kp_reader *reader, kp_result *result, kp_str name, const char *mark);
/* Counts memory that the reader has taken, and refuses the file past the limit. */
KP_CHECKED kp_status kp_reader_charge(kp_reader *reader, size_t bytes);
/* Appends the result, within the limits. */
KP_CHECKED kp_status kp_reader_keep(kp_reader *reader, const kp_result *result);
KP_CHECKED kp_status kp_reader_keep_ended(kp_reader *reader, kp_result result,
                                          kp_result_status status, const char *reason);
/* Where results of different groups have one name, makes each one's group its suite. */
void kp_reader_keep_groups_apart(kp_reader *reader);

/* Sets the value, and its interval from a deviation that may be NaN. */
void kp_set_value(kp_result *result, double value, const char *statistic, double deviation,
                  double count);
/* Widens the interval to what the printed digits leave open, so that 1 ns against 2 ns is no
 * verdict. A time that was rounded to zero stays a result. */
void kp_allow_for_rounding(kp_result *result, double step);
