/* Counts of the requests that have been answered. Every key comes from our own tables, never from a
 * client, so their number is bounded. */
#pragma once

#include "server/http/transport/exchange.h"
#include "server/http/transport/lanes.h"

enum { DURATION_BUCKETS = 10, MOST_REQUEST_OUTCOMES = 1024 };
extern const double duration_bounds_s[DURATION_BUCKETS];

typedef struct {
    struct {
        const http_route *route; /* NULL if there was none. */
        unsigned code;
        uint64_t count;
    } outcomes[MOST_REQUEST_OUTCOMES];
    size_t outcome_count;
    struct {
        uint64_t within[DURATION_BUCKETS], count;
        double sum_s;
    } durations[LANE_COUNT + 1];
} request_counts;

/* Start with REQUEST_COUNTER_INITIALIZER. Safe from any thread. */
typedef struct {
    pthread_mutex_t lock;
    request_counts counts;
} request_counter;
#define REQUEST_COUNTER_INITIALIZER       \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

void request_counter_add(request_counter *self, const http_route *route, unsigned code,
                         lane_kind lane, double took_s);
void request_counter_copy(request_counts *out, request_counter *self);
