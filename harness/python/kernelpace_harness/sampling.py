"""Timing one benchmark: its first call, the size of its batches, and its samples."""
from __future__ import annotations

import gc
import math
import os
import time
from dataclasses import dataclass, field
from typing import Any, Callable, NamedTuple

from .gpu_time import GpuTimer, NoGpuWork
from .memory import measure_peak
from .waiting import CudaDriver, WaitingTimer

SAMPLES_PER_VISIT, VISITS = 3, 4
# A batch is long enough to hide the timer's own cost, which includes a synchronise.
BATCH_NS = 500e3
# A call this long needs no batch and no warm-up, and is made once in a visit.
SLOW_NS = 20e6
# On the GPU each call is timed by itself. A sample is the mean of enough for this time and these
# many ticks of the events' clock.
GPU_SAMPLE_NS, GPU_SAMPLE_TICKS, MOST_GPU_CALLS = 40e3, 200, 16
GPU_WARM_UPS = 4


class Skipped(Exception):
    """The benchmark cannot be measured as it was asked to be."""


@dataclass
class Workload:
    """A round is `prepare`, a batch of calls, and `clean_up`. Only the calls are timed."""

    function: Callable[..., Any]
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    prepare: Callable[[], Any] | None = None  # It may give new (args, kwargs).
    clean_up: Callable[..., Any] | None = None
    timer: Callable[[], float] = time.perf_counter
    disable_gc: bool = False
    # For a benchmark that counts its own rounds, as its function may not bear more.
    batch: int | None = None
    warm_up_rounds: int = 0
    most_rounds: int | None = None


class Plan(NamedTuple):
    """What a benchmark wishes for; the fields of the protocol's `ok`."""

    batch: int
    tick_ns: float
    samples: int
    visits: int
    is_guess: bool = False  # Its one call so far was slow, perhaps only as it was the first.


class Sampler:
    def __init__(self, work: Workload, instrument: str, cuda: CudaDriver) -> None:
        self.work, self.cuda, self.on_gpu = work, cuda, instrument == "gpu_time"
        self.timer = WaitingTimer(work.timer, cuda)
        self.gpu: GpuTimer | None = None
        self.rounds_left = None if self.on_gpu else work.most_rounds
        self.call_ns = math.inf  # The latest estimate.
        self.result: Any = None  # Of the latest call.
        self.samples_ns: list[float] = []
        self.batch = 1
        self.memory: dict[str, float] = {}

    def time_on_host(self, batch: int, args: Any, kwargs: Any) -> float:
        function, calls = self.work.function, range(batch - 1)
        start = self.timer()
        for _ in calls:
            function(*args, **kwargs)
        result = function(*args, **kwargs)
        end = self.timer()
        self.result = result
        return (end - start) * 1e9 / batch

    def run_round(self, batch: int) -> float:
        """Gives the time of one call."""
        work, self.result = self.work, None
        args, kwargs = (work.prepare and work.prepare()) or (work.args, work.kwargs)

        def call() -> None:
            self.result = work.function(*args, **kwargs)

        collects = gc.isenabled()
        if work.disable_gc:
            gc.disable()
        try:
            if self.gpu:
                self.call_ns = sum(self.gpu.time_ns(call) for _ in range(batch)) / batch
            else:
                self.call_ns = self.time_on_host(batch, args, kwargs)
        finally:
            if collects:
                gc.enable()
        if work.clean_up:
            work.clean_up(*args, **kwargs)
        return self.call_ns

    def warm_up(self, is_traced: bool) -> None:
        """The untimed calls, which load and compile. Tracing needs to see one."""
        for _ in range(self.work.warm_up_rounds):
            self.run_round(self.work.batch or 1)
        if self.rounds_left is None:
            # A second call may take another path, as when it finds a cache filled.
            if self.run_round(1) < SLOW_NS and is_traced:
                self.run_round(1)
        elif not self.work.warm_up_rounds and (is_traced or self.rounds_left > VISITS):
            self.run_round(self.work.batch or 1)
            self.rounds_left -= 1

    def can_spare_a_round(self, needed: int) -> bool:
        return self.rounds_left is None or self.rounds_left > needed

    def run_untimed(self, around: Callable[[Callable[[], Any]], None]) -> None:
        """A round in which `around` makes the calls."""
        work, self.result = self.work, None
        args, kwargs = (work.prepare and work.prepare()) or (work.args, work.kwargs)

        def call() -> None:
            self.result = work.function(*args, **kwargs)

        around(call)
        if work.clean_up:
            work.clean_up(*args, **kwargs)
        if self.rounds_left:
            self.rounds_left -= 1

    def measure_memory(self) -> None:
        """Call it after the warm-up, whose allocations may be made only once."""
        if os.environ.get("KERNELPACE_PEAK_MEMORY") and self.can_spare_a_round(1):
            self.run_untimed(lambda call: self.memory.update(measure_peak(call, self.cuda)))

    def plan(self) -> Plan:
        if self.on_gpu:
            return self.plan_for_gpu()
        if self.rounds_left is not None:
            visits = min(VISITS, self.rounds_left)
            samples = min(SAMPLES_PER_VISIT, self.rounds_left // max(1, visits))
            is_slow = SLOW_NS <= self.call_ns * (self.work.batch or 1) < math.inf
            return Plan(self.work.batch or 1, 1, 1 if is_slow else max(1, samples), visits)
        return Plan(1, 1, 1, VISITS, is_guess=True) if self.call_ns >= SLOW_NS else self.size()

    def is_long_enough(self, batch: int) -> bool:
        """An interruption lengthens a round, so a long one is believed only when seen twice."""
        return all(self.run_round(batch) * batch >= 0.8 * BATCH_NS for _ in range(2))

    def size(self) -> Plan:
        """Finds how many calls fill a batch."""
        batch = 1
        while not self.is_long_enough(batch) and batch < 10**6:
            batch = min(100 * batch, math.ceil(BATCH_NS / max(1.0, self.call_ns)))
        return Plan(batch, 1, SAMPLES_PER_VISIT, VISITS)

    def plan_for_gpu(self) -> Plan:
        try:
            self.gpu = GpuTimer(self.cuda)
        except NoGpuWork as reason:
            raise Skipped(str(reason)) from None
        for _ in range(GPU_WARM_UPS):
            if self.run_round(1) >= SLOW_NS:
                return Plan(1, self.gpu.tick_ns, 1, VISITS)
        wanted_ns = max(GPU_SAMPLE_NS, GPU_SAMPLE_TICKS * self.gpu.tick_ns)
        calls = min(MOST_GPU_CALLS, math.ceil(wanted_ns / max(1.0, self.call_ns)))
        batch = 1 if self.work.prepare else calls
        return Plan(batch, self.gpu.tick_ns * batch, SAMPLES_PER_VISIT, VISITS)

    def visit(self, samples: int, batch: int) -> list[float]:
        # The other side has had the CPU's caches meanwhile.
        if self.rounds_left is None and self.call_ns < SLOW_NS:
            self.run_round(batch)
        taken = [self.run_round(batch) for _ in range(samples)]
        self.samples_ns += taken
        self.batch = batch
        return taken

    def metrics(self) -> dict[str, float]:
        return {**self.memory, **(self.gpu.metrics() if self.gpu else {})}

    def close(self) -> None:
        if self.gpu:
            self.gpu.close()
