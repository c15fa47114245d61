/* Regressions that someone has accepted. A scope says where that holds. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/store.h"

/* Replaces any for the same scope, benchmark and testbed, and sets the id. */
KP_CHECKED kp_status store_acknowledgement_add(kp_acknowledgement *record, store_txn *txn,
                                               int64_t project_id, const char *scope,
                                               kp_error *err);
KP_CHECKED kp_status store_acknowledgements_in(kp_acknowledgements *out, store_txn *txn,
                                               int64_t project_id, const char *scope,
                                               kp_error *err);
KP_CHECKED kp_status store_acknowledgement_delete(store_txn *txn, int64_t project_id, int64_t id,
                                                  kp_error *err);
