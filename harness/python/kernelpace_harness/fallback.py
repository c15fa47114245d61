"""Noticing that a framework went on without the GPU."""
from __future__ import annotations

import os
import sys
from typing import Any

from .waiting import jax_backends


class MissingGpu:
    """Notices a CUDA build that looked for a GPU and found none, as when it needs a newer driver.
    Its tests may then fall back to the CPU without a word."""

    # The runtime's codes for a driver that is missing, too old or not ready, and for no device.
    NO_GPU_ERRORS = {3, 34, 35, 46, 100, 802, 803, 804}

    def __init__(self) -> None:
        self.seen: str | None = None

    def watch_torch(self, torch: Any) -> None:
        native: Any = getattr(torch, "_C", None)
        if not hasattr(native, "_cuda_getDeviceCount") or not torch.version.cuda:
            return
        count_devices, start = native._cuda_getDeviceCount, native._cuda_init
        reason = f"PyTorch {torch.__version__}, built for CUDA {torch.version.cuda}, found no GPU"

        def watched_count() -> Any:
            count = count_devices()
            if not count:
                self.seen = reason
            return count

        def watched_start() -> None:
            try:
                start()
            except RuntimeError as error:
                self.seen = f"{reason}: {error}"
                raise

        native._cuda_getDeviceCount, native._cuda_init = watched_count, watched_start

    def watch_cupy(self, runtime: Any) -> None:
        """However a test looks, the runtime's answer becomes this exception."""
        construct = runtime.CUDARuntimeError.__init__

        def watched(error: Exception, status: int) -> None:
            construct(error, status)
            if status in self.NO_GPU_ERRORS:
                self.seen = f"CuPy found no GPU: {error}"

        runtime.CUDARuntimeError.__init__ = watched

    @staticmethod
    def of_jax() -> str | None:
        backends = jax_backends()
        plugins = [name for name in list(sys.modules) if name.startswith("jax_plugins.")]
        if not backends or "cuda" in backends or not any("cuda" in name for name in plugins):
            return None
        if sys.modules["jax"].config.jax_platforms:  # It then uses just those, or raises.
            return None
        errors = getattr(sys.modules["jax._src.xla_bridge"], "_backend_errors", {})
        return f"JAX found no GPU: {errors.get('cuda', 'its CUDA plugin did not start')}"

    def reason(self) -> str | None:
        reason = os.environ.get("CUDA_VISIBLE_DEVICES") and (self.seen or self.of_jax())
        return " ".join(reason.split())[:300] if reason else None
