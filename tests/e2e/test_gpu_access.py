"""A GPU that NVML shows, but CUDA cannot reach, as in a broken sandbox or container."""
import os
import subprocess

import pytest

from support import (
    BUILD,
    KERNELPACE,
    NVCC,
    STANDIN_DRIVER,
    TOP,
    launcher,
    script_project,
    statuses,
)

REAL_LIBCUDA = BUILD / "libcuda" / "cuda-compat"
UNREACHABLE = {"STANDIN_CUDA_INIT": "100"}
LOOKS_FOR_CUDA = "/usr/bin/python3 -IS -c 'import ctypes; ctypes.CDLL(\"libcuda.so.1\").cuInit(0)'"


def test_a_harness_program_that_finds_no_gpu_fails_the_job(repo, standin_gpu):
    config = "suites: [{name: s, run: ./bench}]"
    repo.commit({"kernelpace.yml": config, "bench": launcher(standin_gpu)})
    said = repo.run_compare(env=UNREACHABLE, status=3).stderr
    assert "the suite s cannot use it: cuInit gives error 100 (no CUDA-capable" in said


def test_any_other_tool_fails_it_only_if_it_looked_for_the_gpu(repo, standin_gpu):
    repo.commit(script_project("true"))
    assert statuses(repo.compare(env=UNREACHABLE)) == {"a": "untouched"}
    files = script_project("true", LOOKS_FOR_CUDA)
    repo.commit(files)
    assert statuses(repo.compare()) == {"a": "untouched"}
    assert "`device: cpu`" in repo.run_compare(env=UNREACHABLE, status=3).stderr
    repo.commit({"kernelpace.yml": files["kernelpace.yml"].replace("}", ", device: cpu}")})
    assert statuses(repo.compare(env=UNREACHABLE)) == {"a": "untouched"}


def test_the_trial_runs_inside_the_sandbox(server, repo, start_runner, standin_gpu):
    repo.commit(script_project("true", LOOKS_FOR_CUDA))
    runner = start_runner(server)
    assert statuses(server.report(server.queue("main", "main"))) == {"a": "untouched"}
    runner.stop()
    start_runner(server, "--env", "STANDIN_CUDA_INIT=100", name="broken")
    job = server.ended(server.queue("main", repo.commit({})))
    assert job["state"] == "failed" and "error 100" in job["reason"]


def test_a_framework_can_say_that_it_has_no_gpu_and_a_head_can_repair_that(repo, standin_gpu):
    files = script_project("true")
    too_new = files["bench.sh"].replace(
        r"\"benchmarks\"", r"\"environment\": {\"cuda.unusable\": \"too new\"}, \"benchmarks\""
    )
    repo.commit(files | {"bench.sh": too_new})
    assert "cannot use it: too new" in repo.run_compare(status=3).stderr
    repo.write(files)
    report = repo.compare()
    assert (report["conclusion"], report["cause_code"]) == ("neutral", "fails_on_base")


@pytest.mark.only_with_all
@pytest.mark.skipif(not NVCC or not REAL_LIBCUDA.exists(), reason="needs nvcc and the real libcuda")
def test_the_real_runtime_and_driver_never_give_a_pass_on_the_cpu(repo, standin_gpu, tmp_path):
    """As root, libcuda makes /dev/nvidiactl, so it gets a /dev of its own."""
    program = tmp_path / "square"
    source = TOP / "harness/examples/square.cu"
    subprocess.run([NVCC, f"-I{BUILD}/include", source, "-o", program], check=True)
    only_nvml = tmp_path / "nvml"
    only_nvml.mkdir()
    (only_nvml / "libnvidia-ml.so.1").symlink_to(STANDIN_DRIVER / "libnvidia-ml.so.1")

    def compare(libraries, script=launcher(program)):
        repo.commit({"kernelpace.yml": "suites: [{name: s, run: ./bench}]", "bench": script})
        done = subprocess.run(
            ["bwrap", "--dev-bind", "/", "/", "--dev", "/dev", KERNELPACE, "compare", "main"],
            cwd=repo.path,
            env={**os.environ, "LD_LIBRARY_PATH": libraries},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 3, done
        return done.stderr

    assert "cuInit gives error 100" in compare(f"{REAL_LIBCUDA}:{only_nvml}")
    elsewhere = launcher(program, LD_LIBRARY_PATH=REAL_LIBCUDA)
    assert "took the CPU" in compare(str(STANDIN_DRIVER), elsewhere)
