"""`kernelpace compare` as a step of a CI job: its commits, its summary, its page and a server."""
import os
import signal
import subprocess

import pytest

from browsing import AWKWARD
from measured import finish_next, paired, unaffected
from pipelines import Project, actions_job, gitlab_job, sides
from standins.github import GitHub
from support import (
    KERNELPACE,
    SCRIPTED_SUITE,
    kernelpace,
    rows,
    script_project,
    statuses,
    times,
    wait_for,
    warnings,
)


@pytest.fixture
def make(server, repo):
    with GitHub() as forge:
        yield lambda **settings: Project(server, forge, repo, **settings)
    assert forge.refusals == []


def test_a_pull_request_gets_the_status_comment_and_history_of_a_runner(make, repo, tmp_path):
    live = make(config="threshold: 20%\n")
    live.push_job(None, live.base).run(*live.flags)
    head = live.change(1300, **{"kernelpace.yml": "threshold: 90%\n" + SCRIPTED_SUITE})
    repo.commit({"later": "1"}, branch="main")
    pull = live.forge.open_pull(live.base, head)
    live.status(head, "pending", "no runner")

    job = live.pull_job(pull)
    report = job.report(*live.flags, "--html", tmp_path / "page.html", status=1)
    assert sides(report) == (live.base, head) and report["evidence"] == "paired"
    assert rows(report)["blur"]["threshold"] == 0.2
    assert set(warnings(report)) == {"config_changed"}
    assert [commit["commit"] for commit in report["commits"]] == [head]
    live.status(head, "failure", "1 regression, 1 untouched")
    assert "/kernelpace accept" in live.comment(pull, "kernelpace: fail")
    assert "kernelpace: fail" in job.summary.read_text()
    assert "1 regression" in (tmp_path / "page.html").read_text()
    assert live.states() == ["done", "cancelled", "done"]
    points = live.get("/history?benchmark=blur&branch=change")["points"]
    assert [(point["commit"], point["value"]) for point in points] == [(head, 1300)]

    live.forge.comment(pull, "maintainer", "/kernelpace run")
    live.comment(pull, "run its CI job again")
    live.forge.comment(pull, "maintainer", "/kernelpace accept It is sharper.")
    live.status(head, "success")
    assert "1 acknowledged" in job.run(*live.flags).stdout


def test_a_push_is_measured_against_the_previous_tip_and_gives_the_policy(make, repo):
    live = make(config="threshold: 20%\nignore_paths: [docs]\n")
    live.change(1100, "main")
    tip = repo.commit({"kernelpace.yml": "threshold: 5%\nignore_paths: [docs]\n" + SCRIPTED_SUITE})
    live.forge.branches["main"] = live.base
    live.forge.push("main", tip)
    report = live.push_job(live.base, tip).report(*live.flags)
    assert sides(report) == (live.base, tip) and rows(report)["blur"]["threshold"] == 0.2
    live.status(tip, "success")
    assert [(job["origin"], job["sparing"]) for job in live.jobs()][1:] == [("push", "suites")]
    assert live.get("/verdicts")["commits"][0]["state"] == "pass"

    pull = live.forge.open_pull(tip, repo.commit({"docs/a": "1"}, branch="change"))
    assert live.pull_job(pull).report(*live.flags)["counts"]["unaffected"] == 1

    # A schedule compares with the parent, and must not replace the push's verdict.
    live.push_job(None, tip, "schedule").run(*live.flags)
    assert live.jobs()[-1]["origin"] == "api"
    gone = "1" * 40
    assert sides(live.push_job(gone, tip).report())[0] == repo.git("rev-parse", "main^")


def test_a_pull_request_brings_no_policy_even_if_the_server_has_none(make, repo):
    live = make(config='ignore_paths: ["*"]\nthreshold: 90%\n')
    pull = live.forge.open_pull(live.base, live.change(1300))
    done = live.pull_job(pull).run(*live.flags, status=1)
    assert "no benchmark is left out" in done.stderr and "judged by the defaults" in done.stdout


def test_a_pull_request_cannot_choose_its_own_base(make):
    live = make()
    live.change(1300)
    pull = live.forge.open_pull(live.base, live.change(1300, note="1"))
    job = live.pull_job(pull, merged=False)
    assert "against its merge base" in job.run("HEAD~1", *live.flags, status=2).stderr
    live.status(pull.head, "error", "against its merge base")
    assert sides(job.report("main", *live.flags, status=1)) == (live.base, pull.head)
    live.status(pull.head, "failure")


def many_commits(repo, branch, count):
    stream = "".join(
        f"commit refs/heads/{branch}\ncommitter k <k@localhost> {1_900_000_000 + n} +0000\n"
        f"data 1\nx\n{'' if n else f'from refs/heads/{branch}^0'}\n"
        for n in range(count)
    )
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=repo.path, input=stream.encode(), check=True)


def test_a_shallow_clone_is_deepened_past_a_wrong_merge_base(make, repo):
    """Both sides merge an old commit, which a shallow clone takes for the merge base."""
    live = make()
    repo.commit({"side": "1"}, branch="side")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Side", "side")
    fork = live.change(1300, "main")
    repo.git("branch", "change")
    many_commits(repo, "main", 300)
    for branch in ("main", "change"):
        tree = repo.git("rev-parse", f"{branch}^{{tree}}")
        merge = repo.git("commit-tree", tree, "-p", branch, "-p", "side", "-m", branch)
        repo.git("update-ref", f"refs/heads/{branch}", merge)
    pull = live.forge.open_pull(live.base, repo.git("rev-parse", "change"))
    assert repo.git("merge-base", "main", "change") == fork
    assert sides(live.pull_job(pull, merged=False).report()) == (fork, pull.head)
    assert sides(live.pull_job(pull, merged=False).report("main")) == (fork, pull.head)


def test_a_job_that_cannot_fetch_leaves_no_green_status(make):
    live = make(measure="none")
    pull = live.forge.open_pull(live.base, live.change(1300))
    live.status(pull.head, "success", "Not judged")
    job = live.pull_job(pull)
    job.git("remote", "set-url", "origin", job.folder / "gone")
    assert "the clone lacks history" in job.run(*live.flags, status=3).stderr
    live.status(pull.head, "error", "the clone lacks history")
    assert "no verdict" in job.summary.read_text()


def test_a_merge_queue_keeps_what_its_pull_request_accepted(make, repo):
    live = make()
    pull = live.forge.open_pull(live.base, live.change(1300))
    live.pull_job(pull).run(*live.flags, status=1)
    accepted = live.server.post("/projects/live/acknowledgements", {"pull": 1, "reason": "r"})
    assert accepted.status == 201
    queued = repo.git("rev-parse", "HEAD")
    event = {"merge_group": {"base_sha": live.base, "base_ref": "refs/heads/main"}}
    ref = f"refs/heads/gh-readonly-queue/main/pr-1-{live.base}"
    live.with_token(actions_job(repo, queued, ref, "merge_group", event)).run(*live.flags)
    live.status(queued, "success", "1 acknowledged")
    live.forge.queue_merge(pull, live.base, queued)
    assert [job["origin"] for job in live.jobs()][2:] == ["merge_queue"]


def test_a_branchs_pipeline_counts_for_a_pull_request_that_is_opened_later(make, repo):
    live = make()
    head = live.change(1300)
    live.with_token(gitlab_job(repo, head, CI_COMMIT_BRANCH="change")).run(*live.flags, status=1)
    live.comment(live.forge.open_pull(live.base, head), "kernelpace: fail")
    assert live.states() == ["done"]
    for other in ({"fork": True}, {"base_branch": "release"}):
        pull = live.forge.open_pull(live.base, head, **other)
        assert live.server.get(f"/projects/live/pulls/{pull.number}").status == 202


def test_any_other_ci_names_the_pull_request_and_publishes_only_commits(make, repo, monkeypatch):
    live = make(hooks=False)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("KERNELPACE_TOKEN", live.token)
    monkeypatch.setenv("KERNELPACE_SERVER", live.server.url)
    monkeypatch.setenv("KERNELPACE_PROJECT", "live")
    head = live.change(1300)
    pull = live.forge.open_pull(live.base, head)
    repo.write(times(blur=1000, resize=2000))
    repo.run_compare("main")
    assert "uncommitted changes" in repo.run_compare("main", "--project=live", status=2).stderr
    assert live.states() == []
    repo.run_compare("main", "HEAD", "--pull=1", "--project=live", status=1)
    live.comment(pull, "kernelpace: fail")
    repo.run_compare(live.base, "HEAD", "--pull=1", "--project=live", status=2)


def test_what_would_keep_it_from_publishing_is_noticed_before_the_build(server, repo, tmp_path):
    repo.commit(script_project(f"touch {tmp_path}/built"))
    server.add_project("other")
    good = server.token("upload")
    for token, flags, status, cause in (
        ("", [], 2, "set $KERNELPACE_TOKEN"),
        ("kp_wrong", [], 3, "must hold an upload token"),
        (server.token("read"), [], 3, "the role read may not"),
        (server.token("upload", project="other"), [], 2, 'no project "lib"'),
        (good, ["--html", tmp_path / "absent" / "page.html"], 2, "--html: cannot write"),
        (good, ["--html", tmp_path], 2, "--html: cannot write"),
        (good, ["--pull", "x"], 2, "--pull must be"),
        (good, ["--retries=0"], 3, "cannot reach"),
    ):
        if cause == "cannot reach":
            server.stop()
        where, env = ("--server", server.url, "--project", "lib"), {"KERNELPACE_TOKEN": token}
        assert cause in repo.run_compare("main", *where, *flags, env=env, status=status).stderr
    assert not (tmp_path / "built").exists()


@pytest.fixture
def waiting(make, repo, tmp_path):
    """A project, and a job of its pull request whose build waits for the file "go"."""
    live = make()
    build = f"touch {tmp_path}/building; until test -e {tmp_path}/go; do sleep 0.05; done"
    head = live.change(**{"kernelpace.yml": f"build: {build}\n{SCRIPTED_SUITE}"})
    pull = live.forge.open_pull(live.base, head)
    job = live.pull_job(pull)
    command = [KERNELPACE, "compare", *live.flags, "--retries=0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = {**os.environ, **job.env}
    with subprocess.Popen(command, cwd=job.folder, env=env, **pipes) as process:
        try:
            wait_for((tmp_path / "building").exists, "the build")
            yield live, pull, job, process
        finally:
            process.terminate()


def test_results_that_cannot_be_published_are_printed_and_are_no_pass(waiting, tmp_path):
    live, _, job, process = waiting
    live.server.stop()
    (tmp_path / "go").touch()
    printed, log = process.communicate()
    assert process.returncode == 3 and "were not published" in log
    assert "2 untouched" in printed and "not_published" in job.summary.read_text()


def test_a_job_that_is_stopped_says_so(waiting):
    live, pull, _, process = waiting
    live.status(pull.head, "pending", "Measuring")
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    live.status(pull.head, "error", "its CI job was stopped")
    live.comment(pull, "run the CI job again")


def test_a_newer_head_stops_the_job(waiting):
    live, pull, _, process = waiting
    live.forge.change(pull, head=live.change(1300))
    assert "superseded" in process.communicate()[1] and process.returncode == 3


def test_neither_a_build_nor_a_benchmark_gets_the_token(make, repo, tmp_path):
    live = make()
    show = f"env >>{tmp_path}/seen; cat /proc/$(cat {tmp_path}/pid)/environ >>{tmp_path}/seen"
    repo.commit(script_project(f"{show}; echo printed-by-the-build", bench=show))
    start = f'echo $$ >{tmp_path}/pid; exec "$@"'
    env = {**os.environ, "KERNELPACE_TOKEN": live.token, "INPUT_TOKEN": live.token}
    command = ["sh", "-c", start, "sh", KERNELPACE, "compare", "main", *live.flags]
    subprocess.run(command, cwd=repo.path, env=env, check=True)
    seen = (tmp_path / "seen").read_text()
    assert "\0KERNELPACE_TOKEN=" in seen and live.token not in seen
    log = live.server.get("/jobs/1/log").text
    assert "measured in CI" in log and "printed-by-the-build" not in log


def test_with_no_server_it_writes_the_summary_and_a_page(make, repo):
    live = make()
    many = {f"benchmark_{n}_{'x' * 60}": 100 for n in range(30)}
    base = repo.commit(times(blur=1000, **many))
    pull = live.forge.open_pull(base, repo.commit(times(blur=1300, **many), branch="change"))
    job = live.pull_job(pull)
    job.summary.write_text("x" * (2**20 - 1500))
    report = job.report("--html=page.html", status=1)
    assert sides(report) == (base, pull.head) and statuses(report)["blur"] == "regression"
    assert job.summary.stat().st_size <= 2**20 and "`blur`" in job.summary.read_text()
    assert (job.folder / "page.html").read_text().count("<code>benchmark_") == 30

    # The earlier page is neither measured as a change, nor left to pass for a later job's.
    assert not job.report("HEAD", "--filter=blur", "--html=page.html")["head"]["dirty"]
    job.run("--filter=typo", "--html=page.html", status=2)
    assert not (job.folder / "page.html").exists()


def test_a_checkout_that_is_not_the_pull_requests_is_refused(make, repo):
    live = make()
    event = {"pull_request": live.forge.pull_json(live.forge.open_pull(live.base, live.change()))}
    job = actions_job(repo, live.base, "refs/heads/main", "pull_request_target", event)
    assert "not known as the head of pull request 1" in job.run(status=2).stderr
    assert "only a CI job" in kernelpace("compare", *live.flags, cwd=repo.path, status=2).stderr


def test_the_page_keeps_text_as_text_loads_nothing_and_fits_a_phone(server, page, tmp_path):
    names = [*AWKWARD, "long" * 40]
    results = [paired(name, 1000, slowdown) for name, slowdown in zip(names, (1.3, 0.8, 1, 2.5))]
    server.queue("a", "b")
    kernel = {"name": AWKWARD[0], "symbol": "k", "arch": "sm_90", "hash": "1", "registers": 32}
    changed = {"base": None, "head": kernel, "launched_by": [{"suite": "filters", "group": "g"}]}
    job = finish_next(
        server,
        [*results, unaffected("</dd><script>alert(1)</script>")],
        warnings=[{"code": "throttled", "message": f"{AWKWARD[0]}\n</pre>{AWKWARD[0]}"}],
        kernels={"compared": 3, "changed": 1, "listed": [changed]},
    )["id"]
    reply = server.get(f"/jobs/{job}/report?format=html")
    assert reply.headers["Content-Disposition"].startswith("attachment")
    (tmp_path / "page.html").write_text(reply.text)
    page.browser.get((tmp_path / "page.html").as_uri())
    page.run("document.querySelectorAll('details').forEach((each) => { each.open = true })")
    assert all(name in page.text for name in [*names, "</dd><script>", "1 of 3 kernels"])
    assert page.texts("script, img, link, a, iframe") == []
    page.look("html-report")
    colours = set()
    for theme in ("light", "dark"):
        page.emulate(390, theme)
        colours.add(page.run("return getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
