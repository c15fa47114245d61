/* The cpu_simulation instrument. It times nothing: it tells Callgrind, under which the runner has
 * started this program, where each sample begins and ends. */
#pragma once

#include "device.h"

/* Valgrind's numbers for its client requests. Callgrind's start with the letters C and T. */
enum {
    KP__IS_VALGRIND_THERE = 0x1001,
    KP__WRITE_COUNTS = 0x43540000,
    KP__FORGET_COUNTS = 0x43540001,
    KP__BEGIN_SIMULATING = 0x43540004,
    KP__END_SIMULATING = 0x43540005
};

/* Valgrind knows a request by four rotations that add up to nothing. A real processor runs them,
 * and the answer stays 0. */
__attribute__((always_inline)) static inline uint64_t kp__ask_valgrind(uint64_t request)
{
    volatile uint64_t words[6] = {request, 0, 0, 0, 0, 0};
#if defined(__x86_64__)
    uint64_t answer = 0;
    __asm__ __volatile__("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                         "xchgq %%rbx, %%rbx"
                         : "+d"(answer)
                         : "a"(&words[0])
                         : "cc", "memory");
#elif defined(__aarch64__)
    uint64_t answer;
    __asm__ __volatile__("mov x3, #0; mov x4, %1; ror x12, x12, #3; ror x12, x12, #13;"
                         "ror x12, x12, #51; ror x12, x12, #61; orr x10, x10, x10; mov %0, x3"
                         : "=r"(answer)
                         : "r"(&words[0])
                         : "x3", "x4", "cc", "memory");
#else
    uint64_t answer = words[1];
#endif
    return answer;
}

/* Set-up runs unsimulated, which is many times faster, and the first run finds the caches empty. */
static inline void kp__simulation_start(kp__device *device, const kp__batch *batch,
                                        kp__outcome *outcome)
{
    (void)device;
    if (batch->sampled)
        kp__ask_valgrind(KP__FORGET_COUNTS);
    else if (kp__ask_valgrind(KP__IS_VALGRIND_THERE))
        kp__ask_valgrind(KP__BEGIN_SIMULATING);
    else
        kp__end_with(outcome, KP__FAILED_ERROR,
                     "cpu_simulation needs valgrind, and this process does not run under it");
}

static inline bool kp__simulation_stop(double *elapsed_ns, kp__device *device,
                                       const kp__batch *batch, kp__outcome *outcome)
{
    (void)device;
    (void)outcome;
    if (batch->sampled)
        kp__ask_valgrind(KP__WRITE_COUNTS);
    *elapsed_ns = 0;
    return true;
}

static inline void kp__simulation_open(kp__device *device)
{
    kp__timer *simulation = &device->timers[KP__CPU_SIMULATION];
    simulation->max_iterations = 1;
    simulation->start = kp__simulation_start;
    simulation->stop = kp__simulation_stop;
}
