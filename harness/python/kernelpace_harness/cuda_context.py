"""Working in a CUDA context that the benchmark's own libraries have made."""
from __future__ import annotations

import contextlib
import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any, Iterator

from .cuda_kernels import PTX
from .waiting import CudaDriver

DEFAULT_STREAM = c_void_p()
ERROR_INVALID_CONTEXT, ERROR_CONTEXT_IS_DESTROYED = 201, 709
MEMHOSTALLOC_DEVICEMAP = 2


class Context:
    """What is made here lasts until `cleanup` closes. Most methods need `current()` around them."""

    def __init__(self, cuda: CudaDriver, handle: c_void_p, cleanup: contextlib.ExitStack) -> None:
        self.cuda, self.handle, self.cleanup = cuda, handle, cleanup
        self.device, module = ctypes.c_int(), c_void_p()
        self.kernels = {name: c_void_p() for name in ("gate", "delay", "read")}
        with self.current():
            cuda.call("cuCtxGetDevice", byref(self.device))
            cuda.call("cuModuleLoadData", byref(module), PTX)
            self.free_later("cuModuleUnload", module)
            # This also loads each one now. Behind the gate, loading would wait for the gate.
            for name, kernel in self.kernels.items():
                cuda.call("cuModuleGetFunction", byref(kernel), module, name.encode())

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """Never call the benchmark in here: choosing a device replaces the top of the stack."""
        self.cuda.call("cuCtxPushCurrent_v2", self.handle)
        try:
            yield
        finally:
            self.cuda.call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def free_later(self, function: str, resource: Any) -> None:
        def free() -> None:
            # After a kernel's fault this fails like every call, and the fault is already reported.
            with contextlib.suppress(RuntimeError), self.current():
                self.cuda.call(function, resource)

        self.cleanup.callback(free)

    def allocate(self, size: int) -> int:
        address = c_uint64()
        self.cuda.call("cuMemAlloc_v2", byref(address), c_size_t(size))
        self.free_later("cuMemFree_v2", address)
        return address.value

    def allocate_mapped(self, size: int) -> tuple[int, int]:
        """Memory of the host's that a kernel can use: its address here, and on the GPU."""
        here, there = c_void_p(), c_uint64()
        self.cuda.call("cuMemHostAlloc", byref(here), c_size_t(size), MEMHOSTALLOC_DEVICEMAP)
        self.free_later("cuMemFreeHost", here)
        self.cuda.call("cuMemHostGetDevicePointer_v2", byref(there), here, 0)
        assert here.value
        return here.value, there.value

    def make_event(self, flags: int = 0) -> c_void_p:
        event = c_void_p()
        self.cuda.call("cuEventCreate", byref(event), flags)
        self.free_later("cuEventDestroy_v2", event)
        return event

    def launch(self, name: str, stream: c_void_p, *numbers: int, threads: int = 1) -> None:
        """Every argument of our kernels has 64 bits. The last block may have spare threads."""
        values = [c_uint64(number) for number in numbers]
        arguments = (c_void_p * len(values))(*map(ctypes.addressof, values))
        block = min(threads, 256)
        shape = (-(-threads // block), 1, 1, block, 1, 1)
        self.cuda.call("cuLaunchKernel", self.kernels[name], *shape, 0, stream, arguments, None)

    def wait(self) -> None:
        self.cuda.call("cuCtxSynchronize")


def active_contexts(cuda: CudaDriver, cleanup: contextlib.ExitStack) -> list[Context]:
    """The primary ones, which the frameworks use, and this thread's if a library made its own."""
    cuda.find()
    if not cuda.library:
        return []
    handles = []
    for device in cuda.devices_in_use():
        handles.append(c_void_p())
        cuda.call("cuDevicePrimaryCtxRetain", byref(handles[-1]), device)
        cleanup.callback(cuda.library.cuDevicePrimaryCtxRelease_v2, device)

    own = c_void_p()
    cuda.library.cuCtxGetCurrent(byref(own))  # Before cuInit it fails, and there is none.
    if own and own.value not in [handle.value for handle in handles]:
        # A primary context can be current before it is active, or after it was reset.
        if cuda.library.cuCtxSynchronize() not in (
            ERROR_INVALID_CONTEXT,
            ERROR_CONTEXT_IS_DESTROYED,
        ):
            handles.append(own)
    return [Context(cuda, handle, cleanup) for handle in handles]
