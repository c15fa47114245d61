/* Scripts and inspects the stand-in CUDA runtime. It proves the order of calls, and says nothing of
 * speed: every time in it is scripted.
 *
 * The model:
 * - Work is queued, and runs only when the host waits. Each queuing call costs the host `queue_ns`,
 *   and work cannot start before it was queued, so launch delay shows between events.
 * - A kernel that is given mapped memory is taken to be polling the host, and lasts until the host
 *   waits. For any other, time passes as it reads clock64 or the global timer.
 * - The host also waits on a kernel's first launch (lazy loading), and when the queue is full.
 * - The default stream joins blocking streams. Events are stamped as `Machine` says.
 * - A kernel's fault fails every later call of the process, as driver_types.h says.
 * - Data that a kernel touched stays cached until a memset as large as the cache.
 * - Touching device memory from the host is a segmentation fault.
 * - One stream at a time may capture. Waiting, allocating, freeing and the default stream are then
 *   refused, and spoil the capture. A replay is one queuing call; instantiating waits.
 *
 * Like the real runtime it is one per process. It is not thread-safe. */
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda_runtime.h"

namespace standin
{

struct Machine {
    cudaError_t count_error = cudaSuccess;   /* From cudaGetDeviceCount. */
    cudaError_t context_error = cudaSuccess; /* From cudaSetDevice. */
    cudaError_t instantiate_error = cudaSuccess;
    int driver_version = 13000;
    int memory_clock_khz = 1000000; /* 0 makes the query fail. With the bus, 1 TB/s. */
    int bus_bits = 4000;
    size_t cache_bytes = 1 << 12;
    size_t memory_bytes = size_t{1} << 30;
    size_t queue_capacity = 39;
    int64_t queue_ns = 5000, wait_ns = 3000;

    /* What follows is ideal by default, and on a card it is not. */
    int64_t tick_ns = 1;
    /* An event waits for the next tick, so that work starts on one, and its stamp is then up to two
     * steps of 32 ns late. Otherwise the stamp is the last tick before it. */
    bool bunched = false;
    int64_t launch_ns = 0;      /* What each kernel takes beyond its own time. */
    int64_t host_jitter_ns = 0; /* A queuing call takes up to this much longer. */
    double noise = 0;           /* A kernel takes up to this share longer. */
    int64_t start_up_ms = 0;    /* Real time, which the first call takes. */
    /* Once for each timing, `load` is added to this file, for the stand-in NVML. */
    std::string load_path, load;
};

struct Kernel {
    int64_t cold_ns = 0;
    const void *data = nullptr; /* If this is cached, the kernel takes `warm_ns`. */
    int64_t warm_ns = 0;
    cudaError_t launch_error = cudaSuccess; /* Shows only in cudaGetLastError. */
    cudaError_t fault = cudaSuccess;        /* Sticks from when the kernel runs. */
    std::function<void()> body;             /* May touch device memory. */
    std::string name = "kernel";
};

/* Forgets everything. The script may also be changed while a program runs. */
void power_on();
Machine &machine();
/* For a whole program. Like the real runtime, it then asks libcuda.so.1, if there is one, for a
 * GPU.
 *
 *   STANDIN_TICK_NS       the events' tick. It also gives a card's launch cost, jitter and noise.
 *   STANDIN_BUNCHED       1 sets `bunched`
 *   STANDIN_START_UP_MS   the start-up's length
 *   STANDIN_LOAD          "BITS MHZ" for $STANDIN_GPU_LOAD: why the work throttles, and its clock
 */
void script_from_environment();
int64_t setting(const char *variable, int64_t usual);

void launch(cudaStream_t stream, const Kernel &kernel);
void launch(cudaStream_t stream, int64_t duration_ns);

int64_t now_ns();
size_t queued_count();
size_t live_count(); /* Allocations, streams, events, graphs and captures. */

/* "memset", "record", "wait", "wait_stream", "hold_all", "record_all", "join", "elapsed",
 * "last_error", "begin_capture", "end_capture", "instantiate", "upload", "replay" and kernels'
 * names, in the order called. */
std::vector<std::string> &calls();

} // namespace standin
