"""A few calls of a benchmark that are not timed, but watched: by the runner's tracer on the GPU,
and by a profiler on the host."""
from __future__ import annotations

import contextlib
import ctypes
import os
import time
from typing import Any, Callable

from .profiling import OwnTimes, Profiler, summarise
from .sampling import SLOW_NS, Sampler

WATCHED_CALLS, MOST_PROFILES, ENOUGH_PROFILING_S = 5, 15, 0.3
# The GPU's clock and the host's are matched to within far less than this.
GAP_S = 0.002


def flush_tracer() -> None:
    """A script's process may end with no call of its exit handlers."""
    with contextlib.suppress(OSError, KeyError):
        ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"], mode=os.RTLD_NOLOAD).kernelpace_flush()


def moment_ns(sampler: Sampler) -> int:
    """One at which the GPU is idle, and has been for a while."""
    sampler.timer.synchronise()
    time.sleep(GAP_S)
    now_ns = time.monotonic_ns()
    time.sleep(GAP_S)
    return now_ns


def watch(sampler: Sampler) -> dict[str, float]:
    """Gives when the calls ran, and how many they were, as metrics."""
    work = sampler.work
    repeats = sampler.call_ns < SLOW_NS and not work.prepare and sampler.rounds_left is None
    window: dict[str, float] = {"calls": WATCHED_CALLS if repeats else 1}

    def around(call: Callable[[], Any]) -> None:
        window["from_ns"] = moment_ns(sampler)
        for _ in range(int(window["calls"])):
            call()
        window["until_ns"] = moment_ns(sampler)

    sampler.run_untimed(around)
    flush_tracer()
    return window


def profile(sampler: Sampler) -> dict[str, Any]:
    rounds: list[OwnTimes] = []
    timer, ends_s = sampler.work.timer, time.monotonic() + ENOUGH_PROFILING_S

    def around(call: Callable[[], Any]) -> None:
        profiler = Profiler(timer)
        profiler.run(call)
        returned_s = timer()
        sampler.timer.synchronise()
        if sampler.cuda.library:
            profiler.own_ns[("(waiting for the GPU)",)] = (timer() - returned_s) * 1e9
        rounds.append(profiler.own_ns)

    while not rounds or (
        len(rounds) < MOST_PROFILES and time.monotonic() < ends_s and sampler.can_spare_a_round(0)
    ):
        sampler.run_untimed(around)
    return summarise(rounds)
