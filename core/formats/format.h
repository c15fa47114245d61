/* Reads result files. Each format is one file here and one row of the table in format.c. */
#pragma once

#include "core/model/columns.h"
#include "core/model/result.h"

/* Past these a file is KP_TOO_LARGE. They also bound the searches of a row's short lists. */
enum {
    KP_RESULT_FILE_LIMIT_BYTES = 64 << 20,
    KP_MOST_ROWS = 500000, /* Each repeat counts. */
    KP_MOST_NAME_BYTES = 4096,
    KP_MOST_PARAMS = 100,
    KP_MOST_METRICS = 200,
    KP_MOST_ENVIRONMENT_KEYS = 1000,
};

/* Gives the files that a result file names, such as NVBench's samples. */
typedef struct {
    /* False if the file is missing, or lies outside the result file's folder. */
    bool (*load)(kp_str *out, kp_arena *arena, const void *context, const char *path);
    const void *context;
} kp_side_files;

/* A file as the readers see it. */
typedef struct {
    /* UTF-8 with "\n" line ends, and no colour codes or CI timestamps. Its lines are the file's.
     * It ends in a NUL, and holds none. */
    kp_str text;
    const kp_json *json;             /* The JSON in it, or NULL. */
    const kp_side_files *side_files; /* NULL on the server. */
    bool writer_died;                /* As in kp_read_options. */
} kp_source;

typedef struct {
    const char *name;                        /* The value of --format. */
    bool (*detect)(const kp_source *source); /* True only on a mark unique to the format. */
    kp_status (*read)(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err);
    bool reads_table; /* It gathers its rows from all of the text, so more JSON may follow. */
} kp_format;

/* Ends with NULL. The first that detects a file reads it. */
extern const kp_format *const kp_formats[];

typedef struct {
    const char *format;              /* NULL detects it. */
    const kp_side_files *side_files; /* May be NULL. */
    bool terminated; /* A NUL follows the bytes, and they outlive the results. Saves a copy. */
    const kp_columns *columns; /* If set, the file is a table, and has no format. */
    kp_direction better;       /* For the rows whose file and unit do not say. */
    bool writer_died; /* Catch2's XML may then stop anywhere, and gives the cases that ended. */
    kp_strings gated_metrics; /* Each becomes a result of its own, and so is judged. */
} kp_read_options;

/* Reads a file's bytes. Every ok result has a value, and repeats of one benchmark have become its
 * samples. A time of zero or less is a failed result. KP_INVALID names the cause and the place. */
KP_CHECKED kp_status kp_results_parse(kp_results *out, kp_arena *arena, kp_str bytes,
                                      kp_read_options options, kp_error *err);
