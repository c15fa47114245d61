"""The checks in tests/gpu/python, as far as they go without a GPU."""
import json
import os
import shutil
import subprocess

import pytest

from frameworks import (
    REAL_PYTHON,
    STANDINS,
    failures,
    path_for_real_triton,
    run_plugin,
    with_real_frameworks,
)
from support import KERNELPACE, TOP

STAGE = TOP / "tests/gpu/python"


def check(tmp_path, framework, status, path=STANDINS, python="/usr/bin/python3", **variables):
    """With no framework, it is the check of a script."""
    program, more = ("check_frameworks.py", [framework]) if framework else ("check_script.py", [])
    done = subprocess.run(
        [python, STAGE / program, KERNELPACE, tmp_path / "logs", *more],
        env={
            **os.environ,
            "CHECK_SECONDS": "300",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": f"{STAGE.parent}:{path}",
            **variables,
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def benchmark_files(framework):
    names = ("bench_work.py", "torch_work.py")
    files = {name: (STAGE / "benchmarks" / name).read_text() for name in names}
    workload = (STAGE / f"benchmarks/{framework}_work.py").read_text()
    amounts = "ELEMENTS = 2**20\nLAUNCHES = {'same': 4}\n"
    return {**files, "workload.py": workload, "amounts.py": amounts}


@pytest.mark.only_with_all
def test_the_scripts_check_fails_if_do_bench_disagrees(tmp_path, standin_gpu):
    broken = shutil.copytree(STANDINS, tmp_path / "broken")
    helper = broken / "triton/testing.py"
    helper.write_text(helper.read_text().replace("start.record()", "start.record(); fn()"))
    output = check(tmp_path, None, 1, broken)
    assert output.count("FAILED") == output.count("us; do_bench says 5") == 2


@pytest.mark.only_with_all
def test_it_fails_if_only_the_launches_are_timed(tmp_path, standin_gpu):
    """This CuPy works in a context that is not the primary one, so the plugin does not wait."""
    broken = shutil.copytree(STANDINS, tmp_path / "broken")
    with open(broken / "cupy.py", "a") as source:
        source.write("card.context = card.functools.cache(card.make_other_context)\n")
    output = check(tmp_path, "cupy", 1, broken)
    assert "FAILED bench_work.py::test_work[same] takes 20 us on the base, and 279" in output


@pytest.mark.parametrize("framework", ["torch", "triton", "cupy", "jax"])
def test_a_cuda_build_with_no_gpu_fails(tmp_path, standin_gpu, framework):
    assert "finds no GPU" in check(tmp_path, framework, 1, STANDIN_CUDA_INIT="35")


@with_real_frameworks
@pytest.mark.parametrize(
    "framework, reason", [("jax", "has no CUDA plugin"), ("cupy", "is not installed")]
)
def test_no_cuda_build_is_a_skip(tmp_path, framework, reason):
    assert reason in check(tmp_path, framework, 77, path="", python=REAL_PYTHON)


@with_real_frameworks
def test_the_benchmark_runs_on_the_real_jax(tmp_path):
    rows, _ = run_plugin(tmp_path, benchmark_files("jax"), [REAL_PYTHON], path="")
    assert failures(rows) == {} and rows["test_work[same]"]["metrics"]["own_ns"] > 0


@with_real_frameworks
def test_the_real_triton_compiles_and_tunes_the_kernel(tmp_path, standin_gpu):
    rows, environment = run_plugin(
        tmp_path,
        benchmark_files("triton") | {"conftest.py": "import triton_driver"},
        [REAL_PYTHON],
        path_for_real_triton(tmp_path),
        CHOICES=str(tmp_path / "choices"),
        TRITON_CACHE_AUTOTUNING="1",
    )
    record = json.loads((tmp_path / "choices").read_text())
    assert list(rows) == ["test_work[same]"] and failures(rows) == {}
    assert record["tuned"] and len(list(tmp_path.glob(".triton/cache/*/add_one.cubin"))) == 3
    assert environment["tuning.workload.add_one(1048576, torch.float32)"] == record["choice"]
