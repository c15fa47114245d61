"""Waiting for the GPU, whichever library gave it work."""
from __future__ import annotations

import contextlib
import ctypes
import functools
import itertools
import os
import sys
from typing import Any, Callable, Iterator


class CudaDriver:
    """libcuda, once the tests have loaded it. Nothing here starts CUDA or makes a context."""

    def __init__(self) -> None:
        self.library: ctypes.CDLL | None = None

    def find(self) -> bool:
        """True if it was loaded since the last look."""
        if self.library:
            return False
        with contextlib.suppress(OSError):
            self.library = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
        return self.library is not None

    def call(self, name: str, *args: Any) -> None:
        assert self.library
        code = getattr(self.library, name)(*args)
        if code:
            text = ctypes.c_char_p()
            self.library.cuGetErrorString(code, ctypes.byref(text))
            raise RuntimeError(f"CUDA error {code} in {name}: {(text.value or b'?').decode()}")

    def devices_in_use(self) -> Iterator[ctypes.c_int]:
        """Those whose primary context is active. Before cuInit, cuDeviceGet finds none."""
        for ordinal in itertools.count():
            device, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
            if not self.library or self.library.cuDeviceGet(ctypes.byref(device), ordinal):
                return
            state = ctypes.byref(flags), ctypes.byref(active)
            self.call("cuDevicePrimaryCtxGetState", device, *state)
            if active:
                yield device

    def synchronise(self) -> None:
        for device in self.devices_in_use():
            context = ctypes.c_void_p()
            self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            assert self.library
            try:
                self.call("cuCtxPushCurrent_v2", context)
                try:
                    self.call("cuCtxSynchronize")
                finally:
                    self.library.cuCtxPopCurrent_v2(ctypes.byref(context))
            finally:
                self.library.cuDevicePrimaryCtxRelease_v2(device)


def jax_backends() -> dict[str, Any]:
    """Those that the tests have started, by platform."""
    bridge = sys.modules.get("jax._src.xla_bridge")
    return dict(getattr(bridge, "_backends", {}))


@functools.lru_cache(maxsize=None)
def jax_marker(device: Any) -> Callable[[], Any]:
    """A tiny computation. A device works in order, so it ends after all that was launched before,
    including work whose result the benchmark has dropped, and which no live array shows."""
    jax = sys.modules["jax"]
    zero = jax.device_put(0, device)
    return functools.partial(jax.jit(lambda number: number + 1).lower(zero).compile(), zero)


def wait_for_jax_arrays() -> bool:
    """Transfers do not keep to a device's order. True if any array was not ready."""
    waited = False
    for backend in jax_backends().values():
        for array in backend.live_arrays():
            if not array.is_deleted() and not array.is_ready():
                array.block_until_ready()
                waited = True
    return waited


class WaitingTimer:
    """Waits for the GPU before it reads. Without that, a benchmark times the launch and not the
    work."""

    def __init__(self, timer: Callable[[], float], cuda: CudaDriver) -> None:
        self.timer, self.cuda = timer, cuda
        self.readings, self.searching_s = 0, 0.0

    def synchronise(self) -> None:
        torch = sys.modules.get("torch")
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()
        for backend in jax_backends().values():
            for device in backend.local_devices():
                jax_marker(device)().block_until_ready()
        self.cuda.synchronise()

    def __call__(self) -> float:
        self.synchronise()
        before_search = self.timer()
        self.readings += 1
        # Each look for libcuda adds lines to the survey's trace of libraries.
        is_around_first_call = self.readings <= 2
        found_cuda = is_around_first_call and self.cuda.find()
        found_work = wait_for_jax_arrays() or found_cuda
        # This also puts its own code back in the CPU's caches, after a long search.
        self.synchronise()
        if found_work:
            return self.timer() - self.searching_s
        # A search takes over a microsecond for each live array, so one that finds nothing is left
        # out of the time.
        reading = before_search - self.searching_s
        self.searching_s += self.timer() - before_search
        return reading
