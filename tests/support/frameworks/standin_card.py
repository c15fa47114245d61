"""The GPU behind the stand-ins for PyTorch, Triton, CuPy and JAX in this folder. Each has the few
calls that our plugin and tests/gpu/python use, and needs the stand-in libcuda.

Its times are scripted. Importing it replaces time.perf_counter with a clock that a launch moves by
a few microseconds, and that catches up with the work only when libcuda synchronises the context.
"""
import ctypes
import functools
import time

LAUNCH_S, ELEMENT_S = 5.1e-6, 2.6e-12
now_s = busy_until_s = 0.0


def read_clock():
    global now_s
    now_s += 1e-9
    return now_s


time.perf_counter = read_clock


@functools.cache
def driver():
    return ctypes.CDLL("libcuda.so.1")


def init():
    """Gives CUDA's error code."""
    return driver().cuInit(0)


@functools.cache
def context():
    made = ctypes.c_void_p()
    if init() or driver().cuDevicePrimaryCtxRetain(ctypes.byref(made), 0):
        raise RuntimeError("No CUDA GPUs are available")
    return made


def call_in_context(name, *args):
    """Leaves no context current, as a library may that keeps to threads of its own."""
    driver().cuCtxPushCurrent_v2(context())
    code = getattr(driver(), name)(*args)
    driver().cuCtxPopCurrent_v2(None)
    if code:
        raise RuntimeError(f"CUDA error {code}")


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def catch_up(_):
    global now_s
    now_s = max(now_s, busy_until_s)


def launch(elements):
    global now_s, busy_until_s
    now_s += LAUNCH_S
    busy_until_s = max(busy_until_s, now_s) + elements * ELEMENT_S
    call_in_context("cuLaunchHostFunc", None, catch_up, None)


def synchronise():
    call_in_context("cuCtxSynchronize")


class Event:
    def record(self):
        self.stamp_s = max(now_s, busy_until_s)

    def synchronize(self):
        synchronise()

    def ms_until(self, end):
        if end.stamp_s > now_s:
            raise RuntimeError("CUDA error: device not ready")
        return (end.stamp_s - self.stamp_s) * 1e3
