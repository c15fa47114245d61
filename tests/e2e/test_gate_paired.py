"""A paired job is green only if the head was measured, and is not slower."""
import json

import pytest

from noisy import noisy
from support import (
    SCRIPTED_BENCH,
    SCRIPTED_SUITE,
    result_file,
    rows,
    scripted,
    statuses,
    times,
    warnings,
)

SKIP = "dict(status='skipped', reason='busy')"
COPYING = "suites: [{name: s, run: cp results.json $KERNELPACE_OUTPUT, tool: command}]\n"


def copying(config="", **by_name):
    return {"kernelpace.yml": config + COPYING, "results.json": json.dumps(result_file(**by_name))}


@pytest.mark.parametrize("process", [0, 3])
@pytest.mark.parametrize("trouble", ["1 / 0", SKIP.replace("skipped", "failed"), SKIP])
def test_a_base_that_gives_no_value_in_one_process_is_tried_again(repo, trouble, process):
    repo.commit(noisy(a=f"{trouble} if process == {process} else 100", b="100"))
    repo.write(noisy(a="1000", b="100"))
    assert statuses(repo.compare(status=1)) == {"a": "regression", "b": "untouched"}


def test_a_benchmark_that_the_base_always_skips_is_new(repo):
    repo.commit(noisy(a=SKIP, b="100"))
    repo.write(noisy(a="1000", b="100"))
    report = repo.compare()
    assert (report["conclusion"], statuses(report)["a"]) == ("pass", "new")


def test_a_base_that_crashes_does_not_pass_a_head_that_may_have_removed_benchmarks(repo):
    repo.commit(scripted(a="crash", b=100, c=100))
    repo.write(times(b=100))
    report = repo.compare()
    assert (report["conclusion"], report["cause_code"]) == ("neutral", "fails_on_base")


def test_a_base_that_stops_working_part_way_leaves_the_job_incomplete(repo):
    repo.commit(noisy(a="1 / 0 if process > 1 else 100", b="100"))
    repo.write(noisy(a="1000", b="100"))
    assert repo.compare(status=3)["cause_code"] == "base_lost"


def test_a_budget_that_ends_on_slower_rows_is_never_green(repo):
    files = scripted("budget: 1500ms\n", same=100, **{f"row{i}": 100 for i in range(20)})
    repo.commit(files | {"bench.sh": "sleep 0.1\n" + SCRIPTED_BENCH})
    repo.write(times(same=100, **{f"row{i}": 112 for i in range(20)}))
    done = repo.run_compare("main", status=3)
    assert done.stdout.startswith("INCOMPLETE  Incomplete: ") and "raise the budget" in done.stdout


@pytest.mark.parametrize(
    "head, cause",
    [
        (copying(kept=1, renamed=100), "removed"),
        (copying(kept=1), "removed"),
        (copying(kept=1, a={"value": 100, "unit": "cycles"}), "unit_changed"),
        (copying(kept=1, a={"value": 100, "better": "higher"}), "unit_changed"),
        (copying(kept=1, a={"status": "skipped", "reason": "slow"}), "skipped"),
        (copying(), "nothing_measured"),
        ({"kernelpace.yml": COPYING.replace("name: s", "name: t")}, "removed"),
    ],
)
def test_a_head_that_takes_something_out_of_the_gate_fails(repo, head, cause):
    repo.commit(copying(kept=1, a=100))
    repo.write(head)
    assert repo.compare(status=1)["cause_code"] == cause


def test_the_overlay_does_not_hide_a_removed_benchmark(repo):
    repo.commit(scripted("overlay: [times.txt]\n", kept=1, a=100))
    repo.write(times(kept=1))
    assert statuses(repo.compare(status=1)) == {"kept": "untouched", "a": "removed"}


WORK = 'echo "$((${1:-$STEPS} * $(cat cost))) a" >times.txt\n' + SCRIPTED_BENCH


@pytest.mark.parametrize(
    "less_work",
    [
        "env: {STEPS: '10'}\n" + SCRIPTED_SUITE,
        "env: {STEPS: '100'}\n" + SCRIPTED_SUITE.replace("bench.sh", "bench.sh 10"),
    ],
)
@pytest.mark.parametrize("cost, status", [("10", "regression"), ("1", "untouched")])
def test_both_sides_do_the_work_that_the_head_asks_for(repo, less_work, cost, status):
    config = "env: {STEPS: '100'}\n" + SCRIPTED_SUITE
    repo.commit({"kernelpace.yml": config, "bench.sh": WORK, "cost": "1"})
    repo.write({"kernelpace.yml": less_work, "cost": cost})
    report = repo.compare(status=None)
    assert statuses(report) == {"a": status} and "run_changed" in warnings(report)


@pytest.mark.parametrize("default", [1, 100000])
@pytest.mark.parametrize("cost, status", [(10, "regression"), (1, "untouched")])
@pytest.mark.parametrize("env, variable", [("env: {NEW: '100'}\n", "NEW"), ("", "OLD")])
def test_a_variable_that_is_renamed_or_dropped_leaves_no_side_to_its_default(
    repo, default, cost, status, env, variable
):
    def project(env, variable, cost):
        work = f'echo "$((${{{variable}:-{default}}} * {cost})) a" >times.txt\n'
        return {"kernelpace.yml": env + SCRIPTED_SUITE, "bench.sh": work + SCRIPTED_BENCH}

    repo.commit(project("env: {OLD: '100'}\n", "OLD", 1))
    repo.write(project(env, variable, cost))
    assert statuses(repo.compare(status=None)) == {"a": status}


def test_a_head_that_drops_a_variable_which_it_needs_fails(repo):
    files = scripted("env: {NEEDED: '1'}\n", a=100)
    repo.commit(files | {"bench.sh": 'test -n "$NEEDED" || exit\n' + SCRIPTED_BENCH})
    repo.write({"kernelpace.yml": SCRIPTED_SUITE})
    assert statuses(repo.compare(status=1)) == {"a": "failed"}


def test_a_base_that_cannot_run_the_heads_way_runs_its_own(repo):
    repo.commit(scripted(a=100))
    config = SCRIPTED_SUITE.replace("bench.sh", "moved.sh")
    repo.write({"kernelpace.yml": config, "bench.sh": None, "moved.sh": SCRIPTED_BENCH})
    repo.write(times(a=1000))
    report = repo.compare(status=1)
    assert statuses(report) == {"a": "regression"} and "run_differs" in warnings(report)


def test_the_newer_commit_first_is_refused_and_not_compared_with_itself(repo):
    old, new = repo.commit(scripted(a=1000)), repo.commit(times(a=100))
    assert "--exact" in repo.run_compare(new, old, status=2).stderr
    assert statuses(repo.compare(new, old, "--exact", status=1)) == {"a": "regression"}


def test_processes_on_two_speeds_far_apart_are_no_regression(repo):
    repo.commit(noisy(**{f"row{i}": "draw.choice([1e6, 12e6])" for i in range(150)}))
    assert repo.compare()["counts"]["regression"] == 0


def test_zero_is_a_value(repo):
    def rate(value):
        return {"value": value, "unit": "GB/s"}

    def count(value):
        return {"value": value, "unit": "allocations"}

    repo.commit(copying(grows=count(0), stays=count(0), falls=rate(5)))
    repo.write(copying(grows=count(5), stays=count(0), falls=rate(0)))
    assert statuses(repo.compare(status=1)) == dict(
        grows="regression", stays="untouched", falls="regression"
    )


def test_a_change_of_unknown_direction_is_incomplete_until_the_base_says_which_is_better(repo):
    def score(config, value):
        return copying(config, a={"value": value, "unit": "wombats"})

    repo.commit(score("", 100))
    assert repo.compare()["conclusion"] == "pass"
    repo.write(score("", 50))
    assert repo.compare(status=3)["cause_code"] == "unknown_direction"
    for better, status in (("higher", "regression"), ("lower", "improvement")):
        rule = f"benchmarks: {{a: {{better: {better}}}}}\n"
        repo.commit(score(rule, 100))
        repo.write(score(rule, 50))
        assert statuses(repo.compare(status=None)) == {"a": status}


def test_more_work_in_an_iteration_is_judged_by_its_rate(repo):
    def work(ns, items):
        return copying(a={"value": ns, "metrics": {"items_per_iteration": items}})

    repo.commit(work(1000, 100))
    repo.write(work(1000, 10))
    row = rows(repo.compare(status=1))["a"]
    assert (row["unit"], row["work_changed"]) == ("items/s", True)
    assert row["change"] == pytest.approx(-0.9)


@pytest.mark.only_with_all
@pytest.mark.usefixtures("optimised")
def test_a_job_of_25000_benchmarks_is_taken_by_its_server(server, repo, start_runner):
    by_name = {f"kernel_{number}": [100] * 10 for number in range(25000)}
    base = repo.commit(copying(**by_name))
    head = repo.commit(copying(**{**by_name, "kernel_7": [200] * 10}))
    start_runner(server)
    job = server.ended(server.queue(base, head))
    assert (job["state"], job["conclusion"]) == ("done", "fail")
    counts = server.get(f"/jobs/{job['id']}/report?limit=1").json["counts"]
    assert (counts["regression"], counts["untouched"]) == (1, 24999)
