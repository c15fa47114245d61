"""`kernelpace calibrate`, on scripted times."""
import fcntl
import json
import signal

import pytest

from noisy import noisy
from support import Daemon, kernelpace, rows, scripted, wait_for


def run(repo, *args, **options):
    return kernelpace("calibrate", "--repo", repo.path, *args, **options)


def calibrate(repo, *args):
    return json.loads(run(repo, *args, "--json").stdout)


def test_a_quiet_machine_is_built_for_once_and_detects_the_threshold(repo, tmp_path):
    builds = tmp_path / "builds"
    config = f"build: echo >>{builds}\nbenchmarks: {{loose: {{threshold: 10%}}}}\n"
    commit = repo.commit(scripted(config, strict=100, loose=100))
    repo.commit({"kernelpace.yml": "not: this one"})
    found = calibrate(repo, "HEAD~", "--reports", 5)

    assert builds.read_text() == "\n\n", "once for each side"
    assert (found["commit"], found["reports"], found["false_alarms"]) == (commit, 5, 0)
    assert found["false_alarm_upper_bound"] == pytest.approx(1 - 0.05 ** (1 / 5))
    detectable = {name: row["smallest_detectable_change"] for name, row in rows(found).items()}
    assert detectable == pytest.approx({"strict": 0.02, "loose": 0.1}, abs=2e-4)
    assert found["smallest_detectable_change"] == detectable["loose"]


def test_false_alarms_of_either_kind_are_counted_by_report(repo):
    # A report takes one process a side for its survey, then 16 with an alarm and 8 without.
    def biased(first_report, third_report):
        bias = f"{first_report} if process < 17 else {third_report} if 26 <= process < 43 else 1"
        return f"100 * (({bias}) if side == 'head' else 1)"

    repo.commit(noisy(a=biased(1.2, 0.8), b=biased(1.2, 1), c="100"))
    done = run(repo, "--reports", 4, "--json")
    found = json.loads(done.stdout)
    assert (found["false_alarms"], found["false_alarm_rate"]) == (2, 0.5)
    assert found["false_alarm_upper_bound"] == pytest.approx(0.9024, abs=1e-4)
    assert [rows(found)[name]["false_alarms"] for name in "abc"] == [2, 1, 0]
    assert "report 3 of 4: 1 improvement, 2 untouched" in done.stderr


@pytest.mark.only_with_all
@pytest.mark.usefixtures("optimised")
def test_the_detectable_change_is_what_compare_finds(repo):
    def timings(factor):
        return {f"b{i}": f"{factor} * 1e6 * draw.lognormvariate(0, 0.05)" for i in range(40)}

    repo.commit(noisy(**timings(1)))
    detectable = calibrate(repo, "--reports", 3)["smallest_detectable_change"]
    shares = []
    for slowdown in (detectable / 2, detectable):
        repo.commit(noisy(**timings(1 + slowdown)), branch="slower")
        shares.append(repo.compare("main", "slower", status=None)["counts"]["regression"] / 40)
    assert shares[0] < 0.3 and 0.65 <= shares[1] <= 0.95


def test_the_text_has_the_figures_of_the_filtered_benchmarks(repo):
    repo.commit(scripted(kept=100, other=100))
    text = run(repo, "--reports", 2, "--filter", "k*").stdout
    assert "Reports with a false alarm: 0 of 2 (0.0%; at most 77.64%" in text
    assert "Smallest detectable change: 2.0%" in text
    assert "scripted/kept" in text and "other" not in text


@pytest.mark.parametrize(
    "files, cause",
    [
        (scripted("build: exit 7\n", a=100), "does not build"),
        (scripted(a=100, b="crash"), "fails on the base"),
        (scripted(a="skip"), "no benchmark was compared"),
        (scripted(a=100, b=0), "b was not compared"),
        (noisy(a="100", b="100 if process < 12 else 1 / 0"), "in report 2: b was not compared"),
    ],
)
def test_a_failure_is_never_a_calibration(repo, files, cause):
    repo.commit(files)
    done = run(repo, "--reports", 3, status=3)
    assert done.stdout == "" and cause in done.stderr.rpartition("kernelpace: ")[2]


@pytest.mark.parametrize(
    "args", [("--reports", 0), ("--reports", "many"), ("absent",), ("--filter", "nothing")]
)
def test_bad_usage_is_refused(repo, args):
    repo.commit(scripted(a=100))
    assert run(repo, *args, status=2).stdout == ""


def test_it_gives_way_between_reports_and_keeps_them_when_interrupted(repo, tmp_path, keep):
    repo.commit(scripted(a=100))
    log = tmp_path / "log"
    running = keep(Daemon(log, "calibrate", "--repo", repo.path, "--reports", 100000, "--json"))
    wait_for(lambda: "report 1 of" in log.read_text())
    with open(tmp_path / "kernelpace-cpu.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        running.process.send_signal(signal.SIGINT)
        assert json.load(running.process.stdout)["reports"] == log.read_text().count("1 untouched")
    assert running.wait() == -signal.SIGINT
