"""The GPU behind the stand-ins for PyTorch, Triton, CuPy and JAX in this folder. Each has the few
calls that our harness and tests/gpu/python use, and needs the stand-in libcuda.

Its times are scripted. Importing it replaces time.perf_counter with a clock that a launch moves by
a few microseconds, and that catches up with the work only when libcuda synchronises the context.
"""
import ctypes
import functools
import time
from ctypes import byref, c_void_p

LAUNCH_S, ELEMENT_S = 5.1e-6, 2.6e-12
readings = 0


def read_clock():
    """No two readings are equal, and none loads libcuda."""
    global readings
    readings += 1
    is_loaded = driver.cache_info().currsize
    driver_ns = ctypes.c_double.in_dll(driver(), "standin_host_ns").value if is_loaded else 0
    return (driver_ns + readings) / 1e9


time.perf_counter = read_clock


@functools.cache
def driver():
    return ctypes.CDLL("libcuda.so.1")


def pass_time(seconds):
    """The host is busy for that long."""
    driver().standin_pass_time(ctypes.c_double(seconds * 1e9))


def init():
    """Gives CUDA's error code."""
    return driver().cuInit(0)


@functools.cache
def context():
    made = c_void_p()
    if init() or driver().cuDevicePrimaryCtxRetain(byref(made), 0):
        raise RuntimeError("No CUDA GPUs are available")
    return made


def make_other_context():
    """One that is not the primary context. It becomes this thread's."""
    made = c_void_p()
    assert init() == 0 and driver().cuCtxCreate_v4(byref(made), None, 0, 0) == 0
    return made


def call_in_context(name, *args):
    """Leaves no context current, as a library may that keeps to threads of its own."""
    driver().cuCtxPushCurrent_v2(context())
    code = getattr(driver(), name)(*args)
    driver().cuCtxPopCurrent_v2(None)
    if code:
        raise RuntimeError(f"CUDA error {code}")


@functools.cache
def kernel():
    module, function = c_void_p(), c_void_p()
    call_in_context("cuModuleLoadData", byref(module), b".entry work(")
    call_in_context("cuModuleGetFunction", byref(function), module, b"work")
    return function


def launch(elements, stream=0, miss_s=0):
    """It takes `miss_s` longer if its data is not in the L2 cache."""
    function = kernel()
    pass_time(LAUNCH_S)
    times_ns = [ctypes.c_uint64(round(seconds * 1e9)) for seconds in (elements * ELEMENT_S, miss_s)]
    arguments = (c_void_p * 2)(*map(ctypes.addressof, times_ns))
    call_in_context("cuLaunchKernel", function, *[1] * 6, 0, c_void_p(stream), arguments, None)


def synchronise():
    call_in_context("cuCtxSynchronize")


def make_stream(non_blocking):
    made = c_void_p()
    call_in_context("cuStreamCreate", byref(made), int(non_blocking))
    return made.value


class Event:
    def __init__(self):
        self.handle = c_void_p()
        call_in_context("cuEventCreate", byref(self.handle), 0)

    def record(self):
        call_in_context("cuEventRecord", self.handle, None)

    def synchronize(self):
        synchronise()

    def ms_until(self, end):
        elapsed = ctypes.c_float()
        call_in_context("cuEventElapsedTime", byref(elapsed), self.handle, end.handle)
        return elapsed.value
