/* The open connections, and the deadline of each that keeps us waiting. libmicrohttpd's own
 * time-out counts only silence, so a byte now and then would hold a thread for ever. A connection
 * is cut by shutting its socket down. Times are monotonic. Safe from any thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PEERS_MOST = 768,
    PEERS_CROWD = 704, /* From this many on, each newcomer displaces one that keeps us waiting. */
    PEER_TIMEOUT_MS = 10000,
    PEER_IDLE_MS = 60000,
    PEER_LEAST_BYTES_A_MS = 8,
};

typedef struct peer peer;

typedef struct {
    size_t open;
    uint64_t too_slow, displaced; /* How many were cut, and why. */
} peer_counts;

/* Start with PEERS_INITIALIZER. */
typedef struct {
    pthread_mutex_t lock;
    peer *first;
    peer_counts counts;
} peers;
#define PEERS_INITIALIZER                 \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* It has PEER_TIMEOUT_MS to send its headers. NULL if memory is out. */
peer *peer_add(peers *all, int fd, int64_t now_ms);
/* Call before the socket is closed. */
void peer_remove(peer *self);

/* It is our turn, so it has no deadline and is not displaced. */
void peer_serve(peer *self);
/* It is its turn to send a body, or to take a reply of that size. One that is `known` by its token
 * is displaced later than others. */
void peer_await(peer *self, size_t reply_bytes, bool known, int64_t now_ms);
/* Bytes of a body buy time, but never more than PEER_TIMEOUT_MS ahead. */
void peer_progress(peer *self, size_t bytes, int64_t now_ms);
/* It may keep the connection for another request, */
void peer_rest(peer *self, int64_t now_ms);
/* whose first line has now come. */
void peer_wake(peer *self, int64_t now_ms);

/* Cuts those whose deadline has passed. */
void peers_sweep(peers *all, int64_t now_ms);
peer_counts peers_count(peers *all);
