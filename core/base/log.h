/* The daemons' log: one line a call, on stderr, from any thread. Only the edge logs.
 * $KERNELPACE_LOG is the least level that is written, and $KERNELPACE_LOG_FORMAT the form.
 * Tokens, and the user and password of a URL, never reach the log. */
#pragma once

#include "core/base/str.h"

typedef enum { KP_LOG_DEBUG, KP_LOG_INFO, KP_LOG_WARNING, KP_LOG_ERROR } kp_log_level;

/* What a line is about, for the JSON form; the message must say it too. NULL and 0 are left out. */
typedef struct {
    const char *project, *runner;
    int64_t job, token_id;
    const char *method, *route;
    int64_t status, duration_ms; /* Of a request; the second is written with the first. */
} kp_log_subject;

/* "text" or "json", for this process and its children; NULL keeps what the environment says.
 * Call it before any thread starts. */
KP_CHECKED kp_status kp_log_choose_format(const char *name, kp_error *err);
bool kp_log_is_json(void);

KP_PRINTF(3) void kp_log(kp_log_level level, kp_log_subject about, const char *format, ...);
#define kp_log_info(...) kp_log(KP_LOG_INFO, (kp_log_subject){0}, __VA_ARGS__)
#define kp_log_warning(...) kp_log(KP_LOG_WARNING, (kp_log_subject){0}, __VA_ARGS__)
