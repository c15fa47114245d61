"""A stand-in for JAX with its CUDA plugin; see standin_card.py. Like JAX it has a stream of its
own, and may launch work after the call has returned: here, only once something waits for it."""
import functools
import os
import random
from pathlib import Path
from types import SimpleNamespace as Module

import standin_card as card
from jax._src import xla_bridge

__version__ = "0.11.0+standin"
config = Module(jax_platforms=None)
undispatched = []


@functools.cache
def compute_stream():
    return card.make_stream(non_blocking=True)


def default_backend():
    return xla_bridge.get_backend().platform


class Array:
    def __init__(self, size, platform):
        self.size, self.platform = size, platform

    def __add__(self, other):
        return self.computed(self.size)

    def __matmul__(self, other):
        tune("gemm")
        return self.computed(8 * self.size)

    def computed(self, elements):
        if self.platform == "gpu":
            card.context()
            undispatched.append(elements)
        return self

    def block_until_ready(self):
        if self.platform == "gpu":
            while undispatched:
                card.launch(undispatched.pop(0), compute_stream())
            card.synchronise()
        return self


def tune(fusion):
    cache = Path(os.environ["JAX_COMPILATION_CACHE_DIR"])
    choice = cache / "xla_gpu_per_fusion_autotune_cache_dir" / f"{fusion}.textproto"
    if not choice.exists():
        choice.parent.mkdir(parents=True, exist_ok=True)
        choice.write_text(f"run_time {{ nanos: {random.getrandbits(62)} }}\n")


def device_put(number, device):
    return Array(1, device.platform)


def jit(function):
    function.lower = lambda *args: Module(compile=lambda: function)
    return function


numpy = Module(ones=lambda shape: Array(shape[0] * shape[1], default_backend()))
