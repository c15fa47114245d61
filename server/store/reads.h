/* A log of what some transactions read. Whatever was computed from those reads alone still holds
 * while each of them would give the same rows, and that is far quicker to check: results are not
 * read again, but go by their run's `version` and their project's `benchmarks_version`. */
#pragma once

#include "core/base/map.h"
#include "server/store/store.h"

typedef struct {
    const char *sql; /* With its parameters written out. */
    uint64_t rows_hash;
} logged_read;

/* Start with `{.arena = arena}`. */
typedef struct store_reads {
    kp_arena *arena;
    KP_LIST(logged_read) log;
    kp_map hashes; /* By SQL, so that a repeat is not logged. */
} store_reads;

/* Logs the rest of the transaction's reads there. `into` may be NULL. */
void store_log_reads(store_txn *txn, store_reads *into);

/* Reads the project's `benchmarks_version`, which a log must have before any of its results. */
KP_CHECKED kp_status store_read_benchmarks_version(store_txn *txn, int64_t project_id,
                                                   kp_error *err);

bool store_reads_still_hold(store_txn *txn, const store_reads *reads);
