"""The runner's GPU path, on stand-ins for NVML and the CUDA runtime. All times are scripted."""
import json

import pytest

from support import SECOND_GPU, launcher, rows, statuses, warnings

UNTOUCHED = dict.fromkeys(
    ["copy[size=small]", "copy[size=large]", "fragile", "steady"], "untouched"
)


@pytest.fixture
def change(repo, standin_gpu):
    """Sets up a base, and a head that has other variables."""

    def make(suite={}, **head_env):
        config = json.dumps({"suites": [{"name": "s", "run": "./bench", **suite}]})
        repo.commit({"kernelpace.yml": config, "bench": launcher(standin_gpu)})
        repo.write({"bench": launcher(standin_gpu, **head_env)})
        return repo

    return make


def test_a_short_kernel_is_judged_below_the_tick_and_the_gpu_is_recorded(change):
    report = change({"device": "gpu"}, STANDIN_SMALL_NS=4200).compare(status=1)
    assert statuses(report) == {**UNTOUCHED, "copy[size=small]": "regression"}
    row = report["benchmarks"][0]
    assert (row["instrument"], row["device"], row["base"]) == ("gpu_time", "gpu", 4000)
    assert row["change"] == pytest.approx(4000 / 4200 - 1, abs=0.005)
    assert (report["testbed"], report["warnings"]) == ("Stand-in GPU", [])
    assert (
        report["head"]["environment"].items()
        >= {
            "gpu.driver": "580.1.2",
            "gpu.power_limit_w": "700",
            "gpu.max_sm_clock_mhz": "1980",
            "gpu.max_memory_clock_mhz": "2619",
            "gpu.memory_mib": "81920",
            "state.gpu_sm_clock_mhz": "1755",
            "state.gpu_memory_clock_mhz": "2600",
        }.items()
    )
    assert {"cuda.driver", "cuda.runtime"} <= set(report["head"]["environment"])
    assert "gpu.ecc" not in report["head"]["environment"]


def test_each_instrument_has_its_row(change):
    report = change({"instruments": ["gpu_time", "wall_time"]}).compare(
        "main", "--filter", "steady"
    )
    assert [row["instrument"] for row in report["benchmarks"]] == ["gpu_time", "wall_time"]


@pytest.mark.parametrize("fault", ["cuda", "launch", "memory", "wrong"])
def test_a_fault_fails_its_benchmark_alone(change, fault):
    report = change(STANDIN_FAULT=fault).compare(status=1)
    assert statuses(report) == {**UNTOUCHED, "fragile": "failed"}
    assert rows(report)["fragile"]["reason"]


def test_a_cuda_error_among_the_pairs_restarts_them(repo, standin_gpu):
    late = f"test -e warm && export STANDIN_FAULT=$(cat fault); touch warm; exec {standin_gpu}"
    config = {"suites": [{"name": "s", "run": late}]}
    repo.commit({"kernelpace.yml": json.dumps(config), "fault": ""})
    repo.write({"fault": "cuda"})
    assert statuses(repo.compare(status=1)) == {**UNTOUCHED, "fragile": "failed"}


@pytest.mark.parametrize(
    "lock, note",
    [
        ("STANDIN_MEMORY_LOCK", "fragile: out of memory"),
        ("STANDIN_GPU_LOCK", "cannot run together"),
    ],
)
def test_sides_that_do_not_fit_together_take_turns(change, tmp_path, lock, note):
    done = change(STANDIN_FRAGILE_NS=110000).run_compare(
        "main", "--json", status=1, env={lock: str(tmp_path / "held")}
    )
    assert statuses(json.loads(done.stdout)) == {**UNTOUCHED, "fragile": "regression"}
    assert note in done.stderr


def test_a_passing_throttle_is_measured_again_and_a_lasting_one_warns(change):
    repo = change()
    passing = {"STANDIN_NVML_THROTTLE": "0x4", "STANDIN_NVML_THROTTLED_READS": "10"}
    assert repo.compare(env=passing)["warnings"] == []
    report = repo.compare(env={"STANDIN_NVML_THROTTLE": "0x20"})
    assert statuses(report) == UNTOUCHED
    assert "heat during 4" in warnings(report)["throttled"]["message"]


def test_a_busy_neighbour_warns_and_an_idle_desktop_does_not(change):
    repo = change()
    assert list(warnings(repo.compare(env={"STANDIN_NVML_BUSY": "60"}))) == ["gpu_shared"]
    assert repo.compare(env={"STANDIN_NVML_BUSY": "3"})["warnings"] == []


def test_a_head_that_starts_to_synchronise_is_explained(change):
    report = change(STANDIN_FAULT="sync").compare("main", "--filter", "fragile", status=None)
    assert "launch_delay_timed" in warnings(report)


@pytest.mark.parametrize(
    "flags, env",
    [
        (["--gpu", "1"], {}),
        (["--gpu", SECOND_GPU], {}),
        ([], {"CUDA_VISIBLE_DEVICES": "1,0"}),
    ],
)
def test_children_get_the_chosen_gpu_by_its_uuid(repo, standin_gpu, flags, env):
    repo.commit(
        {
            "kernelpace.yml": "build: echo saw $CUDA_VISIBLE_DEVICES\nthreshold: 1000%\n"
            "suites: [{name: s, run: 'true', tool: process}]"
        }
    )
    done = repo.run_compare("main", *flags, env=env)
    assert f"saw {SECOND_GPU}" in done.stderr and "Second stand-in GPU" in done.stdout


def test_a_missing_gpu_or_a_broken_driver_never_falls_back_to_the_cpu(change):
    repo = change()
    assert 'no GPU "7"' in repo.run_compare("main", "--gpu", "7", status=2).stderr
    assert "version mismatch" in repo.run_compare(env={"STANDIN_NVML_INIT": "18"}, status=3).stderr
