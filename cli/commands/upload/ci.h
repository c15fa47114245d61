/* What a CI service says about the job that we run in. */
#pragma once

#include "core/base/str.h"

/* What it does not say is NULL or 0. Commits are full ids. */
typedef struct {
    const char *name;     /* NULL outside the services that we know. */
    const char *checkout; /* What it checks out unless told otherwise. */
    const char *branch;   /* Never a fork's. */
    const char *tag;
    const char *previous_tip; /* For a push to the default branch. */

    int64_t pull;
    const char *head;       /* The pull request's own newest commit. */
    bool checkout_is_merge; /* `checkout` joins `head` to the target branch. */
    const char *fork_point; /* Where `head` left the target branch. */
    const char *target;     /* The target branch's tip; in a merge queue, the entry ahead. */
    bool targets_default_branch;

    const char *run_id;
    const char *summary_path; /* A file for Markdown that the job's page shows. */
} ci_job;

KP_CHECKED kp_status ci_read(ci_job *out, kp_arena *arena, kp_error *err);
