"""What a script's calls of timing helpers are named, and what they get back. The clock is scripted.
Triton and PyTorch are the real ones where a test is marked so, and the rest are mocks."""
import os
import subprocess
import textwrap

import pytest

from frameworks import (
    REAL_PYTHON,
    SCRIPTED_CLOCK,
    failures,
    give_order,
    path_for_real_triton,
    read_journal,
    verdicts,
    with_real_frameworks,
    write_files,
)
from support import PATIENCE_S, TOP

MOCKS = {
    "triton/__init__.py": "",
    "triton/testing.py": "def do_bench(fn, quantiles=None): return 'real'",
    "flashinfer/testing/__init__.py": "from .utils import bench_gpu_time",
    "flashinfer/testing/utils.py": """
        def bench_gpu_time(fn, dry_run_iters=None, repeat_iters=None, input_args=(),
                           input_kwargs=None): pass
    """,
    "cupyx/profiler/__init__.py": "from ._time import benchmark",
    "cupyx/profiler/_time.py": """
        import numpy
        class _PerfCaseResult:
            def __init__(self, name, ts, devices): self.name, self.gpu_times = name, ts[1:]
        def benchmark(func, args=(), kwargs={}, n_repeat=10000, *, name=None, devices=None): pass
    """,
}


def run_script(folder, script, python="/usr/bin/python3", path=None, **variables):
    """Runs it alone, as the runner does, and gives its rows."""
    mocks = MOCKS if path is None else {}
    write_files(folder, {"bench.py": script, "clock.py": SCRIPTED_CLOCK, **mocks})
    hook = f"{TOP}/harness/python/start_up"
    env = {**os.environ, **give_order(folder), "PYTHONPATH": f"{hook}:{path or ''}", **variables}
    subprocess.run([python, "-B", "bench.py"], cwd=folder, env=env, timeout=PATIENCE_S, check=True)
    return read_journal(folder)[0]


def times_ms(rows):
    assert failures(rows) == {}
    return {name: round(min(row["samples"]) / 1e6, 3) for name, row in rows.items()}


NAMING = {
    "arguments and loop variables": (
        """
        def run(size, mode, data, repeats=5, out="/tmp/x"):
            for width in (1, 2):
                do_bench(lambda: work(data))
        for number, mode in enumerate(["fwd"]):
            run(64, mode, object(), out=os.getcwd())
        """,
        ["run/work[size=64 mode=fwd width=1]", "run/work[size=64 mode=fwd width=2]"],
    ),
    "a wrapper": (
        """
        def timeit(fn, how): return do_bench(fn)
        def run(shape, sizes, x_label):
            for size in sizes:
                for provider in ("ours",):
                    timeit(lambda: os.path.join("a", "b"), provider)
        run((2, 3), (7,), "Size")
        """,
        ["timeit/os.path.join[how=ours shape=(2,3) size=7]"],
    ),
    "records": (
        """
        import dataclasses, enum, numpy
        Mode = enum.Enum("Mode", "FAST")
        Case = dataclasses.make_dataclass("Case", ["n", "mode", "sizes"])
        def run(case):
            for shape in [{"B": 1, "dtype": numpy.dtype("f4")}]:
                for x in [numpy.zeros((2, 3))]:
                    do_bench(work)
        run(Case(8, Mode.FAST, [1, 2]))
        """,
        ["run/work[n=8 mode=FAST B=1 dtype=float32 x=(2,3)]"],
    ),
    "functions and comprehensions": (
        """
        import functools
        [do_bench(lambda: [f() for _ in range(2)]) for f in (work, os.getpid)]
        do_bench(functools.partial(work, 1))
        for place, thing in enumerate([object()]):
            do_bench(work)
        """,
        ["bench/f[f=work]", "bench/f[f=getpid]", "bench/work", "bench/work[place=0]"],
    ),
    "repeats": ("do_bench(work)\ndo_bench(work)", ["bench/work", "bench/work #2"]),
}
HEADER = """
import itertools, os, time
from triton.testing import do_bench
time.perf_counter = itertools.count().__next__
def work(*args): pass
"""


@pytest.mark.parametrize("case", NAMING)
def test_names_tell_calls_apart_and_survive_edits_elsewhere(tmp_path, case):
    script, names = textwrap.dedent(NAMING[case][0]), NAMING[case][1]
    assert list(run_script(tmp_path, HEADER + script)) == names
    edited = HEADER + "\ndef other(): pass\ndo_bench(other)\n" + script
    assert list(run_script(tmp_path, edited)) == ["bench/other", *names]


def test_flashinfer_and_cupy_pass_their_arguments_and_get_their_shapes(tmp_path):
    script = """
        import clock
        from cupyx.profiler import benchmark
        from flashinfer.testing import bench_gpu_time
        def work(ms, more=0): clock.spend(ms + more)
        times = bench_gpu_time(work, repeat_iters=7, input_args=(1,), input_kwargs={"more": 2})
        assert len(times) == 7 and times[0] > 0
        result = benchmark(work, (4,), {"more": 1}, 20, name="sum", devices=(0, 1))
        assert result.name == "sum" and result.gpu_times.shape == (2, 20)
        assert result.gpu_times[0, 0] * 1e3 != times[0]
    """
    assert times_ms(run_script(tmp_path, script)) == {"bench/work": 3, "bench/sum": 5}


def test_a_helper_inside_a_benchmark_or_another_process_is_left_alone(tmp_path):
    script = """
        import clock, subprocess, sys
        from triton.testing import do_bench
        def outer():
            assert do_bench(int) == "real"
            clock.spend(1)
        do_bench(outer)
        check = "import triton.testing; assert triton.testing.do_bench(int) == 'real'"
        subprocess.run([sys.executable, "-B", "-c", check], check=True)
    """
    assert times_ms(run_script(tmp_path, script)) == {"bench/outer": 1}


REAL_SCRIPT = """
import clock, torch, triton
from torch.utils.benchmark import Compare, Timer
from triton.testing import Benchmark, do_bench, do_bench_cudagraph, perf_report

def plot(name, **args):
    return Benchmark(["M", "N"], [(1, 2), 3], "provider", ["ours"], ["Ours"], name, args)

@perf_report([plot("add", dtype=torch.float16, B=1), plot("add", dtype=torch.float32, B=1)])
def bench(M, N, provider, dtype, B):
    median, low, high = do_bench(lambda: clock.spend(M + N), quantiles=[0.5, 0.2, 0.8])
    if M == 3 and dtype == torch.float32:
        do_bench(lambda: clock.spend(9))
    return median, low, high

bench.run(save_path=".", show_plots=True)

x = torch.ones(3, requires_grad=True)
def backward():
    assert x.grad is None
    x.sum().backward()
    clock.spend(1)
assert len(do_bench(backward, grad_to_none=[x], return_mode="all")) > 1
assert do_bench_cudagraph(lambda: clock.spend(2), quantiles=[0.5]) > 0

def timers():
    results = []
    for threads in (1, 2):
        timer = Timer("spend(ms * torch.get_num_threads())\\nms += 0", "spend(50); ms = 3",
                      globals={"spend": clock.spend}, label="mul", description="d",
                      num_threads=threads)
        results.append(timer.blocked_autorange())
    Compare(results).print()
    assert Timer("f(4)", globals={"f": clock.spend}).timeit(100).mean < 0.002
    Timer("f(5)", globals={"f": clock.spend}, description="d").adaptive_autorange()
timers()
"""


@with_real_frameworks
def test_the_real_triton_and_pytorch(tmp_path):
    assert times_ms(run_script(tmp_path, REAL_SCRIPT, REAL_PYTHON, path="")) == {
        "add[M=1 N=2 provider=ours dtype=torch.float16]": 3,
        "add[M=3 N=3 provider=ours dtype=torch.float16]": 6,
        "add[M=1 N=2 provider=ours dtype=torch.float32]": 3,
        "add[M=3 N=3 provider=ours dtype=torch.float32]": 6,
        "add[M=3 N=3 provider=ours dtype=torch.float32]/clock.spend": 9,
        "bench/backward": 1,
        "bench/clock.spend": 2,
        "timers/mul, d[threads=1]": 3,
        "timers/mul, d, 2 threads[threads=2]": 6,
        "timers/f(4)": 4,
        "timers/f(5), d": 5,
    }


@with_real_frameworks
def test_the_real_autotuners_calls_are_its_own(tmp_path, standin_gpu):
    benchmarks = TOP / "tests/gpu/python/benchmarks"
    write_files(tmp_path, {path.name: path.read_text() for path in benchmarks.glob("*.py")})
    write_files(tmp_path, {"amounts.py": "ELEMENTS = 2**28\nLAUNCHES = {'same': 4}\n"})
    script = "import triton_driver, do_bench_script"
    path, choices = path_for_real_triton(tmp_path), tmp_path / "choices"
    rows = run_script(tmp_path, script, REAL_PYTHON, path, CHOICES=str(choices))
    assert list(rows) == ["bench/work[name=same]"] and failures(rows) == {}
    # The stand-in card takes that long for one launch.
    assert choices.read_text().count("0.69") == 9


@with_real_frameworks
def test_perf_report_runs_only_the_points_that_are_still_wanted(repo, tmp_path):
    """With mocks for the plots, which would take seconds to import in each process."""
    log = tmp_path / "points"
    mock = "from unittest.mock import MagicMock\ndef __getattr__(name): return MagicMock()\n"
    script = f"""
        import lib, triton.testing as testing

        @testing.perf_report(testing.Benchmark(["n"], [1], "f", "abc", "ABC", "plot", {{}}))
        def bench(n, f):
            print(f, file=open("{log}", "a"))
            function = getattr(lib, f)
            function()
            return testing.do_bench(function)
        bench.run()
    """
    lib = "import clock\n" + "".join(f"def {name}(): clock.spend(1.03)\n" for name in "abc")
    files = {"pandas.py": mock, "matplotlib/pyplot.py": mock, "matplotlib/__init__.py": ""}
    files |= {"clock.py": SCRIPTED_CLOCK, "bench.py": textwrap.dedent(script), "lib.py": lib}
    files["kernelpace.yml"] = f"suites: [{{name: s, tool: python, run: {REAL_PYTHON} bench.py}}]"
    repo.commit(files)
    repo.write({"lib.py": lib.replace("b(): clock.spend(1.03)", "b(): clock.spend(20.6)")})
    assert verdicts(repo.compare(status=1)) == {
        "plot[n=1 f=a]": "unaffected",
        "plot[n=1 f=b]": "regression",
        "plot[n=1 f=c]": "unaffected",
    }
    assert log.read_text().count("a") == 4 < log.read_text().count("b")
