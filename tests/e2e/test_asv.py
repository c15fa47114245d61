"""`tool: asv`, on a scripted clock."""
import json
import os
import subprocess
import textwrap

import pytest

from frameworks import (
    REAL_PYTHON,
    SCRIPTED_CLOCK,
    give_order,
    read_journal,
    verdicts,
    with_real_frameworks,
    write_files,
)
from support import PATIENCE_S, TOP, rows

CONFIG = """{
    // A comment, with "quotes".
    "version": 1, "project": "lib", "repo": ".", /* Another. */
    "project_url": "https://example.com/a,]",
    "benchmark_dir": "speed",
}"""
SUITE = """
import lib

class Filters:
    params = ([1, 2], ["a"])
    param_names = ["size"]

    def setup(self, size, mode):
        self.size = size

    def time_blur(self, size, mode):
        lib.blur(self.size)

class Cached:
    def setup_cache(self):
        return lib.table()

    def time_first(self, table):
        lib.spend(table[0])

    def time_second(self, table):
        lib.spend(table[0])

def time_other():
    lib.spend(1.03)
"""
LIBRARY = """
from clock import spend
def blur(size): spend(1.03)
def table(): return [2.06]
def count(): return 100
def fill(): return b"x" * 10**7
"""


def project(suite=SUITE, run="/usr/bin/python3 bench/asv.conf.json"):
    return {
        "kernelpace.yml": f"suites:\n  - name: s\n    tool: asv\n    run: {run}\n",
        "bench/asv.conf.json": CONFIG,
        "bench/speed/__init__.py": "",
        "bench/speed/image.py": textwrap.dedent(suite),
        "clock.py": SCRIPTED_CLOCK,
        "lib.py": LIBRARY,
    }


def run_alone(folder, suite, python="/usr/bin/python3"):
    write_files(folder, project(suite))
    command = [python, "-B", TOP / "harness/python/kernelpace_asv.py", "bench/asv.conf.json"]
    env = {**os.environ, **give_order(folder)}
    subprocess.run(command, cwd=folder, env=env, timeout=PATIENCE_S, check=True)
    return {name.removeprefix("image."): row for name, row in read_journal(folder)[0].items()}


def test_slower_cases_are_found_live_and_a_shared_cache_reaches_all_its_users(repo):
    repo.commit(project())
    slower = LIBRARY.replace("(1.03)", "(1.03 * size)").replace("2.06", "20.6")
    repo.write({"lib.py": slower})
    done = repo.run_compare("main", "--json", status=1)
    report = json.loads(done.stdout)
    assert "s: 5 benchmarks, live" in done.stderr and verdicts(report) == {
        "image.Filters.time_blur(1, 'a')": "untouched",
        "image.Filters.time_blur(2, 'a')": "regression",
        "image.Cached.time_first": "regression",
        "image.Cached.time_second": "regression",
        "image.time_other": "unaffected",
    }
    row = rows(report)["image.Filters.time_blur(2, 'a')"]
    assert row["params"] == {"size": "2", "param2": "'a'"}
    assert row["head"] == pytest.approx(2.06e6, rel=1e-4)


def test_peaks_and_tracked_figures_are_judged_beside_times(repo):
    suite = """
        import lib
        def time_blur(): lib.blur(1)
        def peakmem_fill(): lib.fill()
        def track_count(): return lib.count()
        track_count.unit = "launches"
        def track_table(): return len(lib.table())
        def track_hidden(): return lib.count.__code__.co_consts[-1]
    """
    repo.commit(project(suite, "cd bench && /usr/bin/python3 -B"))
    repo.write({"lib.py": LIBRARY.replace("100", "300").replace("10**7", "10**8")})
    found = rows(repo.compare(status=1))
    peak, count = found["image.peakmem_fill"], found["image.track_count"]
    assert peak["status"] == "regression"
    assert (peak["instrument"], peak["unit"]) == ("peak_memory", "bytes")
    assert peak["head"] - peak["base"] == pytest.approx(9e7, rel=0.05)
    assert (count["status"], count["unit"], count["head"]) == ("regression", "launches", 300)
    spared = {name for name, row in found.items() if row["evidence"] == "unaffected"}
    assert spared == {"image.time_blur", "image.track_table"}
    assert found["image.track_hidden"]["status"] == "regression"  # By its guard pair.


def test_set_up_comes_as_often_as_asv_promises(tmp_path):
    suite = """
        import os, lib
        steps = []
        def setup(*args): steps.append("module")

        class UsesUp:
            number = 1
            def setUp(self):
                assert steps.pop() == "module" and not hasattr(self, "items")
                lib.spend(50)
                self.items = [3]
            def time_pop(self): lib.spend(self.items.pop())
            def teardown(self): del self.items

        class Cached:
            params = [1, 2]
            def setup_cache(self):
                open("file", "x").close()
                big = b"x" * 10**8
                return [4]
            def setup(self, cache, n): self.ms = cache.pop() * n
            def time_it(self, cache, n):
                assert os.path.exists("file")
                lib.spend(self.ms)
            def peakmem_it(self, cache, n): pass
    """
    found = run_alone(tmp_path, suite)
    times = {name: round(max(found[name]["samples"]) / 1e6) for name in found if "time" in name}
    assert times == {"UsesUp.time_pop": 3, "Cached.time_it(1)": 4, "Cached.time_it(2)": 8}
    assert found["Cached.peakmem_it(1)"]["value"] < 10**8


def test_each_skip_and_failure_is_laid_on_its_benchmark(tmp_path):
    suite = """
        import os
        class Skips:
            def setup(self): raise NotImplementedError("too slow")
            def time_it(self): pass
            def teardown(self): self.never_made
        class BadTeardown:
            def track_it(self): return 1
            def teardown(self): raise OSError("stuck")
        def time_raises(): raise NotImplementedError("lost")
        def track_nan(): return float("nan")
        def track_text(): return "5"
        def peakmem_crash(): os.kill(os.getpid(), 9)
        def mem_list(): return []
        def timeraw_bad(): return "import missing"
        def timeraw_good(): return "lib.count()", "import lib; print('hello')"
    """
    expected = {
        "Skips.time_it": ("skipped", "too slow"),
        "BadTeardown.track_it": ("failed", "stuck"),
        "time_raises": ("failed", "lost"),
        "track_nan": ("skipped", "NaN"),
        "track_text": ("failed", "not a number"),
        "peakmem_crash": ("failed", "signal 9"),
        "mem_list": ("skipped", "mem_"),
        "timeraw_bad": ("failed", "No module named 'missing'"),
        "timeraw_good": ("ok", ""),
    }
    found = run_alone(tmp_path, suite)
    assert set(found) == set(expected)
    for name, (status, reason) in expected.items():
        assert found[name]["status"] == status and reason in (found[name]["reason"] or "")


@pytest.mark.parametrize(
    "change, status, said",
    [
        (project(run="/usr/bin/python3"), 1, "there is no asv.conf.json here"),
        (project(run="asv run"), 2, "must not start asv itself"),
        ({"bench/asv.conf.json": "{\n// a\n oops"}, 1, "line 3"),
        ({"bench/asv.conf.json": "{}"}, 1, "'benchmarks', is not a folder"),
        ({"bench/speed/image.py": ""}, 1, "has no function or method named time_"),
        ({"bench/speed/new.py": "import missing"}, 1, "No module named 'missing'"),
    ],
)
def test_a_suite_that_cannot_run_says_why(repo, change, status, said):
    repo.commit(project("import lib\ndef time_blur(): lib.blur(1)"))
    repo.write(change)
    done = repo.run_compare(status=status)
    assert said in done.stdout + done.stderr


@with_real_frameworks
def test_the_names_and_skips_are_those_of_the_real_asv(tmp_path):
    suite = SUITE + textwrap.dedent("""
        import abc
        from asv_runner.benchmarks.mark import *

        class Base(abc.ABC):
            params = [object(), object(), int, 1.5]
            @abc.abstractmethod
            def make(self): pass
            def TimeIt(self, thing): lib.spend(1)
        class Real(Base):
            def make(self): pass
        class _Private:
            def time_hidden(self): pass

        def renamed(): return 1
        renamed.benchmark_name = "custom.track_it"
        @skip_benchmark
        def time_never(): pass
        @skip_for_params([(2,)])
        @parameterize({"n": [1, 2, 3]})
        def track_some(n):
            if n == 3:
                raise SkipNotImplemented("not 3")
            return n
    """)
    ours = run_alone(tmp_path, suite, REAL_PYTHON)
    listing = """if True:
        import itertools, json
        from asv_runner._aux import update_sys_path
        from asv_runner.discovery import disc_benchmarks
        update_sys_path("bench/speed")
        print(json.dumps([
            f"{each.name}({', '.join(case)})" if case else each.name
            for each in disc_benchmarks("bench/speed") for case in itertools.product(*each.params)
        ]))
    """
    theirs = json.loads(subprocess.check_output([REAL_PYTHON, "-B", "-c", listing], cwd=tmp_path))
    assert list(ours) == [name.removeprefix("image.") for name in theirs] and len(ours) == 13
    skipped = {name for name, row in ours.items() if row["status"] != "ok"}
    assert skipped == {"track_some(2)", "track_some(3)"}
