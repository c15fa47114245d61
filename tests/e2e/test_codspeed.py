"""Suites that were written for pytest-codspeed, on a scripted clock."""
import pytest

from frameworks import CODSPEED_PYTHON, SCRIPTED_CLOCK, failures, run_plugin, with_real_codspeed
from support import statuses

TESTS = """
import unittest, pytest, lib

def test_fixture(benchmark):
    assert benchmark(lib.work, 1) == 1

@pytest.fixture
def wrapper(codspeed_benchmark):
    return lambda ms: codspeed_benchmark(lib.work, ms=ms)

def test_own_fixture(wrapper):
    assert wrapper(2) == 2

def test_pedantic(codspeed_benchmark):
    items, log = [], []
    codspeed_benchmark.extra_info["items_per_call"] = 1
    codspeed_benchmark.pedantic(
        lambda items: lib.work(items.pop()), args=(items,), rounds=5,
        setup=lambda items: items.append(3), teardown=lambda items: log.append(len(items)))
    assert 0 < len(log) <= 5 and not any(log)

@pytest.mark.benchmark(group="marked")
@pytest.mark.parametrize("ms", [4])
def test_marked(ms):
    lib.work(ms)

@pytest.mark.codspeed_benchmark
class TestMarked:
    def test_method(self):
        lib.work(5)

class TestCase(unittest.TestCase):
    @pytest.mark.benchmark
    def test_unit(self):
        lib.work(6)

def test_that_is_no_benchmark():
    assert False
"""
TIMES_MS = {
    "test_fixture": 1,
    "test_own_fixture": 2,
    "test_pedantic": 3,
    "test_marked[4]": 4,
    "TestMarked::test_method": 5,
    "TestCase::test_unit": 6,
}
LIBRARY = "import clock\ndef work(ms):\n    clock.spend(ms)\n    return ms\n"
FILES = {"test_a.py": TESTS, "lib.py": LIBRARY, "clock.py": SCRIPTED_CLOCK}
TIMER = "--benchmark-timer=clock.now"


@pytest.mark.only_with_all
def test_they_are_judged_with_only_pytest_benchmark_installed(repo):
    run = f"/usr/bin/python3 -m pytest --codspeed --codspeed-mode walltime --strict-markers {TIMER}"
    config = (
        "env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1', PYTEST_PLUGINS: pytest_benchmark.plugin}\n"
        f"suites: [{{name: s, tool: pytest-benchmark, run: {run} --benchmark-skip}}]\n"
    )
    repo.commit(FILES | {"kernelpace.yml": config})
    repo.write({"lib.py": LIBRARY.replace("spend(ms)", "spend(100 * ms)")})
    found = statuses(repo.compare(status=1))
    assert found == {f"test_a.py::{name}": "regression" for name in TIMES_MS}


def test_a_marked_test_can_fail_and_a_test_times_one_thing(tmp_path):
    tests = """
        import clock, pytest, unittest
        @pytest.mark.benchmark
        def test_marked(): assert False, "wrong answer"
        class TestCase(unittest.TestCase):
            @pytest.mark.benchmark
            def test_unit(self):
                clock.spend(1)
                self.fail("wrong answer")
        def test_twice(codspeed_benchmark):
            codspeed_benchmark(clock.spend, 1)
            codspeed_benchmark(clock.spend, 1)
    """
    found = failures(run_plugin(tmp_path, FILES | {"test_a.py": tests}, path="")[0])
    assert "wrong answer" in found["test_marked"] and "wrong answer" in found["TestCase::test_unit"]
    assert "only one thing" in found["test_twice"]


@with_real_codspeed
@pytest.mark.parametrize("flags", [f"{TIMER} --codspeed", "-p no:benchmark --codspeed", TIMER])
def test_the_real_pytest_codspeed_stands_aside(tmp_path, flags):
    rows, _ = run_plugin(
        tmp_path,
        FILES,
        [CODSPEED_PYTHON],
        path="",
        PYTEST_ADDOPTS=f"-p kernelpace_pytest {flags}",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="",
        PYTEST_PLUGINS="kernelpace_pytest",
    )
    assert failures(rows) == {} and not (tmp_path / ".codspeed").exists()
    assert {name: round(row["samples"][0] / 1e6) for name, row in rows.items()} == TIMES_MS
    assert rows["test_pedantic"]["metrics"] == {"items_per_call": 1}
    assert rows["test_marked[4]"]["group"] == "marked"
