"""The instrument peak_memory, and metrics that gate. The memory is really allocated."""
import json

import pytest

from frameworks import SCRIPTED_CLOCK
from support import kernelpace, launcher, result_file
from test_init import PYPROJECT, config_of

MB = 10**6


def peaks(report):
    found = report["benchmarks"]
    return {row["name"]: row for row in found if row["instrument"] == "peak_memory"}


def test_a_process_is_judged_by_its_largest_resident_set(repo):
    config = "suites:\n" + "".join(
        f"  - {{name: {name}, run: sh {name}.sh, tool: process, instruments: peak_memory}}\n"
        for name in ("grows", "same")
    )
    hold = "dd if=/dev/zero of=/dev/null count=1 bs={}MB\n".format
    repo.commit({"kernelpace.yml": config, "grows.sh": hold(20), "same.sh": "true"})
    repo.write({"grows.sh": hold(50)})
    found = peaks(repo.compare(status=1))
    assert (found["grows"]["status"], found["same"]["status"]) == ("regression", "untouched")
    assert found["grows"]["head"] - found["grows"]["base"] == pytest.approx(30 * MB, abs=MB)
    assert (found["grows"]["unit"], found["grows"]["device"]) == ("B", "cpu")
    assert found["same"]["head"] < 5 * MB


def test_a_harness_on_a_gpu_shows_what_it_frees_again_and_not_the_harnesss_own(repo, standin_gpu):
    config = "suites: [{name: s, run: ./bench, instruments: peak_memory}]"
    repo.commit({"kernelpace.yml": config, "bench": launcher(standin_gpu)})
    repo.write({"bench": launcher(standin_gpu, STANDIN_FAULT="greedy")})
    found = peaks(repo.compare(status=1))
    assert [(row["base"], row["head"]) for row in found.values()] == [
        (512, 512 + MB), (512, 512), (512, 512), (512, 512)
    ]
    assert found["fragile"]["device"] == "gpu"
    repo.write({"bench": launcher(standin_gpu, STANDIN_CUPTI="taken")})
    assert "cannot be traced" in peaks(repo.compare(status=1))["steady"]["reason"]


TESTS = """
import clock, lib
def test_grows(benchmark): benchmark(lambda: (lib.grows(), clock.spend(30)))
def test_same(benchmark): benchmark(lambda: (lib.same(), clock.spend(30)))
"""
LIBRARY = "def grows(): return b'x' * {}\ndef same(): return b'x' * 9_000_000\n"


def python_project():
    run = "/usr/bin/python3 -m pytest -p no:cacheprovider --benchmark-timer=clock.now"
    suite = {"name": "s", "tool": "pytest-benchmark", "run": run}
    config = json.dumps({"suites": [{**suite, "instruments": ["wall_time", "peak_memory"]}]})
    return {"kernelpace.yml": config, "clock.py": SCRIPTED_CLOCK, "test_a.py": TESTS}


@pytest.mark.only_with_all
def test_a_python_peak_is_judged_spared_and_bisected(repo):
    good = repo.commit(python_project() | {"lib.py": LIBRARY.format(10 * MB)})
    bad = repo.commit({"lib.py": LIBRARY.format(40 * MB)})
    repo.commit({"README": "Later."})
    report = repo.compare(good, bad, status=1)
    grows, same = peaks(report).values()
    assert grows["status"] == "regression" and grows["head"] == pytest.approx(40 * MB, abs=MB)
    assert same["evidence"] == "unaffected" and report["counts"]["regression"] == 1
    done = kernelpace("bisect", good, "HEAD", "--benchmark", grows["name"], "--instrument",
                      "peak_memory", "--json", cwd=repo.path, status=None)
    assert json.loads(done.stdout)["commit"] == bad


ALLOCATOR = """
from types import SimpleNamespace as Module
__version__, version, held, peak = "2.99", Module(cuda="13.0"), 5000, 9e9
def use(size):
    global peak
    peak = max(peak, held + size)
def reset(device):
    global peak
    peak = held
cuda = Module(is_initialized=lambda: True, synchronize=int, get_device_name=lambda: "Mock GPU",
              device_count=lambda: 1, memory_allocated=lambda device: held,
              max_memory_allocated=lambda device: peak, reset_peak_memory_stats=reset)
"""


@pytest.mark.only_with_all
def test_pytorchs_allocator_gives_the_gpus_peak(repo):
    library = "import torch\ndef grows(): torch.use({})\ndef same(): torch.use(0)\n"
    repo.commit(python_project() | {"torch.py": ALLOCATOR, "lib.py": library.format(MB)})
    repo.write({"lib.py": library.format(2 * MB)})
    row = peaks(repo.compare(status=1))["test_a.py::test_grows"]
    assert (row["device"], row["base"], row["head"]) == ("gpu", MB, 2 * MB)


def test_init_asks_for_it_in_a_pytorch_project(repo):
    files = {"pyproject.toml": PYPROJECT, "bench/test_a.py": "def test_a(benchmark): pass\n"}
    config = config_of(repo, files | {"twice/__init__.py": "import torch\n"})
    assert "    instruments: [wall_time, peak_memory]" in config


def with_peak(mb):
    return result_file(a={"value": 100, "metrics": {"peak_memory_mb": mb, "accuracy": 0.9}})


def test_a_files_memory_is_mentioned_and_any_metric_can_gate(tmp_path):
    files = [tmp_path / "base.json", tmp_path / "head.json"]
    for path, mb in zip(files, (100, 400)):
        path.write_text(json.dumps(with_peak(mb)))
    assert "peak_memory_mb 100 → 400, which does not gate" in kernelpace("diff", *files).stdout
    flags = ["--gate-metric", "peak_memory_mb", "--gate-metric", "accuracy", "--json"]
    worst, *others = json.loads(kernelpace("diff", *files, *flags, status=1).stdout)["benchmarks"]
    assert (worst["instrument"], worst["unit"], worst["head"]) == ("peak_memory_mb", "MB", 400)
    assert [row["status"] for row in others] == ["untouched"] * 2
    assert "no benchmark has the metric" in kernelpace(
        "diff", *files, "--gate-metric", "peak", status=2
    ).stderr


def test_an_uploads_metric_gates_and_has_a_history(server):
    server.upload(1, with_peak(100), gate_metrics="peak_memory_mb")
    server.upload(2, with_peak(400), gate_metrics="peak_memory_mb", parent=1)
    assert server.own_report(2)["conclusion"] == "fail"
    history = server.get("/projects/lib/history?benchmark=a&instrument=peak_memory_mb")
    points = history.json["points"]
    assert [point["value"] for point in points] == [100, 400]
