"""What a verdict costs where a change reaches little, and where it reaches everything.

Usage: reach.py KERNELPACE RELEASE CASE [REPORTS]
RELEASE is the executable of commit 71f6164. The cases are unread, python, native and everything.
All times are real, and on the CPU."""
import collections
import fcntl
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from repository import make_repository

PYTEST = {"name": "python", "tool": "pytest-benchmark", "run": "/usr/bin/python3 -m pytest"}
# The machine's other plugins would only slow each start.
ENV = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}

NATIVE = """
#include <kernelpace.h>

static void work(kp_state *state)
{{
    long steps = kp_int(state, "steps") * {percent} / 100, x = 1;
    while (kp_next(state))
        for (long step = 0; step < steps; step++) {{
            x = x * 5 % 1000003;
            kp_keep(&x);
        }}
}}

KP_MAIN(suite)
{{
    kp_axis(kp_add(suite, "work", NULL, work), "steps", "2000 4000 8000 16000 32000");
}}
"""
MAKEFILE = """
all: $(patsubst %.c,bin/%,$(wildcard *.c))
bin/%: %.c
\tmkdir -p bin && $(CC) -O2 -falign-functions=64 $< -o $@ -lm
"""

FUNCTION = """
def function_{index}(size):
    return sum(range(size * {percent} // 100){more})
"""
LARGE_SUITE = """
import os, time, pytest, library

# A start-up of 5 s, which waits as a disk or a driver does, or else computes.
if os.path.exists({computing!r}):
    while time.process_time() < 5:
        pass
else:
    time.sleep(5)

@pytest.mark.parametrize("size", [2000, 4000, 8000, 16000, 32000])
@pytest.mark.parametrize("index", range(79))
def test_work(benchmark, index, size):
    benchmark(getattr(library, f"function_{{index}}"), size)

@pytest.mark.parametrize("size", [4, 5, 6, 7, 8])
def test_slow(benchmark, size):
    benchmark(library.function_79, size * 10**6)
"""

# Each does `count` equal parts of work, so that more of them is a known slowdown.
WORKLOADS = """
import hashlib, json, re, zlib
import numpy

EXTRA = {extra}
TEXT = " ".join(f"word{{index * 7 % 101}}" for index in range(60))
RECORD = {{str(index): [index, 0.5 * index] for index in range(12)}}
NUMBERS = [index * 7919 % 1009 for index in range(200)]
VECTOR, MATRIX = numpy.linspace(0, 1, 4000), numpy.ones((24, 24))
PARTS = {{
    "loop": lambda: [number * 3 for number in NUMBERS],
    "dict": lambda: {{number: number for number in NUMBERS}},
    "sort": lambda: sorted(NUMBERS),
    "json": lambda: json.dumps(RECORD),
    "regex": lambda: re.findall(r"\\d+", TEXT),
    "format": lambda: ",".join(map(str, NUMBERS)),
    "sha": lambda: hashlib.sha256(VECTOR).digest(),
    "zlib": lambda: zlib.crc32(VECTOR),
    "exp": lambda: numpy.exp(VECTOR),
    "cumsum": lambda: VECTOR.cumsum(),
    "einsum": lambda: numpy.einsum("ij,jk->ik", MATRIX, MATRIX),
    "where": lambda: numpy.where(VECTOR > 0.5, VECTOR, 0),
}}

def run(name):
    part = PARTS[name]
    for _ in range(20 + EXTRA):
        part()
"""
SMALL_SUITE = """
import pytest, workloads

@pytest.mark.parametrize("name", workloads.PARTS)
def test_work(benchmark, name):
    benchmark(workloads.run, name)
"""


class Project:
    def __init__(self, folder, config, branches):
        self.folder = folder
        common = {"kernelpace.yml": json.dumps({"budget": "2h", **config})}
        make_repository(folder / "repo", {name: common | files for name, files in branches.items()})

    def compare(self, program, base, head, work):
        places = ["--repo", self.folder / "repo", "--work", self.folder / work]
        done = subprocess.run(
            [program, "compare", base, head, "--json", *places],
            capture_output=True,
            text=True,
            env={**os.environ, "KERNELPACE_LOCK_DIR": str(self.folder)},
        )
        if not done.stdout:
            sys.exit(done.stderr)
        return json.loads(done.stdout)


def judge(label, report, is_planted, release=None):
    """Prints the verdicts. True if they are all right, and took a tenth of the release's time."""
    planted = [row for row in report["benchmarks"] if is_planted(row)]
    others = [row for row in report["benchmarks"] if not is_planted(row)]
    found = sum(row["status"] == "regression" for row in planted)
    rest = collections.Counter(
        "unaffected" if row["evidence"] == "unaffected" else row["status"] for row in others
    )
    share = report["measuring_s"] / release["measuring_s"] if release else 1
    print(
        f"{label}: {report['measuring_s']:.1f} s, {share:.1%} of the release's; "
        f"{found} of {len(planted)} found; the rest {dict(rest)}",
        flush=True,
    )
    return found == len(planted) and set(rest) <= {"unaffected", "untouched"} and share <= 0.1


def native_project(folder, count):
    files = {f"suite_{index}.c": NATIVE.format(percent=100) for index in range(count)}
    files |= {"Makefile": MAKEFILE, "README.md": "Old."}
    branches = {
        "main": files,
        "slower": files | {"suite_0.c": NATIVE.format(percent=110)},
        "readme": files | {"README.md": "New."},
    }
    return Project(folder, {"build": "make -j2", "suites": [{"each": "bin/*"}]}, branches)


def unread(ours, release, folder):
    """With no path rules. The base has had its job, as the default branch does after a push."""
    project = native_project(folder, 4)
    before = project.compare(release, "main", "readme", "release")
    project.compare(ours, "main", "main", "ours")
    with open(folder / "kernelpace-cpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        started = time.monotonic()
        report = project.compare(ours, "main", "readme", "ours")
        whole_s = time.monotonic() - started
    print(f"With the lock held by another, the job took {whole_s:.1f} s, its build included.")
    judge("71f6164", before, lambda row: False)
    return judge("Now", report, lambda row: False, before) and whole_s < 10


def native(ours, release, folder):
    project = native_project(folder, 40)

    def is_planted(row):
        return row["suite"] == "suite_0"

    before = project.compare(release, "main", "slower", "release")
    judge("71f6164", before, is_planted)
    met = True
    for label in ("With no records", "With the records of an earlier job"):
        met &= judge(label, project.compare(ours, "main", "slower", "ours"), is_planted, before)
    return met


def python(ours, release, folder):
    def files(changes):
        functions = [{"index": index, "percent": 100, "more": ""} for index in range(80)]
        text = "".join(FUNCTION.format(**it | changes.get(it["index"], {})) for it in functions)
        suite = LARGE_SUITE.format(computing=str(folder / "computing"))
        return {"library.py": text, "test_work.py": suite}

    def is_planted(row):
        return row["params"].get("index") == "40"

    branches = {"main": files({}), "slower": files({40: {"percent": 110}, 60: {"more": ", 0"}})}
    project = Project(folder, {"env": ENV, "suites": [PYTEST]}, branches)
    waiting = project.compare(ours, "main", "slower", "waiting")
    (folder / "computing").touch()
    computing = project.compare(ours, "main", "slower", "ours")
    print(f"Now: {waiting['measuring_s']:.1f} s and {computing['measuring_s']:.1f} s.", flush=True)
    # It starts one process at a time, so it is all one to it what a start-up does.
    (folder / "computing").unlink()
    before = project.compare(release, "main", "slower", "release")
    judge("71f6164", before, is_planted)
    met = judge("With a start-up that waits", waiting, is_planted, before)
    label = f"With one that computes, on {len(os.sched_getaffinity(0))} cores"
    return judge(label, computing, is_planted, before) and met


def everything(ours, release, folder, reports=10):
    """The constant that both heads change is the module's own, and so reaches every benchmark."""
    extras = {"main": "0", "slower": "1", "same": "1 - 1"}
    branches = {
        name: {"workloads.py": WORKLOADS.format(extra=extra), "test_work.py": SMALL_SUITE}
        for name, extra in extras.items()
    }
    env = {**ENV, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    project = Project(folder, {"env": env, "suites": [PYTEST]}, branches)
    seen = collections.defaultdict(collections.Counter)
    for index in range(int(reports)):
        # The release takes longer, and only its time is needed.
        for label, program in [("Now", ours), ("71f6164", release)][: 2 if index % 5 == 0 else 1]:
            slower = project.compare(program, "main", "slower", label)
            same = project.compare(program, "main", "same", label)
            seen[label].update(
                reports=1,
                rows=len(slower["benchmarks"]),
                found=slower["counts"]["regression"],
                alarms=int(same["conclusion"] in ("fail", "incomplete")),
                seconds=slower["measuring_s"] + same["measuring_s"],
            )
    for label, each in seen.items():
        each["mean_s"] = each["seconds"] / 2 / each["reports"]
        print(
            f"{label}: {each['found']} of {each['rows']} slowdowns of 5% found; "
            f"{each['alarms']} of {each['reports']} reports with no change alarmed; "
            f"{each['mean_s']:.1f} s a report"
        )
    now, share = seen["Now"], seen["Now"]["mean_s"] / seen["71f6164"]["mean_s"]
    print(f"That is {share:.0%} of the release's time.")
    is_right = now["found"] >= 0.8 * now["rows"] and now["alarms"] < 0.01 * now["reports"]
    return is_right and share <= 0.5


with tempfile.TemporaryDirectory() as scratch:
    case = {each.__name__: each for each in (unread, python, native, everything)}[sys.argv[3]]
    programs = map(os.path.abspath, sys.argv[1:3])
    sys.exit(not case(*programs, Path(scratch), *sys.argv[4:]))
