"""Two benchmarks that neither synchronise nor keep their results. check_frameworks.py adds one of
the other files here as workload.py, and writes amounts.py."""
import time

import pytest

import workload
from amounts import LAUNCHES


# The timer is named only so that a stand-in for a framework can script it.
@pytest.mark.benchmark(timer=time.perf_counter)
@pytest.mark.parametrize("name", LAUNCHES)
def test_work(benchmark, name):
    def work():
        for _ in range(LAUNCHES[name] - 1):
            workload.launch()
        return workload.launch()

    def work_and_drop():
        work()

    benchmark.extra_info["own_ns"] = 1e9 * min(workload.seconds_of(work) for _ in range(3))
    # So few launches never fill the GPU's queue, which would make them wait by themselves.
    benchmark.pedantic(work_and_drop, rounds=5, warmup_rounds=1)
