"""tests/gpu/run.sh, on a stand-in for a GPU host. Every time here is scripted."""
import gzip
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from support import (
    BUILD,
    FIRST_GPU,
    PATIENCE_S,
    TOP,
    processes_with,
    wait_for,
    write_program,
)

SMI_FACTS = "Stand-in GPU, 580.1.2, 81920, {watts}, 1980, 2619, 9.0, 00000000:3B:00.0"


class Host:
    """A bundle, a toolkit and the driver's programs. The card's events are bunched on 1,024 ns."""

    def __init__(self, folder):
        self.folder, self.bundle, self.toolkit = folder, folder / "a bundle", folder / "toolkit"
        shutil.copytree(TOP / "tests/gpu", self.bundle / "tests/gpu")
        shutil.copytree(BUILD / "include", self.bundle / "include")
        suite = f'exec {sys.executable} {TOP}/tests/kernels/standin_suite.py "$@"'
        write_program(self.bundle / "bin/kernelpace-kernels", suite)
        (self.bundle / "bin/kernelpace").symlink_to(BUILD / "kernelpace")
        (self.bundle / "bin/bench_replay").symlink_to(BUILD / "tests/bench/bench_replay")

        self.program("python3", f'exec {sys.executable} "$@"')
        self.program("compute-sanitizer", 'shift 4; exec "$@"')
        self.set_power_limit("700.00")
        shutil.copy(TOP / "tests/support/gpu_host/nvcc", self.toolkit / "bin")
        after = TOP / "kernels/demo/after/filters/gaussian_gpu.cu"
        shutil.copy(after, self.toolkit / "after_gaussian.cu")
        (self.toolkit / "programs").mkdir()
        for path in (BUILD / "tests/support/gpu_host").glob("standin_*"):
            shutil.copy(path, self.toolkit / "programs")
        (self.toolkit / "card").write_text("STANDIN_TICK_NS=1024 STANDIN_BUNCHED=1")
        self.environment = {
            **os.environ,
            "PATH": f"{self.toolkit}/bin:{os.environ['PATH']}",
            "KERNELS_GPU_LIST": str(BUILD / "tests/kernels/kernels_gpu_list"),
            "OUTCOMES": "{}",
            "TIMES_NS": "{}",
            "INSTRUMENT": "gpu_time",
            "NOISE_REPORTS": "1",
        }

    def program(self, name, text):
        write_program(self.toolkit / "bin" / name, text)

    def set_power_limit(self, watts):
        self.program(
            "nvidia-smi",
            f"""case "$*" in
            *=uuid*) echo {FIRST_GPU} ;;
            *=name,*) echo '{SMI_FACTS.format(watts=watts)}' ;;
            *) echo Stand-in GPU ;;
            esac""",
        )

    def start(self, *args, **variables):
        return subprocess.Popen(
            [self.bundle / "tests/gpu/run.sh", *args],
            cwd=self.folder,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *args, status, **variables):
        process = self.start(*args, **variables)
        said = process.communicate(timeout=5 * PATIENCE_S)[0]
        assert process.returncode == status, said
        return said

    def archived(self):
        with tarfile.open(self.folder / "kernelpace-gpu-logs.tar.gz") as archive:
            files = (member for member in archive if member.isfile())
            return {file.name.partition("/")[2]: archive.extractfile(file).read() for file in files}


@pytest.fixture
def host(tmp_path, standin_gpu):
    return Host(tmp_path)


def last_line(said):
    return said.splitlines()[-1]


@pytest.mark.only_with_all
def test_the_first_stage(host):
    said = host.run("1", status=0)
    passed = "harness, verdicts, sandbox, demo"
    assert last_line(said) == f"Passed: {passed}. Failed: none. Skipped: none."
    assert "The events tick every 1024 ns." in said and "ok     slower: short_tenth: regr" in said
    files = host.archived()
    assert files["transcript.log"].decode() == said
    assert json.loads(files["sandbox/report.json"])["conclusion"] == "fail"


@pytest.mark.only_with_all
def test_the_python_stage(host):
    said = host.run("2", status=0, PYTHONPATH=str(TOP / "tests/support/frameworks"))
    passed = "torch, triton, do_bench, cupy, jax"
    assert last_line(said) == f"Passed: {passed}. Failed: none. Skipped: none."
    assert "[more]: regression" in said and "[same]: untouched" in said
    assert "both sides then use the base's choice" in said
    assert "both sides have the same choices" in said


@pytest.mark.only_with_all
def test_the_last_three_stages_add_to_one_archive(host):
    said = host.run("3", status=0)
    for words in (
        "The tick: 1024 ns.",
        "A pair costs ",
        "threshold 2%, unchanged: 0 of 1 reports",
        "threshold 2%, plus5: found 12 of 12",
        "2% slowdowns found, by default, is MISSED",
    ):
        assert words in said
    assert last_line(host.run("4", status=0)).startswith("Passed: verify, sanitize. Failed: none.")
    assert last_line(host.run("5", status=4)) == "Passed: none. Failed: none. Skipped: speed."

    files = host.archived()
    assert {"verify/verify.log", "speed/timings.json"} < set(files)
    assert files["transcript.log"].count(b"\nPassed: ") == 3
    trace = gzip.decompress(files["noise/live-plus3.csv.gz"]).splitlines()
    assert len(trace) == 1 + 32 * 2 * 12 and trace[-1].startswith(b"live,0,31,1,15,11,")


@pytest.mark.only_with_all
def test_a_failed_or_skipped_check_stops_no_other_and_is_never_passed(host):
    host.set_power_limit("350.00")
    host.program("bwrap", "echo --disable-userns; echo 'bwrap: No permissions' >&2; test $# = 1")
    said = host.run("verify", "sandbox", "verdicts", status=1)
    assert last_line(said) == "Passed: verify. Failed: verdicts. Skipped: sandbox."
    assert [line.split()[1] for line in said.splitlines() if line.startswith("FAILED")] == [
        "gpu.power_limit_w"
    ]


def hanging_nvcc(host):
    """Its child leaves the process group, as the runner's children do."""
    mark = f"{host.folder}/hangs"
    host.program("nvcc", f"echo compiling; timeout 600 sh -c 'touch {mark}; sleep 600; :' {mark}")
    return mark


def test_a_check_that_hangs_is_ended_and_its_log_is_kept(host):
    mark = hanging_nvcc(host)
    said = host.run("--seconds", "4", "harness", status=1, START_UP_SECONDS="1")
    assert "harness ran out of time" in said
    assert last_line(said) == "Passed: none. Failed: harness. Skipped: none."
    assert b"compiling" in host.archived()["transcript.log"]
    wait_for(lambda: not processes_with(mark), "the check's processes to end")


def test_a_time_out_from_outside_still_leaves_the_archive_and_the_last_line(host):
    mark = hanging_nvcc(host)
    process = host.start("harness", "demo")
    wait_for(lambda: os.path.exists(mark))
    process.terminate()
    ending = "Passed: none. Failed: harness. Skipped: demo."
    assert last_line(process.communicate(timeout=PATIENCE_S)[0]) == ending
    assert process.returncode == 1
    assert last_line(host.archived()["transcript.log"].decode()) == ending
    wait_for(lambda: not processes_with(mark), "the check's processes to end")


def test_it_refuses_an_unknown_check_and_a_host_with_no_gpu(host):
    assert 'no stage or check "sped"' in host.run("speed", "sped", status=2)
    host.program("nvidia-smi", "exit 9")
    assert "need a GPU" in host.run(status=3)
