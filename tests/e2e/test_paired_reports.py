"""What the server adds to paired jobs: testbeds, force-pushes, acknowledgements and uploads."""
import pytest

from support import (
    pull_event,
    push_event,
    result_file,
    rows,
    scripted,
    statuses,
    times,
    wait_for,
    warnings,
)


def pull_report(server):
    wait_for(lambda: server.get("/projects/lib/pulls/1").status == 200, "the report")
    return server.get("/projects/lib/pulls/1").json


def push_to_pull(server, repo, base, files, **more):
    head = repo.commit(files, branch="change")
    server.deliver("pull_request", pull_event(base, head, "synchronize", **more))
    return head


def announce(server, testbed):
    """Plays a runner that asks for a job once."""
    token = server.token("runner")
    assert (
        server.post("/jobs/claim", {"runner": testbed, "testbed": testbed}, token=token).status
        == 204
    )


def test_runners_on_two_testbeds_each_measure_and_neither_alone_concludes(
    server, repo, start_runner
):
    base = repo.commit(scripted(a=100))
    for testbed in ("big", "small"):
        announce(server, testbed)
    push_to_pull(server, repo, base, times(a=50))
    start_runner(server, "--no-sandbox", "--testbed", "big", name="big")
    assert server.report(1)["conclusion"] == "pass"
    waiting = server.get("/projects/lib/pulls/1")
    assert (waiting.status, waiting.json["testbed"]) == (202, "small")

    small = start_runner(server, "--no-sandbox", "--testbed", "small", name="small")
    report = pull_report(server)
    assert [(part["testbed"], part["job"]) for part in report["sections"]] == [
        ("big", 1),
        ("small", 2),
    ]
    assert (report["conclusion"], report["counts"]["improvement"]) == ("pass", 2)

    small.stop()
    for value in (60, 70):
        push_to_pull(server, repo, base, times(a=value))
    assert server.job(4)["state"] == "cancelled"
    server.post("/jobs/6/cancel")
    report = pull_report(server)
    assert (
        report["conclusion"] == "incomplete"
        and "for small" in warnings(report)["job_incomplete"]["message"]
    )


def test_an_acknowledged_pair_passes_until_it_gets_worse(server, repo, start_runner):
    base = repo.commit(scripted(a=100))
    start_runner(server, "--no-sandbox")
    push_to_pull(server, repo, base, times(a=120))
    assert pull_report(server)["conclusion"] == "fail"
    assert (
        server.post("/projects/lib/acknowledgements", {"pull": 1, "reason": "safer"}).status == 201
    )
    for value, conclusion in ((121, "pass"), (125, "fail")):
        push_to_pull(server, repo, base, times(a=value))
        report = pull_report(server)
        assert report["conclusion"] == server.job(report["job"])["conclusion"] == conclusion

    # Its commits have no pairs with each other, but they can still be compared.
    first, _, last = (commit["commit"] for commit in report["commits"])
    between = server.get(f"/projects/lib/compare?base={first}&head={last}").json
    assert (between["evidence"], rows(between)["a"]["change"]) == ("unpaired", pytest.approx(-0.04))


def test_a_rebase_marks_the_old_head_as_force_pushed(server, repo, start_runner):
    base = repo.commit(scripted(a=100))
    start_runner(server, "--no-sandbox")
    old = push_to_pull(server, repo, base, times(a=50))
    assert pull_report(server)["warnings"] == []
    repo.git("reset", "-q", "--hard", base)
    new = push_to_pull(server, repo, base, times(a=40), before=old)
    assert pull_report(server)["warnings"] == []
    assert list(warnings(server.report(1))) == ["force_pushed"]
    points = server.get("/projects/lib/history?benchmark=a&branch=change").json["points"]
    assert [(point["commit"], point["value"]) for point in points] == [(new, 40)]


def test_a_branch_that_is_forced_back_drops_its_later_runs(server, repo, start_runner):
    first, second, third = repo.commit(scripted(a=1)), repo.commit({}), repo.commit({})
    runner = start_runner(server, "--no-sandbox")
    for before, after in ((first, second), (second, third)):
        server.report(server.deliver("push", push_event(before, after)).json["job"])
    runner.stop()
    server.deliver("push", {**push_event(third, first), "forced": True})
    points = server.get("/projects/lib/history?benchmark=a").json["points"]
    assert [point["commit"] for point in points] == [first]


def test_pairs_replace_uploads_of_the_same_benchmarks_and_no_others(server, repo, start_runner):
    base = repo.commit(scripted(a=100))
    head = push_to_pull(server, repo, base, {})
    where = dict(suite="scripted", testbed="rack")
    server.upload(base, result_file(a=100, extra=100), **where)
    server.upload(head, result_file(a=900, extra=50), branch="change", base=base, pull=1, **where)
    start_runner(server, "--no-sandbox", "--testbed", "rack")
    report = pull_report(server)
    assert statuses(report) == dict(a="untouched", extra="improvement")
    assert [rows(report)[name]["evidence"] for name in ("a", "extra")] == ["paired", "unpaired"]
    assert (report["conclusion"], report["evidence"]) == ("pass", "mixed")
    assert server.get(f"/projects/lib/compare?base={base}&head={head}").json == report


def test_a_job_that_measured_nothing_is_nobodys_base(server, repo, start_runner):
    base = repo.commit(scripted(a=100))
    broken = repo.commit(scripted("build: 'false'\n", a=100))
    start_runner(server, "--no-sandbox", "--testbed", "rack")
    for head in (base, broken):
        server.report(server.queue(base, head))
    server.upload(1, result_file(a=300), parent=broken, suite="scripted", testbed="rack")
    report = server.own_report(1)
    assert (report["base"]["commit"], statuses(report)) == (base, {"a": "regression"})
    assert server.get(f"/projects/lib/compare?head={broken}").json["conclusion"] == "fail"
