/* What the stand-in's files share. */
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>

#include "standin.h"

struct CUstream_st {
    bool blocking = true;
    int64_t busy_until_ns = 0;
};

struct CUevent_st {
    bool complete = false;
    int64_t at_ns = 0;      /* Its stamp. */
    int64_t reached_ns = 0; /* When what waits for it goes on. */
};

namespace standin
{

using Run = std::function<int64_t(int64_t start_ns)>; /* Returns when it ends. */

struct Work {
    cudaStream_t stream;
    int64_t queued_ns;
    Run run;
};

struct Context {
    CUstream_st default_stream, no_stream = {false};
    std::map<cudaStream_t, std::unique_ptr<CUstream_st>> streams;
    std::map<cudaEvent_t, std::unique_ptr<CUevent_st>> events;
    std::map<void *, size_t> device_memory;
    std::map<void *, std::vector<char>> mapped_memory;
    std::vector<Work> queue;
    int64_t busy_until_ns = 0, held_until_ns = 0;
    std::set<std::string> loaded_kernels;
    std::set<const void *> cached;
    cudaError_t fault = cudaSuccess;
};

struct Runtime {
    Machine machine;
    Context context;
    std::vector<std::string> calls;
    cudaError_t last_error = cudaSuccess;
    int64_t now_ns = 0;
    /* Of the kernel that runs: when it began, and how long it has spent on reading clocks. */
    int64_t kernel_began_ns = 0, kernel_spun_ns = 0;
    bool kernel_polls_host = false;
    bool asks_driver = false;
    std::minstd_rand random{1}; /* NOLINT(cert-msc32-c,cert-msc51-cpp): tests must repeat */
};

Runtime &runtime();
Context &context();
cudaError_t answer(cudaError_t error); /* Leaves an error as the last one. */
cudaError_t enqueue(const std::string &call, cudaStream_t stream, const Run &run);
/* Runs all that is queued. The host goes on once `awaited`, or else every stream, is idle. */
cudaError_t drain(const CUstream_st *awaited = nullptr);
cudaError_t ask_driver();

/* Calls that function of the stand-in CUPTI, if a tracer has loaded it. */
void *find_in_cupti(const char *function);
template <typename... Arguments> void tell_cupti(const char *function, Arguments... arguments)
{
    if (auto *found = (void (*)(Arguments...))find_in_cupti(function))
        found(arguments...);
}

/* Of the graphs. `intercept` gives the call's result if a capture takes or refuses the work. */
std::optional<cudaError_t> intercept(const std::string &call, cudaStream_t stream, const Run &run);
cudaError_t refuse_in_capture(); /* For a call that waits or allocates. */
void abandon_capture(cudaStream_t destroyed);
size_t live_graph_count();
void forget_graphs();

} // namespace standin
