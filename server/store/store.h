/* The database. All SQL is in this folder, and all of it runs in a transaction:
 *
 *     store_txn *txn;
 *     KP_TRY(store_write(&txn, db, arena, err));
 *     return store_end(txn, change_things(txn, err), err);
 *
 * A store is safe from any thread. Writers take turns on one connection; readers each have their
 * own and wait for nobody. What is read lives in the transaction's arena. */
#pragma once

#include "core/base/str.h"

typedef struct store store;
typedef struct store_txn store_txn;

/* Creates or migrates the file, and refuses a newer one untouched. Closes with `arena`. */
KP_CHECKED kp_status store_open(store **out, kp_arena *arena, const char *path, kp_error *err);

KP_CHECKED kp_status store_read(store_txn **out, store *db, kp_arena *arena, kp_error *err);
KP_CHECKED kp_status store_write(store_txn **out, store *db, kp_arena *arena, kp_error *err);
/* The same, ahead of the writers that wait. For what is brief, and has a deadline. */
KP_CHECKED kp_status store_write_urgently(store_txn **out, store *db, kp_arena *arena,
                                          kp_error *err);
/* Commits, durably, if `status` is KP_OK, and else rolls back. Gives the outcome of the two. */
KP_CHECKED kp_status store_end(store_txn *txn, kp_status status, kp_error *err);

/* Grows whenever a transaction that changed any row has ended. */
int64_t store_changes(const store *db);

typedef KP_LIST(int64_t) store_ids;

/* Counts the calls that failed because the disk was full or faulty. Those give KP_UNAVAILABLE. */
unsigned store_disk_failures(const store *db);

/* A window on a list. `cursor` is the id of the last item already seen, or 0. */
typedef struct {
    int64_t cursor, limit;
} store_page;
