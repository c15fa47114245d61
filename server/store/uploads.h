/* The files that went into uploaded runs. */
#pragma once

#include "server/store/store.h"

typedef struct {
    const char *hash;
    const char *file; /* May be NULL. */
    bool apart;       /* The file's name became its suite. */
} upload_record;

/* KP_CONFLICT if the run has had this upload before. */
KP_CHECKED kp_status store_upload_add(store_txn *txn, int64_t run_id, upload_record record,
                                      kp_error *err);

/* What is known of a file's name. */
typedef struct {
    bool seen, apart; /* In the run if it came there, and else at its first in the project. */
    bool in_run, run_has_others;
} file_record;

/* `run_id` is 0 for a run that is still to be made. */
KP_CHECKED kp_status store_upload_file(file_record *out, store_txn *txn, int64_t project_id,
                                       int64_t run_id, const char *file, kp_error *err);
