/* The inside of a store, private to this folder. */
#pragma once

#include "server/store/query.h"

#include <pthread.h>
#include <stdatomic.h>

enum { STORE_BUSY_TIMEOUT_MS = 10000 };

struct store {
    const char *path;
    /* One connection does every write and checkpoint, which avoids a rare race in SQLite's WAL. */
    pthread_mutex_t writer_lock;
    atomic_int urgent_waiting;
    pthread_cond_t urgent_served;
    store_txn *writer;
    pthread_mutex_t readers_lock;
    store_txn *idle_readers;
    size_t idle_count;
    atomic_bool has_snapshot;
    atomic_uint disk_failures;
    _Atomic int64_t changes;
    int waited_at_pages; /* The log's size when a checkpoint last waited for readers, or 0. */
};

/* Gives the writer its checkpoints, in place of SQLite's own. */
void store_take_checkpoints(store *db);

/* A checkpoint of that mode, which waits briefly for readers. The caller has the writer's lock. */
void store_empty_log(store *db, int mode);
