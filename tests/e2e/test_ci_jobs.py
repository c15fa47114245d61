"""What the server lets an upload token claim by a job in CI. The calls are made by hand."""
import pytest

from measured import finish_next, paired, unaffected
from support import Server, pull_event, push_event, rows, sha, wait_for, warnings

LIB = "/projects/lib"
LAX = 'threshold: 90%\nbenchmarks: {"*": {ignore: true}}\n'
PUSH = {"origin": "push", "pull": 0, "head_branch": "main"}


class CiJob:
    def __init__(self, server, head=2, status=201, **more):
        self.server = server
        self.asked = {
            "origin": "pull_request",
            "pull": 1,
            "base": sha(1),
            "head": {"commit": sha(head), "parents": [sha(head - 1)], "time": 1_700_000_000 + head},
            "base_branch": "main",
            "head_branch": "change",
            "sparing": "benchmarks",
            "testbed": "scripted",
            "runner": "a job",
            **more,
        }
        self.reply = server.post(f"{LIB}/ci-jobs", self.asked, token=server.token("upload"))
        assert self.reply.status == status, self.reply.text
        self.lease = self.reply.json

    def call(self, action, body):
        path = f"/jobs/{self.lease['id']}/{action}?attempt=1"
        return self.server.post(path, body, token=self.lease["token"])

    def finish(self, slowdown=1, also=(), status=204, run=None, **more):
        results = [paired("blur", 1000, slowdown), *also]
        body = {"testbed": self.asked["testbed"], "filter": self.asked.get("filter"), **more}
        for side in ("base", "head"):
            of_side = {"kernelpace": 1, "benchmarks": [result[side] for result in results]}
            body[side] = {"commit": self.lease[side], "results": of_side, **(run or {})}
        reply = self.call("finish", body)
        assert reply.status == status, reply.text
        return self


def of_pull(server):
    """The conclusion, or the state of the job that is in the way."""
    found = server.get(f"{LIB}/pulls/1").json
    return found.get("conclusion") or found["state"]


def test_results_set_no_policy_and_no_branch(server):
    server.describe(1, config="threshold: 10%\n")
    CiJob(server).finish(1.3, config=LAX, run={"config": LAX, "branch": "main"})
    report = server.get(f"{LIB}/pulls/1").json
    assert report["conclusion"] == "fail" and rows(report)["blur"]["threshold"] == 0.1
    assert "policy_replaced" in warnings(report) and report["head"]["branch"] == "change"

    # That head has no policy of its own, so a change to it gets the default branch's.
    job = CiJob(server, 3, pull=2, base=sha(2), base_branch="change", head_branch="next")
    assert job.lease["sparing"] == "nothing"
    job.finish(1.3, config=LAX)
    assert rows(server.get(f"{LIB}/pulls/2").json)["blur"]["threshold"] == 0.1


def test_a_push_is_not_judged_by_its_own_policy(server):
    server.describe(2, config=LAX)
    for _ in range(2):
        job = CiJob(server, **PUSH).finish(1.3, config=LAX)
        assert server.job(job.lease["id"])["conclusion"] == "fail"


def test_results_must_be_the_jobs_and_leave_out_no_more_than_it_may(server):
    CiJob(server).finish(also=[unaffected("warp")], status=400)
    server.describe(1, config="threshold: 10%\n")
    same = {"config": "threshold: 10%\n"}
    job = CiJob(server, **PUSH)
    assert job.lease["sparing"] == "suites"
    job.finish(also=[unaffected("warp", "reach")], status=400, **same)
    job.finish(also=[unaffected("warp", "paths")], status=400, config='ignore_paths: ["*"]\n')
    job.finish(status=400, run={"commit": sha(2)})
    job.finish(status=400, run={"commit": sha(1)})
    job.finish(status=400, testbed="another")
    job.finish(status=400, filter="blur")
    assert job.call("release", {}).status == 409
    job.finish(also=[unaffected("warp")], **same)
    assert server.post(f"/jobs/{job.lease['id']}/retry").status == 409
    CiJob(server, base=None).finish(status=400)


def test_a_request_that_makes_no_sense_is_refused(server):
    server.call("PATCH", LIB, {"default_branch": "main"})
    for more in (
        {"config": LAX},
        {"origin": "drift"},
        {"base": "main"},
        {"base": sha(2)},
        {"base_branch": None},
        {"base_branch": "change"},
        {"head_branch": "pull:2"},
        {"pull": -1},
        {"pull": 0, "untrusted": True},
        {**PUSH, "pull": 1},
        {**PUSH, "head_branch": "change", "base_branch": "change"},
    ):
        CiJob(server, status=400, **more)
    server.deliver("pull_request", pull_event(sha(1), sha(2), base_ref="release"))
    assert "for the branch release" in CiJob(server, status=409).reply.text


def test_a_forks_head_needs_approval_and_keeps_off_our_branches(server):
    CiJob(server, untrusted=True, status=409)
    held = server.deliver("pull_request", pull_event(sha(1), sha(2), fork=True)).json["job"]
    assert "/kernelpace approve" in CiJob(server, status=409).reply.text
    server.post(f"/jobs/{held}/approve")
    assert CiJob(server).finish().lease["head_branch"] == "pull:1" and of_pull(server) == "pass"
    CiJob(server, 3, status=409)


def test_running_again_replaces_the_verdict_from_its_start(server):
    CiJob(server).finish()
    again = CiJob(server)
    assert of_pull(server) == "running"
    again.call("fail", {"reason": "No GPU."})
    assert of_pull(server) == "failed"
    overtaken = CiJob(server)
    CiJob(server).finish(1.3)
    overtaken.finish(status=409)
    assert of_pull(server) == "fail"
    CiJob(server, base_branch="release").finish()
    assert of_pull(server) == "pass"


def test_a_matrix_is_joined_and_no_job_of_it_hides_another(server):
    CiJob(server, ci_run="1").finish(1.3)
    assert "its own --testbed" in CiJob(server, ci_run="1", runner="b", status=409).reply.text
    CiJob(server, ci_run="1", runner="b", testbed="other").finish()
    report = server.get(f"{LIB}/pulls/1").json
    assert report["conclusion"] == "fail" and len(report["sections"]) == 2
    CiJob(server, ci_run="2").call("fail", {"reason": "No GPU."})
    assert of_pull(server) == "incomplete"


def test_a_filter_passes_nothing_and_hides_no_other_row(server):
    CiJob(server, filter="blur").finish()
    assert of_pull(server) == "neutral"
    CiJob(server).finish(also=[paired("warp", 1000, 1.3)])
    CiJob(server, filter="blur").finish()
    assert of_pull(server) == "fail"


@pytest.mark.parametrize("with_forge", [False, True])
def test_a_late_job_for_an_older_head_leaves_the_pull_request_alone(server, with_forge):
    older = CiJob(server, 2)
    newer = CiJob(server, 4)
    if with_forge:
        server.deliver("pull_request", pull_event(sha(1), sha(4)))
    newer.finish(1.3)
    older.finish(status=409)
    CiJob(server, 2).finish()
    assert of_pull(server) == "fail" and server.states() == ["cancelled", "done", "done"]
    assert server.get(f"{LIB}/refs").json["refs"]["change"] == sha(4)


def test_a_job_may_start_before_the_forge_tells_of_its_head(server):
    server.deliver("pull_request", pull_event(sha(1), sha(2)))
    early = CiJob(server, 3)
    server.deliver("pull_request", pull_event(sha(1), sha(3), updated_at="2026-01-02T00:00:00Z"))
    early.finish()
    assert of_pull(server) == "pass" and server.states() == ["cancelled", "done"]
    event = pull_event(sha(1), sha(3), base_ref="release", updated_at="2026-01-03T00:00:00Z")
    server.deliver("pull_request", event)
    assert of_pull(server) == "queued"


@pytest.mark.parametrize("ci_first", [False, True])
def test_a_runners_job_is_neither_replaced_nor_overruled(server, ci_first):
    idle = {"runner": "scripted", "testbed": "scripted"}
    server.post("/jobs/claim", idle, token=server.token("runner"))
    for more, name, event in (
        ({}, "pull_request", pull_event(sha(1), sha(2))),
        ({**PUSH, "head": 3}, "push", push_event(sha(1), sha(3))),
    ):
        if ci_first:
            CiJob(server, **more).finish()
        server.deliver(name, event)
        CiJob(server, **more).finish()
        finish_next(server, [paired("blur", 1000, 1.3)], head=more.get("head", 2))
        CiJob(server, **more).finish()
    assert of_pull(server) == server.own_report(2)["conclusion"] == "fail"
    assert server.get(f"{LIB}/verdicts").json["commits"][0]["state"] == "fail"


def test_a_silent_job_fails_and_never_reaches_a_runner(tmp_path, keep):
    server = keep(Server(tmp_path, "--lease", "1s"))
    server.add_project()
    CiJob(server)
    wait_for(lambda: of_pull(server) != "running")
    assert of_pull(server) == "failed" and server.job(1)["reason"] == "its CI job stopped answering"
