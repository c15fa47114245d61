"""The scripts that check the suite on a GPU, with stand-ins for all that needs one."""
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
GPU = HERE.parent / "gpu"
LISTED = subprocess.check_output([os.environ["KERNELS_GPU_LIST"], "--list"], text=True).splitlines()
OPERATIONS = {name.split("[")[0] for name in LISTED if "launch=" in name}
VARIANCE = "variance[shape=1000x1000x100 dim=1]"
INVERT = "invert[batch=5 channels=3 size={} launch=graph]"


def run(*command, **variables):
    environment = dict(os.environ, CUDA_VISIBLE_DEVICES="", **variables)
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def check(folder, step, outcomes={}, sanitizer='shift 4; "$@"', instrument="gpu_time",
          pytorch="echo PyTorch is not installed >&2; exit 3"):
    scripts = {"suite": f'exec {sys.executable} {HERE}/standin_suite.py "$@"',
               "python3": f'case $1 in *times.py) {pytorch};; *) exec {sys.executable} "$@";; esac',
               "compute-sanitizer": sanitizer}
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    times_ns = {"gaussian": 250_000, "invert": 125_000, "variance": 110_000}
    return run(GPU / "kernels/check.sh", folder / "suite", folder / "work", step, JOBS="3",
               PATH=f"{folder}:{os.environ['PATH']}", OUTCOMES=json.dumps(outcomes),
               TIMES_NS=json.dumps(times_ns), INSTRUMENT=instrument)


def logged(path):
    return sorted(line.split("  gpu")[0] for line in path.read_text().splitlines())


def groups_with(names, part):
    return {name.split("[")[0] for name in names if part in name}


def pytorch_says(instrument, times_ns):
    rows = [{"name": name, "status": "ok", "instrument": instrument, "value": time_ns}
            for name, time_ns in times_ns.items()]
    return f"echo '{json.dumps({'benchmarks': rows})}'"


def table(done, status=0):
    assert done.returncode == status, done.stderr
    return {name + "]": " ".join(rest.split())
            for name, _, rest in (line.partition("]") for line in done.stdout.splitlines())}


def test_check_needs_a_gpu(tmp_path):
    done = run(GPU / "kernels/check.sh", os.environ["KERNELS_EXECUTABLE"], tmp_path)
    assert done.returncode == 3
    assert "needs a GPU" in done.stderr


def test_every_operation_is_verified_by_both_launches_at_both_sizes(tmp_path):
    assert check(tmp_path, "verify").returncode == 0
    names = logged(tmp_path / "work/verify.log")
    assert [name for name in names if "2048x2048" not in name] == sorted(
        name for name in LISTED if "2048x2048" not in name)
    for launch in ("stream", "graph"):
        assert groups_with(names, f"size=2048x2048 launch={launch}") == OPERATIONS != set()


def test_every_group_with_kernels_is_sanitized(tmp_path):
    assert "racecheck found nothing" in check(tmp_path, "sanitize").stdout
    for tool in ("memcheck", "racecheck"):
        names = logged(tmp_path / f"work/{tool}.log")
        assert groups_with(names, "[") == groups_with(LISTED, "[") - {"copy"}


def test_speed_is_shown_beside_its_goals(tmp_path):
    done = check(tmp_path, "speed")
    rows = table(done, status=77)
    gaussian = "gaussian[type={} shape=32x1080x1920 var_shape=0 sigma=1.2 border=wrap]"
    assert rows[gaussian.format("u8")] == "250.0 800 40.0% 30% met"
    assert rows[gaussian.format("f32")] == "250.0 800 40.0% 60% MISSED"
    assert rows[INVERT.format("2048x2048")] == "125.0 1600 80.0% 85% MISSED"
    assert rows[INVERT.format("128x128")] == "125.0 1600 80.0%"
    assert rows[VARIANCE] == "110.0 1818 90.9% 80% met, no slower unmeasured"
    assert groups_with(rows, "size=2048x2048") == OPERATIONS
    assert "PyTorch NOT TIMED: PyTorch is not installed" in done.stdout
    assert done.stdout.endswith(" met, 17 missed, 10 unmeasured.\n")


def test_variance_is_held_to_pytorch(tmp_path):
    tiny = "variance[shape=2x2x2 dim=1]"
    times = pytorch_says("gpu_time", {VARIANCE: 200_000, tiny: 109_000})
    rows = table(check(tmp_path, "speed", pytorch=times))
    assert rows[VARIANCE].endswith("200.0 80% met, no slower met")
    assert rows[tiny].endswith("109.0 no slower MISSED")


@pytest.mark.parametrize("step, scenario, status, message", [
    ("verify", {"outcomes": {"copy": "failed"}}, 1, "did not verify"),
    ("verify", {"outcomes": {"copy": "skipped"}}, 1, "did not verify"),
    ("verify", {"outcomes": {"copy": "slow"}}, 1, "ran out of time"),
    ("verify", {"outcomes": {"copy": "failed", "variance": "slow"}}, 1, "did not verify"),
    ("sanitize", {"sanitizer": "echo Invalid __global__ read; exit 1"}, 1, "memcheck found a"),
    ("sanitize", {"sanitizer": "true"}, 1, "status 0, after 0 of"),
    ("sanitize", {"sanitizer": 'tool=$2; shift 4; "$@"; test $tool = memcheck'}, 1,
     "racecheck ended with status 1"),
    ("sanitize", {"sanitizer": "echo Error: Device not supported; exit 1"}, 77,
     "racecheck NOT RUN"),
    ("sanitize", {"sanitizer": "exit 124"}, 77, "racecheck NOT FINISHED"),
    ("speed", {"pytorch": "exit 1"}, 1, "PyTorch ended with 1"),
    ("speed", {"instrument": "wall_time"}, 1, "has no GPU time"),
    ("speed", {"pytorch": pytorch_says("wall_time", {VARIANCE: 1})}, 1, "has no GPU time"),
    ("sped", {}, 2, "usage"),
])
def test_check_names_what_went_wrong(tmp_path, step, scenario, status, message):
    done = check(tmp_path, step, **scenario)
    assert done.returncode == status
    assert message in done.stdout + done.stderr
