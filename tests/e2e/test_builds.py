"""A build depends on its commit alone, and stops at its first failure."""
import pytest

from namespaces import mount, ran_in_namespaces
from support import rows, script_project, scripted, statuses, times, warnings

# The time that the program reports is a constant that it was compiled with.
PROGRAM = '#include <stdio.h>\n#include "value.h"\nint main(void) { printf("%d a\\n", TIME); }\n'
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(a C)
option(FAST "The fast path" {})
add_executable(program main.c)
target_compile_definitions(program PRIVATE TIME=$<IF:$<BOOL:${{FAST}}>,100,1000>)
"""


def compiled(build, **files):
    project = script_project(f"{build}\n./program >times.txt\n")
    project["kernelpace.yml"] = project["kernelpace.yml"].replace("sh build.sh", "sh -e build.sh")
    return {**project, "main.c": PROGRAM, "value.h": "#define TIME 100\n", **files}


@pytest.mark.parametrize("order", [("readme", "slow"), ("slow", "readme")], ids="-".join)
def test_a_cached_option_does_not_pass_from_one_pull_request_to_the_next(repo, order):
    build = "cmake -B build && cmake --build build && cp build/program ."
    repo.commit(compiled(build) | {"CMakeLists.txt": CMAKE.format("ON"), "value.h": ""})
    repo.commit({"README": "new"}, branch="readme")
    repo.git("checkout", "-q", "main")
    repo.commit({"CMakeLists.txt": CMAKE.format("OFF")}, branch="slow")
    found = {name: repo.compare("main", name, status=None)["conclusion"] for name in order}
    assert found == {"readme": "pass", "slow": "fail"}


def test_a_header_that_the_makefile_omits_is_still_compiled_in(repo):
    repo.commit(compiled("make", Makefile="program: main.c\n\tcc -c main.c && cc main.o -o $@\n"))
    assert repo.compare()["conclusion"] == "pass"
    repo.write({"value.h": "#define TIME 1000\n"})
    assert rows(repo.compare(status=1))["a"]["head"] == 1000


@pytest.mark.parametrize(
    "build",
    [
        "|\n  cc main.c -o program\n  echo done",
        "cc main.c -o program | tee log",
        "cc main.c -o program; echo done",
    ],
)
def test_a_failure_anywhere_in_the_build_fails_it(repo, build):
    repo.commit(scripted(f"build: {build}\n", a=1) | {"main.c": "int main(void) { return 0; }"})
    repo.compare()
    repo.write({"main.c": "nonsense"})
    assert repo.compare(status=1)["cause_code"] == "head_does_not_build"


@pytest.mark.parametrize("run", ["sh bench.sh | tee log", "sh bench.sh; echo done"])
def test_a_crash_anywhere_in_the_run_is_no_improvement(repo, run):
    config = f"suites: [{{name: s, run: '{run}', tool: process}}]"
    repo.commit({"kernelpace.yml": config, "bench.sh": "sleep 0.05"})
    repo.write({"bench.sh": "kill -SEGV $$"})
    assert statuses(repo.compare(status=1)) == {"s": "failed"}


def test_a_finished_build_is_reused_only_for_its_own_tree_and_recipe(repo, tmp_path):
    log = tmp_path / "builds"

    def builds_for(change, *flags, **options):
        log.write_text("")
        repo.write(change)
        repo.compare("main", *flags, **options)
        return len(log.read_text().split())

    repo.commit(script_project(f"echo built >>{log}; test ! -e left; touch left"))
    assert builds_for({}) == 2
    assert builds_for({}) == 0
    assert builds_for({"README": "new"}) == 1
    assert builds_for({}, env={"CFLAGS": "-O0"}) == 2


def test_what_a_benchmark_leaves_or_changes_does_not_reach_the_next_job(repo):
    repo.commit(script_project("echo 100 a >times.txt", bench="echo run >>runs"))
    work = repo.path.parent / "work"
    repo.compare("main", "--work", work)
    runs = (work / "head/source/runs").read_text()
    assert "is built already" in repo.run_compare("main", "--work", work).stderr
    assert (work / "head/source/runs").read_text() == runs

    (work / "head/source/times.txt").write_text("900 a\n")
    assert rows(repo.compare("main", "--work", work))["a"]["head"] == 100


@pytest.mark.parametrize("broken", [1, 11])
def test_a_base_that_does_not_build_gives_way_to_its_nearest_ancestor_that_does(repo, broken):
    repo.commit(scripted("build: test ! -e broken\n", a=1000))
    good = repo.commit(times(a=100))
    for number in range(broken):
        repo.commit({"broken": str(number)})
    repo.write({"broken": None, **times(a=1000)})
    report = repo.compare(status=1)
    assert (statuses(report), report["base"]["commit"]) == ({"a": "regression"}, good)
    assert warnings(report)["base_fallback"]["used"] == good


def test_a_base_whose_build_fails_by_chance_is_built_again(repo, tmp_path):
    flaky = f"case $PWD in */base/*) test -e {tmp_path}/tried || ! touch {tmp_path}/tried; esac"
    repo.commit(script_project(flaky))
    repo.write(times(a=1000))
    assert statuses(repo.compare(status=1)) == {"a": "regression"}


def test_a_network_that_fails_under_the_base_leaves_the_job_incomplete(repo):
    repo.commit(script_project("case $PWD in */base/*) echo Could not resolve host; exit 1; esac"))
    assert repo.compare(status=3)["cause_code"] == "base_unavailable"


@pytest.mark.only_with_all
def test_a_disk_that_fills_under_the_base_leaves_the_job_incomplete(request, tmp_path, repo):
    if ran_in_namespaces(request, tmp_path):
        return
    (tmp_path / "disk").mkdir()
    mount("-t", "tmpfs", "-o", "size=30M", "tmpfs", tmp_path / "disk")
    repo.commit(script_project("head -c 20M /dev/zero >program || { rm program; exit 1; }"))
    repo.write(times(a=1000))
    report = repo.compare("main", "--work", tmp_path / "disk", status=3)
    assert (report["conclusion"], report["cause_code"]) == ("incomplete", "base_unavailable")


def test_only_a_build_that_wanted_the_network_is_told_how_to_get_it(server, repo, start_runner):
    base = repo.commit(script_project("true"))
    start_runner(server)
    for said, is_advised in (("error: expected ;", False), ("Could not resolve host", True)):
        head = repo.commit({"build.sh": f"echo '{said}'; exit 1"})
        error = server.report(server.queue(base, head))["head"]["error"]
        assert ("--build-network" in error) == is_advised


def test_words_about_a_full_disk_are_no_full_disk(server, repo, start_runner):
    base = repo.commit(script_project("true"), message="Handle: Disk quota exceeded")
    start_runner(server)
    assert server.report(server.queue(base, base))["conclusion"] == "pass"
    head = repo.commit({"build.sh": "echo Disk quota exceeded; exit 1"})
    assert server.report(server.queue(base, head))["cause_code"] == "head_does_not_build"
    job = server.report(server.queue(base, base))["job"]
    assert f"the base, {base[:7]}, is built already" in server.job_log(job)


def test_a_long_log_keeps_its_start_and_its_end(server, repo, start_runner):
    build = "echo the start; yes filler | head -c 7000000; echo the error; exit 1"
    head = repo.commit(script_project(build))
    start_runner(server)
    job = server.report(server.queue(head, head))["job"]
    log = ""
    while piece := server.get(f"/jobs/{job}/log?offset={len(log)}").text:
        log += piece
    assert "the start" in log[:1000] and "the error" in log[-1000:]
    assert "bytes are left out here" in log and len(log) < 6e6


@pytest.mark.parametrize("cache", ["$HOME/.cache", "$XDG_CACHE_HOME", "$TORCH_EXTENSIONS_DIR"])
def test_neither_side_runs_what_the_other_compiled_on_demand(repo, tmp_path, monkeypatch, cache):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path / "extensions"))
    (tmp_path / ".settings").touch()
    (tmp_path / "cache/pip").mkdir(parents=True)
    build = "test -e ~/.settings && test -d ~/.cache/pip"
    compile_once = f"mkdir -p {cache}/lib && cp -n times.txt {cache}/lib; cd {cache}/lib"
    repo.commit(script_project(build, compile_once))
    repo.write({"times.txt": "200 a\n"})
    assert statuses(repo.compare(status=1)) == {"a": "regression"}
