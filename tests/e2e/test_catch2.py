"""The catch2 driver, against the real library, on a clock that the program scripts."""
import subprocess
from collections import Counter

import pytest

from support import BUILD, rows, statuses

CATCH2 = BUILD / "catch2"
pytestmark = [
    pytest.mark.only_with_all,
    pytest.mark.skipif(
        not (CATCH2 / "include/catch2").exists(),
        reason="needs Catch2, which tests/run.sh --all installs with micromamba",
    ),
]

# Each line of cases.txt is a test case: its tags, what its benchmarks do, and its name.
SOURCE = r"""
#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <unistd.h>

static long long now_ns;
extern "C" int clock_gettime(clockid_t, timespec *out) noexcept
{
    now_ns += 20000;
    *out = {now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

static std::map<std::string, std::string> scripts;

static void scripted()
{
    std::string name = Catch::getResultCapture().getCurrentTestName();
    if (const char *log = getenv("RUN_LOG"))
        std::ofstream(log, std::ios::app) << name << "\n";
    std::istringstream steps(scripts[name]);
    for (std::string what; std::getline(steps, what, ',');) {
        if (what == "skip")
            SKIP("no device");
        if (what == "wrong" || (what == "flaky" && !std::ifstream("ran").fail()))
            REQUIRE(1 + 1 == 3);
        if (what == "flaky")
            std::ofstream("ran");
        if (what == "wrong" || what == "flaky" || what == "test")
            continue;
        BENCHMARK("run") {
            if (what == "throw")
                throw std::runtime_error("out of memory");
            if (what == "crash")
                raise(SIGSEGV);
            if (what == "kill")
                raise(SIGKILL);
            if (what == "quit")
                _exit(0);
            now_ns += atof(what.c_str()) * 1e6;
        };
    }
}

static struct registration {
    registration()
    {
        std::ifstream cases("cases.txt");
        for (std::string tags, what, name; cases >> tags >> what >> std::ws, getline(cases, name);) {
            auto script = scripts.emplace(name, what).first;
            REGISTER_TEST_CASE(scripted, script->first, *new std::string(tags));
        }
    }
    ~registration()
    {
        if (getenv("FAIL_AT_EXIT"))
            _exit(7);
    }
} all;
"""
ODD = '-[x] a, "b" \\ ~<c> & d'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("catch2") / "bench"
    libraries = [f"-L{CATCH2}/lib", f"-Wl,-rpath,{CATCH2}/lib", "-lCatch2Main", "-lCatch2"]
    command = ["c++", "-xc++", "-", f"-I{CATCH2}/include", "-o", path, *libraries]
    subprocess.run(command, input=SOURCE.encode(), check=True)
    return path


@pytest.fixture
def project(program):
    def files(flags="", config=""):
        suite = f"  - name: s\n    tool: catch2\n    run: {program} {flags}\n"
        return {"kernelpace.yml": f"{config}suites:\n{suite}"}

    return files


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """How often each test case has run."""
    log = tmp_path / "runs"
    monkeypatch.setenv("RUN_LOG", str(log))
    return lambda: Counter(log.read_text().splitlines())


def cases(by_name, **tags):
    lines = (f"{tags.get(name, '[x]')} {what} {name}\n" for name, what in by_name.items())
    return {"cases.txt": "".join(lines)}


def test_hidden_benchmarks_are_found_and_only_unsettled_cases_run_again(repo, project, runs):
    usual = "-r console --benchmark-samples 1000 --order=rand --rng-seed 7 -a"
    tags = {"hidden": "[!benchmark]", "manual": "[.]"}
    same = {"hidden": "30", "unit": "test", "manual": "crash"}
    repo.commit(project(usual) | cases(same | {ODD: "30,60"}, **tags))
    repo.write(cases(same | {ODD: "30,66"}, **tags))
    report = repo.compare(status=1)
    assert statuses(report) == {
        f"{ODD}/run #2": "regression",
        f"{ODD}/run": "untouched",
        "hidden/run": "untouched",
    }
    assert rows(report)[f"{ODD}/run #2"]["head"] == pytest.approx(66e6, rel=1e-3)
    assert runs()["unit"] == 2 < runs()["hidden"] < runs()[ODD]


def test_each_kind_of_failure_fails_only_its_case(repo, project):
    head = {"a": "30", "b": "30,wrong", "c": "throw", "d": "crash", "e": "30", "f": "kill"}
    head |= {"g": "flaky,30", "h": "30"}
    repo.commit(project() | cases(dict.fromkeys(head, "30")))
    repo.write(cases(head))
    found = rows(repo.compare(status=1))
    assert [found[f"{name}/run"]["status"] for name in "aeh"] == ["untouched"] * 3
    causes = {"b": "1 + 1 == 3", "c": "out of memory", "d": "SIGSEGV", "f": "SIGKILL"}
    for name, cause in (causes | {"g": "1 + 1 == 3"}).items():
        row = found[f"{name}/run"]
        assert row["status"] == "failed" and cause in row["reason"], row


@pytest.mark.parametrize(
    "change, config, cause",
    [
        ({"b": "quit"}, "", "the XML is cut short"),
        ({"b": "skip"}, "", None),
        ({"unit": "wrong"}, "", "1 + 1 == 3"),
        ({}, 'env: {FAIL_AT_EXIT: "1"}\n', "exit status 7"),
    ],
)
def test_a_run_whose_times_look_well_can_still_fail(repo, project, change, config, cause):
    both = {"a": "30", "b": "30", "unit": "test"}
    repo.commit(project() | cases(both))
    repo.write(project(config=config) | cases(both | change))
    report = repo.compare(status=1)
    if cause:
        assert any(cause in (row.get("reason") or "") for row in report["benchmarks"])
    else:
        assert statuses(report)["b/run"] == "removed"


def test_the_commands_own_spec_chooses_the_cases(repo, project, runs):
    all_cases = cases({"a": "30", "b": "crash", "c": "crash"}, a="[.perf]", c="[!benchmark]")
    repo.commit(project('"[.perf]"') | all_cases)
    assert statuses(repo.compare("main")) == {"a/run": "untouched"} and set(runs()) == {"a"}
    repo.write(project('"[none]"'))
    assert "ran no BENCHMARK" in str(repo.compare(status=1)["benchmarks"])
