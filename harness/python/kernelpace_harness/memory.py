"""The instrument `peak_memory`: the most that one call holds at once, beyond what was held before
it. That leaves out what other benchmarks of the process have left behind."""
from __future__ import annotations

import contextlib
import ctypes
import os
import re
import sys
from pathlib import Path
from typing import Any, Callable

from .waiting import CudaDriver

ON_GPU, ON_HOST = "peak_gpu_memory_bytes", "peak_host_memory_bytes"


def peak_in_torch(torch: Any, call: Callable[[], object]) -> int:
    devices = range(torch.cuda.device_count())
    before = sum(map(torch.cuda.memory_allocated, devices))
    for device in devices:
        if torch.cuda.max_memory_allocated(device):  # Or it may have no allocator yet.
            torch.cuda.reset_peak_memory_stats(device)
    call()
    return int(sum(map(torch.cuda.max_memory_allocated, devices)) - before)


def peak_in_cupy(cupy: Any, call: Callable[[], object]) -> int:
    class Counter(cupy.cuda.MemoryHook):  # type: ignore[misc]
        name, held, peak = "kernelpace", 0, 0

        def malloc_postprocess(self, mem_size: int, **others: Any) -> None:
            self.held += mem_size
            self.peak = max(self.peak, self.held)

        def free_postprocess(self, mem_size: int, **others: Any) -> None:
            self.held -= mem_size

    counter = Counter()
    with counter:
        call()
    return counter.peak


def highest_resident_bytes() -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(found[1]) if found else 0


def peak_on_host(call: Callable[[], object]) -> int:
    # Memory that malloc has kept would be used again unseen.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The highest is now the present.
    before = highest_resident_bytes()
    call()
    return max(0, highest_resident_bytes() - before)


def measure_peak(call: Callable[[], object], cuda: CudaDriver) -> dict[str, float]:
    """As a metric. Empty for work on a GPU whose allocator cannot be asked, as JAX's cannot."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized():
        return {ON_GPU: peak_in_torch(torch, call)}
    if any(device is not None for device in cuda.devices_in_use()):
        return {ON_GPU: peak_in_cupy(cupy, call)} if cupy else {}
    can_reset = os.access("/proc/self/clear_refs", os.W_OK)
    return {ON_HOST: peak_on_host(call)} if can_reset else {}
