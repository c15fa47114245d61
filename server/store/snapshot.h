/* The whole database at one moment, as the bytes of a file that a server can open. Taking one
 * copies nothing, so it needs neither memory nor disk, and writes go on meanwhile. */
#pragma once

#include "server/store/store.h"

typedef struct store_snapshot store_snapshot;

/* It lasts as long as `arena`, and the write-ahead log grows until then. There is one at a time:
 * KP_UNAVAILABLE while another lasts. */
KP_CHECKED kp_status store_snapshot_take(store_snapshot **out, store *db, kp_arena *arena,
                                         kp_error *err);
uint64_t store_snapshot_bytes(const store_snapshot *snapshot);
KP_CHECKED kp_status store_snapshot_read(void *out, store_snapshot *snapshot, uint64_t offset,
                                         size_t size, kp_error *err);

/* Fails unless the file is a whole and sound snapshot, of any schema version. It reads all of the
 * file, and changes nothing. `cancelled` is asked often, and true gives KP_CANCELLED. */
KP_CHECKED kp_status store_snapshot_check(kp_arena *arena, const char *path,
                                          bool (*cancelled)(void), kp_error *err);
