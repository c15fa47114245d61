/* What every use case works with. The use cases, one family to a file, own the transactions and
 * make the decisions. All are safe from any thread. */
#pragma once

#include "server/store/reads.h"

#include <pthread.h>

/* Wakes the runners that wait for a job. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t generation;
    bool closed;
} queue_signal;

enum { SESSION_LOCKS = 64 };

typedef struct {
    store *db;
    int64_t lease_ms;
    int64_t runner_wait_ms; /* How long a job stays queued while no runner could take it. */
    queue_signal queue;
    pthread_mutex_t session_locks[SESSION_LOCKS]; /* Held while a forge is asked about a person. */
    struct memo *memo;                            /* May be NULL. */
    struct warming *warming;                      /* May be NULL. */
    /* For health.c: when the clock's work was last done, and how many of the disk's failures a good
     * write has followed. */
    _Atomic int64_t ticked_ms;
    _Atomic unsigned failures_overcome;
} service;

/* One call of a use case. Its results live in `arena`. */
typedef struct {
    service *service;
    kp_arena *arena;
    int64_t now_ms;
    store_reads *reads; /* Where its reads are logged; may be NULL. */
} service_call;

void service_init(service *out, store *db, int64_t lease_ms, int64_t runner_wait_ms);

KP_CHECKED kp_status service_read(store_txn **out, const service_call *call, kp_error *err);
KP_CHECKED kp_status service_write(store_txn **out, const service_call *call, kp_error *err);

/* Call after committing anything that may have queued a job. */
void queue_announce(queue_signal *queue);
/* Read this before looking at the queue, so that no announcement falls between the two. */
uint64_t queue_generation(queue_signal *queue);
/* Returns at an announcement after `generation`, when the time is up, or once closed. */
void queue_wait(queue_signal *queue, uint64_t generation, int64_t wait_s);
void queue_close(queue_signal *queue);
