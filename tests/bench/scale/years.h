/* Makes up a project's past, and stores it by the server's own code.
 *
 * Commits follow each other on main, an hour apart. Each has a cancelled job and an upload. Every
 * eighth is also the base of a pull request with a paired job; the last five of these are open.
 * So eight commits make ten runs. The benchmarks are "kernel0[size=0]" and so on, but the last is
 * named "retired" in the first YEARS_BRIEF_COMMITS commits, and "recent" in the last as many. */
#pragma once

#include "server/service/service.h"

enum { YEARS_SAMPLES = 100, YEARS_BRIEF_COMMITS = 16 };

typedef struct {
    const char *name;
    int64_t commits; /* A multiple of 8. */
    size_t benchmarks;
} years_plan;

/* Creates the project, which is public. */
KP_CHECKED kp_status years_fill(int64_t *out_project_id, service *backend, years_plan plan,
                                kp_error *err);
