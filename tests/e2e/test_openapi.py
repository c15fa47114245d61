"""schema/openapi.json against the route table, the source, the manual and real replies."""
import re

import jsonschema
import pytest

from contract import SPEC, check_exchange, operations, resolved, routes, validate
from measured import paired
from support import TOP, pull_event, push_event, request, result_file, scripted, sha, times

LIB = "/projects/lib"


def test_it_has_every_route_with_its_access_and_no_other():
    assert sorted((route.shape, route.access) for route, _ in operations()) == sorted(
        (route.shape, route.access) for route in routes()
    )
    for route, operation in operations():
        named = SPEC["paths"][route.pattern].get("parameters", [])
        assert [resolved(one)["name"] for one in named] == re.findall(r"{(\w+)}", route.pattern)
        assert "default" in operation["responses"]


def test_the_manual_names_every_route():
    manual = (TOP / "docs/api.md").read_text()
    for route in routes():
        last_word = re.findall(r"/([\w.-]+)", route.pattern)[-1]
        assert f"/{last_word}" in manual, route


def nodes(node):
    if isinstance(node, dict):
        yield node
    if isinstance(node, (dict, list)):
        for child in node.values() if isinstance(node, dict) else node:
            yield from nodes(child)


def test_its_fields_and_parameters_are_those_of_the_source():
    """This reaches the rare ones, which the story below does not bring about."""

    def text(*patterns):
        return "".join(path.read_text() for one in patterns for path in TOP.glob(one))

    fields = {name for node in nodes(SPEC) for name in resolved(node).get("properties", {})}
    writers = text("server/http/**/*.c", "core/report/json.c", "core/report/kernels.c")
    used = re.findall(r'\bkp_(?:\w*write\w*|field_\w+)\([^,()]+,\s*"(\w+)"', writers)
    assert len(used) > 200 and set(used) - fields == set()
    source = text("core/*/*.c", "server/**/*.c", "runner/history/*.c")
    assert fields - set(re.findall(r'"(\w+)"', source)) == set()

    parameters = {node["name"] for node in nodes(SPEC) if node.get("in") == "query"}
    read = re.findall(r'(?:http_query\w*|read_switch)\([^"()]*"(\w+)"', text("server/http/**/*.c"))
    assert set(read) == parameters


def test_an_undocumented_missing_or_mistyped_field_fails():
    schema = {"$ref": "#/components/schemas/Session"}
    token = {"id": 1, "name": "n", "role": "read", "project": None, "built_in": False}
    token["created"] = "2026-01-01T00:00:00Z"
    good = {"token": token, "person": None, "forges": [], "url": "u", "version": "1"}
    validate(good, schema)
    changes = ({"more": 1}, {"token": {**token, "more": 1}}, {"url": 1})
    for bad in ({}, *({**good, **change} for change in changes)):
        with pytest.raises(jsonschema.ValidationError):
            validate(bad, schema)


class Checked:
    """Calls the server, and holds every request and reply against the file."""

    def __init__(self, server):
        self.server, self.succeeded = server, set()

    def note(self, method, address, body, reply, status):
        assert reply.status == status, (address, reply.text)
        operation = check_exchange(method, address, body, reply)
        if status < 400:
            self.succeeded.add((operation, status))
        return reply.json if reply.headers.get_content_type() == "application/json" else None

    def __call__(self, method, path, body=None, status=200, **options):
        reply = self.server.call(method, path, body, **options)
        return self.note(method, f"/api/v1{path}", body, reply, status)

    def get(self, path, **options):
        return self("GET", path, **options)

    def deliver(self, event, body, status, **options):
        reply = self.server.deliver(event, body, **options)
        return self.note("POST", f"/api/v1{LIB}/webhook", None, reply, status)


def tell_of_projects_and_tokens(api):
    api("POST", "/projects", {"name": "new", "forge": {"kind": "gitlab"}}, 201)
    api("POST", "/projects", {"name": "new"}, 409)
    api("PATCH", "/projects/new", {"public": True, "runner_labels": ["big"]})
    assert len(api.get("/projects")["projects"]) == 2
    api.get("/projects/new", token=None)
    api.get(LIB, token=None, status=401)
    made = api("POST", "/tokens", {"role": "read", "name": "n", "project": "new"}, 201)
    api("POST", "/session", token=made["token"])
    api.get("/session", token=None)
    api("DELETE", "/session", status=204)
    assert api.get("/tokens?limit=1")["next"]
    api("DELETE", f"/tokens/{made['id']}", status=204)
    api.get("/backup")
    assert api.get("/openapi.json", token=None) == SPEC
    for path in ("/healthz", "/metrics", f"{LIB}/badge.svg", "/assets/index.html"):
        api.note("GET", path, None, request(api.server.url + path), 200)


def tell_of_uploads(api):
    facts = {"message": "m", "author": "a", "time": 1, "tags": ["v1"], "ancestors": [sha(99)]}
    api("PUT", f"{LIB}/commits/{sha(100)}", facts)
    for n in range(100, 124):
        value = (200 if n > 112 else 100) + n % 3
        failed = {"status": "failed", "reason": "no"}
        results = result_file({"gpu.driver": f"{n > 112}"}, a=[value] * 3, b=100 + n % 5, c=failed)
        query = f"commit={sha(n)}&parent={sha(n - 1)}&branch=main&time={n}"
        api("POST", f"{LIB}/runs?{query}", results, 201)
    assert api.get(f"{LIB}/benchmarks?search=a&archived=false")["benchmarks"]
    assert all(api.get(f"{LIB}/history?benchmark=a&limit=22").values())
    assert api.get(f"{LIB}/history/sources?benchmark=a")["sources"]
    assert all(api.get(f"{LIB}/trends").values())
    assert api.get(f"{LIB}/change-points")["change_points"]
    assert api.get(f"{LIB}/verdicts")["commits"]
    assert api.get(f"{LIB}/refs")["refs"]
    assert api.get(f"{LIB}/compare?base={sha(112)}&head={sha(113)}")["warnings"]
    api.get(f"{LIB}/compare?head={sha(100)}")
    api.get(f"{LIB}/evidence?head=nothing")
    api("POST", f"{LIB}/benchmarks/archive", {"benchmark": "c"})


def measurement(testbed):
    calls = {"instrument": "cpu_simulation", "calls": [["main", 5, 0]]}
    results = [paired("slow", 1000, 1.5, group="g"), paired("simulated", 1000, 1.5, **calls)]
    kernel = {"name": "k()", "symbol": "k", "arch": "sm_90", "hash": "1", "occupancy": None}
    for fact in "registers shared_bytes stack_bytes spill_bytes block_size code_bytes".split():
        kernel[fact] = 32
    changed = {"base": None, "head": kernel, "launched_by": [{"suite": "filters", "group": "g"}]}
    body = {"testbed": testbed, "kernels": {"compared": 1, "changed": 1, "listed": [changed]}}
    body["commits"] = [{"commit": sha(2)}]
    for side, commit in (("base", 1), ("head", 2)):
        rows = [{**result[side], "functions": [["f", 900 * commit, 0]]} for result in results]
        body[side] = {"commit": sha(commit), "results": {"kernelpace": 1, "benchmarks": rows}}
    return body


def tell_of_a_pull_request(api):
    health = {"temperature_c": 40, "sm_clock_mhz": 1, "memory_clock_mhz": 1, "throttle": "power"}
    runners = [{"runner": name, "testbed": name, "gpu": "G", "health": health} for name in "xy"]
    for runner in runners:
        api("POST", "/jobs/claim", {**runner, "wait_s": 0}, 204)
    api.deliver("ping", {}, 401, secret="wrong")
    api.deliver("ping", {}, 200)
    api.deliver("pull_request", pull_event(sha(1), sha(2)), 202)
    api.get(f"{LIB}/pulls/1", status=202)
    for runner in runners:
        job = f"/jobs/{api('POST', '/jobs/claim', runner)['id']}"
        api("POST", f"{job}/heartbeat?attempt=1", {"phase": "p", "fraction": 0.5}, 204)
        api("POST", f"{job}/log?attempt=1&offset=0", b"text", 204)
        assert any("job" in one for one in api.get("/runners")["runners"])
        assert api.get("/queue")["jobs"] == api.get(f"{LIB}/queue")["jobs"] != []
        api.get(f"{job}/report", status=202)
        api("POST", f"{job}/finish?attempt=1", measurement(runner["testbed"]), 204)
    made = api("POST", f"{LIB}/acknowledgements", {"pull": 1, "reason": "r", "name": "slow"}, 201)
    report = api.get(f"{LIB}/pulls/1")
    assert report["sections"] and report["kernels"]
    assert "calls" in api.get(f"{LIB}{job}/report?benchmark=simulated")["benchmarks"][0]
    for form in ("markdown", "html", "csv", "text", "ansi"):
        api.get(f"{job}/report?format={form}")
    for path in (job, f"{job}/results?side=head", f"{job}/log?offset=1"):
        api.get(path)
    assert api.get(f"{LIB}/pulls")["pulls"][0]["counts"]
    assert len(api.get(f"{LIB}/deliveries")["deliveries"]) == 3
    ids = [one["id"] for one in made["acknowledgements"]]
    api("DELETE", f"{LIB}/acknowledgements/{ids[0]}", status=204)
    assert api("POST", f"{LIB}/acknowledgements/withdraw", {"ids": ids}) == {"withdrawn": 1}


def tell_of_jobs_that_end_badly(api):
    job = f"/jobs/{api('POST', f'{LIB}/jobs', {'head': 'h', 'testbed': 'x'}, 202)['id']}"
    api.get(f"{LIB}/evidence?head=h")
    for attempt, end in enumerate(("release", "fail"), 1):
        api("POST", "/jobs/claim", {"runner": "x", "testbed": "x"})
        api("POST", f"{job}/{end}?attempt={attempt}", {"reason": "r"}, 204)
    api("POST", f"/jobs/{api('POST', f'{job}/retry', status=202)['id']}/cancel")
    held = api.deliver("pull_request", pull_event(sha(1), sha(3), number=2, fork=True), 202)
    api("POST", f"/jobs/{held['job']}/approve")
    api.deliver("push", push_event(sha(1), sha(4)), 202)
    api("POST", f"{LIB}/ci-jobs", {"head": {"commit": sha(5)}, "testbed": "x", "runner": "r"}, 201)
    api("POST", f"{LIB}/backfill", {"commits": 2}, 202)
    assert api("DELETE", f"{LIB}/backfill")["cancelled"]
    assert api.get("/jobs?limit=3")["next"] and api.get(f"{LIB}/jobs?state=failed")["jobs"]


def tell_of_signing_in(api):
    app = {"kind": "gitea", "url": "http://127.0.0.1:1", "client_id": "i", "client_secret": "s"}
    number = api("POST", "/oauth-apps", app, 201)["id"]
    assert api.get("/session")["forges"]
    for path in (f"/sign-in/{number}?next=/jobs", "/sign-in/callback?code=c&state=s"):
        api.get(path, token=None, status=303)
    api("DELETE", f"/oauth-apps/{number}", status=204)


def tell_of_housekeeping(api):
    page = {"next": ""}
    while page["next"] is not None:
        page = api.get(f"{LIB}/export" + (f"?cursor={page['next']}" if page["next"] else ""))
        api("POST", "/projects/new/import", page)
    api("POST", "/projects/new/benchmarks/rename", {"benchmark": "a", "new_name": "z"})
    assert api("DELETE", f"/projects/new/runs?commit={sha(101)}")["deleted"]
    api("DELETE", "/projects/new", status=204)
    api("POST", "/compact")


def test_every_success_that_it_describes_is_given_and_fits(server, repo, start_runner):
    api = Checked(server)
    tell_of_projects_and_tokens(api)
    tell_of_uploads(api)
    tell_of_a_pull_request(api)
    tell_of_jobs_that_end_badly(api)
    tell_of_signing_in(api)

    good, bad = repo.commit(scripted(a=100)), repo.commit(times(a=200))
    start_runner(server, "--no-sandbox", "--testbed", "real")
    wanted = {"kind": "bisect", "base": good, "head": bad, "benchmark": "a", "testbed": "real"}
    job = api("POST", f"{LIB}/jobs", wanted, 202)["id"]
    server.ended(job)
    assert api.get(f"/jobs/{job}")["outcome"]["steps"]
    tell_of_housekeeping(api)

    assert api.succeeded == {
        (operation["operationId"], int(status))
        for _, operation in operations()
        for status in operation["responses"]
        if status != "default"
    }
