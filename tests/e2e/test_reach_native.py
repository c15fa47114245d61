"""Which benchmarks of a compiled harness program a change reaches. Every time here is scripted."""
import json

import pytest

from support import NVCC, pull_event, rows, statuses, write_program

# The real harness, on a clock that only the benchmarks move.
BENCH = r"""
#include <kernelpace.h>
#include <pthread.h>
#include <signal.h>
#include "work.h"
static int64_t now_ns;
static int64_t scripted_now(void) { return now_ns; }
static void *in_thread(void *ns) { *(int *)ns = threaded(); return NULL; }
static int by_thread(void) {
    int ns;
    pthread_t thread;
    sigset_t blocked;
    sigemptyset(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_create(&thread, NULL, in_thread, &ns);
    pthread_join(thread, NULL);
    return ns;
}
static void run(kp_state *state) {
    int (*work)(void) = (int (*)(void))kp_data(state);
    while (kp_next(state))
        now_ns += 1000L * work();
    int (*volatile then)(void) = afterwards;
    if (work == shared_too)
        then();
}
static void define(kp_suite *suite) {
    kp_set_data(kp_add(suite, "first", NULL, run), first);
    kp_set_data(kp_add(suite, "scaled", NULL, run), scaled);
    kp_set_data(kp_add(suite, "looked_up", NULL, run), looked_up);
    kp_set_data(kp_add(suite, "shared", NULL, run), shared);
    kp_set_data(kp_add(suite, "shared_too", NULL, run), shared_too);
    kp_set_data(kp_add(suite, "cached", NULL, run), cached);
    kp_set_data(kp_add(suite, "cached_too", NULL, run), cached);
    kp_set_data(kp_add(suite, "by_thread", NULL, run), by_thread);
}
int main(int argc, char **argv) {
    kp__process process = {argc, argv, stdout, stderr, {scripted_now, 1}, kp__restart};
    return kp__main(&process, define);
}
"""
HEADER = """
int first(void), scaled(void), looked_up(void), shared(void), shared_too(void), cached(void);
int threaded(void), afterwards(void);
"""
WORK = """
#define APART __attribute__((noipa))
static APART int same(int x) { return x; }
static int extra;
__attribute__((constructor)) static void start(void) { extra = same(0); }
int first(void) { return same(100); }
int scaled(void) { return same(100) * 1.5; }
static const int table[] = {100, 110, 120};
int looked_up(void) { return table[same(1)] + extra; }
static inline int inlined(void) { return same(300); }
static APART int common(void) { return same(400); }
int shared(void) { return common() + inlined(); }
int shared_too(void) { return common() + inlined() + 1; }
static APART int tune(void) { return same(500); }
int cached(void) { static int known; return known ? known : (known = tune()); }
int threaded(void) { return same(600); }
int afterwards(void) { return same(700); }
"""
ALL = set("first scaled looked_up shared shared_too cached cached_too by_thread".split())
# Optimising the harness takes most of a test's time, so only a few do.
ALL_OPTIMISED = "cc -O2 bench.c work.c -o bench -lm -pthread"
PROGRAM = "cc -c bench.c && cc -O2 bench.o work.c -o bench -lm -pthread"
LIBRARY = (
    "cc -O2 -shared -fPIC work.c -o libwork.so && "
    "cc -c bench.c && cc bench.o -o bench -L. -lwork -Wl,-rpath,'$ORIGIN' -lm -pthread"
)
LONGER = "return same(100); }", "return same(100) + same(50) * same(2) - same(0); }"
each_build = pytest.mark.parametrize(
    "build",
    [PROGRAM, pytest.param(LIBRARY, marks=pytest.mark.only_with_all)],
    ids=["program", "library"],
)


@pytest.fixture(autouse=True)
def unexplained(tmp_path, monkeypatch):
    """Callgrind would take longer than the verdicts, which do not depend on it."""
    write_program(tmp_path / "bin/valgrind", "exit 1")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")


def commits(repo, *edits, build=PROGRAM, run="./bench", both=("", "")):
    files = {
        "kernelpace.yml": f"build: sh build.sh\nsuites:\n  - name: s\n    run: {run}\n",
        "build.sh": build,
        "bench.c": BENCH.replace(*both),
        "work.h": HEADER,
        "work.c": WORK,
    }
    base = repo.commit(files)
    for old, new in edits:
        assert old in "".join(files.values())
        files = {name: text.replace(old, new) for name, text in files.items()}
    return base, repo.commit(files, branch="change")


def outcome(report):
    """The benchmarks that were measured in full, and those of them that got slower."""
    spared = {
        name
        for name, row in rows(report).items()
        if "it enters no changed function" in (row.get("reason") or "")
    }
    assert set(rows(report)) == ALL
    assert set(statuses(report).values()) <= {"untouched", "regression"}
    return ALL - spared, {name for name, said in statuses(report).items() if said == "regression"}


@each_build
@pytest.mark.parametrize(
    "edit, slower",
    [
        (LONGER, {"first"}),
        (("1.5", "2.5"), {"scaled"}),
        (("same(300)", "same(900)"), {"shared", "shared_too"}),
        (("same(400)", "same(900)"), {"shared", "shared_too"}),
        (("same(500)", "same(900)"), {"cached", "cached_too"}),
        (("same(600)", "same(900)"), {"by_thread"}),
    ],
    ids=["longer", "constant", "inlined", "entered_twice", "cached", "thread"],
)
def test_only_what_enters_a_change_is_measured(repo, build, edit, slower):
    commits(repo, edit, build=build)
    assert outcome(repo.compare(status=1)) == (slower, slower)


def test_what_is_entered_after_the_timings_counts(repo):
    commits(repo, ("same(700)", "same(900)"))
    assert outcome(repo.compare()) == ({"shared_too"}, set())


@each_build
@pytest.mark.parametrize(
    "edit", [("110", "220"), ("extra = same(0)", "extra = same(110)")], ids=["table", "initialiser"]
)
@pytest.mark.only_with_all
def test_changed_data_reaches_everything(repo, build, edit):
    commits(repo, edit, build=build)
    assert outcome(repo.compare(status=1)) == (ALL, {"looked_up"})


def test_a_compiler_flag_reaches_everything(repo):
    commits(repo, ("-O2", "-O1"), build=ALL_OPTIMISED)
    assert outcome(repo.compare()) == (ALL, set())


@pytest.mark.only_with_all
@pytest.mark.parametrize(
    "how, said",
    [
        ({"build": PROGRAM + " -s"}, "bench (it is stripped)"),
        ({"build": PROGRAM + " -static"}, "bench (it is not position-independent)"),
        ({"run": "env -u LD_PRELOAD ./bench"}, "could not be followed as it ran"),
        (
            {"both": ("    kp__process", "signal(SIGTRAP, SIG_IGN); kp__process")},
            "could not be followed as it ran",
        ),
    ],
    ids=["stripped", "static", "scrubbed", "own_handler"],
)
def test_a_program_that_cannot_be_followed_is_measured_in_full(repo, how, said):
    commits(repo, LONGER, **how)
    done = repo.run_compare("main", "--json", status=1)
    assert outcome(json.loads(done.stdout)) == (ALL, {"first"})
    assert said in done.stderr


def test_a_trap_that_kills_a_thread_fails_no_benchmark(repo):
    commits(repo, ("same(600)", "same(900)"), both=("sigemptyset", "sigfillset"))
    assert outcome(repo.compare(status=1)) == (ALL, {"by_thread"})


def test_a_library_that_is_opened_late_reaches_everything(repo):
    opening = 'void *dlopen(const char *, int); dlopen("./late.so", 2); kp__process'
    build = f"{PROGRAM} && echo 'int late(void) {{ return 41; }}' | cc -shared -xc - -o late.so"
    commits(repo, ("return 41", "return 42"), build=build, both=("    kp__process", opening))
    assert outcome(repo.compare()) == (ALL, set())


def test_wrappers_and_a_fortified_build_are_followed(repo):
    build = ALL_OPTIMISED + " -D_FORTIFY_SOURCE=3"
    commits(repo, LONGER, build=build, run="cd . && timeout 600 ./bench | cat")
    assert outcome(repo.compare(status=1)) == ({"first"}, {"first"})


@each_build
def test_it_works_in_the_sandbox(server, repo, start_runner, build):
    start_runner(server)
    base, head = commits(repo, LONGER, build=build)
    assert server.deliver("pull_request", pull_event(base, head)).status == 202
    report = server.report(1)
    assert outcome(report) == ({"first"}, {"first"})
    assert "kernelpace-traps" not in json.dumps(report)


CUDA_PROJECT = {
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.18)
project(p C CXX CUDA)
add_executable(bench bench.c work.c more.cpp kernels.cu)
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
set_target_properties(bench PROPERTIES CUDA_ARCHITECTURES 90)
""",
    "more.cpp": "namespace { const char *file = __FILE__; } const char *more() { return file; }",
    # With no GPU a launch fails, which the benchmarks ignore.
    "kernels.cu": """
static __global__ void one(float *p) { *p *= 3.5f; }
namespace { __global__ void two(float *p) { *p += 4.5f; } }
extern "C" int launch_one(void) { return cudaLaunchKernel((void *)one, 1, 1, 0, 0, 0); }
extern "C" int launch_two(void) { return cudaLaunchKernel((void *)two, 1, 1, 0, 0, 0); }
""",
}


@pytest.mark.only_with_all
@pytest.mark.skipif(not NVCC, reason="needs nvcc")
def test_a_cuda_project_is_spared_as_a_whole_or_by_kernel(repo):
    """With no sandbox, the sides are built at different paths, which nvcc writes into its code."""

    def report_on(files):
        repo.commit(files, branch="change")
        return repo.compare()

    repo.write(CUDA_PROJECT)
    build = f"cmake . -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_CUDA_COMPILER={NVCC} && make"
    in_run = "    while (kp_next(state))"
    launch = """int launch_one(void), launch_two(void);
        int (*volatile launch)(void) = work == first ? launch_one : launch_two;
        launch();"""
    commits(repo, build=build, both=(in_run, launch + in_run))
    unchanged = rows(report_on({"more.cpp": CUDA_PROJECT["more.cpp"] + " // A comment."}))
    assert {row["reason"] for row in unchanged.values()} == {
        "the one file that its suite reads has not changed"
    }
    edited = CUDA_PROJECT["kernels.cu"].replace("3.5f", "5.5f")
    assert outcome(report_on({"kernels.cu": edited})) == ({"first"}, set())
