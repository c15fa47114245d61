/* What the parts of the stand-in libcuda share. */
#pragma once

#include <stdbool.h>

#include <cuda.h>

#include "cards.h"

#pragma GCC visibility push(hidden)

enum { STREAM_COUNT = 8, QUEUE_LENGTH = 1024 };

struct CUstream_st {
    CUcontext context;
    bool blocking; /* It takes turns with the default stream. */
    double busy_until_ns;
};

/* One piece of queued work. It runs, in scripted time, only once something waits for it. */
typedef struct operation {
    double (*run)(const struct operation *, double start_ns); /* Gives its end. */
    CUstream stream;                                          /* NULL: the whole context. */
    double queued_ns;
    void *object;
    cuuint64_t numbers[2];
} operation;

struct CUctx_st {
    unsigned users;
    struct CUstream_st streams[STREAM_COUNT]; /* The first is the default stream. */
    size_t streams_made, queued;
    operation queue[QUEUE_LENGTH];
};

/* This thread's, or NULL if it has none that is active. */
CUcontext active_context(void);

CUresult queue_on_stream(CUstream stream, operation work);
void queue_on_context(CUcontext context, operation work);
void run_queue(CUcontext context);

/* Notes the moment at which the host opened a gate. Called before the host's clock moves. */
void watch_gate(void);

/* Enough bytes evict the benchmark's data from the L2 cache, unless its kernel is still running. */
void stream_through_cache(size_t bytes, bool writes, double start_ns);

/* Gives the end of a kernel that takes `miss_ns` longer on a cold cache. */
double use_cache(double warm_end_ns, double miss_ns);

#pragma GCC visibility pop

/* For the stand-in frameworks and the tests. */
extern double standin_host_ns;
extern int standin_resources; /* Allocations, events and modules that are not freed. */
void standin_pass_time(double ns);
