"""From a webhook, through the runner daemon, to a report."""
import os
import socket
import sqlite3
import subprocess

import pytest

from support import (
    STANDIN_DRIVER,
    Server,
    building,
    gated,
    kernelpace,
    open_pull,
    processes_with,
    push_event,
    rows,
    scripted,
    statuses,
    times,
    wait_for,
    warnings,
)


def test_a_pull_request_is_measured_from_its_true_merge_base(server, repo, start_runner):
    fork_point = repo.commit(scripted("build: echo compiling\n", a=100, b=100))
    repo.git("branch", "start")
    tip = repo.commit(times(a=10, b=10))
    repo.git("checkout", "-q", "start")
    head, job = open_pull(server, repo, tip, times(a=100, b=150))
    start_runner(server)

    report = server.report(job)
    assert (report["base"]["commit"], report["head"]["commit"]) == (fork_point, head)
    assert statuses(report) == {"b": "regression", "a": "untouched"}
    assert server.job(job).items() >= dict(conclusion="fail", runner="runner", attempt=1).items()
    assert server.job_log(job).count("compiling") == 2
    for path in (
        "pulls/1",
        f"compare?head={head}",
        "compare?base=main&head=change",
        f"compare?base={fork_point[:8]}&head={head[:7].upper()}",
    ):
        assert server.get(f"/projects/lib/{path}").json == report, path
    assert [commit["commit"] for commit in report["commits"]] == [head]
    markdown = server.get(f"/projects/lib/compare?head={head}&format=markdown")
    assert markdown.headers["Content-Type"].startswith("text/markdown")
    assert "| **regression** | `b` | 100 ns | 150 ns | 1.50× slower |" in markdown.text

    results = server.get(f"/jobs/{job}/results?side=head").json
    assert rows(results)["b"]["samples"] == [150] * 16 and len(rows(results)["b"]["pairs"]) == 16
    assert set(rows(server.get("/projects/lib/benchmarks").json)) == {"a", "b"}
    with sqlite3.connect(server.data / "kernelpace.db") as database:
        assert database.execute("SELECT sum(length(samples)) FROM result_samples").fetchone() == (
            4 * 2 * (8 + 16),
        )

    # The same function judges a local comparison.
    local = repo.compare("main", head, status=1)
    assert local["benchmarks"] == report["benchmarks"]


def test_a_stale_base_and_an_early_merge_both_find_where_the_change_began(
    server, repo, start_runner
):
    stale = repo.commit(scripted(a=1))
    fork_point = repo.commit(times(a=100))
    runner = start_runner(server)
    _, job = open_pull(server, repo, stale, times(a=200))
    assert server.report(job)["base"]["commit"] == fork_point

    runner.stop()
    head, job = open_pull(server, repo, fork_point, times(a=300), action="synchronize")
    repo.git("merge", "-q", head)
    start_runner(server)
    assert rows(server.report(job))["a"]["base"] == 100


def test_a_push_is_measured_against_the_previous_tip(server, repo, start_runner):
    root = repo.commit(scripted(a=100))
    middle = repo.commit(times(a=200))
    tip = repo.commit({})
    start_runner(server)

    def push(before, after):
        return server.report(server.deliver("push", push_event(before, after)).json["job"])

    report = push("0" * 40, root)
    assert (report["conclusion"], report["base"], list(warnings(report))) == (
        "neutral",
        None,
        ["no_base"],
    )
    report = push(root, tip)
    assert (report["base"]["commit"], statuses(report)) == (root, {"a": "regression"})
    assert server.get("/projects/lib/compare?head=main").json == report
    gone = "9" * 40
    fallback = warnings(push(gone, tip))["base_fallback"]
    assert (fallback["wanted"], fallback["used"]) == (gone, middle)


def test_a_job_by_names_over_the_git_protocol_with_builds_kept(server, repo, start_runner):
    repo.commit(scripted("build: test -e built && echo was built; touch built\n", a=100, b=100))
    repo.git("tag", "-a", "v1", "-m", "Release")
    repo.commit(times(a=50, b=900), branch="topic")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    git = subprocess.Popen(
        [
            f"{repo.git('--exec-path')}/git-daemon",
            "--listen=127.0.0.1",
            f"--port={port}",
            "--export-all",
            f"--base-path={repo.path.parent}",
        ]
    )
    try:
        url = f"git://127.0.0.1:{port}/repo"
        wait_for(lambda: subprocess.run(["git", "ls-remote", url], capture_output=True).stdout)
        server.call("PATCH", "/projects/lib", {"repository": url})
        start_runner(server)
        first = server.queue("v1", "topic", filter="a")
        assert statuses(server.report(first)) == {"a": "improvement"}
        assert server.get("/projects/lib/compare?base=v1&head=topic").json["job"] == first

        # The old branch's name is now in the way of the new one.
        repo.git("branch", "-m", "topic", "topic/two")
        second = server.queue("v1", "topic/two")
        assert server.report(second)["conclusion"] == "fail"
        again = server.report(server.queue("v1", "topic/two"))["job"]
        assert [server.job_log(job).count("is built already") for job in (first, again)] == [0, 2]
    finally:
        git.terminate()
        git.wait()


def test_what_cannot_run_fails_its_job_with_the_cause_and_the_runner_goes_on(
    server, repo, start_runner
):
    good = repo.commit(scripted(a=1))
    bad_config = repo.commit({"kernelpace.yml": "suits: []"})
    no_build = repo.commit(scripted("build: echo it broke; exit 1\n", a=1))
    start_runner(server)

    def reason(base, head):
        job = server.ended(server.queue(base, head))
        assert job["state"] == "failed" and job["reason"] in server.job_log(job["id"])
        return job["reason"]

    assert 'line 1: unknown key "suits"' in reason(good, bad_config)
    assert "no commit, branch or tag" in reason(good, "5" * 40)
    assert "no commit, branch or tag" in reason("5" * 40, good)
    report = server.report(server.queue(good, no_build))
    assert report["conclusion"] == "fail" and "it broke" in report["head"]["error"]
    assert server.report(server.queue(good, good))["conclusion"] == "pass"
    server.call("PATCH", "/projects/lib", {"repository": "/no/such/repository"})
    assert reason(good, good).startswith("cannot fetch /no/such/repository")


def test_leftovers_of_another_commit_do_not_fail_a_build(server, repo, start_runner):
    config = "build: test ! -e poison && if test -e poisons; then touch poison; fi\n"
    clean = repo.commit(scripted(config, a=1))
    poisons = repo.commit({"poisons": ""})
    start_runner(server)
    server.report(server.queue(clean, poisons))
    assert server.report(server.queue(clean, clean))["conclusion"] == "pass"


def test_a_newer_push_stops_the_running_job(server, repo, start_runner, gate):
    base = repo.commit(scripted(a=100))
    old_head, old = open_pull(server, repo, base, gated(gate))
    start_runner(server, "--mount", gate)
    building(server, old, gate)
    wait_for(lambda: server.job(old)["progress"]["phase"] == "building the head")

    _, new = open_pull(server, repo, base, times(a=50), action="synchronize", before=old_head)
    assert statuses(server.report(new)) == {"a": "improvement"}
    assert server.job(old)["state"] == "cancelled" and not processes_with(f"{gate}/go")


def test_two_runners_share_a_queue(server, repo, start_runner):
    repo.commit(scripted(a=100))
    start_runner(server, name="first")
    start_runner(server, name="second")
    jobs = [server.queue("main", "main") for _ in range(4)]
    assert [(server.ended(job)["state"], server.job(job)["attempt"]) for job in jobs] == [
        ("done", 1)
    ] * 4


def test_serve_can_bring_its_own_runner(tmp_path, keep, repo):
    server = keep(Server(tmp_path, "--runner", "--testbed", "rack 1"))
    server.add_project(repository=str(repo.path))
    repo.commit(scripted(a=100))
    assert server.report(server.queue("main", "main"))["testbed"] == "rack 1"
    assert server.stop() == 0
    assert (
        "cannot use GPU 9"
        in kernelpace(
            "serve",
            "--data",
            server.data,
            "--listen",
            "127.0.0.1:0",
            "--runner",
            "--gpu",
            "9",
            env={"STANDIN_NVML_INIT": "9", "LD_LIBRARY_PATH": str(STANDIN_DRIVER)},
            status=3,
        ).stderr
    )


def test_a_runner_with_the_wrong_token_says_so_and_ends(server):
    done = kernelpace(
        "runner", "--server", server.url, status=3, env={"KERNELPACE_TOKEN": server.token("read")}
    )
    assert "the role read may not do this" in done.stderr


@pytest.mark.only_with_all
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_users_repository_is_refused_with_the_remedy(repo):
    repo.commit(scripted(a=100))
    subprocess.run(["chown", "-R", "nobody", repo.path], check=True)
    assert "--add safe.directory" in repo.run_compare(status=3).stderr
    given = {"KEY_0": "safe.directory", "VALUE_0": "*", "COUNT": "1"}
    repo.run_compare(env={f"GIT_CONFIG_{name}": value for name, value in given.items()})
    for value, status in (("*", 0), ("", 3)):
        subprocess.run(["git", "config", "--global", "--add", "safe.directory", value], check=True)
        repo.run_compare(status=status)
