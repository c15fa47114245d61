/* A job's log and progress bar on stderr, and the form of what goes to stdout. */
#pragma once

#include "core/report/render.h"
#include "runner/observer.h"

typedef struct {
    observer watcher;
    bool has_bar; /* Only a terminal gets one. */
    bool bar_shown, inside_line;
    kp_progress progress;
    int64_t started_ms, printed_ms;
} terminal;

/* `out->watcher` is cancelled by Ctrl-C, so call signals_hold first. */
void terminal_open(terminal *out);
/* Clears the bar, and ends an open line. */
void terminal_close(terminal *self);

typedef struct {
    bool json, markdown;
} report_flags;

#define REPORT_FLAGS(chosen)                                                              \
    {"--json", .help = "Print the report as JSON", .given = &(chosen).json},              \
    {                                                                                     \
        "--markdown", .help = "Print the report as Markdown", .given = &(chosen).markdown \
    }

/* With neither flag: text, in colour on a terminal unless $NO_COLOR is set. */
KP_CHECKED kp_status terminal_report_form(const kp_renderer **out, report_flags chosen,
                                          kp_error *err);
void terminal_print(kp_str text);
/* A line on stderr, which may hold users' text. */
KP_PRINTF(1) void terminal_note(const char *format, ...);
