"""The Python harness's GpuTimer, on the stand-in libcuda. Every time here is scripted."""
import json
import os
import re
import runpy
import subprocess
import textwrap
from pathlib import Path
from statistics import fmean

import pytest

from frameworks import STANDINS
from support import BUILD, FIRST_GPU, NVCC, PATIENCE_S, TOP

PACKAGE = TOP / "harness/python/kernelpace_harness"
REAL_DRIVER = BUILD / "libcuda/cuda-compat"
FALLBACK = {"sync_fallback": 1}
KERNEL_NS, LAUNCH_NS = 2600, 5100  # For a million elements.

PRELUDE = """
import ctypes, json, os
import standin_card as card
from kernelpace_harness.gpu_time import GpuTimer, NoGpuWork
from kernelpace_harness.waiting import CudaDriver

def give(*values):
    print(json.dumps(values))

def kernel():
    card.launch(1e6)

def timer_after(call):
    call()
    return GpuTimer(CudaDriver())

def measure(call, count=3):
    timer = timer_after(call)
    times = [timer.time_ns(call) for _ in range(2 + count)]
    give(times[2:], timer.metrics())

def error_of(call, *args):
    try:
        call(*args)
    except Exception as error:
        return f"{type(error).__name__}: {error}"

def resources():
    return ctypes.c_int.in_dll(card.driver(), "standin_resources").value

def current_context():
    context = ctypes.c_void_p()
    card.driver().cuCtxGetCurrent(ctypes.byref(context))
    return context.value
"""


def run(code, wrapper=(), **variables):
    """Gives what the code passes to give()."""
    done = subprocess.run(
        [*wrapper, "/usr/bin/python3", "-BSc", PRELUDE + textwrap.dedent(code)],
        env={
            **os.environ,
            "CUDA_VISIBLE_DEVICES": FIRST_GPU,
            "PYTHONPATH": f"{PACKAGE.parent}:{STANDINS}",
            **variables,
        },
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def about(ns, count=3):
    return pytest.approx([ns] * count, abs=32)


LAUNCHERS = {
    "torch": """
        import torch
        values, side = torch.zeros(10**6, device="cuda"), torch.cuda.Stream()
        launch, on_side = lambda: values.add_(1), lambda: torch.cuda.stream(side)
    """,
    "cupy": """
        import cupy
        values, side = cupy.zeros(10**6, cupy.float32), cupy.cuda.Stream(non_blocking=True)
        launch, on_side = lambda: cupy.add(values, 1, out=values), lambda: side
    """,
}
each_framework = pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)


@each_framework
def test_launch_delays_are_not_timed(standin_gpu, launcher):
    code = """
        def call():
            for _ in range(4):
                card.pass_time(50e-6)
                launch()
        measure(call)
    """
    assert run(launcher + code) == [about(4 * KERNEL_NS), {}]


@each_framework
def test_the_events_go_on_the_current_stream(standin_gpu, launcher):
    code = """
        class Watched(CudaDriver):
            def call(self, name, *args):
                if name == "cuEventRecord":
                    streams.append(args[1].value)
                super().call(name, *args)
        streams = []
        launch()
        timer = GpuTimer(Watched())
        with on_side():
            streams.clear()
            give([timer.time_ns(launch)], streams, list(vars(side).values()))
    """
    times, streams, handle = run(launcher + code)
    assert times == about(KERNEL_NS, 1) and streams == 2 * handle


@each_framework
def test_work_on_a_side_stream_is_timed_even_if_it_could_end_before_the_call(standin_gpu, launcher):
    code = """
        def call():
            launch()
            with on_side():
                launch(), launch(), launch()
            card.pass_time(1e-3)
        measure(call)
    """
    assert run(launcher + code) == [about(3 * KERNEL_NS), {}]


def test_a_driver_that_cannot_hold_all_streams_is_synchronised(standin_gpu):
    code = """
        side = card.make_stream(non_blocking=True)
        measure(lambda: card.launch(1e6, side))
    """
    assert run(code, STANDIN_CUDA_VERSION="12040") == [about(LAUNCH_NS + KERNEL_NS), FALLBACK]


@pytest.mark.parametrize("version, launch_ns", [("12050", 0), ("12040", LAUNCH_NS)])
def test_the_cache_is_cold_and_has_no_dirty_lines(standin_gpu, version, launch_ns):
    code = """
        side = card.make_stream(non_blocking=True)
        def call():
            card.launch(1e6, side, miss_s=10e-6)
        timer = timer_after(call)
        card.launch(1e9, side)  # Still running as the first timing begins.
        give(*[timer.time_ns(call) for _ in range(3)])
    """
    assert run(code, STANDIN_CUDA_VERSION=version) == about(launch_ns + KERNEL_NS + 10_000)


@pytest.mark.parametrize(
    "call, ns, variables",
    [
        ("kernel(), card.synchronise()", LAUNCH_NS + KERNEL_NS, {}),
        ("kernel(), card.kernel.__wrapped__()", LAUNCH_NS + KERNEL_NS, {}),
        ("[card.launch(0) for _ in range(2000)]", 2000 * LAUNCH_NS, {}),
        ("kernel()", LAUNCH_NS + KERNEL_NS, {"CUDA_LAUNCH_BLOCKING": "1"}),
    ],
    ids=["synchronise", "module", "full queue", "blocking launches"],
)
def test_a_call_that_waits_for_the_gpu_falls_back_in_its_warm_up(standin_gpu, call, ns, variables):
    assert run(f"measure(lambda: ({call}))", **variables) == [about(ns), FALLBACK]


def test_one_time_out_is_forgiven_and_a_fallback_lasts_for_its_benchmark(standin_gpu):
    code = """
        calls = []
        def waits():
            calls.append(kernel())
            card.synchronise()
        timer = timer_after(kernel)
        timer.time_ns(waits)
        forgiven = [timer.time_ns(kernel) for _ in range(8)]
        timer.time_ns(waits), timer.time_ns(kernel), timer.time_ns(waits)
        fallen = [timer.time_ns(kernel) for _ in range(20)]
        give(forgiven, fallen, timer.metrics(), timer_after(kernel).metrics(), len(calls))
    """
    assert run(code) == [about(KERNEL_NS, 8), about(LAUNCH_NS + KERNEL_NS, 20), FALLBACK, {}, 3]


def test_work_that_jax_queues_late_is_waited_for(standin_gpu):
    code = """
        import jax
        values = jax.numpy.ones((10**5, 10**4))
        measure(lambda: values + 1 and None)
    """
    times, metrics = run(code)
    assert times == pytest.approx([1000 * KERNEL_NS] * 3, rel=0.01) and metrics == FALLBACK


def test_jax_on_the_cpu_changes_nothing(standin_gpu):
    code = """
        from jax._src import xla_bridge
        xla_bridge._backends["cpu"] = xla_bridge.Client("cpu")
        measure(kernel)
    """
    assert run(code) == [about(KERNEL_NS), {}]


@pytest.mark.parametrize(
    "first, expected",
    [("", [about(KERNEL_NS), {}]), ("card.context()", [about(LAUNCH_NS + KERNEL_NS), FALLBACK])],
    ids=["alone", "beside the primary one"],
)
def test_a_context_of_the_benchmarks_own_is_timed(standin_gpu, first, expected):
    code = f"""
        {first}
        own = card.make_other_context()
        card.context = lambda: own
        measure(kernel)
    """
    assert run(code) == expected


@pytest.mark.parametrize("tick_ns", [32, 1024])
def test_the_tick_is_measured_once_and_a_mean_resolves_less(standin_gpu, tick_ns):
    code = """
        timer = timer_after(kernel)
        times = [
            [timer.time_ns(lambda: card.launch(ns / 2.6e-3)) for _ in range(16)]
            for ns in (6200, 6500, 6800)
        ]
        os.environ["STANDIN_CUDA_TICK_NS"] = "256"
        give(timer.tick_ns, timer_after(kernel).tick_ns, times)
    """
    first, second, times = run(code, STANDIN_CUDA_TICK_NS=str(tick_ns))
    assert first == second == tick_ns
    # The stand-in rounds up, by half a tick on average.
    means = [fmean(sample) - tick_ns / 2 for sample in times]
    assert means == pytest.approx([6200, 6500, 6800], abs=100)


@pytest.mark.parametrize(
    "before",
    [
        "None",
        "card.init()",
        "card.driver().cuCtxPushCurrent_v2(card.context()), "
        "card.driver().cuDevicePrimaryCtxRelease_v2(0)",
    ],
    ids=["no driver", "no context", "a context that has gone"],
)
def test_with_no_context_there_is_no_gpu_work(standin_gpu, before):
    code = f"""
        {before}
        os.environ["STANDIN_CUDA_CREATE"] = "2"
        give(error_of(GpuTimer, CudaDriver()), "libcuda" in open("/proc/self/maps").read())
    """
    reason = "NoGpuWork: it did not use a GPU: no CUDA context is active"
    assert run(code) == [reason, before != "None"]


def test_the_threads_context_is_left_alone_and_all_is_freed(standin_gpu):
    code = """
        kernel()
        before, seen = resources(), []
        timer = GpuTimer(CudaDriver())
        timer.time_ns(lambda: seen.append(current_context()))
        seen.append(current_context())
        card.driver().cuCtxPushCurrent_v2(card.context())
        timer.time_ns(kernel)
        timer.close(), timer.close()
        releases = [card.driver().cuDevicePrimaryCtxRelease_v2(0) for _ in range(2)]
        give(seen, current_context() == card.context().value, resources() - before, releases)
    """
    assert run(code) == [[None, None], True, 0, [0, 201]]


def test_an_exception_opens_the_gate(standin_gpu):
    code = """
        timer, began_s = timer_after(kernel), card.read_clock()
        error = error_of(timer.time_ns, lambda: (kernel(), 1 / 0))
        give(error, [timer.time_ns(kernel)], card.read_clock() - began_s < 1e-3)
    """
    assert run(code) == ["ZeroDivisionError: division by zero", about(KERNEL_NS, 1), True]


@pytest.mark.parametrize("version", ["12050", "12040"])
def test_a_fault_raises(standin_gpu, version):
    code = """
        timer = timer_after(kernel)
        error = error_of(timer.time_ns, lambda: os.environ.update(STANDIN_CUDA_SYNCHRONIZE="700"))
        give(error, current_context(), error_of(timer.close))
    """
    error, *rest = run(code, STANDIN_CUDA_VERSION=version)
    assert "CUDA error 700 in cuCtxSynchronize" in error and rest == [None, None]


def test_a_full_card_raises_and_nothing_is_kept(standin_gpu):
    code = """
        kernel()
        before = resources()
        give(error_of(GpuTimer, CudaDriver()), resources() - before)
    """
    error, kept = run(code, STANDIN_CUDA_ALLOC="2")
    assert "CUDA error 2 in cuMemAlloc_v2" in error and kept == 0


@pytest.mark.skipif(not NVCC, reason="needs the CUDA toolkit")
@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_the_real_assembler_takes_the_kernels(tmp_path, architecture):
    (tmp_path / "kernels.ptx").write_bytes(runpy.run_path(str(PACKAGE / "cuda_kernels.py"))["PTX"])
    command = [Path(NVCC).resolve().with_name("ptxas"), "-v", "-arch", architecture, "kernels.ptx"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert set(re.findall(r"entry function '(\w+)'", done.stderr)) == {"gate", "delay", "read"}


@pytest.mark.only_with_all
@pytest.mark.skipif(not REAL_DRIVER.exists(), reason="needs libcuda from tests/run.sh --all")
def test_the_real_libcuda_has_every_function_and_is_not_started():
    """As root, libcuda makes /dev/nvidiactl, so it gets a /dev of its own."""
    source = "".join(path.read_text() for path in PACKAGE.glob("*.py"))
    names = set(re.findall(r"\bcu[A-Z]\w+", source))
    code = f"""
        missing = [name for name in {names} if not hasattr(card.driver(), name)]
        error = error_of(GpuTimer, CudaDriver())
        give(missing, error, card.driver().cuDeviceGetCount(ctypes.byref(ctypes.c_int())))
    """
    own_dev = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev"]
    missing, error, count_error = run(code, own_dev, LD_LIBRARY_PATH=str(REAL_DRIVER))
    assert "cuCtxWaitEvent" in names and missing == []
    assert error.startswith("NoGpuWork") and count_error == 3  # Not initialised.
