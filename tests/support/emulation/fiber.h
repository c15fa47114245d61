/*
 * Cooperative threads that the sanitizers can follow. The build defines EMULATION_TSAN under
 * ThreadSanitizer, and may define EMULATION_PORTABLE to use <ucontext.h> on x86-64 too.
 */
#pragma once

#include <cstddef>

#if !defined(__x86_64__) && !defined(EMULATION_PORTABLE)
#define EMULATION_PORTABLE
#endif
#ifdef EMULATION_PORTABLE
#include <ucontext.h>
#endif

namespace emulation
{

/* Lives, with its stack, until the process ends. A zeroed fiber stands for the calling thread. */
struct fiber {
#ifdef EMULATION_PORTABLE
    ucontext_t context;
#else
    void *stack_pointer;
#endif
    const void *stack_bottom;
    size_t stack_bytes;
    void *tsan_handle;
    void (*entry)();
};

/* Gives `created` a stack, on which the first switch to it calls `entry`. That never returns. */
void fiber_create(fiber &created, void (*entry)());

/* Suspends `from`, which is running, until something switches back. TSan sees no ordering in it. */
void fiber_switch(fiber &from, fiber &to);

/* Tell TSan that what came before a release of `token` happens before what follows an acquire. */
void order_release(void *token);
void order_acquire(void *token);

} // namespace emulation
