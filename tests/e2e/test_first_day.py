"""Whatever clone or folder a user has, nothing of it is lost, and it is judged rightly."""
import json
import subprocess

import pytest

from support import (
    SCRIPTED_BENCH,
    Repository,
    kernelpace,
    open_pull,
    scripted,
    statuses,
    times,
    warnings,
)


def clone(repo, folder, *flags):
    repo.git("config", "uploadpack.allowFilter", "true")
    subprocess.run(["git", "clone", "-q", *flags, f"file://{repo.path}", folder], check=True)

    def compare(*args, status):
        return json.loads(kernelpace("compare", *args, "--json", cwd=folder, status=status).stdout)

    return compare


@pytest.fixture
def slowed(repo):
    """Its last commit is ten times slower, by a file in a folder."""
    files = scripted("build: cp deep/times.txt .\n")
    del files["times.txt"]
    repo.commit(files | {"deep/times.txt": "50 a\n", "other/file": ""})
    repo.commit({"deep/times.txt": "100 a\n"})
    repo.commit({"deep/times.txt": "1000 a\n"})
    return repo


@pytest.mark.parametrize("flag", ["--filter=tree:0", "--filter=blob:none", "--depth=2", "--sparse"])
def test_every_kind_of_clone_finds_the_slowdown(slowed, tmp_path, monkeypatch, flag):
    if flag == "--depth=2":  # libgit2 1.5 leaks 16 bytes when a walk meets a missing parent.
        monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    compare = clone(slowed, tmp_path / "clone", flag)
    assert statuses(compare("HEAD^", status=1)) == {"a": "regression"}
    unchanged = compare("HEAD", status=0)
    assert statuses(unchanged) == {"a": "untouched"} and not unchanged["head"]["dirty"]


def test_a_sparse_index_is_read_and_left_as_it_is(slowed, tmp_path):
    compare = clone(slowed, tmp_path / "clone")
    sparse = ["git", "sparse-checkout", "set", "--sparse-index", "other"]
    subprocess.run(sparse, cwd=tmp_path / "clone", check=True)
    index = (tmp_path / "clone/.git/index").read_bytes()
    assert statuses(compare("HEAD^", status=1)) == {"a": "regression"}
    assert (tmp_path / "clone/.git/index").read_bytes() == index


def test_a_partial_clone_that_cannot_fetch_gives_no_verdict(slowed, tmp_path):
    clone(slowed, tmp_path / "clone", "--filter=tree:0")
    slowed.path.rename(tmp_path / "gone")
    done = kernelpace("compare", "HEAD^", cwd=tmp_path / "clone", status=3)
    assert "partial clone lacks files" in done.stderr


@pytest.mark.parametrize(
    "extension, value, cause",
    [("objectformat", "sha256", "SHA-256"), ("refstorage", "reftable", "reftable")],
)
def test_a_repository_that_libgit2_cannot_read_is_refused_with_the_cause(
    slowed, extension, value, cause
):
    with open(slowed.path / ".git/config", "a") as config:
        config.write(f"[core]\nrepositoryformatversion = 1\n[extensions]\n{extension} = {value}\n")
    assert cause in slowed.run_compare(status=2).stderr


def test_a_work_folder_with_other_files_is_refused_and_left_whole(repo):
    theirs = {"notes/.gitignore": "*.tmp\n", "notes/head/source/draft": "mine", "notes/base": "x"}
    repo.commit(scripted(a=1) | theirs)
    done = repo.run_compare("main", "--work", "notes", status=2)
    assert "a folder of its own" in done.stderr and repo.git("status", "--short", "--ignored") == ""


@pytest.fixture
def before_the_file(repo):
    """Gives two commits that have no kernelpace.yml, of which the second is slower."""
    return repo.commit({"bench.sh": SCRIPTED_BENCH, **times(a=100)}), repo.commit(times(a=200))


def test_old_commits_borrow_the_working_trees_file(repo, before_the_file):
    assert "kernelpace init" in repo.run_compare(*before_the_file, status=2).stderr
    repo.write(scripted(a=5))
    report = repo.compare(*before_the_file, status=1)
    assert statuses(report) == {"a": "regression"} and "config_borrowed" in warnings(report)


def test_a_pull_request_older_than_the_file_is_measured(server, repo, start_runner):
    old = repo.commit({"bench.sh": SCRIPTED_BENCH, **times(a=100)})
    head, job = open_pull(server, repo, old, times(a=200))
    repo.commit(scripted(a=100))
    start_runner(server)
    assert statuses(server.report(job)) == {"a": "regression"}


def test_a_head_that_deletes_the_file_is_measured_by_the_bases(repo):
    repo.commit(scripted(a=100))
    repo.write({"kernelpace.yml": None, **times(a=200)})
    assert statuses(repo.compare(status=1)) == {"a": "regression"}


def test_a_project_added_by_its_path_has_its_own_default_branch(server, tmp_path):
    env = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin}
    old = Repository(tmp_path / "old")
    old.git("checkout", "-q", "-b", "trunk")
    old.commit(scripted(a=1))
    kernelpace("project", "add", old.path, env=env)
    assert server.get("/projects/old").json["default_branch"] == "trunk"
    refused = kernelpace("project", "add", "odl", env=env, cwd=tmp_path, status=2)
    assert "there is no folder" in refused.stderr


def test_a_retried_backfill_follows_the_corrected_default_branch(server, repo, start_runner):
    repo.git("checkout", "-q", "-b", "trunk")
    repo.commit(scripted(a=1))
    start_runner(server)
    server.post("/projects/lib/backfill", {"commits": 1})
    assert server.ended(1)["state"] == "failed" and "main" in server.job(1)["reason"]
    server.call("PATCH", "/projects/lib", {"default_branch": "trunk"})
    assert server.ended(server.post("/jobs/1/retry").json["id"])["state"] == "done"
