/* The inside of a store, private to this folder. */
#pragma once

#include "server/store/query.h"

#include <pthread.h>
#include <stdatomic.h>

struct store {
    const char *path;
    /* One connection does every write and checkpoint, which avoids a rare race in SQLite's WAL. */
    pthread_mutex_t writer_lock;
    store_txn *writer;
    pthread_mutex_t readers_lock;
    store_txn *idle_readers;
    size_t idle_count;
    atomic_bool has_snapshot;
    atomic_uint disk_failures;
};
