"""The pytest-benchmark driver and its plugin, against the real pytest-benchmark. A scripted clock
stands in for time: the library moves it at once, and the mock GPU only when it is synchronised."""
import textwrap

import pytest

from support import rows, statuses, warnings

PYTEST = "/usr/bin/python3 -m pytest -p no:cacheprovider --benchmark-timer=clock.now"
CLOCK = """
seconds = 0.0
def now():
    global seconds
    seconds += 1e-9
    return seconds
"""
MOCK_GPU = """
import clock
queued = 0.0
def launch(ms):
    global queued
    queued += ms / 1e3
    clock.seconds += 1e-3
def wait():
    global queued
    clock.seconds, queued = clock.seconds + queued, 0.0
"""
MOCK_TORCH = """
from types import SimpleNamespace as Module
from mock_gpu import launch, wait
__version__, version = "2.99", Module(cuda="13.0")
cuda = Module(is_initialized=lambda: True, synchronize=wait, get_device_name=lambda: "Mock GPU")
"""
TESTS = """
import pytest, mylib

@pytest.mark.parametrize("size", [1, 2])
def test_work(benchmark, size):
    benchmark.extra_info["bytes"] = 8 * size
    benchmark(mylib.work, size)

def test_that_is_no_benchmark():
    assert False
"""
# The plugins of other tests' packages would only slow each start.
ENV = "env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1', PYTEST_PLUGINS: pytest_benchmark.plugin}\n"


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """Stands for the packages that are installed on the machine."""
    folder = tmp_path / "site"
    folder.mkdir()
    modules = {"clock": CLOCK, "mock_gpu": MOCK_GPU, "torch": MOCK_TORCH}
    for name, text in modules.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder


def library(ms, folder="mylib"):
    work = f"import clock\ndef work(size):\n    clock.seconds += {ms} / 1e3\n"
    return {f"{folder}/__init__.py": work}


def project(run=PYTEST, config="", tests=TESTS):
    return {
        "kernelpace.yml": f"{ENV}{config}suites:\n  - name: s\n    tool: pytest-benchmark\n"
        f"    run: {run}\n",
        "bench/test_a.py": textwrap.dedent(tests),
    }


def short(by_name):
    return {name.rpartition("::")[2]: value for name, value in by_name.items()}


def test_a_slower_case_is_found_and_settled_ones_stop_running(repo, tmp_path):
    log = tmp_path / "runs"
    conftest = f"def pytest_runtest_call(item):\n    print(item.name, file=open('{log}', 'a'))\n"
    usual = {"pytest.ini": "[pytest]\naddopts = --benchmark-disable -x\n", "conftest.py": conftest}
    repo.commit(project(PYTEST + " bench | tail -1") | usual | library(1.03))
    repo.write(library("(1.339 if size == 2 else 1.03)"))
    report = repo.compare(status=1)
    assert statuses(report) == {
        "bench/test_a.py::test_work[2]": "regression",
        "bench/test_a.py::test_work[1]": "untouched",
    }
    slower = report["benchmarks"][0]
    assert slower["params"] == {"size": "2"} and slower["head"] == pytest.approx(1.339e6, rel=1e-4)
    # Beyond its pairs, the regression runs once more on each side, to be explained.
    assert [log.read_text().count(f"[{size}]") for size in (1, 2)] == [2 * 8, 2 * 17]


def test_the_gpus_work_is_timed_and_not_its_launch(repo):
    tests = """
        import torch, kernel
        def test_kernel(benchmark):
            benchmark(torch.launch, kernel.MS)
    """
    repo.commit(project(tests=tests) | {"kernel.py": "MS = 1.03"})
    repo.write({"kernel.py": "MS = 39.6"})
    report = repo.compare(status=1)
    assert report["impact"] == pytest.approx(1 / 20 - 1, rel=1e-4)
    assert report["head"]["environment"]["lib.torch"] == "2.99"


def test_each_way_to_fail_is_laid_on_its_test(repo):
    def tests(*bodies):
        return "import os, pytest, mylib\n" + "".join(
            f"def test_{number}(benchmark):\n    {body}\n" for number, body in enumerate(bodies)
        )

    timed = "benchmark(mylib.work, 1)"
    broken = {
        "benchmark(lambda: 1 / 0)": "ZeroDivisionError",
        f"{timed}; assert False, 'wrong answer'": "wrong answer",
        "os.kill(os.getpid(), 11)": "SIGSEGV",
        "pytest.skip('no GPU')": "no GPU",
    }
    repo.commit(project(tests=tests(*[timed] * 5)) | library(1.03))
    repo.write(project(tests=tests(*broken, timed)) | library(20.6))
    found = short(rows(repo.compare(status=1)))
    expected = ["failed", "failed", "failed", "skipped", "regression"]
    assert [row["status"] for _, row in sorted(found.items())] == expected
    for number, cause in enumerate(broken.values()):
        assert cause in found[f"test_{number}"]["reason"]


@pytest.mark.parametrize("pipe", ["", " | cat"])
def test_a_file_that_does_not_import_is_no_removal(repo, pipe):
    repo.commit(project(PYTEST + pipe) | library(1.03))
    repo.write({"mylib/__init__.py": "import missing_package"})
    assert set(statuses(repo.compare(status=1)).values()) == {"failed"}


@pytest.mark.parametrize(
    "run, build",
    [
        (f"PYTHONPATH=src:$PYTHONPATH {PYTEST}", ""),
        (f"PYTHONPATH=src:SITE {PYTEST}", ""),
        (
            PYTEST.replace("/usr/bin", ".venv/bin"),
            "build: /usr/bin/python3 -m venv --without-pip --system-site-packages .venv && "
            "cp -r src/mylib .venv/lib/python3*/site-packages\n",
        ),
    ],
)
def test_each_side_of_a_src_layout_imports_its_own_code(repo, site, run, build):
    repo.commit(project(run.replace("SITE", str(site)), build) | library(1.03, "src/mylib"))
    repo.write(library(20.6, "src/mylib"))
    assert repo.compare(status=1)["counts"]["regression"] == 2


def test_an_installed_copy_of_the_library_is_an_error(repo, site):
    (site / "mylib.py").write_text(library(1.03)["mylib/__init__.py"])
    repo.commit(project() | library(1.03, "src/mylib"))
    repo.write(library(20.6, "src/mylib"))
    assert f"mylib was imported from {site}/mylib.py" in repo.run_compare(status=2).stderr

    repo.write(project(f"PYTHONPATH=src:$PYTHONPATH {PYTEST}"))
    report = repo.compare(status=1)
    assert report["counts"]["regression"] == 2 and "run_changed" in warnings(report)


def test_overlay_ignore_and_the_caches(repo, tmp_path):
    tests = f"""
        import os, pytest, mylib
        def test_work(benchmark):
            cache = os.environ["TORCHINDUCTOR_CACHE_DIR"]
            assert cache.startswith(os.environ["KERNELPACE_CACHE"])
            if not os.path.exists(cache):
                os.mkdir(cache)
                print("compiled", file=open("{tmp_path}/compiles", "a"))
            benchmark(mylib.work, 1)
        def test_slow(benchmark):
            os.abort()
    """
    repo.commit(library(20.6))
    config = 'overlay: [bench/]\nbenchmarks:\n  "*slow": {ignore: true}\n'
    repo.write(project(config=config, tests=tests) | library(1.03))
    assert short(statuses(repo.compare())) == {"test_work": "improvement", "test_slow": "ignored"}
    assert (tmp_path / "compiles").read_text().count("compiled") == 2


def test_both_sides_put_as_many_calls_in_a_round(repo, site):
    """With its 60 us of overhead, the head's call fills a round, and the base's just does not."""
    (site / "clock.py").write_text(CLOCK.replace("1e-9", "6e-5"))
    repo.commit(project() | library(0.438))
    repo.write(library(0.442))
    assert set(statuses(repo.compare()).values()) == {"untouched"}


def test_the_idle_side_is_stopped_during_the_others_visit(repo, tmp_path):
    tests = f"""
        import clock, glob, os
        open(f"{tmp_path}/pid.{{os.getpid()}}", "w")

        def state_of(pid):
            stat = f"/proc/{{pid}}/stat"
            return os.path.exists(stat) and open(stat).read().rpartition(")")[2].split()[0]

        def look():
            clock.seconds += 1e-3
            pids = [path.rpartition(".")[2] for path in glob.glob("{tmp_path}/pid.*")]
            print(sum(state_of(pid) == "T" for pid in pids), file=open("{tmp_path}/stopped", "a"))

        def test_look(benchmark):
            benchmark(look)
    """
    repo.commit(project(tests=tests))
    assert repo.compare()["conclusion"] == "pass"
    assert set((tmp_path / "stopped").read_text().split()) == {"0", "1"}
