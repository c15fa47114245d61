/* What a CI service says about the job that we run in. */
#pragma once

#include "core/base/str.h"

/* What it does not say is NULL or 0. Commits are full ids. */
typedef struct {
    const char *name;     /* NULL outside the services that we know. */
    const char *checkout; /* What it checks out unless told otherwise. */
    const char *branch;   /* Never a fork's. */
    const char *tag;
    const char *default_branch;
    bool is_push;             /* No schedule or person started it. */
    const char *previous_tip; /* For a push to the default branch. */

    int64_t pull;
    const char *head;       /* The pull request's own newest commit. */
    bool checkout_is_merge; /* `checkout` joins `head` to the target branch. */
    const char *fork_point; /* Where `head` left the target branch. */
    const char *target;     /* The target branch's tip; in a merge queue, the entry ahead. */
    const char *target_branch;
    const char *title;
    bool from_fork;
    int64_t queued_pull; /* In a merge queue, where `pull` is 0. */

    const char *run_id;
    /* The jobs of one matrix share the first, and differ in the second. A job that is run again
     * has another `matrix_id`, or the same `job_name`. */
    const char *matrix_id, *job_name;
    const char *summary_path; /* A file for Markdown that the job's page shows. */
} ci_job;

KP_CHECKED kp_status ci_read(ci_job *out, kp_arena *arena, kp_error *err);
/* Adds Markdown to the job's summary, if it has one. The verdict does not depend on that, so a
 * failure is only noted. */
void ci_add_to_summary(const ci_job *job, kp_str markdown);
/* How many more bytes of Markdown the summary takes. */
size_t ci_summary_room(const ci_job *job);
