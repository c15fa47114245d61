/* Counts of the requests that have been answered. Every key comes from our own tables, never from a
 * client, so their number is bounded. */
#pragma once

#include "server/http/transport/lanes.h"

enum { TALLY_BUCKETS = 10, TALLY_MOST_OUTCOMES = 1024 };
extern const double tally_bounds_s[TALLY_BUCKETS];

typedef struct {
    struct {
        const http_route *route; /* NULL if there was none. */
        unsigned code;
        uint64_t count;
    } outcomes[TALLY_MOST_OUTCOMES];
    size_t outcome_count;
    struct {
        uint64_t within[TALLY_BUCKETS], count;
        double sum_s;
    } durations[LANE_COUNT + 1];
} tally_counts;

/* Start with TALLY_INITIALIZER. Safe from any thread. */
typedef struct {
    pthread_mutex_t lock;
    tally_counts counts;
} tally;
#define TALLY_INITIALIZER                 \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

void tally_add(tally *self, const http_route *route, unsigned code, lane_kind lane, double took_s);
void tally_copy(tally_counts *out, tally *self);
