"""The instrument `gpu_time`: how long one call keeps the GPU busy, from a cold L2 cache.

Events behind a gate leave out Python's launch delays. Where they could miss work, or the gate
cannot open, the time is the host's, around the call and a synchronise."""
from __future__ import annotations

import collections
import contextlib
import ctypes
import sys
import time
from typing import Callable

from .cuda_cache import CacheFiller
from .cuda_context import active_contexts
from .cuda_gate import Gate, can_hold_all_streams
from .cuda_tick import USUAL_COARSE_NS, Tick, measure_tick
from .waiting import CudaDriver, WaitingTimer, jax_backends

# One time-out proves nothing: a busy host, or a kernel that is loaded late, causes it too. So a
# call that always waits for the GPU is known after two timings.
TIMEOUTS_TO_FALL_BACK, TIMINGS_REMEMBERED = 2, 8
# Any run of its multiples has fractions that are spread evenly between 0 and 1.
GOLDEN_RATIO = 1.618033988749895

ticks_by_device: dict[int, Tick] = {}


class NoGpuWork(Exception):
    """Its text is the reason for a skip."""


def current_stream() -> int:
    """PyTorch's, which Triton uses too, or else CuPy's. Both begin with the default stream, 0."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    handle = 0
    if torch and torch.cuda.is_initialized():
        handle = torch.cuda.current_stream().cuda_stream
    if cupy and not handle:
        handle = cupy.cuda.get_current_stream().ptr
    return handle


def jax_has_gpu() -> bool:
    """JAX may queue work from threads of its own after a call has returned, and so after the stop
    event."""
    return any(backend.platform != "cpu" for backend in jax_backends().values())


class GpuTimer:
    """For one benchmark. Make it after the first call, which has started CUDA if anything does."""

    def __init__(self, cuda: CudaDriver) -> None:
        with contextlib.ExitStack() as cleanup:
            self.contexts = active_contexts(cuda, cleanup)
            if not self.contexts:
                raise NoGpuWork("it did not use a GPU: no CUDA context is active")
            self.fillers = [CacheFiller(context) for context in self.contexts]
            self.gate: Gate | None = None
            self.tick = Tick(USUAL_COARSE_NS)
            # An event waits for one context only.
            if len(self.contexts) == 1 and can_hold_all_streams(cuda) and not jax_has_gpu():
                self.gate = Gate(self.contexts[0])
                device = self.contexts[0].device.value
                if device not in ticks_by_device:
                    self.fillers[0].clear_cache()
                    ticks_by_device[device] = measure_tick(self.gate)
                self.tick = ticks_by_device[device]
            self.cleanup = cleanup.pop_all()
        self.tick_ns: float = self.tick.ns
        self.host_clock = WaitingTimer(time.perf_counter, cuda)
        self.timeouts: collections.deque[bool] = collections.deque(maxlen=TIMINGS_REMEMBERED)
        self.dither_phase = 0.0

    def time_ns(self, call: Callable[[], object]) -> float:
        """Calls it exactly once, and leaves the GPU idle. The first two timings are a warm-up."""
        if not self.gate:
            return self.time_by_host(call)
        self.fillers[0].clear_cache()
        delay_cycles, added_ns = self.next_delay()
        timing = self.gate.time(call, ctypes.c_void_p(current_stream()), delay_cycles)
        self.timeouts.append(timing.timed_out)
        if sum(self.timeouts) >= TIMEOUTS_TO_FALL_BACK:
            self.gate = None
        return max(timing.elapsed_ns - added_ns, 1.0)

    def next_delay(self) -> tuple[int | None, float]:
        """Its cycles, and what it adds to the timing."""
        dither = self.tick.dither
        if not dither:
            return None, 0.0
        self.dither_phase = (self.dither_phase + GOLDEN_RATIO) % 1
        delay_ns = self.dither_phase * self.tick.ns
        return int(delay_ns / dither.cycle_ns), dither.launch_ns + delay_ns

    def time_by_host(self, call: Callable[[], object]) -> float:
        self.host_clock.synchronise()  # What JAX has yet to queue would fill the cache again.
        for filler in self.fillers:
            filler.clear_cache()
        began_s = self.host_clock()
        call()
        for context in self.contexts:  # The clock waits for primary contexts only.
            with context.current():
                context.wait()
        return (self.host_clock() - began_s) * 1e9

    def metrics(self) -> dict[str, float]:
        return {} if self.gate else {"sync_fallback": 1}

    def close(self) -> None:
        self.cleanup.close()
