"""The nvbench driver, against a stand-in for the releases of 2022, 2023 and today."""
import json
from collections import Counter

import pytest

from support import TOP, rows, statuses

PROGRAM = "#!/usr/bin/python3 -IS\n" + (TOP / "tests/support/nvbench_standin.py").read_text()
SIZES = {"N": {"type": "int64", "pow2": True, "values": [10, 20]}}
TYPES = {"T": {"type": "type", "values": ["U8", "F32"]}}
every_era = pytest.mark.parametrize("year", [2022, 2023, 2026])


def suite(*benchmarks, year=2026):
    return {"suite.json": json.dumps({"year": year, "benchmarks": benchmarks})}


def copy(special=None, **more):
    return {"name": "copy", "axes": TYPES | SIZES, "us": 10, "except": special or {}, **more}


def project(run="./bench", config=""):
    return {
        "bench": PROGRAM,
        "kernelpace.yml": f"{config}suites:\n  - name: s\n    tool: nvbench\n    run: {run}\n",
    }


def not_untouched(report):
    return {name: status for name, status in statuses(report).items() if status != "untouched"}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """How often each state has run."""
    log = tmp_path / "runs"
    monkeypatch.setenv("RUN_LOG", str(log))
    return lambda: Counter(line.split(" ", 1)[1].strip() for line in log.open())


@every_era
def test_only_unsettled_states_run_again(repo, runs, year):
    repo.commit(project() | suite(copy(), year=year))
    repo.write(suite(copy({"T=F32 N=2^20": 11}), year=year))
    report = repo.compare(status=1)
    assert not_untouched(report) == {"copy [Device=0 T=F32 N=2^20]": "regression"}
    slower = report["benchmarks"][0]
    assert (slower["instrument"], slower["params"]["N"]) == ("gpu_time", "1048576")
    assert slower["change"] == pytest.approx(10 / 11 - 1, abs=1e-5)
    # Beyond its pairs, the regression runs once more on each side, to be explained.
    assert runs() == {
        "copy T=F32 N=2^20": 2 * 17,
        **{f"copy {state}": 2 * 8 for state in ("T=U8 N=2^10", "T=U8 N=2^20", "T=F32 N=2^10")},
    }


@every_era
def test_exceptions_skips_and_crashes_fail_only_their_state(repo, year):
    repo.commit(project() | suite(copy(), year=year))
    trouble = {"T=U8 N=2^10": "throw", "T=U8 N=2^20": "crash", "T=F32 N=2^10": "skip"}
    repo.write(suite(copy(trouble), year=year))
    report = repo.compare(status=1)
    reasons = [row.get("reason") for _, row in sorted(rows(report).items())]
    assert [status for _, status in sorted(statuses(report).items())] == [
        "skipped",
        "untouched",
        "failed",
        "failed",
    ]
    assert "bad size" in reasons[2] and "SIGSEGV" in reasons[3]


def test_states_that_only_the_list_names_are_on_the_gpu(repo):
    config = 'benchmarks:\n  "*T=F32*": {ignore: true}\n'
    repo.commit(project(config=config) | suite(copy({"T=U8 N=2^20": "crash"})))
    report = repo.compare(status=None)
    assert sorted((row["status"], row["device"]) for row in report["benchmarks"]) == [
        ("failed", "gpu"),
        ("ignored", "gpu"),
        ("ignored", "gpu"),
        ("untouched", "gpu"),
    ]


@pytest.mark.parametrize(
    "other, spelt",
    [
        ({"BlockSize": {"type": "int64", "pow2": True, "values": [7]}}, "BlockSize=2^7"),
        ({"Block Size": {"type": "int64", "pow2": True, "values": [7]}}, "Block Size=2^7"),
        ({"Note": {"type": "string", "values": ["a Size=2^7"]}}, "Note=a Size=2^7"),
    ],
)
def test_a_plain_axis_stays_plain_beside_a_power_of_two(repo, runs, other, spelt):
    axes = other | {"Size": {"type": "int64", "values": [2, 100, 128]}} | SIZES
    repo.commit(project() | suite({"name": "my copy", "axes": axes, "us": 10}))
    states = [f"{spelt} Size={size} N=2^{n}" for size in (2, 100, 128) for n in (10, 20)]
    assert statuses(repo.compare()) == {f"my copy [Device=0 {s}]": "untouched" for s in states}
    assert set(runs()) == {f"my copy {state}" for state in states}


def test_a_crash_leaves_close_floats_their_names(repo):
    scale = {"name": "scale", "axes": {"F": {"type": "float64", "values": [1.0, 2.0, 1.000001]}}}
    repo.commit(project() | suite(scale | {"us": 10}))
    repo.write(suite(scale | {"us": 10, "except": {"F=2": "crash"}}))
    assert statuses(repo.compare(status=1)) == {
        "scale [Device=0 F=1]": "untouched",
        "scale [Device=0 F=1.000001]": "untouched",
        "scale [Device=0 F=2]": "failed",
    }


def test_a_state_without_a_device_has_one_name_in_the_list_and_in_a_run(repo):
    repo.commit(project() | suite(copy(), copy(name="parse", cpu_only=True)))
    repo.write(suite(copy(), copy({"T=U8 N=2^10": "crash"}, name="parse", cpu_only=True)))
    report = repo.compare(status=1)
    assert not_untouched(report) == {"parse [T=U8 N=2^10]": "failed"}
    crashed = rows(report)["parse [T=U8 N=2^10]"]
    assert (crashed["instrument"], crashed["device"]) == ("wall_time", "cpu")
    name = "parse [T=F32 N=2^20]"
    assert statuses(repo.compare("main", "--filter", name)) == {name: "untouched"}


def test_the_commands_own_values_may_hold_colons(repo, runs):
    slices = {"name": "slice", "axes": {"S": {"type": "string", "values": ["all"]}}, "us": 10}
    repo.commit(project(json.dumps("./bench -a 'S=[0:4,4:8]'")) | suite(slices))
    assert repo.compare()["counts"]["untouched"] == 2
    assert set(runs()) == {"slice S=0:4", "slice S=4:8"}


@pytest.mark.parametrize(
    "year, config, expected",
    [(2023, "", "EAGER"), (2023, "env: {CUDA_MODULE_LOADING: LAZY}\n", "LAZY"), (2026, "", "")],
)
def test_only_old_releases_load_eagerly_unless_the_user_says_otherwise(
    repo, tmp_path, monkeypatch, year, config, expected
):
    monkeypatch.delenv("CUDA_MODULE_LOADING", raising=False)
    seen = tmp_path / "seen"
    command = f'echo "$CUDA_MODULE_LOADING" >{seen}; ./bench'
    repo.commit(project(json.dumps(command), config) | suite(copy(), year=year))
    report = repo.compare(status=None)
    assert seen.read_text().strip() == expected
    assert set(statuses(report).values()) == {"failed" if expected == "LAZY" else "untouched"}


@every_era
def test_the_usual_command_keeps_its_selection_and_loses_its_long_run(repo, runs, year):
    command = "./bench -d all --min-time 3 -b copy -a 'N[pow2]=[4,5]' -a T=U8 2>&1 | cat # all"
    repo.commit(project(json.dumps(command)) | suite(copy(), copy(name="other"), year=year))
    assert statuses(repo.compare()) == {
        "copy [Device=0 T=U8 N=2^4]": "untouched",
        "copy [Device=0 T=U8 N=2^5]": "untouched",
    }
    assert set(runs()) == {"copy T=U8 N=2^4", "copy T=U8 N=2^5"}


def test_states_that_flags_cannot_name_are_still_measured(repo):
    def benchmarks(us):
        ranges = {"S": {"type": "string", "values": ["0:4", "a,b", "plain"]}}
        close = {"F": {"type": "float64", "values": [1.000001, 1.000002]}}
        return suite(
            {"name": "slice", "axes": ranges, "us": 10, "except": {"S=a,b": us}},
            {"name": "scale", "axes": close, "us": 10, "except": {"F=1.000002": us}},
            {"name": "parse", "cpu_only": True, "us": 110 / us},
        )

    repo.commit(project() | benchmarks(10))
    repo.write(benchmarks(11))
    report = repo.compare(status=1)
    assert len(report["benchmarks"]) == 6 and not_untouched(report) == {
        "slice [Device=0 S=a,b]": "regression",
        "scale [Device=0 F=1.000002]": "regression",
        "parse": "improvement",
    }


@pytest.mark.parametrize("second", [copy(name="0_first"), copy(name="-0"), copy(axes=SIZES)])
def test_a_program_whose_benchmarks_b_would_confuse_is_run_whole(repo, second):
    repo.commit(project() | suite(copy(), second))
    repo.write(suite(copy(), second | {"us": 100}))
    counts = repo.compare(status=1)["counts"]
    assert (counts["untouched"], counts["failed"]) == (4, 0) and counts["regression"] >= 2


def test_what_is_ignored_or_filtered_out_does_not_run(repo, runs):
    config = 'benchmarks:\n  "*T=U8*": {ignore: true}\n'
    repo.commit(project(config=config) | suite(copy({"T=U8 N=2^10": "crash"})))
    report = repo.compare("main", "--filter", "*N=2^10*")
    assert statuses(report) == {
        "copy [Device=0 T=F32 N=2^10]": "untouched",
        "copy [Device=0 T=U8 N=2^10]": "ignored",
    }
    assert set(runs()) == {"copy T=F32 N=2^10"}


def test_each_keeps_benchmarks_of_one_name_apart(repo):
    config = "suites:\n  - {each: bin/*, tool: nvbench}\n"
    programs = {"bin/sort": PROGRAM, "bin/scan": PROGRAM, "kernelpace.yml": config}
    repo.commit(programs | suite({"name": "base", "us": 10}))
    assert [(row["suite"], row["name"]) for row in repo.compare()["benchmarks"]] == [
        ("scan", "base [Device=0]"),
        ("sort", "base [Device=0]"),
    ]


def test_a_command_that_drops_the_flags_is_told_where_they_go(repo):
    repo.commit(project() | suite(copy()))
    repo.write(project("'true'"))
    assert 'write "$@"' in repo.compare(status=1)["benchmarks"][0]["reason"]
    repo.write(project('./bench "$@" && echo done'))
    assert repo.compare()["counts"]["untouched"] == 4
