/* Giving the pages that deletions have freed back to the disk. */
#pragma once

#include "server/store/store.h"

typedef struct {
    int64_t used_bytes, free_bytes;
} file_space;

KP_CHECKED kp_status store_space(file_space *out, store_txn *txn, kp_error *err);

/* Gives back a few megabytes. KP_NOT_FOUND if there is nothing that it can. */
KP_CHECKED kp_status store_shrink_some(store_txn *txn, kp_error *err);

/* Has the files on disk shrink now, unless a long read or a backup is in the way. */
void store_truncate_files(store *db);
