#include "fiber.h"

#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

/* Declared here because not every compiler installs the sanitizers' headers. */
extern "C" {
void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t bytes);
void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *bytes);
void *__tsan_get_current_fiber();
void *__tsan_create_fiber(unsigned flags);
void __tsan_switch_to_fiber(void *fiber, unsigned flags);
void __tsan_release(void *token);
void __tsan_acquire(void *token);
}

#ifndef EMULATION_PORTABLE
/*
 * swapcontext makes a system call, and a test switches millions of times. This saves only the six
 * registers that a callee must preserve.
 */
constexpr int SAVED_REGISTERS = 6;
extern "C" void emulation_swap_stacks(void **save, void *restore);
asm(R"(
    .pushsection .text
    .globl emulation_swap_stacks
    .type emulation_swap_stacks, @function
emulation_swap_stacks:
    .irp register, rbx, rbp, r12, r13, r14, r15
    pushq %\register
    .endr
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbp, rbx
    popq %\register
    .endr
    ret
    .popsection
)");
#endif

namespace emulation
{
namespace
{

constexpr size_t STACK_BYTES = 128 << 10;

/* The latest switch. A new fiber has no other way to learn who it is. */
fiber *departed;
fiber *arrived;

void finish_switch([[maybe_unused]] void *fake_stack)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, &departed->stack_bottom, &departed->stack_bytes);
#endif
}

void start()
{
    finish_switch(nullptr);
    arrived->entry();
}

/* An inaccessible page below the stack turns an overflow into a crash. */
char *map_stack()
{
    size_t guard_bytes = sysconf(_SC_PAGESIZE);
    void *mapping = mmap(nullptr, guard_bytes + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, guard_bytes, PROT_NONE) != 0) {
        perror("emulation: cannot map a stack");
        abort();
    }
    return static_cast<char *>(mapping) + guard_bytes;
}

} // namespace

void fiber_create(fiber &created, void (*entry)())
{
    char *stack = map_stack();
    created.stack_bottom = stack;
    created.stack_bytes = STACK_BYTES;
    created.entry = entry;
#ifdef EMULATION_PORTABLE
    getcontext(&created.context);
    created.context.uc_stack.ss_sp = stack;
    created.context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&created.context, start, 0);
#else
    /* The swap returns into `start`, which expects an aligned stack less one return address. */
    void **return_address = reinterpret_cast<void **>(stack + STACK_BYTES) - 2;
    *return_address = reinterpret_cast<void *>(start);
    created.stack_pointer = return_address - SAVED_REGISTERS;
#endif
#ifdef EMULATION_TSAN
    created.tsan_handle = __tsan_create_fiber(0);
#endif
}

void fiber_switch(fiber &from, fiber &to)
{
    departed = &from;
    arrived = &to;
    void *fake_stack = nullptr;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&fake_stack, to.stack_bottom, to.stack_bytes);
#endif
#ifdef EMULATION_TSAN
    constexpr unsigned WITHOUT_ORDERING = 1;
    from.tsan_handle = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to.tsan_handle, WITHOUT_ORDERING);
#endif
#ifdef EMULATION_PORTABLE
    swapcontext(&from.context, &to.context);
#else
    emulation_swap_stacks(&from.stack_pointer, to.stack_pointer);
#endif
    finish_switch(fake_stack);
}

void order_release([[maybe_unused]] void *token)
{
#ifdef EMULATION_TSAN
    __tsan_release(token);
#endif
}

void order_acquire([[maybe_unused]] void *token)
{
#ifdef EMULATION_TSAN
    __tsan_acquire(token);
#endif
}

} // namespace emulation
