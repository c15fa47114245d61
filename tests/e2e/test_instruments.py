"""Instruments, metrics and the policy, from the runner to the dashboard.

kernelpace_with_lines is the executable with one more file and one more row in the table of
instruments. It counts the lines that a command prints, and more is better."""
import fcntl
import json

import pytest

from measured import finish_job, paired
from noisy import noisy
from support import (
    KERNELPACE,
    Daemon,
    Server,
    kernelpace,
    opened,
    result_file,
    rows,
    statuses,
    wait_for,
)

WITH_LINES = KERNELPACE.parent / "tests/unit/kernelpace_with_lines"


@pytest.fixture
def server(tmp_path, keep, repo):
    started = keep(Server(tmp_path, program=WITH_LINES))
    started.add_project(repository=str(repo.path))
    return started


def printing(lines):
    suite = "{name: printer, tool: process, run: sh print.sh, instruments: lines}"
    return {"kernelpace.yml": f"suites: [{suite}]", "print.sh": f"seq {lines}"}


def test_a_new_instrument_is_measured_judged_stored_and_shown(tmp_path, keep, repo, server, page):
    base = repo.commit(printing(100))
    head = repo.commit(printing(80), branch="change")
    job = server.queue("main", "change")
    with open(tmp_path / "kernelpace-cpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        flags = ["--server", server.url, "--work", tmp_path / "work"]
        env = {"KERNELPACE_TOKEN": server.token("runner")}
        keep(Daemon(tmp_path / "runner.log", "runner", *flags, env=env, program=WITH_LINES))
        wait_for(lambda: "waiting" in server.job_log(job), "it to wait, as its row holds the GPU")

    report = server.report(job)
    [row] = report["benchmarks"]
    assert report["conclusion"] == "fail" and row["change"] == pytest.approx(-0.2)
    assert (row["instrument"], row["unit"], row["evidence"]) == ("lines", "lines", "counted")
    assert (row["status"], row["base"], row["head"]) == ("regression", 100, 80)
    text = server.get(f"/projects/lib/jobs/{job}/report?format=markdown").text
    assert "Counted once a side" in text and "80 lines" in text
    [point] = server.get("/projects/lib/history?benchmark=printer&branch=change").json["points"]
    assert (point["commit"], point["value"], point["better"]) == (head, 80, "higher")
    assert server.report(server.queue(head, base, merge_base=False))["counts"]["improvement"] == 1

    page.sign_in()
    page.open(f"/projects/lib/jobs/{job}")
    page.shows("80 lines")
    page.shows("counted once a side")


def test_the_real_executable_does_not_have_it(repo):
    repo.commit(printing(1))
    assert "cpu_simulation" in repo.run_compare(status=2).stderr


def test_a_metric_is_the_median_over_the_processes(repo):
    hits = "1000 if process in (0, 8) else 10 + process % 3"
    row = f"{{'value': 100, 'metrics': {{'hits': {hits}}}, 'metric_units': {{'hits': 'lines'}}}}"
    repo.commit(noisy(a=row))
    found = rows(repo.compare())["a"]
    assert found["pairs"] == 8 and found["metrics"]["head"] == {"hits": 11}
    assert found["metric_units"] == {"hits": "lines"}


def test_a_metric_keeps_its_unit_on_the_server(server):
    metrics = {"energy": 2.5, "setup_ns": 1500, "peak_memory_mb": 100, "rows_per_ms": 3, "hits": 7}
    results = result_file(a={"value": 100, "metrics": metrics, "metric_units": {"energy": "J"}})
    server.upload(1, results)
    server.upload(2, results, parent=1)
    units = rows(server.own_report(2))["a"]["metric_units"]
    assert units == {"energy": "J", "setup_ns": "ns", "peak_memory_mb": "MB"}


def test_a_unit_that_is_no_text_is_refused(tmp_path):
    path = tmp_path / "results.json"
    row = {"value": 1, "metrics": {"energy": 2}, "metric_units": {"energy": 5}}
    path.write_text(json.dumps(result_file(a=row)))
    assert 'the unit of the metric "energy"' in kernelpace("show", path, status=2).stderr


def test_a_report_opens_whatever_keys_its_policy_has(server):
    """As from a runner that is newer than the server."""
    job = finish_job(server, [paired("loose", 1000, 1.05), paired("strict", 1000, 1.05)])
    config = """
    later: {anything: [1]}
    suites: [{name: filters, instruments: [joules], later: true}]
    benchmarks: {"*": {later: 1}, loose: {threshold: 10%, later: 2}}
    """
    with opened(server.data / "kernelpace.db") as database:
        database.execute("UPDATE measurement SET config = ?", [config])
    assert statuses(server.report(job)) == {"strict": "regression", "loose": "untouched"}
