"""`kernelpace upload`, in checkouts made as the CI services make them."""
import http.server
import json
import os
import subprocess
import threading

import pytest

from support import kernelpace, request, result_file, rows, sha, statuses, warnings

TEAM = {"full_name": "team/lib"}


@pytest.fixture
def upload(server, repo, tmp_path, monkeypatch):
    """Uploads files, given by name, or else one with these times. Gives the finished process."""
    for name in list(os.environ):
        if name.startswith(("CI", "GITHUB_", "GITLAB_", "GITEA_", "FORGEJO_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KERNELPACE_TOKEN", server.token("upload"))

    def run(*flags, files=None, cwd=repo.path, env=None, status=0, url=server.url, **times):
        paths = []
        for name, body in (files or {"results.json": result_file(**times or {"a": 100})}).items():
            paths.append(tmp_path / "out" / name)
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            paths[-1].write_text(body if isinstance(body, str) else json.dumps(body))
        where = ["--server", url, "--project", "lib"]
        return kernelpace("upload", *paths, *where, *flags, cwd=cwd, env=env, status=status)

    return run


@pytest.fixture
def report(upload):
    return lambda *flags, **options: json.loads(upload("--json", *flags, **options).stdout)


@pytest.fixture
def checkout(repo, tmp_path):
    """A detached checkout of one commit, fetched alone."""

    def make(commit, depth=1):
        folder = tmp_path / f"checkout-{commit}-{depth}"
        folder.mkdir()
        for command in (
            ["init", "-q"],
            ["fetch", "-q", f"--depth={depth}", f"file://{repo.path}", commit],
            ["checkout", "-q", "FETCH_HEAD"],
        ):
            subprocess.run(["git", *command], cwd=folder, check=True)
        return folder

    return make


@pytest.fixture
def actions(tmp_path):
    def variables(commit, ref, mark="GITHUB_ACTIONS", **event):
        path = tmp_path / "event.json"
        path.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        return {mark: "true", "GITHUB_SHA": commit, "GITHUB_REF": ref, "GITHUB_EVENT_PATH": path}

    return variables


class Change:
    """A branch left main at `fork`; main moved on to `tip`; the forge merged the two."""

    def __init__(self, repo, upload):
        self.fork = repo.commit({"a": "1"})
        upload(a=100)
        lax = {"kernelpace.yml": 'benchmarks: {"*": {ignore: true}}\n'}
        self.head = repo.commit(lax, branch="fix")
        self.tip = repo.commit({"a": "2"}, branch="main")
        upload(a=200, status=1)
        repo.git("checkout", "-q", "--detach")
        repo.git("merge", "-q", "--no-ff", "-m", "Merge", "fix")
        self.merge = repo.git("rev-parse", "HEAD")
        repo.git("update-ref", "refs/pull/7/merge", self.merge)

    def pull(self, owner=TEAM, branch="fix", base=None, **more):
        return {
            "number": 7,
            "head": {"sha": self.head, "ref": branch, "repo": owner},
            "base": {"sha": base or self.fork, "ref": "main", "repo": TEAM},
            **more,
        }


@pytest.fixture
def change(repo, upload):
    return Change(repo, upload)


def sides(report):
    return report["base"]["commit"], report["head"]["commit"], report["head"]["branch"]


def identities(report):
    return {(row["suite"], row["name"]): row["status"] for row in report["benchmarks"]}


def test_a_plain_clone_sends_what_git_knows_and_exits_by_the_conclusion(
    repo, server, upload, report
):
    first = repo.commit({"kernelpace.yml": 'benchmarks: {"io": {ignore: true}}\n'})
    repo.git("tag", "-a", "-m", "One", "v1")
    assert "no_base" in warnings(report(a=100, io=100))
    repo.commit({}, branch="fix/a&b=#1", message="Not measured")
    head = repo.commit({}, message="Slow it down\n\nBy a lot.")

    slower = report(a=300, io=900, status=1)
    assert sides(slower) == (first, head, "fix/a&b=#1")
    assert statuses(slower) == {"a": "regression", "io": "ignored"}
    assert (slower["head"]["subject"], slower["head"]["author"]) == ("Slow it down", "kernelpace")
    assert [commit["subject"] for commit in slower["commits"]] == ["Not measured", "Slow it down"]
    assert server.get("/projects/lib/compare?head=v1").json["head"]["commit"] == first

    for flags, form in ((), "text"), (("--markdown",), "markdown"):
        done = upload(*flags, a=300, io=900, status=1)
        assert done.stdout == server.get(f"/projects/lib/compare?head={head}&format={form}").text
        assert f"{server.url}/projects/lib/compare?head={head}" in done.stderr


def test_a_detached_head_is_on_a_branch_only_at_its_tip(repo, report):
    older, tip = repo.commit({}), repo.commit({})
    repo.git("checkout", "-q", older)
    assert report()["head"]["branch"] is None
    repo.git("checkout", "-q", tip)
    assert sides(report()) == (older, tip, "main")


def test_uncommitted_work_is_held_against_head_and_leaves_its_results_alone(repo, server, report):
    head = repo.commit({"a.c": "1"})
    repo.write({"untracked": ""})
    assert report(a=100)["head"]["commit"] == head
    repo.write({"a.c": "2"})
    work = report(a=300, status=1)
    assert work["base"]["commit"] == head != work["head"]["commit"]
    assert rows(server.get("/projects/lib/compare?head=main").json)["a"]["head"] == 100
    assert report("--commit", "HEAD", a=101)["head"]["commit"] == head
    assert report(a=102, env={"CI": "true"})["head"]["commit"] == head


def test_a_tracked_result_file_is_no_uncommitted_work(repo, server, upload):
    head = repo.commit({"results.json": "{}"})
    repo.write({"results.json": json.dumps(result_file(a=1))})
    env = {"KERNELPACE_SERVER": server.url, "KERNELPACE_PROJECT": "lib"}
    done = kernelpace("upload", "results.json", "--json", cwd=repo.path, env=env)
    assert json.loads(done.stdout)["head"]["commit"] == head


def test_without_a_repository_the_flags_say_all(tmp_path, server, upload, report):
    assert "give --commit" in upload(cwd=tmp_path, status=2).stderr
    upload("--commit", sha(1), "--branch", "main", "--testbed", "rig", cwd=tmp_path, a=1, b=1)
    flags = ["--commit", sha(2), "--base", "main", "--pull", "4", "--testbed", "rig", "--partial"]
    found = report(*flags, cwd=tmp_path, a=1)
    assert sides(found) == (sha(1), sha(2), "pull:4")
    assert statuses(found) == {"a": "untouched", "b": "skipped"}
    assert rows(found)["a"]["testbed"] == "rig"


def test_githubs_merge_commit_counts_for_the_head_against_its_first_parent(
    change, checkout, actions, report, server, tmp_path
):
    summary = tmp_path / "summary.md"
    summary.write_text("Earlier text")
    env = actions(change.merge, "refs/pull/7/merge", pull_request=change.pull())
    shallow = checkout(change.merge)
    found = report(cwd=shallow, env={**env, "GITHUB_STEP_SUMMARY": summary}, a=200)
    assert sides(found) == (change.tip, change.head, "fix")
    assert statuses(found) == {"a": "untouched"}
    markdown = server.get("/projects/lib/pulls/7?format=markdown").text
    assert summary.read_text() == f"Earlier text\n{markdown}\n"

    del env["GITHUB_EVENT_PATH"]
    assert sides(report(cwd=shallow, env=env, a=200)) == sides(found)


def test_a_forks_branch_and_policy_are_not_ours(change, checkout, actions, report, server):
    pull = change.pull({"full_name": "other/lib"}, "release")
    env = actions(change.merge, "refs/pull/7/merge", pull_request=pull)
    found = report(cwd=checkout(change.merge, 5), env=env, a=200)
    assert (found["head"]["branch"], found["head"]["subject"]) == ("pull:7", "Change")
    server.upload(1, result_file(a=900), base=change.head, testbed=rows(found)["a"]["testbed"])
    assert statuses(server.own_report(1)) == {"a": "regression"}


def test_a_job_without_a_checkout_goes_by_the_event(change, actions, report, tmp_path):
    env = actions(change.merge, "refs/pull/7/merge", pull_request=change.pull(base=change.tip))
    assert sides(report(cwd=tmp_path, env=env, a=200)) == (change.tip, change.head, "fix")


def test_the_target_branchs_code_never_passes_for_the_pull_request(
    change, checkout, actions, upload, report
):
    env = actions(change.tip, "refs/heads/main", pull_request=change.pull(base=change.tip))
    assert "pull request 7" in upload(cwd=checkout(change.tip), env=env, status=2).stderr
    assert sides(report(cwd=checkout(change.head), env=env)) == (change.fork, change.head, "fix")


@pytest.mark.parametrize("mark", ["GITEA_ACTIONS", "FORGEJO_ACTIONS"])
def test_gitea_measures_the_head_and_names_the_merge_base(change, checkout, actions, report, mark):
    pull = change.pull(base=change.tip, merge_base=change.tip)
    env = actions(change.head, "refs/pull/7/head", mark, pull_request=pull)
    found = report(cwd=checkout(change.head), env=env, a=200)
    assert sides(found) == (change.tip, change.head, "fix")


def test_a_push_of_several_commits_is_held_against_the_previous_tip(
    repo, checkout, actions, upload, report, server
):
    before = repo.commit({})
    upload()
    after = [repo.commit({}) for _ in range(3)][-1]
    shallow = checkout(after)
    found = report(cwd=shallow, env=actions(after, "refs/heads/main", before=before))
    assert sides(found) == (before, after, "main") and found["warnings"] == []
    upload(cwd=shallow, env=actions(after, "refs/tags/v2", before="0" * 40))
    assert sides(server.get("/projects/lib/compare?head=v2").json) == sides(found)


def test_a_merge_queues_entry_is_held_against_the_one_ahead(change, checkout, actions, report):
    queue = "gh-readonly-queue/main/pr-7"
    env = actions(change.merge, f"refs/heads/{queue}", merge_group={"base_sha": change.fork})
    found = report(cwd=checkout(change.merge), env=env)
    assert sides(found) == (change.fork, change.merge, queue)


@pytest.mark.parametrize("pipeline", ["branch", "merge request", "merged results"])
def test_gitlab(change, checkout, report, server, pipeline):
    commit = change.merge if pipeline == "merged results" else change.head
    env = {"GITLAB_CI": "true", "CI_COMMIT_SHA": commit, "CI_DEFAULT_BRANCH": "main"}
    if pipeline == "branch":
        env.update(CI_COMMIT_BRANCH="fix", CI_COMMIT_BEFORE_SHA="0" * 40)
    else:
        merged = pipeline == "merged results"
        facts = {
            "IID": "7",
            "PROJECT_ID": "3",
            "SOURCE_PROJECT_ID": "3",
            "SOURCE_BRANCH_NAME": "fix",
            "DIFF_BASE_SHA": change.fork,
            "SOURCE_BRANCH_SHA": change.head if merged else "",
            "TARGET_BRANCH_SHA": change.tip if merged else "",
        }
        env.update({f"CI_MERGE_REQUEST_{name}": value for name, value in facts.items()})
    base = change.tip if pipeline == "merged results" else change.fork
    assert sides(report(cwd=checkout(commit, 20), env=env)) == (base, change.head, "fix")
    assert server.get("/projects/lib/pulls/7").status == (404 if pipeline == "branch" else 200)


def test_benchmarks_keep_their_identity_as_files_come_and_go(repo, report):
    def send(*names):
        repo.commit({})
        files = {f"{name}.json": result_file(base=len(name)) for name in names}
        return identities(report(files=files))

    assert send("scan") == {("", "base"): "new"}
    assert send("reduce", "scan") == {("", "base"): "untouched", ("reduce", "base"): "new"}
    assert send("reduce") == {("", "base"): "removed", ("reduce", "base"): "untouched"}


def test_lone_files_may_be_named_anything_but_never_replace_each_other(repo, report):
    repo.commit({})
    report(files={"before.json": result_file(base=100)})
    repo.commit({})
    assert identities(report(files={"after.json": result_file(base=100)})) == {
        ("", "base"): "untouched"
    }
    for _ in range(2):
        both = report(files={"other.json": result_file(base=900)})
        assert identities(both) == {("", "base"): "untouched", ("other", "base"): "new"}


def test_a_suites_name_leaves_out_what_changes_between_runs(repo, upload, report):
    head = repo.commit({})
    suites = {
        "cub.bench.reduce.sum.base.json": "cub.bench.reduce.sum.base",
        f"scan-2026-03-01T12-30-59Z-{head[:7]}.json": "scan",
        f"{head}_sort_20260301_123059.txt": "sort",
        "copy.1772368259.v2.json": "copy.v2",
        f"0007_{head}_20260301_123059_uncommited-changes.json": "results",
        "gemm_bf16f32_2048.json": "gemm_bf16f32_2048",
        "fp16/2026-03-01/out.json": "fp16/out",
        "fp32/2026-03-01/out.json": "fp32/out",
    }
    found = report("--suite", "s", files={name: result_file(base=1) for name in suites})
    assert {suite for suite, _ in identities(found)} == {f"s/{name}" for name in suites.values()}
    twins = {f"a-2026-03-0{day}.json": result_file(base=1) for day in (1, 2)}
    assert 'both be the suite "a"' in upload(files=twins, status=2).stderr


def test_one_bad_file_stores_nothing(repo, server, upload):
    repo.commit({})
    files = {"good.json": result_file(a=1), "cut.json": '{"kernelpace": 1, "benchmarks": [{'}
    assert "cut.json" in upload(files=files, status=2).stderr
    assert server.get("/projects/lib/benchmarks").json["benchmarks"] == []


def test_the_noise_that_a_file_gives_without_samples_reaches_the_server(repo, report):
    for value in 100, 130:
        repo.commit({})
        found = report(a={"value": value, "stddev": 60, "count": 10})
    assert statuses(found) == {"a": "inconclusive"}


def test_a_large_file_goes_in_parts(repo, report):
    repo.commit({})
    found = report(a=[1] * 1_000_001, b=[2, 2], c=3)
    assert {name: row["head"] for name, row in rows(found).items()} == {"a": 1, "b": 2, "c": 3}


def test_this_machine_fills_in_what_the_file_leaves_out(repo, report, standin_gpu):
    def environment(said, *flags):
        repo.commit({})
        return report(*flags, files={"r.json": result_file(said, a=1)})["head"]["environment"]

    ours = environment({})
    assert {"gpu.name", "gpu.driver", "cpu.model"} <= set(ours) and "state.load" not in ours
    older = {"gpu.name": ours["gpu.name"], "gpu.driver": "1.0"}
    assert environment(older) == {**ours, **older}
    for elsewhere in {"gpu.name": "Another GPU"}, {"cpu.model": "Another CPU"}:
        if os.uname().machine == "x86_64" or "gpu.name" in elsewhere:
            assert environment(elsewhere) == elsewhere
    assert environment({}, "--no-probe") == {}


def test_a_lost_reply_is_tried_again_and_counts_once(repo, server, upload):
    replies = []

    class Gateway(http.server.BaseHTTPRequestHandler):
        """Passes each call on, but loses the first upload's reply."""

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            token = {"Authorization": self.headers["Authorization"]}
            reply = request(server.url + self.path, self.command, body, token)
            if self.command == "POST":
                replies.append(reply.json["repeated"])
            self.send_response(502 if replies == [False] else reply.status)
            self.end_headers()
            self.wfile.write(reply.text.encode())

        do_GET = do_PUT = do_POST = relay

    repo.commit({})
    with http.server.HTTPServer(("127.0.0.1", 0), Gateway) as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.01], daemon=True).start()
        done = upload(url=f"http://127.0.0.1:{gateway.server_port}")
        gateway.shutdown()
    assert replies == [False, True] and done.stderr.count("Trying again") == 1


def test_refusals_and_an_absent_server_never_look_like_a_pass(repo, server, upload):
    repo.commit({})
    refused = upload(env={"KERNELPACE_TOKEN": ""}, status=3).stderr
    assert "$KERNELPACE_TOKEN" in refused and "Trying again" not in refused
    assert 'no project "nope"' in upload("--project", "nope", status=2).stderr
    assert "--pull" in upload("--pull", "x", status=2).stderr
    assert '"nowhere"' in upload("--base", "nowhere", status=2).stderr
    server.stop()
    absent = upload("--retries", "1", status=3).stderr
    assert absent.count("Trying again") == 1 and "cannot reach" in absent
