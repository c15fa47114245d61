/* What someone has accepted. A scope says where that holds. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/store.h"

/* A report's scope, as the schema spells it, and its head. */
typedef struct {
    const char *scope, *head;
} acknowledgement_place;

/* Sets the id. */
KP_CHECKED kp_status store_acknowledgement_add(kp_acknowledgement *record, store_txn *txn,
                                               int64_t project_id, acknowledgement_place place,
                                               kp_error *err);
/* Oldest first: those of the scope, and of each pull request that one of `commits` merged. */
KP_CHECKED kp_status store_acknowledgements_in(kp_acknowledgements *out, store_txn *txn,
                                               int64_t project_id, acknowledgement_place place,
                                               const kp_strings *commits, kp_error *err);
/* Gives the scope of each that it removed. */
KP_CHECKED kp_status store_acknowledgements_delete(kp_strings *out_scopes, store_txn *txn,
                                                   int64_t project_id, const store_ids *ids,
                                                   kp_error *err);
