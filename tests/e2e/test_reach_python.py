"""Which Python benchmarks a change reaches. The clock is scripted. Most changes here leave the
times as they were, so that no guard pair makes up for a wrong guess."""
import textwrap

import pytest

from frameworks import REAL_PYTHON, SCRIPTED_CLOCK, with_real_frameworks
from support import TOP, rows

# It starts much sooner than pytest does.
BENCH = """
import os
from kernelpace_harness.protocol import Benchmark, Outcome, Server, connect
from kernelpace_harness.sampling import Workload

server = Server(connect(), os.getcwd())
import clock, lib

def run(name):
    function = getattr(lib, name)
    server.measure(Workload(lambda: (function(), clock.spend(1.03)), timer=lambda: clock.seconds))
    return Outcome()

server.serve([Benchmark(name, name) for name in "abc"], run)
"""
USERS = """
def a(): return util.work()
def b(): return util.work()
def c(): return 0
"""
WORK = "def work():\n    return 1\n"
CACHED = "import functools\n@functools.lru_cache\n"

# util.py, the text in it that the head replaces and with what, and what that reaches.
CASES = {
    "a function": (WORK, "1", "2", "ab"),
    "a comment and a docstring": (WORK, "    return", '    "New."\n    # New.\n    return', ""),
    "a function that none calls": (WORK + "def idle(): return 5", "5", "6", ""),
    "a new function": (WORK, "def", "def new(): pass\ndef", ""),
    "a default argument": ("def work(size=1): pass", "1", "2", "ab"),
    "a constant": ("SIZE = 5\n" + WORK, "5", "6", "abc"),
    "a class attribute": ("class Tile:\n    size = 5\n" + WORK, "5", "6", "abc"),
    "a call on import": ("def size(): return 5\nSIZE = size()\n" + WORK, "5", "6", "abc"),
    "a decorator": ("import functools\n" + WORK, "def", "@functools.cache\ndef", "ab"),
    "a cached function": (CACHED + WORK, "1", "2", "ab"),
    "a function behind a cache": (
        CACHED + "def work(): return inner()\ndef inner(): return 5", "5", "6", "ab"
    ),
    "a function behind a cache of its own": (
        "kept = {}\ndef inner(): return 5\n"
        "def work():\n    if not kept: kept[0] = inner()\n", "5", "6", "ab"
    ),
    "an import": ("from math import sin as f\ndef work(): return f(0)", "sin", "cos", "ab"),
    "a deleted override": (
        "class A:\n    def go(self): pass\nclass B(A):\n    x = 0\n    def go(self): return 5\n"
        "def work(): B().go()", "    def go(self): return 5\n", "", "ab"
    ),
    "another thread": (
        "import threading\ndef inner(): return 5\ndef work():\n"
        "    thread = threading.Thread(target=inner); thread.start(); thread.join()", "5", "6", "ab"
    ),
    "another process": (
        "import os\ndef inner(): return 5\ndone = []\ndef work():\n    if len(done) < 50:\n"
        "        done.append(os.fork() or os._exit(inner())); os.wait()", "5", "6", "ab"
    ),
    "a kernel that a compiler reads": (
        "def jit(function): return lambda: 0\n@jit\n" + WORK, "1", "2", "ab"
    ),
}


def project(python="/usr/bin/python3", **modules):
    env = f"env: {{PYTHONPATH: '{TOP}/harness/python'}}\n"
    return {
        "kernelpace.yml": f"{env}suites:\n  - {{name: s, run: {python} -BS bench.py}}\n",
        "bench.py": BENCH,
        "clock.py": SCRIPTED_CLOCK,
        "lib.py": "import util\n" + USERS,
        **{f"{name}.py": textwrap.dedent(text) for name, text in modules.items()},
    }


def measured(report):
    names = [name for name, row in rows(report).items() if row["evidence"] != "unaffected"]
    return "".join(sorted(name[-1] for name in names))


def check(repo, case, **more):
    text, old, new, reached = CASES[case]
    repo.commit(project(util=text, **more) | {"changes/1.md": ""})
    repo.write({"util.py": text.replace(old, new), "changes/2.md": ""})
    assert measured(repo.compare()) == reached


@pytest.mark.parametrize("case", CASES)
def test_what_a_change_reaches(repo, case):
    check(repo, case)


@with_real_frameworks
@pytest.mark.parametrize("case", ["a function", "a cached function", "another thread"])
def test_with_the_monitoring_of_newer_pythons(repo, case):
    check(repo, case, python=REAL_PYTHON)


def test_what_torch_compiles_is_reached_although_it_is_not_entered(repo):
    stand_in = {"vendor/torch/_dynamo/eval_frame.py": "def run_compiled(function): pass"}
    lib = """
        import util
        from vendor.torch._dynamo import eval_frame
        def a(): eval_frame.run_compiled(util.work)
        def b(): pass
        def c(): pass
    """
    repo.commit(project(util=WORK, lib=lib) | stand_in)
    repo.write({"util.py": WORK.replace("1", "2")})
    assert measured(repo.compare()) == "a"


def test_a_version_file_reaches_nothing_and_a_data_file_all_after_it(repo):
    util = "import _version\ndef work(): return open('table.txt').read()"
    repo.commit(project(util=util, _version="commit = 'abc'") | {"table.txt": "1"})
    repo.write({"_version.py": "commit = 'def'"})
    report = repo.compare()
    assert measured(report) == "" and "enters no changed function" in rows(report)["a"]["reason"]
    repo.write({"table.txt": "2"})
    assert measured(repo.compare()) == "abc"


def test_a_guard_pair_catches_what_no_trace_shows(repo):
    util = """
        import clock
        def tune(): clock.extra = 0.0
        def work(): clock.spend(getattr(clock, "extra", 0))
    """
    users = "import util\ndef a(): util.tune()\ndef b(): util.work()\ndef c(): pass"
    # It is not the benchmark that enters the change that pays for it.
    repo.commit(project(util=util, lib=users))
    repo.write({"util.py": textwrap.dedent(util).replace("0.0", "2.0")})
    report = repo.compare(status=None)
    assert rows(report)["b"]["evidence"] != "unaffected" and measured(report) == "ab"


def test_a_shared_fixture_reaches_all_its_tests(repo):
    tests = """
        import clock, pytest, util

        @pytest.fixture(scope="module")
        def ms():
            return util.make()

        def test_a(benchmark, ms): benchmark(clock.spend, ms)
        def test_b(benchmark, ms): benchmark(clock.spend, 1.03)
        def test_c(benchmark): benchmark(clock.spend, 1.03)
    """
    config = """
        env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1', PYTEST_PLUGINS: pytest_benchmark.plugin}
        suites:
          - name: s
            tool: pytest-benchmark
            run: /usr/bin/python3 -m pytest --benchmark-timer=clock.now test_s.py
    """
    files = project(util="def make(): return 1.03", test_s=tests)
    repo.commit(files | {"kernelpace.yml": textwrap.dedent(config)})
    repo.write({"util.py": "def make(): return 3.09"})
    done = repo.run_compare("main", status=1)
    assert "the change reaches 2 of 3 benchmarks, as through make in util.py" in done.stderr
    assert "regression: test_s.py::test_a, 3.00× slower" in done.stderr
    assert "1 regression, 1 untouched, 1 unaffected" in done.stdout
