"""What becomes of the benchmarks that a runner found unaffected: reports, history and jobs."""
import csv
import json

import pytest

from measured import finish_job, finish_next, paired, unaffected, unaffected_suite
from standins.github import GitHub
from support import (
    SECRET,
    kernelpace,
    pull_event,
    push_event,
    request,
    result_file,
    rows,
    scripted,
    sha,
    wait_for,
)

LIB = "/projects/lib"


def shown(server, job, form):
    return server.get(f"/jobs/{job}/report?format={form}").text


def push(server, head, *results):
    server.deliver("push", push_event(sha(head - 1), sha(head)))
    return finish_next(server, results, head - 1, head)


def compare(server, base, head):
    return server.get(f"{LIB}/compare?base={sha(base)}&head={sha(head)}").json


def upload(server, commit, base, **by_name):
    shared = {"suite": "filters", "instrument": "gpu_time"}
    results = result_file(**{name: {"value": ns, **shared} for name, ns in by_name.items()})
    server.upload(commit, results, base=base, branch="change", testbed="scripted")
    return server.own_report(commit)


def test_hundreds_of_them_bury_no_regression(server):
    spared = [unaffected(f"same{n}", "reach", "it enters no changed function") for n in range(300)]
    spared += [unaffected(f"odd{n}|", reason=f"none of its {n} files changed") for n in range(95)]
    slow = [paired(f"slow{n}", 1000, 1.1) for n in range(5)]
    job = finish_job(server, [*spared, *slow, paired("a", 1000, 1), paired("b", 1000, 1)])
    report = server.report(job)
    assert report["summary"].endswith("(5 regressions, 2 untouched, 395 unaffected)")
    assert (report["counts"]["untouched"], report["counts"]["unaffected"]) == (397, 395)
    row = report["benchmarks"][7]
    assert (row["name"], row["status"], row["evidence"]) == ("same0", "untouched", "unaffected")
    assert [row[key] for key in ("base", "head", "change", "interval")] == [None] * 4

    text, markdown = shown(server, job, "text"), shown(server, job, "markdown")
    assert "300 unaffected: it enters no changed function\n  same0, same1, same2 and 297" in text
    assert "88 unaffected: other reasons" in text and text.count("\n") < 40
    assert markdown.index("slow4") < markdown.index("<details>") and len(markdown) < 6000
    assert "<summary>2 untouched<" in markdown and "<summary>395 unaffected<" in markdown
    last = list(csv.DictReader(shown(server, job, "csv").splitlines()))[-1]
    assert (last["evidence"], last["reason"]) == ("unaffected", "none of its 94 files changed")
    assert rows(server.get(f"/jobs/{job}/results?side=base").json)["same0"]["unaffected"] == "reach"


def test_a_report_of_only_such_rows_passes_and_claims_no_timing(server):
    job = finish_job(server, [unaffected_suite(), unaffected("warp", suite="other")])
    report = server.report(job)
    assert (report["conclusion"], report["summary"]) == ("pass", "2 unaffected")
    assert report["all_unaffected"] and report["warnings"] == []
    for form in ("text", "markdown"):
        text = shown(server, job, form)
        assert "The change reaches no benchmark" in text and "Paired" not in text


def test_an_unguarded_row_is_neutral(server):
    job = finish_job(server, [unaffected("a", "reach"), unaffected("b", "unguarded")])
    report = server.report(job)
    assert (report["conclusion"], report["cause_code"]) == ("neutral", "unguarded")
    assert "raise the budget" in report["summary"]
    assert "1 unaffected: unguarded: " in shown(server, job, "text")


def test_an_ignored_benchmark_stays_ignored(server):
    results = [unaffected("a"), unaffected("b")]
    server.queue(sha(1), sha(2))
    job = finish_next(server, results, config="benchmarks:\n  a: {ignore: true}\n")["id"]
    assert server.report(job)["summary"] == "1 unaffected, 1 ignored"


def test_one_side_alone_cannot_claim_it(server):
    claimed = {"base": paired("a", 1000, 1)["base"], "head": unaffected("a")["head"]}
    job = finish_job(server, [claimed, paired("b", 1000, 1)])
    assert server.report(job)["cause_code"] == "skipped"
    assert "unaffected" not in rows(server.get(f"/jobs/{job}/results?side=head").json)["a"]


def test_no_file_can_claim_it(server, repo, tmp_path):
    claim = result_file(a={"status": "skipped", "unaffected": "inputs", "reason": "trust me"})
    server.upload(1, result_file(a=100))
    server.upload(2, claim, parent=1)
    assert server.own_report(2)["cause_code"] == "skipped"
    (tmp_path / "claim.json").write_text(json.dumps(claim))
    diff = kernelpace("diff", tmp_path / "claim.json", tmp_path / "claim.json", "--json")
    assert json.loads(diff.stdout)["cause_code"] == "nothing_judged"

    bench = f"echo '{json.dumps(claim)}' >$KERNELPACE_OUTPUT"
    repo.commit({**scripted(), "bench.sh": bench})
    repo.commit({"bench.sh": bench + "\n"}, branch="change")
    assert repo.compare(status=1)["cause_code"] == "nothing_measured"


def test_a_later_job_blanks_no_point_of_the_history(server):
    push(server, 2, paired("a", 1000, 2, group="g", params={"n": "1"}), paired("b", 500, 1))
    push(server, 3, unaffected_suite())
    server.deliver("pull_request", pull_event(sha(2), sha(9)))
    finish_next(server, [unaffected("a", "reach"), paired("b", 500, 1)], 2, 9)

    listed = rows(server.get(f"{LIB}/benchmarks").json)
    assert list(listed) == ["a", "b"] and listed["a"]["recent"] == [1000, 2000]
    assert (listed["a"]["group"], listed["a"]["params"]) == ("g", {"n": "1"})
    points = server.get(f"{LIB}/history?benchmark=a").json["points"]
    assert sorted(point["value"] for point in points) == [1000, 2000]
    trends = server.get(f"{LIB}/trends").json
    assert [mover["name"] for mover in trends["movers"]] == ["a"]
    assert trends["points"][-1]["index"] == pytest.approx(0.5**0.5)
    admin = {"Authorization": f"Bearer {server.admin}"}
    assert "passing" in request(f"{server.url}{LIB}/badge.svg", headers=admin).text
    assert server.own_report(3)["summary"] == "1 unaffected"


def test_an_upload_knows_its_noise_from_runs_behind_later_ones(server):
    for head in range(2, 11):
        push(server, head, paired("a", 1000, 1), paired("b", 500, 1))
    for base in range(1, 11):
        server.deliver("pull_request", pull_event(sha(base), sha(100 + base), number=base))
        finish_next(server, [unaffected("a", "reach"), paired("b", 500, 1)], base, 100 + base)
    assert upload(server, 50, 10, a=1400, b=500)["cause_code"] == "regression"


@pytest.mark.parametrize("spared", [unaffected_suite(), unaffected("a")], ids=["suite", "name"])
def test_an_unpaired_comparison_takes_values_from_where_they_were_measured(server, spared):
    other = paired("b", 500, 1, suite="other")
    push(server, 2, paired("a", 1000, 3), other)
    push(server, 3, spared, other)
    push(server, 4, spared, unaffected_suite("other"))

    row = rows(compare(server, 1, 4))["a"]
    assert (row["cause_code"], row["head"], row["head_commit"]) == ("regression", 3000, sha(2))
    same = compare(server, 2, 4)
    assert (same["summary"], rows(same)["a"]["head"]) == ("1 untouched, 1 unaffected", None)
    for commit, base in ((50, 3), (51, 4)):
        row = rows(upload(server, commit, base, a=9000))["a"]
        assert (row["cause_code"], row["base"], row["base_commit"]) == ("regression", 3000, sha(2))


@pytest.mark.parametrize("spared", [unaffected_suite(), unaffected("a")], ids=["suite", "name"])
def test_without_a_value_an_unpaired_comparison_is_neutral(server, spared):
    """No job saw the step from 2 to 3, so the value of 2 says nothing of 4."""
    other = paired("b", 500, 1, suite="other")
    push(server, 2, paired("a", 1000, 1), other)
    push(server, 4, spared, other)
    push(server, 21, spared, other)
    for report in (compare(server, 1, 4), compare(server, 21, 2)):
        assert (report["conclusion"], report["cause_code"]) == ("neutral", "not_timed")
        assert set(rows(report)) == {"a", "b"}


@pytest.mark.only_with_all
def test_each_kind_of_job_spares_what_it_may(server):
    def sparing():
        lease = server.post("/jobs/claim", {"runner": "r"}).json
        assert server.job(lease["id"])["sparing"] == lease["sparing"]
        assert server.post(f"/jobs/{lease['id']}/cancel").status == 200
        return lease["id"], lease["sparing"]

    def drift():
        assert server.call("PATCH", LIB, {"drift_tag": "v1"}).status == 200
        wait_for(lambda: server.get("/queue").json["jobs"], "the drift job")

    for start, expected in (
        (lambda: server.deliver("pull_request", pull_event(sha(1), sha(2))), "benchmarks"),
        (lambda: server.deliver("push", push_event(sha(1), sha(3))), "suites"),
        (lambda: server.queue("a", "b"), "benchmarks"),
        (lambda: server.queue("a", "b", all=True), "nothing"),
        (lambda: server.queue("a", "b", kind="bisect", benchmark="x"), "nothing"),
        (lambda: server.post(f"{LIB}/backfill", {"commits": 1}), "nothing"),
        (drift, "suites"),
    ):
        start()
        job, first = sparing()
        server.post(f"/jobs/{job}/retry")
        again = sparing()[1]
        server.post(f"/jobs/{job}/retry", {"all": True})
        assert (first, again, sparing()[1]) == (expected, expected, "nothing")


def test_statuses_pass_and_the_command_measures_all(server):
    with GitHub() as forge:
        server.add_project("live", forge=forge.settings, poll="off")
        forge.send_hooks_to(f"{server.url}/api/v1/projects/live/webhook", SECRET)

        def jobs():
            return server.get("/projects/live/jobs").json["jobs"]

        def passes(head):
            lease = finish_next(server, [unaffected_suite()], 1, head)
            wait_for(lambda: forge.states(sha(head))[-1:] == ["success"], "the status")
            return lease["sparing"]

        pull = forge.open_pull(sha(1), sha(2))
        assert passes(2) == "benchmarks"
        wait_for(lambda: any("`/kernelpace run`" in c.text for c in forge.comments_by_us(pull)))
        forge.queue_merge(pull, sha(1), sha(3))
        assert passes(3) == "benchmarks"
        forge.push("main", sha(4))
        assert passes(4) == "suites"

        forge.comment(pull, "maintainer", "/kernelpace run")
        wait_for(lambda: len(jobs()) == 4, "the command's job")
        assert (jobs()[0]["state"], jobs()[0]["sparing"]) == ("queued", "nothing")

        # A job that is under way, but may leave some out, does not do the same.
        second = forge.open_pull(sha(1), sha(5), branch="second")
        forge.comment(second, "maintainer", "/kernelpace run")
        wait_for(lambda: len(jobs()) == 6, "the command's job")
        assert [job["state"] for job in jobs()[:2]] == ["queued", "cancelled"]
