"""What GitHub's events do to the queue. No runner is started."""
import json
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import SHARED_DATA, Server, pull_event, push_event

BASE, ONE, TWO, NONE = (digit * 40 for digit in "a120")


def test_only_a_signed_event_queues_a_job(server):
    event = pull_event(BASE, ONE)
    assert server.deliver("pull_request", event, secret="wrong").status == 401
    unsigned = server.post(
        "/projects/lib/webhook", event, headers={"X-GitHub-Event": "pull_request"}
    )
    assert unsigned.status == 401 and server.states() == []

    reply = server.deliver("pull_request", event)
    assert reply.status == 202
    assert (
        server.job(reply.json["job"]).items()
        >= dict(
            state="queued", pull=1, base=BASE, head=ONE, base_branch="main", title="A change"
        ).items()
    )
    waiting = server.get("/projects/lib/pulls/1")
    assert (waiting.status, waiting.json["state"]) == (202, "queued")


def test_githubs_default_form_encoding_works(server):
    event = pull_event(BASE, ONE)
    event["pull_request"]["title"] = "50% + more & é"
    body = urllib.parse.urlencode({"payload": json.dumps(event, ensure_ascii=False)}).encode()
    assert server.job(server.deliver("pull_request", body).json["job"])["title"] == "50% + more & é"


@pytest.mark.parametrize(
    "name, event", [("pull_request", pull_event(BASE, ONE)), ("push", push_event(BASE, ONE))]
)
def test_a_redelivery_queues_nothing_new(server, name, event):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda id: server.deliver(name, event, delivery=id), "aaaabcde"))
    assert sorted(reply.status for reply in replies) == [200] * 7 + [202]
    server.post("/jobs/1/cancel")
    assert server.deliver(name, event, delivery="a").status == 200
    assert server.states() == ["cancelled"]


def test_a_newer_push_cancels_its_own_pull_requests_job(server):
    server.deliver("pull_request", pull_event(BASE, ONE))
    server.deliver("pull_request", pull_event(BASE, ONE, number=2))
    server.deliver("pull_request", pull_event(BASE, TWO, "synchronize", before=ONE))
    assert server.states() == ["cancelled", "queued", "queued"]
    assert server.job(1)["reason"] == "superseded by 2222222"
    assert server.get("/projects/lib/pulls/1").json["head"] == TWO
    assert server.get("/projects/lib/jobs/1/report").status == 404

    # Going back to an earlier head is a newer push too.
    server.deliver("pull_request", pull_event(BASE, ONE, "synchronize", before=TWO))
    assert server.states() == ["cancelled", "queued", "cancelled", "queued"]


@pytest.mark.parametrize("earlier", ["2025-12-31T23:59:59Z", "2026-01-01T00:00:00Z"])
def test_an_overtaken_event_does_not_cancel_the_newer_job(server, earlier):
    server.deliver("pull_request", pull_event(BASE, TWO, "synchronize", before=ONE))
    assert server.deliver("pull_request", pull_event(BASE, ONE, updated_at=earlier)).status == 200
    assert server.states() == ["queued"]


def test_closing_reopening_and_changing_the_base(server):
    for action in ("opened", "labeled", "edited", "closed"):
        server.deliver("pull_request", pull_event(BASE, ONE, action))
    assert server.states() == ["cancelled"]
    server.deliver("pull_request", pull_event(BASE, ONE, "reopened"))
    server.deliver(
        "pull_request",
        pull_event(
            TWO, ONE, "edited", base_ref="release", changes={"base": {"ref": {"from": "main"}}}
        ),
    )
    assert server.states() == ["cancelled", "cancelled", "queued"]


def test_a_fork_is_held_until_that_commit_is_approved(server):
    server.deliver("pull_request", pull_event(BASE, ONE, fork=True))
    assert server.post("/jobs/claim", {"runner": "r"}).status == 204
    assert server.post("/projects/lib/jobs/1/approve").json["state"] == "queued"
    server.deliver("pull_request", pull_event(BASE, TWO, "synchronize", fork=True, before=ONE))
    assert server.states() == ["cancelled", "held"]
    assert server.post("/projects/lib/jobs/1/approve").status == 409


def test_only_pushes_to_the_default_branch_are_measured_and_none_cancels_another(server):
    for event in (
        push_event(BASE, ONE, "refs/heads/topic"),
        push_event(BASE, NONE),
        push_event(NONE, ONE, "refs/tags/main"),
        push_event(BASE, ONE, "refs/notes/x"),
    ):
        assert server.deliver("push", event).status == 200
    server.deliver("push", push_event(BASE, ONE))
    server.deliver("push", push_event(ONE, TWO))
    assert [(server.job(n)["base"], server.job(n)["head"]) for n in (1, 2)] == [
        (BASE, ONE),
        (ONE, TWO),
    ]

    server.call("PATCH", "/projects/lib", {"default_branch": "topic"})
    assert server.deliver("push", push_event(TWO, BASE)).status == 200
    assert server.deliver("push", push_event(TWO, BASE, "refs/heads/topic")).status == 202


def test_pull_requests_are_served_before_pushes(server):
    server.deliver("push", push_event(BASE, ONE))
    server.deliver("pull_request", pull_event(BASE, TWO))
    assert [server.post("/jobs/claim", {"runner": "r"}).json["id"] for _ in range(2)] == [2, 1]


@pytest.mark.parametrize(
    "body, cause",
    [
        (b"{", "cut short"),
        ({"action": "opened", "pull_request": {"number": 1}}, "head.sha"),
        (pull_event(BASE, "--upload-pack=x"), "must be a full commit id"),
        (pull_event(BASE, ONE, number=-1), "1 or more"),
    ],
)
def test_a_malformed_event_is_refused_and_can_be_sent_again(server, body, cause):
    status, message = server.deliver("pull_request", body, delivery="same").error
    assert status == 400 and cause in message
    assert server.deliver("pull_request", pull_event(BASE, ONE), delivery="same").status == 202


def test_an_acknowledged_event_survives_a_killed_server(server, tmp_path, keep):
    server.deliver("pull_request", pull_event(BASE, ONE), delivery="once")
    server.kill()
    again = keep(Server(tmp_path))
    assert again.deliver("pull_request", pull_event(BASE, ONE), delivery="once").status == 200
    assert again.states() == ["queued"]


def test_githubs_real_bodies(server):
    bodies = sorted((SHARED_DATA / "webhooks" / "github").glob("*.json"))
    if not bodies:
        pytest.skip("needs the shared data folder")
    queued = {
        "pull_request-opened",
        "pull_request-opened-null-body",
        "pull_request-reopened",
        "pull_request-synchronize",
        "pull_request-ready_for_review",
        "push-normal",
        "pull_request-edited-base",
        "pull_request-converted_to_draft",
        "pull_request-labeled",
        "push-forced",
        "push-new-branch",
    }
    for path in bodies:
        server.add_project(path.stem)
        reply = server.deliver(path.stem.split("-")[0], path.read_bytes(), project=path.stem)
        states = [job["state"] for job in server.get(f"/projects/{path.stem}/jobs").json["jobs"]]
        expected = ["queued"] if path.stem in queued else ["held"] if "fork" in path.stem else []
        assert (reply.status, states) == (202 if expected else 200, expected), path.name
