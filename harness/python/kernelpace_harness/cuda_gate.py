"""Timing GPU work by events behind a gate.

A GPU runs a launch as soon as it arrives, so events around a call would also time Python's delay
between its launches. The gate is a kernel that spins ahead of the start event until the host has
queued everything and sets a flag in mapped memory.

Nothing tells which streams a call uses. So all of the context's streams wait for the start event,
and the stop event waits for all of them."""
from __future__ import annotations

import contextlib
import ctypes
from ctypes import byref, c_void_p
from typing import Callable, NamedTuple

from .cuda_context import Context
from .waiting import CudaDriver

# A call that waits for the GPU keeps the host from opening the gate, so the gate has to give up.
# Synchronising does that, and so may allocating, loading a kernel or filling the launch queue.
TIMEOUT_NS = 100_000_000
EVENT_DISABLE_TIMING = 2


def can_hold_all_streams(cuda: CudaDriver) -> bool:
    """cuCtxWaitEvent and cuCtxRecordEvent came with the driver of CUDA 12.5."""
    version = ctypes.c_int()
    cuda.call("cuDriverGetVersion", byref(version))
    return version.value >= 12050


class Flags(ctypes.Structure):
    """The host writes the first, and the GPU the second."""

    _fields_ = [("open", ctypes.c_uint32), ("timed_out", ctypes.c_uint32)]


class Timing(NamedTuple):
    """After a time-out it still has all of the work, but launch delays too."""

    elapsed_ns: float
    timed_out: bool


class Gate:
    def __init__(self, context: Context) -> None:
        self.context = context
        with context.current():
            self.start, self.stop = context.make_event(), context.make_event()
            self.all_work = context.make_event(EVENT_DISABLE_TIMING)
            address, self.flags_on_gpu = context.allocate_mapped(ctypes.sizeof(Flags))
        self.flags = Flags.from_address(address)

    def time(
        self, call: Callable[[], object], stream: c_void_p, delay_cycles: int | None = None
    ) -> Timing:
        """The context must be idle, and is left so. The delay follows the work, and is timed."""
        context, elapsed_ms = self.context, ctypes.c_float()
        self.flags.open = self.flags.timed_out = 0
        try:
            self.queue_start(stream)
            call()
            self.queue_stop(stream, delay_cycles)
        except BaseException:
            self.flags.open = 1
            with contextlib.suppress(RuntimeError), context.current():
                context.wait()
            raise
        self.flags.open = 1
        with context.current():
            context.wait()
            context.cuda.call("cuEventElapsedTime", byref(elapsed_ms), self.start, self.stop)
        # The fraction of a nanosecond is the float's error.
        return Timing(round(elapsed_ms.value * 1e6), bool(self.flags.timed_out))

    def queue_start(self, stream: c_void_p) -> None:
        context = self.context
        with context.current():
            context.launch("gate", stream, self.flags_on_gpu, TIMEOUT_NS)
            context.cuda.call("cuEventRecord", self.start, stream)
            context.cuda.call("cuCtxWaitEvent", context.handle, self.start)

    def queue_stop(self, stream: c_void_p, delay_cycles: int | None) -> None:
        context = self.context
        with context.current():
            context.cuda.call("cuCtxRecordEvent", context.handle, self.all_work)
            context.cuda.call("cuStreamWaitEvent", stream, self.all_work, 0)
            if delay_cycles is not None:
                context.launch("delay", stream, delay_cycles)
            context.cuda.call("cuEventRecord", self.stop, stream)
