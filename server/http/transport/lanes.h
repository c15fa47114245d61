/* Costly requests take turns, each kind in a lane of its own. That bounds the memory that handlers
 * use, and no kind of request can keep another waiting for its turn. */
#pragma once

#include "core/base/error.h"

#include <pthread.h>
#include <stdbool.h>

typedef enum {
    LANE_READ,
    LANE_UPLOAD,
    LANE_LARGE, /* Any body over LANE_LARGE_BYTES. */
    LANE_WEBHOOK,
    LANE_CLAIM,
    LANE_COUNT,
    LANE_NONE = LANE_COUNT, /* What is cheap never waits. */
} lane_kind;

enum { LANE_LARGE_BYTES = 2 << 20 };

typedef struct {
    const char *name;
    size_t most_inside, most_waiting;
} lane_rule;
extern const lane_rule lane_rules[LANE_COUNT];

typedef struct {
    size_t inside, waiting;
} lane_load;

/* Start with LANES_INITIALIZER. Safe from any thread. */
typedef struct {
    pthread_mutex_t lock;
    lane_load loads[LANE_COUNT];
    struct lane_waiter *first[LANE_COUNT];
} lanes;
#define LANES_INITIALIZER                 \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* Waits its turn, in the order of arrival. KP_UNAVAILABLE at once if too many wait already. */
KP_CHECKED kp_status lane_enter(lanes *self, lane_kind kind, kp_error *err);
void lane_leave(lanes *self, lane_kind kind);
lane_load lane_load_now(lanes *self, lane_kind kind);
