/* What a forge should show now: a commit's status, and a pull request's comment. */
#pragma once

#include "core/compare/report.h"
#include "server/forge/forge.h"
#include "server/service/history/lineage.h"
#include "server/store/jobs.h"
#include "server/store/projects.h"
#include "server/store/pulls.h"

typedef struct {
    lineage in;
    const project *owner;
    const char *public_url;
    size_t limit_bytes; /* Of a comment. */
} notice_context;

/* Where one head stands. */
typedef struct {
    forge_check_state state;
    const char *headline; /* One line. */
    const char *url;
    const kp_report *report; /* May be NULL. */
    const job *cause;        /* The job that keeps it from a verdict, or NULL. */
} head_state;

/* These give KP_NOT_FOUND if the head has no job and no results. */
KP_CHECKED kp_status head_state_of_pull(head_state *out, const notice_context *context,
                                        const pull_request *pull, kp_error *err);
/* By the jobs of its push, or with none, by its own report. It has no `url`. */
KP_CHECKED kp_status head_state_of_push(head_state *out, const notice_context *context,
                                        const char *sha, kp_error *err);

/* KP_NOT_FOUND if there is nothing to say of the commit. */
KP_CHECKED kp_status notice_status(forge_check *out, const notice_context *context, const char *sha,
                                   kp_error *err);

typedef struct {
    const char *marker; /* The text starts with it. */
    const char *text;
    bool only_as_edit; /* It is not worth a notification, but must replace an older verdict. */
} comment_notice;

KP_CHECKED kp_status notice_comment(comment_notice *out, const notice_context *context,
                                    int64_t number, kp_error *err);
