#include "workloads.h"

#include <benchmark/benchmark.h>

#include <cstdlib>

static void run(benchmark::State &state, const workload *work)
{
    workspace *space = workspace_new();
    while (state.KeepRunning())
        workload_iterate(work, space);
    std::free(space);
}

int main(int argc, char **argv)
{
    // NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
    for (const workload *work = workloads; work->name; work++)
        benchmark::RegisterBenchmark(work->name, run, work);
    // NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
