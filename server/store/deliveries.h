/* The webhooks that a project has received. */
#pragma once

#include "server/store/store.h"

/* KP_CONFLICT if it has been added before. */
KP_CHECKED kp_status store_delivery_add(store_txn *txn, int64_t project_id, const char *id,
                                        int64_t now_ms, kp_error *err);

typedef struct {
    int64_t id;
    const char *event, *outcome, *reason; /* The first and the last may be NULL. */
    int64_t job_id, received_ms;
} delivery_note;

typedef KP_LIST(delivery_note) delivery_notes;

/* Only a project's latest 200 are kept. */
KP_CHECKED kp_status store_delivery_note(store_txn *txn, int64_t project_id,
                                         const delivery_note *note, kp_error *err);
/* Newest first. */
KP_CHECKED kp_status store_delivery_notes(delivery_notes *out, store_txn *txn, int64_t project_id,
                                          store_page page, kp_error *err);
