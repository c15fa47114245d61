"""The runner's GPU path, on stand-ins for NVML and the CUDA runtime. All times are scripted."""
import json
import os

import pytest

from support import SCRIPTED_SUITE, SECOND_GPU, launcher, rows, statuses, warnings

FLAGS = ("regression", "improvement")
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
    assert statuses(repo.compare("main", "--all", status=1)) == {**UNTOUCHED, "fragile": "failed"}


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


@pytest.mark.parametrize("tick_ns, bunched", [(32, 0), (1024, 0), (1024, 1)])
@pytest.mark.parametrize("rotate", [0, 1])
def test_a_tenth_of_6_us_is_found_and_a_step_across_a_tick_is_not(
    repo, standin_gpu, tick_ns, bunched, rotate
):
    """With the launch's 300 ns, the third kernel goes from just under 6 ticks to just over."""

    def bench(*times_ns):
        names = [f"STANDIN_{name}_NS" for name in ("SMALL", "LARGE", "FRAGILE", "STEADY")]
        return {"bench": launcher(standin_gpu, **dict(zip(names, times_ns)))}

    config = {"kernelpace.yml": "suites: [{name: s, run: ./bench}]"}
    repo.commit(config | bench(6000, 6000, 5820, 5850))
    repo.write(bench(6600, 6042, 5861, 6435))
    card = {"STANDIN_TICK_NS": tick_ns, "STANDIN_BUNCHED": bunched, "STANDIN_ROTATE": rotate}
    report = repo.compare(status=1, env={name: str(value) for name, value in card.items()})
    flagged = {name for name, status in statuses(report).items() if status in FLAGS}
    assert flagged == {"copy[size=small]", "steady"}
    assert rows(report)["steady"]["head"] / rows(report)["steady"]["base"] == pytest.approx(
        1.09, abs=0.025
    )


def test_the_first_harness_is_taken_to_have_the_coarse_tick(repo, standin_gpu):
    def harness(sample_ns):
        return f"""#!/usr/bin/python3 -IS
link = open(3, "r+b", 0)
link.write(b"hello\\t1\\nbenchmark\\tk\\tk\\nready\\tgpu\\n")
replies = {{b"setup": b"ok\\t1\\t500", b"visit": b"samples" + b"\\t{sample_ns}" * 3}}
for line in link:
    link.write(replies.get(line.split()[0], b"done") + b"\\n")
"""

    config = "budget: 60s\nsuites: [{name: s, run: ./bench}]"
    repo.commit({"kernelpace.yml": config, "bench": harness(6144)})
    repo.write({"bench": harness(7168)})
    assert statuses(repo.compare()) == {"k": "inconclusive"}


def test_the_sides_start_and_end_together_and_are_pinned_in_between(repo, standin_gpu, tmp_path):
    """Each paired process waits for the other, before it starts and before it ends."""
    bench = f"""#!/usr/bin/python3 -IS
import os, sys, time

def meet(step):
    with open(f"{tmp_path}/{{step}}", "a") as file:
        file.write("x")
        file.flush()
        count = file.tell()
    while count > 2 and count % 2 and os.path.getsize(f"{tmp_path}/{{step}}") == count:
        time.sleep(0.002)

link = open(3, "r+b", 0)
cores = [len(os.sched_getaffinity(0))]
meet("start")
link.write(f"hello\\t1\\nbenchmark\\tk\\tk\\nready\\t{{sys.argv[1]}}\\n".encode())
replies = {{b"setup": b"ok\\t1\\t32", b"visit": b"samples" + b"\\t9000" * 3}}
for line in link:
    link.write(replies.get(line.split()[0], b"done") + b"\\n")
meet("end")
print(*cores, len(os.sched_getaffinity(0)), file=open("{tmp_path}/cores", "a"))
"""
    all_cores = len(os.sched_getaffinity(0))
    for device, at_start in ("gpu", all_cores), ("cpu", 1):
        for name in "start", "end", "cores":
            (tmp_path / name).write_text("")
        config = f"suites: [{{name: s, run: ./bench {device}, timeout: 30s}}]"
        repo.commit({"kernelpace.yml": config, "bench": bench})
        done = repo.run_compare()
        assert "take turns" not in done.stderr
        # A first start, in which nothing is measured, shows that the program takes the CPU.
        seen = (tmp_path / "cores").read_text().splitlines()[2 * (device == "cpu"):]
        assert seen == [f"{at_start} 1"] * 16


@pytest.fixture
def load(tmp_path, monkeypatch):
    path = tmp_path / "load"
    monkeypatch.setenv("STANDIN_GPU_LOAD", str(path))
    return path


def counted_runs(repo, load, on_run, base_mhz=1755, head_mhz=1755):
    """A GPU suite of whole processes. `on_run` has the shell's $n, which counts them, and $mhz."""
    runs = load.with_name("runs")
    row = '{"name": "k", "device": "gpu", "value": 100000}'
    bench = f"""echo >>{runs}; n=$(wc -l <{runs}); mhz=$(cat mhz); {{ {on_run}; }} >>{load}
        echo '{{"kernelpace": 1, "benchmarks": [{row}]}}' >"$KERNELPACE_OUTPUT"
    """
    repo.commit({"kernelpace.yml": SCRIPTED_SUITE, "bench.sh": bench, "mhz": str(base_mhz)})
    repo.write({"mhz": str(head_mhz)})
    return repo.compare(), len(runs.read_text())


@pytest.mark.parametrize(
    "on_run, repeats, warning",
    [
        ("true", 0, None),
        ("[ $n != 5 ] || echo 0x20 1755", 1, None),
        ("echo 0x20 1755", 3, "heat during 1"),
        ("echo 0x40 1755", 3, "heat during 1"),
        ("echo 0x80 1755", 3, "the power brake during 1"),
        ("echo 0x4 1755", 0, None),
    ],
)
def test_throttling_that_ends_with_its_process_is_seen(
    repo, standin_gpu, load, on_run, repeats, warning
):
    report, runs = counted_runs(repo, load, on_run)
    assert runs == 2 + 2 * (8 + repeats)
    assert list(warnings(report)) == ["throttled"] * bool(warning)
    assert not warning or warning in warnings(report)["throttled"]["message"]
    capped = "state.gpu_power_capped_percent" in report["head"]["environment"]
    assert capped == ("0x4 " in on_run)


@pytest.mark.only_with_all
def test_whole_processes_with_unequal_clocks_under_the_cap_warn(repo, standin_gpu, load):
    report, _ = counted_runs(repo, load, "echo 0x4 $mhz; sleep 0.25", 1600, 1300)
    assert "different clocks during 1" in warnings(report)["throttled"]["message"]


@pytest.mark.parametrize("head_mhz, warned", [(1590, False), (1400, True)])
def test_the_power_cap_is_recorded_and_warns_only_of_unequal_clocks(change, load, head_mhz, warned):
    report = change(STANDIN_LOAD=f"0x4 {head_mhz}").compare(env={"STANDIN_LOAD": "0x4 1600"})
    assert statuses(report) == UNTOUCHED
    assert list(warnings(report)) == ["throttled"] * warned
    environment = report["head"]["environment"]
    assert environment["state.gpu_lowest_sm_clock_mhz"] == str(head_mhz)
    assert 0 < int(environment["state.gpu_power_capped_percent"]) <= 100


def test_a_driver_without_totals_is_asked_what_holds_now(change):
    report = change().compare(env={"STANDIN_NVML_NO_TOTALS": "1", "STANDIN_NVML_THROTTLE": "0x20"})
    assert statuses(report) == UNTOUCHED
    assert "heat during 4" in warnings(report)["throttled"]["message"]
    assert change().compare(env={"STANDIN_NVML_NO_TOTALS": "1"})["warnings"] == []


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
        (["--gpu", "GPU-1"], {}),
        ([], {"CUDA_VISIBLE_DEVICES": "GPU-1111,GPU-0000"}),
        ([], {"CUDA_VISIBLE_DEVICES": "0,1"}),  # CUDA counts from the fastest.
        ([], {"CUDA_VISIBLE_DEVICES": "1,0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}),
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
    assert 'no GPU "GPU-"' in repo.run_compare("main", "--gpu", "GPU-", status=2).stderr
    assert "finds no GPU" in repo.run_compare(env={"CUDA_VISIBLE_DEVICES": "7"}, status=3).stderr
    assert "version mismatch" in repo.run_compare(env={"STANDIN_NVML_INIT": "18"}, status=3).stderr
