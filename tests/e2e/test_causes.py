"""Why a benchmark got slower. Every time is scripted; the profiles, and the tracer, are real."""
import json
import os
import shutil
import subprocess

import pytest

from frameworks import SCRIPTED_CLOCK, verdicts
from support import BUILD, NVCC, STANDIN_DRIVER, launcher, rows, scripted, statuses

HOSTILE = "<img src=x> `a|b` @team"


@pytest.fixture
def change(repo, standin_gpu):
    def make(config="", **head_env):
        files = {"kernelpace.yml": config + "suites: [{name: s, run: ./bench}]"}
        repo.commit(files | {"bench": launcher(standin_gpu)})
        repo.write({"bench": launcher(standin_gpu, **head_env)})
        return repo

    return make


def test_a_slower_kernel_is_named_and_the_harnesss_own_work_is_left_out(change):
    repo = change(STANDIN_FRAGILE_NS=141000)
    found = rows(repo.compare(status=1))
    assert found["fragile"]["cause"] == "kernel takes 141 µs, was 100 µs"
    (activity,) = found["fragile"]["gpu_activity"]
    launch = {"count": 1, "grid": "4×1×1", "block": "256×1×1", "shared_bytes": 0}
    assert activity["base"] == {**launch, "time_ns": 100000}
    assert activity["head"] == {**launch, "time_ns": 141000}
    assert "gpu_activity" not in found["steady"]
    for form in ([], ["--markdown"]):
        assert "cause: kernel takes 141 µs" in repo.run_compare("main", *form, status=1).stdout


def test_more_launches_and_a_new_copy_are_counted_for_one_iteration(change):
    row = rows(change(STANDIN_FAULT="chatty").compare(status=1))["fragile"]
    assert row["cause"] == "3 more kernel launches (such as kernel) and a new copy to the host"


@pytest.mark.parametrize(
    "how, why", [("taken", "another profiler"), ("silent", "CUPTI gave no record")]
)
def test_a_trace_that_fails_says_why_and_changes_no_verdict(change, how, why):
    row = rows(change(STANDIN_FRAGILE_NS=141000, STANDIN_CUPTI=how).compare(status=1))["fragile"]
    assert row["status"] == "regression" and "cause" not in row and why in row["unexplained"]


def test_explaining_ends_after_a_tenth_of_the_budget(repo, standin_gpu):
    stall = '\ntest -z "$CUDA_INJECTION64_PATH" || sleep 600\n'
    repo.commit({"kernelpace.yml": "budget: 20s\nsuites: [{name: s, run: ./bench}]"})
    repo.commit({"bench": launcher(standin_gpu)})
    repo.write({"bench": launcher(standin_gpu, STANDIN_FRAGILE_NS=141000).replace("\n", stall, 1)})
    row = rows(repo.compare(status=1))["fragile"]
    assert row["status"] == "regression" and "a tenth of the budget" in row["unexplained"]


# It stands for any tool. One of its kernels is slower in the head's build.
ANY_TOOL = """#!/usr/bin/python3 -S
import ctypes, json, os
kernels = dict(soft=b"_ZN8mistakes12stray_doubleEPf", other=b"_Z5otherPf", third=b"_Z5otherPf")
is_head = open("libk.so", "rb").read() == open(os.environ["HEAD_LIBRARY"], "rb").read()
ctypes.CDLL("libcuda.so.1").cuInit(0)
rows = []
for name in open(os.environ["KERNELPACE_BENCHMARKS"]).read().split() or kernels:
    ns = 41000 if name == "soft" and is_head else 23000
    for _ in range(20 if is_head else 30):
        ctypes.CDLL("libcupti.so.13").standin_cupti_kernel(kernels[name], ctypes.c_int64(ns), 128)
    rows.append(dict(name=name, value=ns))
json.dump(dict(kernelpace=1, benchmarks=rows), open(os.environ["KERNELPACE_OUTPUT"], "w"))
"""
LIBRARY = """
namespace mistakes { __global__ void stray_double(float *data) { *data = *data * FACTOR + 1; } }
__global__ void other(float *data) { *data = 1; }
"""


@pytest.mark.only_with_all
def test_the_trace_joins_a_row_to_its_machine_code_and_spares_the_others(
    repo, standin_gpu, nvdisasm, tmp_path, server, start_runner, page
):
    (tmp_path / "softmax.cu").write_text(LIBRARY)
    (tmp_path / "built").mkdir()
    for name, factor in (("base", "0.7f"), ("head", "0.7")):
        flags = ["-arch=sm_90", "-lineinfo", "-shared", "-Xcompiler=-fPIC", f"-DFACTOR={factor}"]
        subprocess.check_call([NVCC, *flags, "softmax.cu", "-o", f"built/{name}"], cwd=tmp_path)
    config = f"env: {{HEAD_LIBRARY: {tmp_path}/built/head}}\n"
    config += "suites: [{name: s, run: ./tool, tool: command, inspect: libk.so}]"
    shutil.copy(tmp_path / "built/base", repo.path / "libk.so")
    base = repo.commit({"kernelpace.yml": config, "tool": ANY_TOOL})
    shutil.copy(tmp_path / "built/head", repo.path / "libk.so")
    head = repo.commit({}, branch="change")
    mounts = [f"--mount={path}" for path in (nvdisasm, tmp_path / "built", STANDIN_DRIVER)]
    start_runner(server, *mounts)
    job = server.queue(base, head)
    report = server.report(job)
    assert verdicts(report) == {"soft": "regression", "other": "unaffected", "third": "unaffected"}
    assert "launches no changed kernel" in rows(report)["other"]["reason"]
    cause = "mistakes::stray_double takes 41.0 µs, was 23.0 µs: it now has 3 FP64 instructions"
    assert rows(report)["soft"]["cause"] == f"{cause} (softmax.cu:2)"
    assert report["kernels"][0]["head"]["block_size"] == 128

    page.sign_in().open(f"/projects/lib/jobs/{job}/report").shows(cause)
    page.click(".report-row button", "soft")
    page.shows("What ran on the GPU")
    page.shows("DFMA")
    page.look("cause-on-gpu")


def test_the_real_driver_loads_the_tracer_which_asks_the_real_cupti(tmp_path):
    """As root, libcuda makes /dev/nvidiactl, so it gets a /dev of its own."""
    driver, cupti = BUILD / "libcuda/cuda-compat", "/usr/local/cuda/lib64/libcupti.so"
    if not driver.exists() or not os.path.exists(cupti):
        pytest.skip("needs CUPTI, and the driver that tests/run.sh --all installs")
    env = {"CUDA_INJECTION64_PATH": BUILD / "runner/libgpu_tracer.so", "KERNELPACE_TRACE": tmp_path}
    start = "import ctypes; assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 100"
    command = ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev", "/usr/bin/python3", "-c", start]
    subprocess.run(command, env={**os.environ, **env, "LD_LIBRARY_PATH": driver}, check=True)
    (trace,) = tmp_path.glob("trace.*")
    assert trace.read_text().startswith("unavailable CUPTI does not start: CUPTI_ERROR_")


PYTHON_TEST = """
import clock, lib
def test_work(benchmark): benchmark(lib.work)
"""


def python_change(repo, name="convert"):
    """Each function moves the clock itself, so that the time is its own."""
    library = "import clock\ndef load(): clock.seconds += 1.03e-3\n"
    library += "def convert(): clock.seconds += {}e-3\ndef work(): load(); convert()\n"
    library += f"convert.__code__ = convert.__code__.replace(co_qualname={name!r})\n"
    run = "/usr/bin/python3 -m pytest -p no:cacheprovider --benchmark-timer=clock.now"
    files = {"kernelpace.yml": f"suites: [{{name: s, tool: pytest-benchmark, run: {run}}}]"}
    files |= {"clock.py": SCRIPTED_CLOCK, "test_a.py": PYTHON_TEST, "lib.py": library.format(0.5)}
    return repo.commit(files), repo.commit({"lib.py": library.format(1.5)}, branch="change")


@pytest.mark.only_with_all
def test_a_python_row_gets_its_function_and_a_flame_graph(repo, server, start_runner, page):
    job = server.queue(*python_change(repo, HOSTILE))
    start_runner(server)
    (row,) = server.report(job)["benchmarks"]
    assert row["cause"] == f"{HOSTILE} (lib.py) takes 1.50 ms, was 500 µs"
    assert [name for name, *_ in row["grew_most"]] == [f"{HOSTILE} (lib.py)"]
    comment = server.get(f"/projects/lib/jobs/{job}/report?format=markdown").text
    assert "takes 1.50 ms" in comment and r"\<img" in comment and r"a\|b" in comment
    page.sign_in().open(f"/projects/lib/jobs/{job}/report").shows(row["cause"])
    page.click(".report-row button", "test_work")
    frames = [frame.get_attribute("aria-label") for frame in page.find(".frame")]
    assert "load (lib.py): 1.03 ms → 1.03 ms" in frames
    assert any(frame.startswith(f"{HOSTILE} (lib.py): 500 µs → 1.50 ms ↑") for frame in frames)
    page.look("cause-in-python")


# The clock counts the steps of `blend`, in the program's own view.
NATIVE = r"""
#include <time.h>
static long long now_ns;
static volatile int sink;
extern "C" int clock_gettime(clockid_t, struct timespec *out) noexcept
{
    now_ns += 2000;
    *out = {now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}
__attribute__((noinline)) void blend() { for (int i = 0; i < STEPS; i++) sink += i; }
__attribute__((noinline)) void steady() { for (int i = 0; i < 1000; i++) sink += i; }
static void work() { blend(); steady(); now_ns += 100 * (1000 + STEPS); }
"""
TOOLS = {
    "kernelpace": (
        "#include <kernelpace.h>\n"
        "static void a(kp_state *state) { while (kp_next(state)) work(); }\n"
        'KP_MAIN(suite) { kp_add(suite, "a", NULL, a); }',
        "",
    ),
    "google-benchmark": (
        "#include <benchmark/benchmark.h>\n"
        "static void a(benchmark::State &state) { for (auto _ : state) work(); }\n"
        "BENCHMARK(a); BENCHMARK_MAIN();",
        "-lbenchmark",
    ),
    "catch2": (
        "#include <catch2/catch_test_macros.hpp>\n"
        "#include <catch2/benchmark/catch_benchmark.hpp>\n"
        'TEST_CASE("t") { BENCHMARK("a") { work(); }; BENCHMARK("b") { now_ns += 9000; }; }',
        f"-I{BUILD}/catch2/include -L{BUILD}/catch2/lib -lCatch2Main -lCatch2"
        f" -Wl,-rpath,{BUILD}/catch2/lib",
    ),
}


@pytest.mark.parametrize(
    "tool",
    [pytest.param(t, marks=[pytest.mark.only_with_all] * (t != "kernelpace")) for t in TOOLS],
)
def test_a_native_row_gets_the_function_that_grew_in_one_iteration(repo, tool):
    source, flags = TOOLS[tool]
    config = {"build": f"c++ -O1 bench.cpp -o bench {flags}"}
    config["suites"] = [{"name": "s", "run": "./bench", "tool": tool}]
    repo.commit({"kernelpace.yml": json.dumps(config)})
    repo.commit({"bench.cpp": f"#define STEPS 1000\n{NATIVE}{source}"})
    repo.write({"bench.cpp": f"#define STEPS 3000\n{NATIVE}{source}"})
    row = repo.compare(status=1)["benchmarks"][0]
    assert row["cause"].startswith("blend() costs 18.0 kcycles under Callgrind, was 6.0"), row
    assert len(row["grew_most"]) == 1 and row["profile_unit"] == "cycles"


def test_a_script_is_not_profiled_and_the_row_says_so(repo):
    repo.commit(scripted(a=100, b=100))
    repo.write(scripted(a=200, b=50))
    report = repo.compare(status=1)
    assert statuses(report) == {"a": "regression", "b": "improvement"}
    assert "no program of the build" in rows(report)["a"]["unexplained"]
    assert "unexplained" not in rows(report)["b"]
