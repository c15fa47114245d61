/*
 * The scheduler. It is compiled without TSan, which would otherwise report the variables that it
 * shares with the fibers, such as threadIdx.
 */
#include "emulation.h"
#include "fiber.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulation
{
namespace
{

constexpr int LANES = 32;
constexpr int MAX_THREADS = 1024;
constexpr unsigned MAX_GRID_SIDE = 65535;
constexpr size_t MAX_SHARED_BYTES = 48 << 10;

enum class state { runnable, at_barrier, at_shuffle, finished };

struct thread {
    fiber context;
    state status;
    int barrier_line;
    int source_lane;
    uint32_t offered;
    uint32_t received;
};

/* Global, because a kernel's built-ins take no handle. */
struct {
    emulation_order order;
    void (*kernel)(const void *);
    const void *arguments;
    unsigned char *shared;
    int thread_count;
    thread threads[MAX_THREADS];
    thread *current;
    fiber scheduler;

    /*
     * Tokens for TSan. Barriers alternate between two, or a thread that has reached the next
     * barrier would seem to come before one that is only now leaving the last.
     */
    char block_start, block_end, barriers[2];
    int barriers_passed;
} gpu;

[[noreturn]] void fail(const char *problem)
{
    fprintf(stderr, "emulation: %s, in block (%u, %u, %u)\n", problem, blockIdx.x, blockIdx.y,
            blockIdx.z);
    _Exit(EXIT_FAILURE);
}

size_t volume(dim3 size)
{
    return static_cast<size_t>(size.x) * size.y * size.z;
}

dim3 position_in(dim3 size, size_t index)
{
    return dim3(index % size.x, index / size.x % size.y, index / size.x / size.y);
}

size_t in_order(size_t step, size_t count)
{
    return gpu.order == ORDER_FORWARD ? step : count - 1 - step;
}

void yield(state status)
{
    gpu.current->status = status;
    fiber_switch(gpu.current->context, gpu.scheduler);
}

/* A fiber serves the same thread index in every block of every launch. */
void thread_main()
{
    for (;;) {
        order_acquire(&gpu.block_start);
        gpu.kernel(gpu.arguments);
        order_release(&gpu.block_end);
        yield(state::finished);
    }
}

int count_in_state(const thread *first, int count, state status)
{
    int found = 0;
    for (const thread *each = first; each < first + count; each++)
        found += each->status == status;
    return found;
}

bool complete_shuffle(thread *warp, int lanes)
{
    int waiting = count_in_state(warp, lanes, state::at_shuffle);
    if (waiting != 0 && waiting != LANES)
        fail("a shuffle lacks some lanes of its warp");
    for (int lane = 0; lane < waiting; lane++) {
        warp[lane].received = warp[warp[lane].source_lane].offered;
        warp[lane].status = state::runnable;
    }
    return waiting != 0;
}

/* Each warp gets as far ahead of the others as CUDA allows, which exposes a missing barrier. */
void run_warp(int first)
{
    int lanes = gpu.thread_count - first < LANES ? gpu.thread_count - first : LANES;
    do {
        for (int step = 0; step < lanes; step++) {
            size_t index = first + in_order(step, lanes);
            threadIdx = position_in(blockDim, index);
            gpu.current = &gpu.threads[index];
            fiber_switch(gpu.scheduler, gpu.current->context);
        }
    } while (complete_shuffle(&gpu.threads[first], lanes));
}

bool complete_barrier()
{
    int waiting = count_in_state(gpu.threads, gpu.thread_count, state::at_barrier);
    if (waiting != 0 && waiting != gpu.thread_count)
        fail("some threads returned while others wait at a barrier");
    for (int index = 0; index < waiting; index++)
        if (gpu.threads[index].barrier_line != gpu.threads[0].barrier_line)
            fail("threads wait at different barriers");
    gpu.barriers_passed++;
    return waiting != 0;
}

void run_block()
{
    int warps = (gpu.thread_count + LANES - 1) / LANES;
    order_release(&gpu.block_start);
    do {
        for (int step = 0; step < warps; step++)
            run_warp(in_order(step, warps) * LANES);
    } while (complete_barrier());
    order_acquire(&gpu.block_end);
}

} // namespace

void launch(dim3 grid, dim3 block, size_t shared_bytes, void (*kernel)(const void *),
            const void *arguments)
{
    if (volume(block) == 0 || volume(block) > MAX_THREADS || volume(grid) == 0 ||
        grid.y > MAX_GRID_SIDE || grid.z > MAX_GRID_SIDE || shared_bytes > MAX_SHARED_BYTES)
        fail("a GPU would refuse this launch");

    void *shared = nullptr;
    if (posix_memalign(&shared, 16, shared_bytes) != 0)
        fail("out of memory");
    gridDim = grid;
    blockDim = block;
    gpu.kernel = kernel;
    gpu.arguments = arguments;
    gpu.shared = static_cast<unsigned char *>(shared);
    gpu.thread_count = volume(block);
    for (thread *each = gpu.threads; each < gpu.threads + gpu.thread_count; each++)
        if (!each->context.entry)
            fiber_create(each->context, thread_main);

    for (size_t step = 0; step < volume(grid); step++) {
        blockIdx = position_in(grid, in_order(step, volume(grid)));
        if (shared_bytes > 0)
            memset(shared, 0xff, shared_bytes);
        run_block();
    }
    free(shared);
}

unsigned char *dynamic_shared()
{
    return gpu.shared;
}

void block_barrier(int line)
{
    char *token = &gpu.barriers[gpu.barriers_passed % 2];
    gpu.current->barrier_line = line;
    order_release(token);
    yield(state::at_barrier);
    order_acquire(token);
}

int current_lane()
{
    return (gpu.current - gpu.threads) % LANES;
}

uint32_t shuffle(unsigned mask, uint32_t bits, int source_lane)
{
    if (mask != UINT32_MAX)
        fail("only shuffles of a whole warp are emulated");
    gpu.current->offered = bits;
    gpu.current->source_lane = source_lane & (LANES - 1);
    yield(state::at_shuffle);
    return gpu.current->received;
}

} // namespace emulation

void emulation_set_order(emulation_order order)
{
    emulation::gpu.order = order;
}
