"""The google-benchmark driver, against the real library. Times are scripted through manual time."""
import subprocess
from collections import Counter

import pytest

from support import rows, statuses, warnings

# Registers a benchmark for each line of times.txt, as support.SCRIPTED_BENCH does.
SOURCE = r"""
#include <benchmark/benchmark.h>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <unistd.h>

static void scripted(benchmark::State &state, std::string name, std::string what)
{
    static bool poisoned;
    if (const char *log = getenv("RUN_LOG"))
        std::ofstream(log, std::ios::app) << getpid() << " " << name << "\n";
    if (what == "crash" || (what == "victim" && poisoned))
        raise(SIGSEGV);
    poisoned |= what == "poison";
    if (what == "hang")
        sleep(600);
    if (what == "error")
        state.SkipWithError("no such device");
    double us = atof(what.c_str());
    for (auto _ : state)
        state.SetIterationTime((us ? us : 1003) * 1e-6);
    state.SetBytesProcessed(state.iterations() * 4096);
}

int main(int argc, char **argv)
{
    std::ifstream times("times.txt");
    for (std::string what, name; times >> what >> std::ws && std::getline(times, name);)
        benchmark::RegisterBenchmark(name.c_str(), scripted, name, what)->UseManualTime();
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
    return getenv("FAIL_AT_EXIT") ? 7 : 0;
}
"""
ODD = "BM<std::pair<int, a*>[2]>/(x|y)+{$^.}\\?"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("google") / "bench"
    subprocess.run(
        ["c++", "-xc++", "-", "-o", path, "-lbenchmark", "-pthread"],
        input=SOURCE.encode(),
        check=True,
    )
    return path


@pytest.fixture
def project(program):
    def files(flags="", config="", suite=""):
        return {
            "kernelpace.yml": f"{config}suites:\n  - name: s\n    tool: google-benchmark\n"
            f"    run: {program} {flags}\n{suite}"
        }

    return files


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """In how many processes each benchmark has run."""
    log = tmp_path / "runs"
    monkeypatch.setenv("RUN_LOG", str(log))
    return lambda: Counter(line.split(" ", 1)[1].strip() for line in set(log.open()))


def times(by_name):
    return {"times.txt": "".join(f"{time} {name}\n" for name, time in by_name.items())}


def short(by_name):
    return {name.removesuffix("/manual_time"): value for name, value in by_name.items()}


def test_only_unsettled_benchmarks_run_again(repo, project, runs):
    usual = "--benchmark_min_time=100 --benchmark_report_aggregates_only=true --benchmark_out=x"
    repo.commit(project(usual) | times({"a": 1003, ODD: 1003, "a_mean": 1003}))
    repo.write(times({"a": 1003, ODD: 1110.7, "a_mean": 1003}))
    report = repo.compare(status=1)
    assert short(statuses(report)) == {ODD: "regression", "a": "untouched", "a_mean": "untouched"}
    assert report["impact"] == pytest.approx(1003 / 1110.7 - 1)
    # Beyond its pairs, the regression runs once more on each side, to be explained.
    assert runs() == {ODD: 2 * 17, "a": 2 * 8, "a_mean": 2 * 8}


def test_an_error_a_crash_and_a_hang_fail_only_their_benchmark(repo, project):
    repo.commit(project(suite="    timeout: 3s\n") | times(dict.fromkeys("abcdef", 1003)))
    repo.write(times({"a": 1003, "b": "error", "c": "crash", "d": 1003, "e": "hang", "f": 1003}))
    found = short(rows(repo.compare(status=1)))
    assert [found[name]["status"] for name in "adf"] == ["untouched"] * 3 and len(found) == 6
    for name, cause in {"b": "no such device", "c": "SIGSEGV", "e": "timed out"}.items():
        assert found[name]["status"] == "failed" and cause in found[name]["reason"]


def test_a_crash_that_no_benchmark_repeats_alone_still_fails(repo, project):
    repo.commit(project() | times({"a": 1003, "b": 1003}))
    repo.write(times({"a": "poison", "b": "victim"}))
    assert "SIGSEGV" in rows(repo.compare(status=1))["s (the whole suite)"]["reason"]


def test_the_exit_status_counts_though_the_file_looks_well(repo, project):
    repo.commit(project() | times({"a": 1003}))
    repo.write(project(config='env: {FAIL_AT_EXIT: "1"}\n'))
    assert "exit status 7" in repo.compare(status=1)["benchmarks"][0]["reason"]


def test_filters_and_ignore_narrow_the_users_own_filter(repo, project, runs):
    files = project("--benchmark_filter=^io", 'benchmarks:\n  "io_net*": {ignore: true}\n')
    repo.commit(files | times({"io_disk": 1003, "io_net": "crash", "io_2": "hang", "cpu": "crash"}))
    report = repo.compare("main", "--filter", "io_???*/manual_time")
    assert short(statuses(report)) == {"io_disk": "untouched", "io_net": "ignored"}
    assert set(runs()) == {"io_disk"}


def test_names_too_long_for_one_command_line_go_in_chunks(repo, project):
    names = [f"{number}_{'x' * 3000}" for number in range(60)]
    repo.commit(project() | times(dict.fromkeys(names, 1003)))
    report = repo.compare()
    assert report["counts"]["untouched"] == 60 and "budget_reached" not in warnings(report)


def test_a_name_that_is_registered_twice_is_two_benchmarks(repo, project):
    repo.commit(project() | {"times.txt": "1003 a\n1003 a\n"})
    repo.write({"times.txt": "1003 a\n1110.7 a\n"})
    assert statuses(repo.compare(status=1)) == {
        "a/manual_time #2": "regression",
        "a/manual_time": "untouched",
    }
