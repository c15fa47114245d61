"""An acceptance covers what was on show, at that size, and nothing else."""
import json

import pytest

from browsing import console_errors
from support import open_pull, pull_event, push_event, request, result_file, rows, scripted, times

ACCEPT = "/projects/lib/acknowledgements"


class Change:
    """Pull request 1, measured by a real runner."""

    def __init__(self, server, repo):
        self.server, self.repo = server, repo
        self.base = repo.commit(scripted("build: test ! -e broken\n", a=100, b=100))

    def push(self, files, **more):
        self.head, job = open_pull(self.server, self.repo, self.base, files, **more)
        self.server.report(job)
        return self.report()

    def report(self):
        return self.server.get("/projects/lib/pulls/1").json

    def accept(self, reason="on purpose", **more):
        return self.server.post(ACCEPT, {"pull": 1, "reason": reason, **more})


@pytest.fixture
def change(server, repo, start_runner):
    start_runner(server, "--no-sandbox")
    return Change(server, repo)


def test_a_page_that_was_opened_before_a_push_accepts_nothing(change):
    seen = change.push(times(a=120, b=100))
    change.push(times(a=120, b=1000), action="synchronize")
    assert change.accept(head=seen["head"]["commit"]).status == 409
    assert change.accept(fingerprint=seen["fingerprint"]).status == 409
    now = change.report()
    assert (now["conclusion"], now["acceptable"]) == ("fail", 2)
    assert change.accept(head=change.head, fingerprint=now["fingerprint"]).status == 201
    assert change.report()["conclusion"] == "pass"


def test_a_second_acceptance_leaves_the_first_ones_name_reason_and_size(change):
    change.push(times(a=120, b=120))
    change.accept("first", name="a", by="one")
    assert len(change.accept("second", by="two").json["acknowledgements"]) == 1
    given = {name: row["acknowledgement"] for name, row in rows(change.report()).items()}
    assert [(given[name]["by"], given[name]["reason"]) for name in "ab"] == [
        ("one", "first"),
        ("two", "second"),
    ]
    worse = change.push(times(a=120, b=150), action="synchronize")
    assert {name: row["acknowledged"] for name, row in rows(worse).items()} == dict(a=True, b=False)


def test_many_are_withdrawn_in_one_request_and_only_in_their_own_project(change, server):
    change.push(times(a=120, b=120))
    ids = [made["id"] for made in change.accept().json["acknowledgements"]]
    server.add_project("other")
    elsewhere = server.post("/projects/other/acknowledgements/withdraw", {"ids": ids})
    assert elsewhere.json == {"withdrawn": 0} and change.report()["conclusion"] == "pass"
    assert server.post(f"{ACCEPT}/withdraw", {"ids": [ids[0], "x"]}).status == 400
    assert server.post(f"{ACCEPT}/withdraw", {"ids": ids}).json == {"withdrawn": 2}
    assert change.report()["acceptable"] == 2


def test_a_removal_can_be_accepted_but_that_covers_no_slowdown(change):
    assert change.push(times(a=100))["cause_code"] == "removed"
    change.accept()
    assert change.report()["conclusion"] == "pass"
    assert change.push(times(a=100, b=900), action="synchronize")["cause_code"] == "regression"


def test_an_unmeasured_benchmark_is_accepted_for_one_head_and_its_merge(change, server, repo):
    change.base = repo.commit(scripted("budget: 1ms\n", a=100, b=100))
    assert change.push({"README": "new"})["cause_code"] == "no_pair"
    change.accept()
    assert change.report()["conclusion"] == "pass"
    assert change.push(times(a=100, b=900), action="synchronize")["cause_code"] == "no_pair"

    change.accept()
    repo.git("merge", "-q", "--no-ff", change.head)
    merged = push_event(change.base, repo.git("rev-parse", "HEAD"))
    assert server.report(server.deliver("push", merged).json["job"])["conclusion"] == "pass"


def test_a_new_unit_is_accepted_at_the_value_that_was_shown(change, repo):
    def cycles(value):
        return times(a=f'{value},"unit":"cycles"', b=100)

    assert change.push(cycles(300))["cause_code"] == "unit_changed"
    change.accept()
    assert change.push(cycles(303), action="synchronize")["conclusion"] == "pass"
    assert change.push(cycles(3000), action="synchronize")["conclusion"] == "fail"


def test_a_wide_interval_does_not_stretch_an_acceptance(server):
    for number in range(1, 11):
        server.upload(number, result_file(a=100), parent=number - 1)
    server.upload(50, result_file(a=150), branch="change", base=10)
    server.post(ACCEPT, {"head": "change", "reason": "on purpose"})
    assert server.own_report(50)["conclusion"] == "pass"
    server.upload(51, result_file(a=[200, 260, 300]), branch="change", base=10)
    assert server.own_report(51)["conclusion"] == "fail"


@pytest.mark.parametrize("files", [{"broken": ""}, times(a=100, b="crash")], ids=str)
def test_a_broken_build_or_benchmark_cannot_be_accepted(change, files):
    assert change.push(files)["acceptable"] == 0
    assert change.accept().status == 404 and change.report()["conclusion"] == "fail"


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only", "--squash"])
@pytest.mark.only_with_all
def test_what_was_accepted_holds_for_the_push_that_merges_it_and_no_later_one(
    change, server, repo, how
):
    def push(before, after):
        return server.report(server.deliver("push", push_event(before, after)).json["job"])

    change.push(times(a=120, b=100))
    change.accept()
    repo.git("merge", "-q", how, change.head)
    merged = repo.commit({}) if how == "--squash" else repo.git("rev-parse", "HEAD")
    closed = pull_event(change.base, change.head, "closed", updated_at="2026-01-02T00:00:00Z")
    closed["pull_request"].update(
        state="closed", merged_at="2026-01-02T00:00:00Z", merge_commit_sha=merged
    )
    server.deliver("pull_request", closed)
    report = push(change.base, merged)
    assert report["conclusion"] == "pass" and rows(report)["a"]["acknowledged"]
    assert push(merged, repo.commit(times(a=144, b=100)))["conclusion"] == "fail"


def test_incomplete_is_the_same_everywhere_and_can_be_accepted_on_the_page(
    server, repo, start_runner, page
):
    def score(value):
        results = {"kernelpace": 1, "benchmarks": [{"name": "a", "value": value, "unit": "wombat"}]}
        return {"results.json": json.dumps(results)}

    config = "suites: [{name: s, run: cp results.json $KERNELPACE_OUTPUT, tool: command}]"
    before, after = repo.commit({"kernelpace.yml": config, **score(100)}), repo.commit(score(50))
    start_runner(server, "--no-sandbox")
    job = server.report(server.deliver("push", push_event(before, after)).json["job"])["job"]
    server.call("PATCH", "/projects/lib", {"public": True})
    assert server.job(job)["conclusion"] == "incomplete"
    assert ">incomplete<" in request(f"{server.url}/projects/lib/badge.svg").text
    assert "kernelpace: incomplete" in server.get(f"/jobs/{job}/report?format=markdown").text

    page.sign_in().open(f"/projects/lib/jobs/{job}")
    [summary] = page.find(".report-summary.incomplete")
    assert "say whether higher or lower is better" in summary.text
    page.look("report-incomplete")
    page.click("button", "Acknowledge all")
    page.type("[name=reason]", "fewer is fine\n")
    page.find(".report-summary.pass")


def test_the_page_says_that_the_head_has_moved_and_shows_the_new_one(change, page):
    change.push(times(a=120, b=100))
    page.sign_in().open("/projects/lib/pulls/1")
    page.click("button", "Acknowledge all")
    change.push(times(a=120, b=1000), action="synchronize")
    page.type("[name=reason]", "a little slower\n")
    page.shows("has moved on")
    page.shows("Accept 2 regressions")
    assert change.report()["acceptable"] == 2
    assert all("409" in message for message in console_errors(page.browser))
