"""A project's overview, and comparing any two commits."""
import pytest

from browsing import AWKWARD
from support import pull_event, push_event, result_file, scripted, sha, times

pytestmark = pytest.mark.usefixtures("optimised")


def standings(server, query=""):
    pulls = server.get(f"/projects/lib/pulls{query}").json["pulls"]
    return {pull["number"]: pull["state"] for pull in pulls}


def upload_history(server):
    for number in range(1, 13):
        results = result_file(blur=1000 + number % 3, resize=2000 if number < 12 else 1500)
        server.upload(number, results, **({"parent": number - 1} if number > 1 else {}))
        server.describe(number, message=f"Tune the kernels, step {number}")
    server.upload(20, result_file(blur=1600, resize=1500), branch="slow", pull=7, base=12)
    server.describe(20, message="Simplify the blur")


def test_pull_requests_stand_as_they_do_now(server):
    upload_history(server)
    server.deliver("pull_request", pull_event(sha(1), sha(30), number=8, fork=True))
    server.deliver("pull_request", pull_event(sha(1), sha(31), number=9))
    assert standings(server) == {9: "queued", 8: "held", 7: "fail"}
    assert server.post("/projects/lib/acknowledgements", {"pull": 7, "reason": "ok"}).status == 201
    closed = pull_event(sha(1), sha(31), "closed", number=9, updated_at="2026-01-02T00:00:00Z")
    closed["pull_request"]["state"] = "closed"
    server.deliver("pull_request", closed)
    assert standings(server) == {8: "held", 7: "pass"}
    for route in ("pulls", "verdicts", "refs", "evidence?head=main", "queue"):
        assert server.get(f"/projects/lib/{route}", token=None).status == 401


def test_many_pull_requests_are_judged_a_page_at_a_time(server):
    for number in range(1, 28):
        server.deliver("pull_request", pull_event(sha(0), sha(number), number=number))
    first = server.get("/projects/lib/pulls?limit=1000").json
    assert len(first["pulls"]) == 25
    assert standings(server, f"?cursor={first['next']}") == {2: "queued", 1: "queued"}


def test_a_push_that_could_not_run_is_among_the_branchs_verdicts(server):
    upload_history(server)
    server.deliver("push", push_event(sha(12), sha(13)))
    server.post("/jobs/claim", {"runner": "r"})
    server.post("/jobs/1/fail?attempt=1", {"reason": "the disk is full"})

    def latest():
        commits = server.get("/projects/lib/verdicts?limit=2").json["commits"]
        return [(each["commit"], each["state"]) for each in commits]

    assert latest() == [(sha(13), "failed"), (sha(12), "pass")]
    assert server.post("/jobs/1/retry").json["origin"] == "push"
    assert latest() == [(sha(13), "queued"), (sha(12), "pass")]


def test_the_overview_starts_with_a_command_and_follows_the_queue(page, server):
    page.sign_in().open("/projects/lib").shows(f"--server {server.url} --project lib")
    page.look("project-empty")
    upload_history(server)
    event = pull_event(sha(12), sha(30), number=8)
    event["pull_request"]["title"] = AWKWARD[0]
    server.deliver("pull_request", event)
    page.shows(f"#8 {AWKWARD[0]}")
    page.shows("step 12")
    page.shows("Biggest movers")
    server.post("/jobs/claim", {"runner": "r"})
    server.post("/jobs/1/heartbeat?attempt=1", {"phase": "building the head", "fraction": 0.3})
    page.shows("Building the head")
    page.look("project")
    assert page.texts("[aria-label='Open pull requests'] .change") == ["1.60× slower"]
    page.click("a", "#7 Simplify the blur")
    assert page.address == "/projects/lib/pulls/7"


@pytest.mark.parametrize(
    "settings, link",
    [
        ({}, None),
        ({"repository": "git@git.example:team/lib.git"}, "https://git.example/team/lib/pull/1"),
        (
            {"forge": {"kind": "gitlab", "api_url": "https://git.example/api/v4", "repo": "a/b"}},
            "https://git.example/a/b/-/merge_requests/1",
        ),
    ],
)
def test_a_pull_request_leads_to_its_forge_where_that_is_known(page, server, settings, link):
    server.deliver("pull_request", pull_event(sha(1), sha(2)))
    assert server.call("PATCH", "/projects/lib", settings).status == 200
    page.sign_in().open("/projects/lib").shows("#1 A change")
    links = page.run("return [...document.querySelectorAll('a[rel]')].map((each) => each.href)")
    assert links == ([link] if link else [])


def test_comparing_queues_a_paired_run_and_follows_it(page, server, repo, start_runner):
    base = repo.commit(scripted(blur=1003))
    repo.commit(times(blur=1303), branch="change")
    server.deliver("push", push_event(sha(0), base, "refs/heads/maint"))
    page.sign_in().open("/projects/lib/compare").type("[name=base]", "main")
    assert page.find("#base-refs option")[0].get_attribute("value") == "maint"
    page.type("[name=head]", "change\n")
    page.shows("There is no report yet")
    assert page.address == "/projects/lib/compare?base=main&head=change"
    page.look("compare-none")
    page.click("button", "Queue a paired run")
    page.shows("Being measured")
    page.open(page.address).shows("change against main")
    start_runner(server, "--no-sandbox")
    page.shows("1.30× slower")
    assert "Queue a paired run" not in page.text


def test_only_an_administrator_is_offered_pairs_for_unpaired_evidence(page, server):
    upload_history(server)
    page.sign_in().open("/projects/lib/compare?base=main&head=slow").shows("Queue a paired run")
    page.shows("1.60× slower")
    page.look("compare-unpaired")
    page.sign_in(server.token("read")).open("/projects/lib/compare?base=main&head=slow")
    page.shows("1.60× slower")
    assert "Queue a paired run" not in page.text
