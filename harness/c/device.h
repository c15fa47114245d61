/* What a back end provides. The source file with main opens the device; every other one reaches it
 * through these pointers, which is how a .c file can benchmark on a GPU. */
#pragma once

#include <string.h>

#include "clock.h"
#include "outcome.h"
#include "random.h"

typedef enum {
    KP__GPU_TIME,
    KP__WALL_TIME,
    KP__CPU_SIMULATION,
    KP__INSTRUMENT_COUNT
} kp__instrument;

static inline const char *kp__instrument_name(kp__instrument instrument)
{
    static const char *const names[] = {"gpu_time", "wall_time", "cpu_simulation"};
    return names[instrument];
}

static inline bool kp__parse_instrument(kp__instrument *out, const char *name, size_t length)
{
    for (int i = 0; i < KP__INSTRUMENT_COUNT; i++) {
        *out = (kp__instrument)i;
        const char *known = kp__instrument_name(*out);
        if (length == strlen(known) && !memcmp(name, known, length))
            return true;
    }
    return false;
}

/* Iterations that are timed as one. */
typedef struct {
    int64_t iterations;
    kp_cuda_stream stream;
    bool sampled;  /* It gives a sample, and is no trial or warm-up. */
    bool cold;     /* Clear the cache first. */
    bool gated;    /* Hold all streams back until all of the work is queued. */
    double dither; /* The share of a tick by which a timer that dithers delays its end. */
} kp__batch;

typedef struct kp__device kp__device;

/* One instrument on one device. Every successful start is followed by one stop. */
typedef struct {
    double tick_ns;
    double enough_ns; /* A batch this long makes the tick and the timer's cost negligible. */
    int64_t max_iterations;
    int max_timings; /* Where a batch stays too short, a sample is the mean of up to this many. */
    bool can_gate;
    bool dithers; /* Behind the gate, N timings together resolve an Nth of a tick. */
    /* If set, the first benchmark that is timed calls it, to set `tick_ns` and `dithers`. That is
     * later than the process's start, when the other side may be using the device too. */
    void (*measure_tick)(kp__device *device, kp__outcome *outcome);
    void (*start)(kp__device *device, const kp__batch *batch, kp__outcome *outcome);
    /* Returns false if the gate timed out, which leaves *elapsed_ns meaningless. */
    bool (*stop)(double *elapsed_ns, kp__device *device, const kp__batch *batch,
                 kp__outcome *outcome);
} kp__timer;

typedef struct {
    void *(*alloc)(size_t bytes, kp__outcome *outcome); /* Set to 0xff; NULL on failure. */
    void (*release)(void *buffer);
    void (*copy)(void *to, const void *from, size_t bytes, kp__outcome *outcome);
    void (*fill)(kp__fill fill, kp__outcome *outcome);
} kp__memory;

/* The one graph that a device holds. Every successful begin is followed by at most one end, which
 * makes the graph unless `outcome` has ended. */
typedef struct {
    void (*begin)(kp_cuda_stream stream, kp__outcome *outcome);
    void (*end)(kp__device *device, kp_cuda_stream stream, kp__outcome *outcome);
    void (*replay)(kp__device *device, kp_cuda_stream stream, kp__outcome *outcome);
    void (*discard)(kp__device *device); /* If there is one. */
} kp__graph;

/* One key of the result file's environment. */
typedef struct {
    const char *key;
    char value[256];
} kp__fact;

enum { KP__MAX_FACTS = 12 };

struct kp__device {
    bool is_gpu;
    char description[256];   /* The GPU's name, or why this is the CPU. */
    double peak_bytes_per_s; /* 0 if unknown. */
    kp__fact facts[KP__MAX_FACTS];
    int fact_count;

    kp__clock clock;
    int64_t started_ns;
    kp__timer timers[KP__INSTRUMENT_COUNT]; /* `start` is NULL in those that the device lacks. */
    kp__memory memory;

    /* The rest is NULL on a CPU. */
    kp_cuda_stream stream;
    void *context;
    kp__graph graph;
    bool saw_stray_work;                  /* The latest capture left out some work. */
    void (*settle)(kp__outcome *outcome); /* Waits for all work, and collects its errors. */
    void (*blame)(int error, kp__outcome *outcome);
    bool (*is_ruined)(void); /* After KP__FAILED_CUDA: whether only a new process can use it. */
    void (*close)(kp__device *device);
};

static inline const char *kp__device_name(const kp__device *device)
{
    return device->is_gpu ? "gpu" : "cpu";
}

KP__PRINTF(3) /* NOLINTNEXTLINE(cert-dcl50-cpp): this header is also C */
static inline void kp__add_fact(kp__device *device, const char *key, const char *format, ...)
{
    if (device->fact_count == KP__MAX_FACTS)
        return;
    kp__fact *fact = &device->facts[device->fact_count++];
    va_list arguments;
    va_start(arguments, format);
    fact->key = key;
    vsnprintf(fact->value, sizeof fact->value, format, arguments);
    va_end(arguments);
}
