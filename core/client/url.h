/* The parts of a URL, as libcurl reads them. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *scheme;          /* In lower case. */
    const char *user, *password; /* Still percent-encoded; NULL if absent. */
    const char *host;            /* With its port, if it names one. */
    const char *rest;            /* The end of the text: its path, query and fragment, or "". */
} kp_url;

/* Takes SCHEME://[USER[:PASSWORD]@]HOST[:PORT][REST], with any scheme. */
bool kp_url_parse(kp_url *out, kp_arena *arena, const char *text);
