"""What a pull request shows, on any forge: which are measured, commands, and the outbox."""
import json
import math
import time

import pytest

from standins.github import GitHub
from support import SECRET, Server, kernelpace, result_file, scripted, sha, times, wait_for


class Site:
    """The project "live", on a stand-in for GitHub."""

    def __init__(self, server, forge, repo, **settings):
        self.server, self.forge, self.repo = server, forge, repo
        self.base = repo.commit(scripted(blur=1003, resize=2003))
        settings = {"repository": str(repo.path), "poll": "off", **settings}
        server.add_project("live", forge=forge.settings, **settings)
        self.connect(server)

    def connect(self, server):
        self.server = server
        self.forge.send_hooks_to(f"{server.url}/api/v1/projects/live/webhook", SECRET)

    def commit(self, blur=1003, resize=2003, **files):
        return self.repo.commit(times(blur=blur, resize=resize) | files, branch="change")

    def status(self, commit, state, text=""):
        def newest():
            found = [each for each in self.forge.statuses if each["commit"] == commit][-1:]
            return [
                each for each in found if each["state"] == state and text in each["description"]
            ]

        return wait_for(newest, f"the status {state} {text}")[0]

    def comment(self, pull, text):
        wait_for(lambda: any(text in each.text for each in self.forge.comments_by_us(pull)), text)
        (only,) = self.forge.comments_by_us(pull)
        return only.text

    def jobs(self):
        return self.server.get("/projects/live/jobs").json["jobs"][::-1]

    def states(self):
        return [job["state"] for job in self.jobs()]

    def drain(self):
        """Returns once all that came before has been sent, as the outbox keeps its order."""
        marker = sha(next(self.forge.ids))
        pull = self.forge.open_pull(self.base, marker, fork=True, labels=["benchmark"])
        self.comment(pull, marker)

    def fail_next_job(self, reason):
        lease = self.server.post("/jobs/claim", {"runner": "r"}).json
        self.server.post(f"/jobs/{lease['id']}/fail?attempt={lease['attempt']}", {"reason": reason})


@pytest.fixture
def make_site(server, repo):
    with GitHub() as forge:
        yield lambda on=server, **settings: Site(on, forge, repo, **settings)
    assert forge.refusals == []


def test_only_labelled_pull_requests_take_gpu_time(make_site):
    site = make_site(measure="labelled", label="GPU")
    pull = site.forge.open_pull(site.base, sha(1), labels=["bug"])
    site.status(sha(1), "success", 'Not judged: only pull requests with the label "GPU"')
    assert site.states() == [] and site.forge.comments_by_us(pull) == []
    site.forge.change(pull, labels=["bug", "gpu"])
    site.status(sha(1), "pending")
    site.forge.change(pull, head=sha(2))
    site.status(sha(1), "error", "superseded")
    site.forge.change(pull, labels=[])
    site.status(sha(2), "success", "Not judged")
    assert site.states() == ["cancelled", "cancelled"]


def test_a_draft_waits_and_a_verdict_cannot_be_drafted_away(make_site, start_runner):
    site = make_site(measure="ready")
    start_runner(site.server, "--no-sandbox")
    pull = site.forge.open_pull(site.base, site.commit(blur=1303), draft=True)
    site.status(pull.head, "success", "drafts are not measured")
    site.forge.change(pull, draft=False)
    site.status(pull.head, "failure")

    site.forge.change(pull, draft=True)
    site.forge.open_pull(site.base, pull.head, draft=True)
    site.forge.change(pull, draft=False)
    site.drain()
    assert site.forge.states(pull.head)[-1] == "failure" and site.states() == ["done", "held"]


def test_running_some_benchmarks_again_leaves_the_verdict_on_the_others(make_site, start_runner):
    site = make_site()
    start_runner(site.server, "--no-sandbox")
    pull = site.forge.open_pull(site.base, site.commit(blur=1303))
    site.status(pull.head, "failure")
    site.forge.comment(pull, "developer", "/kernelpace run `res*`\nThanks!")
    wait_for(lambda: site.states() == ["done", "done"])
    site.status(pull.head, "failure", "1 regression, 1 untouched")
    assert site.jobs()[1]["filter"] == "res*"

    site.forge.comment(pull, "developer", "/kernelpace run typo")
    assert "kernelpace: fail" in site.comment(pull, "no benchmark fits")
    site.forge.comment(pull, "developer", "/kernelpace dance @everyone")
    assert "@everyone" not in site.comment(pull, "must be run, accept or approve")
    site.forge.comment(pull, "developer", "/kernelpace accept")
    site.status(pull.head, "success")

    made = site.server.get("/projects/live/pulls/1").json["benchmarks"][0]["acknowledgement"]
    assert made["by"] == "developer"
    site.server.call("DELETE", f"/projects/live/acknowledgements/{made['id']}")
    site.status(pull.head, "failure")


def test_an_approval_cannot_be_taken_over_by_a_later_commit(make_site):
    site = make_site()
    pull = site.forge.open_pull(site.base, sha(1), fork=True)
    site.forge.comment(pull, "maintainer", "/kernelpace approve", created=time.time() - 60)
    site.comment(pull, "needs its own approval")

    site.forge.fail("permission", times=math.inf)
    site.forge.comment(pull, "developer", "/kernelpace approve")
    site.forge.change(pull, head=sha(2))
    site.forge.recover()
    assert sha(2) in site.comment(pull, "developer wrote")
    site.forge.comment(pull, "maintainer", "/kernelpace run")
    site.comment(pull, "that is job 3")
    site.forge.comment(pull, "maintainer", "/kernelpace run")
    site.comment(pull, "is held")
    assert site.states() == ["cancelled", "cancelled", "held"]

    site.forge.comment(pull, "maintainer", f"/kernelpace approve {sha(2)[:7]}")
    site.status(sha(2), "pending", "Queued")
    lease = site.server.post("/jobs/claim", {"runner": "r"}).json
    assert (lease["head"], lease["untrusted"]) == (sha(2), True)


def test_a_command_finds_a_pull_request_that_no_webhook_named(make_site):
    site = make_site(measure="none")
    site.forge.send_hooks_to(None)
    pull = site.forge.open_pull(site.base, sha(1))
    site.connect(site.server)
    site.forge.comment(pull, "reader", "/kernelpace run")
    site.forge.comment(pull, "maintainer", "> /kernelpace run")
    site.forge.comment(pull, "maintainer", "/kernelpace run")
    site.comment(pull, "that is job 1")
    site.status(sha(1), "pending")
    assert site.states() == ["queued"]


def test_a_check_with_no_runner_says_why_and_ends(make_site, tmp_path, keep):
    (tmp_path / "other").mkdir()
    site = make_site(keep(Server(tmp_path / "other", "--runner-wait=1s", "--lease=1s")))
    pull = site.forge.open_pull(site.base, sha(1))
    site.status(sha(1), "error", "no runner came")
    assert "no runner is alive" in site.forge.statuses[0]["description"]
    site.comment(pull, "Could not run")


def test_a_job_that_could_not_run_is_an_error_unless_the_project_is_informational(make_site):
    site = make_site()
    pull = site.forge.open_pull(site.base, sha(1))
    site.fail_next_job("cannot fetch <b>it</b> 💥" + "!" * 200 + "\n```\n# output")
    site.status(sha(1), "error", "Could not run: cannot fetch")
    assert "<b>" not in site.comment(pull, "# output")
    environment = {"KERNELPACE_SERVER": site.server.url, "KERNELPACE_TOKEN": site.server.admin}
    kernelpace("project", "set", "live", "--informational=yes", env=environment)
    site.status(sha(1), "success", "Informational: Could not run")


def test_a_merge_queue_gets_its_check_and_keeps_what_was_accepted(make_site, start_runner):
    site = make_site()
    start_runner(site.server, "--no-sandbox")
    pull = site.forge.open_pull(site.base, site.commit(blur=1303))
    site.status(pull.head, "failure")
    site.forge.comment(pull, "maintainer", "/kernelpace accept")
    site.status(pull.head, "success")
    for resize, state in ((2003, "success"), (2603, "failure")):
        merged = site.commit(blur=1303, resize=resize)
        site.repo.git("branch", "-f", f"gh-readonly-queue/main/pr-1-{site.base}")
        site.forge.queue_merge(pull, site.base, merged)
        site.status(merged, state)
    assert site.forge.states(pull.head)[-1] == "success"
    site.comment(pull, pull.head[:7])


def test_a_merge_group_that_is_withdrawn_frees_the_gpu(make_site):
    site = make_site(measure="labelled")
    pull = site.forge.open_pull(site.base, sha(1))
    site.forge.queue_merge(pull, site.base, sha(2))
    site.forge.queue_merge(pull, site.base, sha(2), "destroyed")
    site.status(sha(2), "error", "it left the merge queue")


def test_5000_benchmarks_fit_the_comment_worst_first(make_site):
    site = make_site(measure="none")
    names = [f"kernel_{number}[{'é' * 60}]" for number in range(5000)]
    slower = {name: 300 + number for number, name in enumerate(names)}
    runs = f"/projects/live/runs?branch=main&commit={sha(1)}"
    site.server.post(runs, result_file(**dict.fromkeys(names, 100)))
    pull = site.forge.open_pull(sha(1), sha(2))
    site.server.post(
        f"/projects/live/runs?commit={sha(2)}&base={sha(1)}&pull=1", result_file(**slower)
    )
    site.status(sha(2), "failure", "5000 regressions")
    text = site.comment(pull, "rows do not fit here")
    assert 40000 < len(text.encode()) < 65536
    assert text.index("kernel_4999[") < text.index("kernel_4998[") < text.index("<details>")
    assert text.count("<details>") == text.count("</details>") and "/projects/live/pulls/1)" in text


def test_after_an_outage_and_a_crash_only_the_newest_state_is_sent(make_site, tmp_path, keep):
    site = make_site()
    site.forge.fail(times=math.inf)
    pull = site.forge.open_pull(site.base, sha(1))
    site.fail_next_job("the first reason")
    site.forge.change(pull, head=sha(2))
    site.fail_next_job("the second reason")
    wait_for(lambda: site.server.get("/projects/live").json["forge"]["error"])
    site.server.kill()
    site.forge.recover()
    site.connect(keep(Server(tmp_path)))
    assert "the first" not in site.comment(pull, "the second reason")
    site.drain()
    assert [site.forge.states(sha(number)) for number in (1, 2)] == [["error"], ["error"]]
    assert site.server.get("/projects/live").json["forge"]["error"] is None


def test_a_lost_reply_or_a_deleted_comment_leaves_exactly_one(make_site):
    site = make_site()
    site.forge.lose_reply("POST .*/comments")
    pull = site.forge.open_pull(site.base, sha(1), fork=True)
    site.comment(pull, sha(1))
    site.forge.change(pull, head=sha(2))
    site.comment(pull, sha(2))
    site.drain()
    site.forge.comments.remove(*site.forge.comments_by_us(pull))
    site.forge.change(pull, head=sha(3))
    site.comment(pull, sha(3))


def test_a_rate_limit_is_obeyed_across_a_restart(make_site, tmp_path, keep):
    site = make_site()
    site.forge.limit_rate("statuses", seconds=3600, secondary=True)
    site.forge.open_pull(site.base, sha(1))
    wait_for(lambda: site.server.get("/projects/live").json["forge"]["error"])
    site.server.stop()
    site.connect(keep(Server(tmp_path)))
    with GitHub() as other:
        site.server.add_project("other", forge=other.settings, poll="off")
        other.send_hooks_to(f"{site.server.url}/api/v1/projects/other/webhook", SECRET)
        other.open_pull(site.base, sha(2))
        wait_for(lambda: other.statuses, "the project that is not limited")
    assert len(site.forge.calls) == 1


def test_polling_neither_repeats_a_failed_job_nor_wakes_old_pull_requests(make_site):
    site = make_site()
    site.forge.send_hooks_to(None)
    site.forge.open_pull(site.base, sha(9), updated=time.time() - 3 * 86400)
    site.forge.open_pull(site.base, sha(1))
    site.server.call("PATCH", "/projects/live", {"poll": "1s"})
    site.status(sha(1), "pending")
    site.fail_next_job("no such commit")
    polls = len(site.forge.calls_like("GET .*/pulls$"))
    wait_for(lambda: len(site.forge.calls_like("GET .*/pulls$")) >= polls + 2)
    assert site.states() == ["failed"]


def test_a_stored_token_does_not_follow_a_changed_address(make_site):
    site = make_site()
    moved = {"forge": {"api_url": site.server.url}}
    assert not site.server.call("PATCH", "/projects/live", moved).json["forge"]["posts"]


@pytest.mark.parametrize(
    "address, flags, forge",
    [
        ("https://github.com/a/b.git", [], ("github", "https://api.github.com", "a/b")),
        ("git@github.example:a/b.git", [], ("github", "https://github.example/api/v3", "a/b")),
        (
            "ssh://git@gitlab.example:22/a/c/b",
            [],
            ("gitlab", "https://gitlab.example/api/v4", "a/c/b"),
        ),
        (
            "http://git.example:81/code/a/b/",
            ["--forge=forgejo"],
            ("gitea", "http://git.example:81/code/api/v1", "a/b"),
        ),
        ("/srv/git/b.git", [], ("github", None, None)),
    ],
)
def test_project_add_reads_the_forge_from_the_address(server, address, flags, forge):
    """With no token, the server calls none of these."""
    environment = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin}
    made = json.loads(
        kernelpace("project", "add", address, *flags, "--json", env=environment).stdout
    )
    assert made["name"] == "b"
    assert tuple(made["forge"][key] for key in ("kind", "api_url", "repo")) == forge


def test_project_add_sends_no_token_to_a_forge_that_it_had_to_guess(server):
    environment = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin}
    environment["KERNELPACE_FORGE_TOKEN"] = "secret"
    refused = kernelpace("project", "add", f"{server.url}/a/b", env=environment, status=2)
    assert "give --forge" in refused.stderr


def test_a_short_id_does_not_approve_a_head_that_came_after_the_comment(make_site):
    site = make_site()
    pull = site.forge.open_pull(site.base, sha(1), fork=True)
    before_the_head = {"created": time.time() - 60}
    site.forge.comment(pull, "maintainer", f"/kernelpace approve {sha(1)[:7]}", **before_the_head)
    site.comment(pull, "needs its own approval")
    assert site.states() == ["held"]
    site.forge.comment(pull, "maintainer", f"/kernelpace approve {sha(1)}", **before_the_head)
    site.status(sha(1), "pending", "Queued")


def test_running_some_benchmarks_does_not_pass_a_head_that_was_never_measured_whole(
    make_site, start_runner
):
    site = make_site(measure="none")
    start_runner(site.server, "--no-sandbox")
    pull = site.forge.open_pull(site.base, site.commit(blur=10030))
    site.forge.comment(pull, "developer", "/kernelpace run resize")
    site.status(pull.head, "success", "Not judged: only some benchmarks were measured")


def test_running_some_benchmarks_does_not_hide_a_removed_one(make_site, start_runner):
    site = make_site()
    start_runner(site.server, "--no-sandbox")
    pull = site.forge.open_pull(site.base, site.repo.commit(times(resize=2003), branch="change"))
    site.status(pull.head, "failure", "removed")
    site.forge.comment(pull, "developer", "/kernelpace run resize")
    wait_for(lambda: site.states() == ["done", "done"])
    site.drain()
    site.status(pull.head, "failure", "removed")


def test_an_incomplete_report_is_an_error_on_the_forge_until_accepted(make_site, start_runner):
    site = make_site()
    start_runner(site.server, "--no-sandbox")
    base = site.repo.commit(scripted("budget: 1ms\n", blur=1003))
    pull = site.forge.open_pull(base, site.repo.commit({"README": "new"}, branch="change"))
    site.status(pull.head, "error", "raise the budget")
    assert "kernelpace: incomplete" in site.comment(pull, "raise the budget")
    site.forge.comment(pull, "developer", "/kernelpace accept Only the README.")
    site.status(pull.head, "success")


def test_a_comment_does_not_accept_results_that_came_after_it(make_site, start_runner):
    site = make_site()
    pull = site.forge.open_pull(site.base, site.commit(blur=1303))
    site.forge.fail("permission", times=math.inf)
    site.forge.comment(pull, "developer", "/kernelpace accept")
    start_runner(site.server, "--no-sandbox")
    wait_for(lambda: site.states() == ["done"])
    site.forge.recover()
    site.comment(pull, "these results came after it")
    site.status(pull.head, "failure")
