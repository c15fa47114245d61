/* Which two commits a CI job compares, and whose verdict that is; docs/ci.md has the table. */
#pragma once

#include "cli/commands/upload/ci.h"
#include "runner/request.h"

/* As the user gave them, or NULL. */
typedef struct {
    const char *base, *head, *branch, *pull;
    bool exact;
} subject_flags;

/* A job's origin on a server. The last sets no status. */
typedef enum { SUBJECT_PULL, SUBJECT_MERGE_QUEUE, SUBJECT_PUSH, SUBJECT_OTHER } subject_kind;

/* What is not known is NULL or 0. Commits are full ids. */
typedef struct {
    subject_kind kind;
    const char *base, *head;
    const char *base_branch, *head_branch;
    int64_t pull; /* 0 for a branch whose pipeline does not know its pull request. */

    bool by_service;         /* It is what the CI service started the job for. */
    const char *merged_into; /* The checkout joins the head to this commit. */
} subject;

/* Finds all but the base, with no network. `default_branch` may be NULL. */
KP_CHECKED kp_status subject_find_head(subject *out, kp_arena *arena, repo *git,
                                       const subject_flags *flags, const ci_job *ci,
                                       const char *default_branch, kp_error *err);
/* Fetches what the clone lacks, and has the request measure the two commits. */
KP_CHECKED kp_status subject_find_base(subject *found, job_request *request,
                                       const subject_flags *flags, const ci_job *ci, kp_error *err);
/* For a request that names its own base and is not published: only fetches what the clone lacks. */
KP_CHECKED kp_status subject_deepen(job_request *request, kp_arena *arena, kp_error *err);
