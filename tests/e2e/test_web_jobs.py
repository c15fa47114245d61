"""The queue, the runners, retries and a job's page."""
import pytest

from browsing import AWKWARD
from standins.github import GitHub
from support import STANDIN_DRIVER, pull_event, push_event, scripted, sha, times, wait_for
from test_pull_requests import Site

pytestmark = pytest.mark.usefixtures("optimised")
CARD = {"testbed": "big", "gpu": "Stand-in GPU", "gpu_uuid": "GPU-1", "driver": "550.54"}


def claim(server, name="r", token=True, **said):
    """Gives a function that makes a runner's calls for the job that it got."""
    lease = server.post("/jobs/claim", {"runner": name, **said}, token=token).json

    def post(action, body, query=""):
        path = f"/jobs/{lease['id']}/{action}?attempt={lease['attempt']}{query}"
        assert server.post(path, body, token=token).status == 204

    return post


def ids(server, path, **options):
    return [job["id"] for job in server.get(path, **options).json["jobs"]]


def test_the_queue_is_in_the_order_of_service_and_holds_only_what_one_may_read(server):
    server.deliver("push", push_event(sha(1), sha(2)))
    server.deliver("pull_request", pull_event(sha(1), sha(3), fork=True))
    for name, public in (("other", False), ("open", True)):
        server.add_project(name, public=public)
        server.post(f"/projects/{name}/jobs", {"head": "main"})
    assert ids(server, "/queue") == [3, 4, 1, 2] and ids(server, "/jobs") == [4, 3, 2, 1]
    assert server.get("/queue?limit=3").json["more"] and not server.get("/queue").json["more"]
    assert ids(server, "/jobs?limit=2&cursor=4") == [3, 2]
    own = server.token("read", project="lib")
    assert ids(server, "/queue", token=own) == [4, 1, 2]
    assert ids(server, "/projects/lib/queue") == [1, 2]
    for token in (None, server.token("runner")):
        assert ids(server, "/queue", token=token) == ids(server, "/jobs", token=token) == [4]
    assert [server.post("/jobs/claim", {"runner": "r"}).json["id"] for _ in range(3)] == [3, 4, 1]


def test_a_projects_token_sees_no_runner_or_job_of_another(server):
    server.add_project("other")
    server.post("/projects/other/jobs", {"head": "secret"})
    claim(server, "shared", **CARD)("heartbeat", {"health": {"temperature_c": 71}})
    server.post("/jobs/claim", {"runner": "shared", **CARD, "gpu_uuid": "GPU-2"})
    theirs = server.token("runner", project="other")
    server.post("/jobs/claim", {"runner": "theirs", **CARD}, token=theirs)
    busy, idle, private = server.get("/runners").json["runners"]
    assert (busy["job"]["head"], busy["health"]) == ("secret", {"temperature_c": 71})
    assert (idle["state"], idle["health"], private["project"]) == ("idle", {}, "other")
    reply = server.get("/runners", token=server.token("admin", project="lib"))
    assert [each["state"] for each in reply.json["runners"]] == ["busy", "idle"]
    assert "secret" not in reply.text and "other" not in reply.text
    assert [server.get("/runners", token=each).status for each in (None, theirs)] == [401, 403]


@pytest.mark.skipif(not STANDIN_DRIVER.exists(), reason="needs the stand-in for NVML")
def test_a_runner_tells_of_its_gpu(server, start_runner, standin_gpu, monkeypatch):
    monkeypatch.setenv("STANDIN_NVML_THROTTLE", "32")
    start_runner(server, "--no-sandbox")
    (runner,) = wait_for(lambda: server.get("/runners").json["runners"])
    assert runner["gpu"] == runner["testbed"] and runner["driver"]
    assert runner["health"]["throttle"] == "heat" and runner["health"]["sm_clock_mhz"] > 0


def test_a_retry_keeps_a_fork_untrusted_and_needs_its_approval(server):
    server.deliver("pull_request", pull_event(sha(1), sha(2), fork=True))
    assert server.post("/jobs/1/retry").error == (409, "cannot retry job 1, whose state is held")
    server.post("/jobs/1/cancel")
    assert server.post("/jobs/1/retry", token=server.token("upload")).status == 403
    assert server.post("/jobs/1/retry").json["state"] == "held"
    assert server.post("/jobs/1/retry").error == (409, "job 2 does the same, and is held")
    server.post("/jobs/2/approve")
    server.post("/jobs/2/cancel")
    again = server.post("/jobs/2/retry").json
    assert (again["state"], again["untrusted"]) == ("queued", True)
    later = "2026-01-02T00:00:00Z"
    event = pull_event(sha(1), sha(3), "synchronize", fork=True, updated_at=later)
    server.deliver("pull_request", event)
    assert "has moved on" in server.post("/jobs/3/retry").error[1]

    asked = server.queue(sha(1), sha(3))
    server.post(f"/jobs/{asked}/cancel")
    assert server.post(f"/jobs/{asked}/retry").json["untrusted"]
    refused = server.post("/projects/lib/jobs", {"base": sha(3), "head": sha(1)})
    assert refused.status == 400 and "a fork's commit" in refused.text


def test_a_retry_updates_the_status_and_the_comment(server, repo, start_runner):
    with GitHub() as forge:
        site = Site(server, forge, repo)
        pull = forge.open_pull(site.base, site.commit(blur=1303))
        site.status(pull.head, "pending")
        site.fail_next_job("the disk is full")
        site.comment(pull, "the disk is full")
        assert server.post("/jobs/1/retry").status == 202
        site.status(pull.head, "pending")
        start_runner(server)
        site.status(pull.head, "failure")
        assert "the disk is full" not in site.comment(pull, "blur")


def test_a_job_is_approved_followed_cancelled_and_run_again(page, server):
    event = pull_event(sha(1), sha(2), fork=True)
    event["pull_request"]["title"] = AWKWARD[0]
    server.deliver("pull_request", event)
    page.sign_in().open("/projects/lib/jobs/1").shows(AWKWARD[0])
    page.click("button", "Approve")
    page.confirm()
    page.shows("queued")
    post = claim(server, **CARD)
    post("heartbeat", {"phase": "building the head", "fraction": 0.4})
    first = b"==> building\n" + b"\x1b[1mcompiling\x1b[0m \xff\n" * 200 + b"took 3 \xc2"
    post("log", first)
    page.shows("took 3")
    post("log", b"\xb5s " + AWKWARD[0].encode(), f"&offset={len(first)}")
    page.shows(f"took 3 µs {AWKWARD[0]}")
    page.shows("40%")
    assert page.text.count("compiling") == 200
    asked = page.run("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert any(each.endswith(f"/log?offset={len(first)}") for each in asked)
    top, left = page.run(
        "const log = document.querySelector('.log');"
        "return [log.scrollTop, log.scrollHeight - log.scrollTop - log.clientHeight]"
    )
    assert top > 0 and left < 2
    page.look("job")
    page.click("button", "Cancel")
    page.confirm()
    page.click("button", "Run again")
    page.shows("Job 2")
    assert page.address == "/projects/lib/jobs/2" and server.states() == ["cancelled", "queued"]


def test_the_queue_and_the_runners_stay_live(page, server):
    page.sign_in().open("/runners").shows(f"kernelpace runner --server {server.url}")
    server.queue("v1.0", "main")
    server.deliver("pull_request", pull_event(sha(1), sha(2)))
    server.deliver("pull_request", pull_event(sha(1), sha(3), number=2, fork=True))
    server.deliver("push", push_event(sha(1), sha(4)))
    claim(server, "gpu-1", **CARD)("fail", {"reason": "cannot fetch v1.0\nno such tag"})
    post = claim(server, "gpu-1", **CARD)
    health = {"temperature_c": 88, "sm_clock_mhz": 1410, "throttle": "heat"}
    post("heartbeat", {"phase": "round 4", "fraction": 0.6, "health": health})
    for text in ("88 °C", "1,410 MHz", "held down by heat", "550.54", "#1 A change"):
        page.shows(text)
    page.look("runners")
    page.open("/jobs").shows("Cannot fetch v1.0")
    page.look("jobs")
    assert [each.split()[-1] for each in page.texts("ol .badge")] == ["running", "queued", "held"]
    post("fail", {"reason": "the disk is full"})
    page.shows("The disk is full")
    page.sign_in(server.token("read")).open("/projects/lib/jobs").shows("#2 A change")
    assert page.texts("main button") == []


def test_a_finished_job_shows_its_report_and_leads_to_its_log(page, server, repo, start_runner):
    base = repo.commit(scripted(blur=1003))
    job = server.queue(base, repo.commit(times(blur=1303)))
    page.sign_in().open(f"/jobs/{job}").shows("queued")
    start_runner(server)
    page.shows("Run again")
    page.shows("blur")
    page.look("job-done")
    page.click(".job-strip a", "Log")
    page.shows("attempt 1, on runner")
