"""The suite's executable on a CPU, and the script that checks it on a GPU."""
import collections
import json
import os
import subprocess
from pathlib import Path

import pytest

from launches import check_launches

SUITE = os.environ["KERNELS_EXECUTABLE"]
CHECK = Path(__file__).resolve().parents[1] / "gpu/kernels/check.sh"


def run(*command, **variables):
    environment = dict(os.environ, CUDA_VISIBLE_DEVICES="", **variables)
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def checked_rows(pattern, seed="1"):
    done = run(SUITE, "--json", "--filter", pattern, KERNELPACE_VERIFY="1", KERNELPACE_SEED=seed)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["benchmarks"]


def test_lists_every_combination():
    names = run(SUITE, "--list").stdout.splitlines()
    groups = collections.Counter(name.split("[")[0] for name in names)
    assert groups == {"gaussian": 30, "pillow_resize": 60, "variance": 10, "copy": 1}
    assert "gaussian[type=u8 shape=1x1080x1920 var_shape=0 sigma=1.2 border=wrap]" in names


@pytest.mark.skipif(os.environ["KERNELPACE_HAVE_CUDA"] != "ON", reason="needs nvcc")
def test_each_group_names_real_kernels_and_each_kernel_is_named():
    check_launches(SUITE)


@pytest.mark.parametrize("pattern, declared_bytes", [
    ("gaussian[type=f32 * var_shape=0 * border=wrap]", 2 * 4 * 1080 * 1920),
    ("pillow_resize[type=u8 * var_shape=-1 direction=expand filter=cubic]", 5 * 1080 * 1920),
    ("variance[shape=5x100000x2 dim=1]", 4 * (5 * 100000 * 2 + 5 * 2)),
])
def test_times_and_checks_the_c_code(pattern, declared_bytes):
    [row] = checked_rows(pattern)
    assert (row["device"], row["instrument"], row["status"]) == ("cpu", "wall_time", "ok")
    assert row["metrics"]["bytes"] == declared_bytes
    # Float results that equalled their reference exactly would be compared with themselves.
    assert (row["metrics"]["max_error"] > 0) == ("u8" not in pattern)


def test_sizes_and_pixels_come_from_the_seed():
    pattern = "pillow_resize[type=u8 * var_shape=32 direction=contract filter=box]"
    first, again, other = (checked_rows(pattern, seed)[0] for seed in "112")
    assert first["output_hash"] == again["output_hash"] != other["output_hash"]
    assert first["metrics"]["bytes"] != other["metrics"]["bytes"]


def test_check_needs_a_gpu(tmp_path):
    done = run(CHECK, SUITE, tmp_path)
    assert done.returncode == 3
    assert "needs a GPU" in done.stderr


def fixture_row(name, time_ns, instrument):
    return {"name": name, "group": name.split("[")[0], "status": "ok", "instrument": instrument,
            "value": time_ns, "metrics": {"bytes": 200_000_000}}


def check_with_stand_ins(folder, verify="true", sanitizer="true", instrument="gpu_time"):
    """Runs check.sh on scripts that play the suite and compute-sanitizer, with made-up times."""
    rows = [fixture_row("gaussian[type=u8]", 250_000, instrument),
            fixture_row("gaussian[type=f32]", 200_000, instrument),
            fixture_row("copy[mebibytes=1]", 100_000, instrument)]
    timings = json.dumps({"benchmarks": rows})
    scripts = {"suite": f"case $3 in --verify) {verify};; --json) echo '{timings}';; esac",
               "compute-sanitizer": sanitizer}
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    return run(CHECK, folder / "suite", folder / "work", PATH=f"{folder}:{os.environ['PATH']}")


def test_check_prints_shares_of_the_copy(tmp_path):
    done = check_with_stand_ins(tmp_path)
    assert done.returncode == 0
    assert [line.split() for line in done.stdout.splitlines()[-3:]] == [
        ["gaussian[type=u8]", "250.0", "800", "40.0%", "30%", "met"],
        ["gaussian[type=f32]", "200.0", "1000", "50.0%", "60%", "MISSED"],
        ["copy[mebibytes=1]", "100.0", "2000", "100.0%"],
    ]


@pytest.mark.parametrize("scenario, status, message", [
    ({"verify": "exit 1"}, 1, "did not verify"),
    ({"sanitizer": "echo Invalid __global__ read; exit 1"}, 1, "memcheck found a fault"),
    ({"sanitizer": "test $2 = memcheck"}, 1, "racecheck ended with status 1"),
    ({"sanitizer": "echo Error: Device not supported; exit 1"}, 0, "racecheck NOT RUN"),
    ({"sanitizer": "exit 124"}, 0, "racecheck NOT FINISHED"),
    ({"instrument": "wall_time"}, 1, "has no GPU time"),
])
def test_check_names_what_went_wrong(tmp_path, scenario, status, message):
    done = check_with_stand_ins(tmp_path, **scenario)
    assert done.returncode == status
    assert message in done.stdout + done.stderr
