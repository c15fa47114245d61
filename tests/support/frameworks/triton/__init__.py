"""A stand-in for Triton; see standin_card.py. A kernel's last argument is its count of elements."""
from triton import testing
from triton.runtime.autotuner import Autotuner, Config
from triton.runtime.jit import JITFunction as jit

__all__ = ["Config", "autotune", "cdiv", "jit", "testing"]
__version__ = "3.6.0+standin"


def autotune(configs, key):
    return lambda kernel: Autotuner(kernel, configs)


def cdiv(count, step):
    return -(-count // step)
