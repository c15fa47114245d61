/* What has to be done on the forges or announced, and what they already have. A job that is added
 * or moves puts its subjects here by itself. Nothing is added for a project that has nowhere to
 * send it. */
#pragma once

#include "server/store/store.h"

typedef enum { OUTBOX_STATUS, OUTBOX_COMMENT, OUTBOX_COMMAND, OUTBOX_ANNOUNCEMENT } outbox_kind;

typedef struct {
    int64_t id, project_id;
    outbox_kind kind;
    const char *subject;
    int64_t version, attempts;

    /* What was last sent for it; NULL and 0 if nothing. */
    const char *posted_hash;
    int64_t comment_id;
} outbox_entry;

KP_CHECKED kp_status store_outbox_add(store_txn *txn, int64_t project_id, outbox_kind kind,
                                      const char *subject, kp_error *err);
/* Adds a pull request's comment and its head's status. With the number 0, those of all open ones.
 */
KP_CHECKED kp_status store_outbox_add_pull(store_txn *txn, int64_t project_id, int64_t number,
                                           kp_error *err);
/* After a change of settings: what waits is due now, and the open pull requests are added. */
KP_CHECKED kp_status store_outbox_restart(store_txn *txn, int64_t project_id, kp_error *err);

/* The oldest entry that is due, of a project that is not paused; else KP_NOT_FOUND. */
KP_CHECKED kp_status store_outbox_next(outbox_entry *out, store_txn *txn, int64_t now_ms,
                                       kp_error *err);
/* Writes its attempts, and when to try again unless the subject has changed since it was read. */
KP_CHECKED kp_status store_outbox_defer(store_txn *txn, const outbox_entry *entry, int64_t due_ms,
                                        kp_error *err);
/* Keeps what was sent, and removes the entry unless the subject has changed since it was read. */
KP_CHECKED kp_status store_outbox_finish(store_txn *txn, const outbox_entry *entry, kp_error *err);
