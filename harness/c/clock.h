/* The host's monotonic clock, and putting times in order. */
#pragma once

#include <stdlib.h>
#include <time.h>

#include "api.h"

#ifdef CLOCK_MONOTONIC
#define KP__MONOTONIC CLOCK_MONOTONIC
#elif defined(__linux__)
/* -std=c11 hides these, and a feature macro comes too late once any libc header has been read. */
int clock_gettime(int, struct timespec *);
int clock_getres(int, struct timespec *);
#define KP__MONOTONIC 1
#else
#error "kernelpace.h needs clock_gettime: compile with -D_POSIX_C_SOURCE=200809L"
#endif

typedef struct {
    int64_t (*now_ns)(void);
    double tick_ns;
} kp__clock;

static inline int64_t kp__monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(KP__MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline kp__clock kp__monotonic_clock(void)
{
    struct timespec tick = {0, 1};
    clock_getres(KP__MONOTONIC, &tick);
    kp__clock monotonic = {kp__monotonic_ns, (double)tick.tv_nsec};
    return monotonic;
}

static inline int kp__compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static inline void kp__sort(double *times, size_t count)
{
    qsort(times, count, sizeof *times, kp__compare_doubles);
}
