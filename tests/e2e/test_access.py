"""Every route of the server's own table, with every kind of caller."""
import contextlib
import http.client
import re
import sqlite3

import pytest

from contract import routes
from measured import finish_job, paired
from support import PATIENCE_S, Reply, pull_event, result_file, sha

ROLES = {
    "read": {"admin", "upload", "read"},
    "write": {"admin"},
    "upload": {"admin", "upload"},
    "describe": {"admin", "upload", "runner"},
    "run": {"admin", "runner"},
    "admin": {"admin"},
    "server_admin": {"admin"},
}
# Each of these checks or filters for itself, so a new one must be thought about, and added here.
OPEN = {
    "GET /api/v1/projects",
    "GET /api/v1/jobs",
    "GET /api/v1/queue",
    "GET /api/v1/session",
    "DELETE /api/v1/session",
    "GET /api/v1/sign-in/{number}",
    "GET /api/v1/sign-in/callback",
    "POST /api/v1/projects/{project}/webhook",
    "GET /api/v1/openapi.json",
    "GET /healthz",
    "GET /metrics",
    "GET /projects/{name}/badge.svg",
    "GET /assets/{name}",
}
PRIVATE = re.compile(rf"\blib\b|confidential|{sha(2)}")
QUERY = f"?benchmark=confidential&head={sha(2)}"
RUNNING_JOB = 2


def test_the_table_opens_nothing_by_mistake():
    named = {f"{route.method} {route.pattern}": route.access for route in routes()}
    assert {name for name, access in named.items() if access == "anyone"} == OPEN
    changing = [name for name, access in named.items() if access == "read" and name[:3] != "GET"]
    assert changing == ["POST /api/v1/session"]


@pytest.fixture
def job_token(server):
    """Fills "lib", adds "other", and gives the token of lib's running job."""
    server.add_project("other")
    finish_job(server, [paired("confidential", 1000, 2)])
    server.queue("confidential", "confidential")
    own = server.token("runner", project="lib")
    lease = server.post("/jobs/claim", {"runner": "confidential", "testbed": "t"}, token=own).json
    assert lease["id"] == RUNNING_JOB
    server.upload(2, result_file(confidential=1), branch="confidential")
    assert server.deliver("pull_request", pull_event(sha(1), sha(2))).status == 202
    assert server.post("/projects/lib/acknowledgements", {"job": 1, "reason": "r"}).status == 201
    return lease["token"]


def everything_stored(server):
    with contextlib.closing(sqlite3.connect(server.data / "kernelpace.db")) as database:
        return [line for line in database.iterdump() if "delivery_log" not in line]


def addresses(project="lib", job=RUNNING_JOB):
    for route in routes():
        patterns = [route.pattern]
        if route.pattern.startswith("/api/v1/jobs/{job}"):
            patterns.append(route.pattern.replace("/jobs/", "/projects/{project}/jobs/"))
        for pattern in patterns:
            name = project if "badge" in pattern else sha(2)
            yield route, pattern.format(project=project, job=job, name=name, number=999)


def caller(server):
    """One connection for thousands of requests."""
    connection = http.client.HTTPConnection(server.url[7:], timeout=PATIENCE_S)

    def call(route, address, headers):
        connection.request(route.method, address + QUERY, headers=headers)
        return Reply(connection.getresponse())

    return call


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def refusal(route, role, scope, public):
    """The status that the caller must get; None if it is let in."""
    has_subject = "{project}" in route.pattern or "{job}" in route.pattern
    if role == "invalid":
        return 401
    if role == "job":
        return None if route.access == "run" and has_subject and scope == "lib" else 401
    if route.access == "anyone" or (route.access == "read" and has_subject and public):
        return None
    if role is None:
        return 401
    if role not in ROLES[route.access] or (route.access == "server_admin" and scope):
        return 403
    return 404 if has_subject and scope == "other" else None


@pytest.mark.parametrize("public", [False, True], ids=["private", "public"])
def test_every_route_admits_only_whom_it_should(server, job_token, public):
    server.call("PATCH", "/projects/lib", {"public": public})
    server.post("/projects/other/jobs", {"head": "h"})
    theirs = server.token("runner", project="other")
    other_job_token = server.post("/jobs/claim", {"runner": "r"}, token=theirs).json["token"]
    revoked = server.post("/tokens", {"role": "admin"}).json
    server.call("DELETE", f"/tokens/{revoked['id']}")
    callers = [
        (None, None, {}),
        (None, None, {"Cookie": "kernelpace_session=0", "X-Kernelpace-Page": "1"}),
        ("invalid", None, bearer("kp_wrong")),
        ("invalid", None, bearer(revoked["token"])),
        ("job", "lib", bearer(job_token)),
        ("job", "other", bearer(other_job_token)),
    ]
    for role in ("read", "upload", "runner", "admin"):
        for scope in (None, "lib", "other"):
            callers.append((role, scope, bearer(server.token(role, project=scope))))
    cases = [
        (refusal(route, role, scope, public), route, address, role, scope, headers)
        for route, address in addresses()
        for role, scope, headers in callers
    ]

    call, before = caller(server), everything_stored(server)
    for status, route, address, role, scope, headers in cases:
        if status:
            assert call(route, address, headers).status == status, (route, role, scope)
    assert everything_stored(server) == before

    def turn(case):
        """Those who may end the job come after its own token, and the project's deletion last."""
        return (case[1].method, case[2]) == ("DELETE", "/api/v1/projects/lib"), case[3] != "job"

    for status, route, address, role, scope, headers in sorted(cases, key=turn):
        if status:
            continue
        reply = call(route, address, headers)
        if address.endswith("/webhook"):
            assert reply.status == 401, "no token stands in for the signature"
            continue
        assert reply.status not in (401, 403, 500), (route, role, scope, reply.text)
        assert not re.search(r'no project \\"|no job \d+ here', reply.text), (route, role, scope)
        if not public and (scope == "other" or (role in (None, "runner") and not scope)):
            assert address.endswith(sha(2)) or not PRIVATE.search(reply.text), (route, role, scope)


def test_a_private_project_and_its_jobs_look_like_none(server, job_token):
    call = caller(server)
    for headers in ({}, bearer(server.token("admin", project="other"))):
        for (route, real), (_, absent) in zip(addresses(), addresses("nil", 777)):
            if real != absent:
                one, other = call(route, real, headers), call(route, absent, headers)
                text = other.text.replace("nil", "lib").replace("777", str(RUNNING_JOB))
                assert (one.status, one.text) == (other.status, text), route


def test_a_session_has_its_tokens_rights_and_changes_nothing_from_elsewhere(server, job_token):
    call = caller(server)
    cookies = {}
    for scope in (None, "other"):
        reply = server.post("/session", token=server.token("admin", project=scope))
        cookies[scope] = {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}
    for route, address in addresses():
        if route.method != "GET":
            assert call(route, address, cookies[None]).status == 403, route
        if status := refusal(route, "admin", "other", public=False):
            from_page = {**cookies["other"], "X-Kernelpace-Page": "1"}
            assert call(route, address, from_page).status == status, route


def test_ids_of_another_project_lead_nowhere_from_ones_own(server, job_token):
    token = server.token("admin", project="other")
    benchmark = server.get("/projects/lib/benchmarks").json["benchmarks"][0]["id"]
    call, before = caller(server), everything_stored(server)
    for route, address in addresses("other"):
        if "{job}" in route.pattern:
            assert call(route, address, bearer(token)).status == 404, route
        elif route.method == "GET" and "{project}" in route.pattern:
            reply = call(route, address, bearer(token))
            assert reply.status != 200 or not re.search(r"\blib\b|confidential", reply.text), route
    for method, path, body in (
        ("DELETE", "acknowledgements/1", None),
        ("POST", "acknowledgements", {"job": 1, "reason": "r"}),
        ("POST", "acknowledgements", {"head": sha(2), "reason": "r"}),
        ("POST", "benchmarks/archive", {"id": benchmark}),
    ):
        reply = server.call(method, f"/projects/other/{path}", body, token=token)
        assert reply.status == 404 or reply.json == {"benchmarks": 0}, (path, reply.text)
        assert not re.search(r"\blib\b|confidential", reply.text)
    assert server.post("/jobs/claim", {"runner": "r"}, token=token).status == 204
    for action in ("heartbeat", "log", "fail", "release"):
        address = f"/jobs/{RUNNING_JOB}/{action}?attempt=1"
        assert server.post(address, {"reason": "r"}).status == 409, "it is another runner's"
    assert everything_stored(server) == before
