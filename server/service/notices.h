/* What a forge should show now: a commit's status, and a pull request's comment. */
#pragma once

#include "server/service/lineage.h"
#include "server/store/projects.h"

typedef struct {
    lineage in;
    const project *owner;
    const char *public_url;
    size_t limit_bytes; /* Of a comment. */
} notice_board;

/* KP_NOT_FOUND if there is nothing to say of the commit. */
KP_CHECKED kp_status notice_status(forge_check *out, const notice_board *board, const char *sha,
                                   kp_error *err);

typedef struct {
    const char *marker; /* The text starts with it. */
    const char *text;
    bool only_as_edit; /* It is not worth a notification, but must replace an older verdict. */
} comment_notice;

KP_CHECKED kp_status notice_comment(comment_notice *out, const notice_board *board, int64_t number,
                                    kp_error *err);
