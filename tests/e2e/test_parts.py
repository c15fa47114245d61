"""Submodules and LFS files, from repositories on this machine."""
import os
import shutil

import pytest

from parts import BIG, failure, make_library, pin, project, use_lfs
from support import Repository, pull_event, warnings


def from_fork(server, base, head, number=1):
    server.deliver("pull_request", pull_event(base, head, number=number, fork=True))
    job_id = server.get("/projects/lib/jobs").json["jobs"][0]["id"]
    assert server.post(f"/projects/lib/jobs/{job_id}/approve").status == 200
    return job_id


@pytest.fixture
def library(tmp_path):
    return make_library(tmp_path / "library")


@pytest.fixture
def runner(server, start_runner, tmp_path):
    """Gives the runner's folder for the project."""
    start_runner(server)
    return tmp_path / "runner" / "lib"


def test_submodules_nest_change_and_go(repo, library, server, runner, tmp_path):
    middle = Repository(tmp_path / "middle")
    first, second = (
        pin(repo, project(), middle=("../middle", pin(middle, inner=("../library", commit))))
        for commit in (library.first, library.second)
    )
    inner = runner / "head/source/middle/inner"
    server.report(server.queue(first, first))
    assert (inner / "version.h").read_text() == "1"

    server.report(server.queue(first, second))
    assert (inner / "version.h").read_text() == "2"
    assert (runner / "base/source/middle/inner/version.h").read_text() == "1"

    job_id = server.queue(first, pin(repo))
    server.report(job_id)
    assert not inner.parent.exists() and "middle" not in server.job_log(job_id)


def test_the_overlay_reaches_into_a_submodule(repo, library, server, runner):
    files = project(config="overlay: [library/version.h]\n")
    base = pin(repo, files, library=("../library", library.first))
    server.report(server.queue(base, pin(repo, library=("../library", library.second))))
    assert (runner / "base/source/library/version.h").read_text() == "2"


def test_a_submodule_that_cannot_be_had_is_a_failure(repo, library, server, runner, tmp_path):
    good = pin(repo, project(), library=("../library", library.first))
    for url, commit, reason in [
        ("../library", "1" * 40, f"has no commit {'1' * 40}; was it pushed?"),
        (f"file://{tmp_path.parent}", library.first, "no repository beside the project's own"),
        (f"ext::touch {tmp_path}/ran", library.first, "must be https, http, ssh, git or a path"),
        ("ssh://-oProxyCommand=false/x", library.first, "no valid host"),
        ("../" * 40 + "x", library.first, "leads above the top"),
    ]:
        bad = pin(repo, library=(url, commit))
        said = failure(server, server.queue(good, bad))
        assert said.startswith("the submodule library: ") and reason in said
    assert not (tmp_path / "ran").exists()

    repaired = server.report(server.queue(bad, good))
    assert "leads above" in warnings(repaired)["base_fallback"]["message"]
    unlisted = repo.commit({".gitmodules": f"[include]\npath = {library.path}/.git/config\n"})
    assert ".gitmodules gives no url" in failure(server, server.queue(good, unlisted))
    unwanted = '[Submodule "a b"] # none\n path="library" ; here\n update = none\n'
    job_id = server.queue(good, repo.commit({".gitmodules": unwanted}))
    assert server.report(job_id) and "library has update = none" in server.job_log(job_id)


def test_a_fork_gets_only_the_submodules_of_its_base(repo, library, server, runner, tmp_path):
    private = Repository(tmp_path / "private")
    hidden = ("../private", private.commit({"secret.h": "secret"}))
    base = pin(repo, project(), library=("../library", library.first))
    repo.git("checkout", "-q", "-b", "change")
    server.report(from_fork(server, base, pin(repo, moved=("../library", library.second))))

    # The runner has it by now, from a job that may.
    added = pin(repo, library=hidden)
    server.report(server.queue(base, added))
    nested = pin(repo, library=("../library", pin(library, inner=hidden)))
    for number, head in enumerate([added, nested], 2):
        said = failure(server, from_fork(server, base, head, number))
        assert f"a fork gets only the submodules that its base has, and {private.path}" in said

    repo.git("update-ref", "refs/pull/3/head", nested)
    repo.git("reset", "-q", "--hard", base)
    assert "a fork gets only" in failure(server, server.queue(base, nested))


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]], ids=str)
def test_nothing_that_a_build_leaves_is_followed(repo, server, start_runner, tmp_path, flags):
    start_runner(server, *flags)
    outside = tmp_path / "outside"
    outside.mkdir()
    for name in ("file", "gone", "link"):
        (outside / name).write_text("untouched")
    files = {"file": "1", "folder/gone": "1", "folder/file": "1"}
    first = repo.commit({**project(), **files})
    second = repo.commit({"file": "2", "folder/gone": None, "folder/file": "2"})
    server.report(server.queue(first, first))

    source = tmp_path / "runner/lib/head/source"
    shutil.rmtree(source / "folder")
    (source / "folder").symlink_to(outside)
    for name, target in (("file", "file"), (".git", "link"), ("own", "link")):
        (source / name).unlink(missing_ok=True)
        (source / name).symlink_to(outside / target)
    os.mkfifo(source / ".gitignore")
    server.report(server.queue(first, second))
    assert [path.read_text() for path in outside.iterdir()] == ["untouched"] * 3
    assert (source / "file").read_text() == (source / "folder/file").read_text() == "2"
    assert not (source / "own").is_symlink()


def test_lfs_files_come_from_a_path(repo, server, runner):
    use_lfs(repo)
    first = repo.commit({**project(), "data/w.bin": BIG})
    pointer = repo.git("show", "HEAD:data/w.bin") + "\n"
    second = repo.commit({"example.txt": pointer})
    server.report(server.queue(first, second))
    assert (runner / "head/source/data/w.bin").read_text() == BIG
    assert (runner / "head/source/example.txt").read_text() == pointer

    lost = repo.commit({"data/w.bin": "other"})
    for path in (repo.path / ".git/lfs/objects").glob("*/*/*"):
        path.write_text("wrong")
    (repo.path / "data/w.bin").unlink()
    assert failure(server, server.queue(first, lost)).startswith("data/w.bin: ")


def test_compare_takes_both_from_the_users_checkout(repo, library, tmp_path):
    use_lfs(repo)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "../library", "library")
    repo.commit({**project(), "w.bin": BIG})
    library.path.rename(tmp_path / "out of reach")
    work = tmp_path / "work"

    def state():
        files = [path for path in repo.path.rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files}

    def compare():
        before = state()
        report = repo.compare("main", "--work", work)
        assert state() == before
        assert (work / "base/source/w.bin").read_text() == BIG
        assert (work / "base/source/library/version.h").read_text() == "2"
        return report["head"]["dirty"]

    (repo.path / "w.bin").touch()
    assert not compare()
    repo.write({"library/version.h": "3", "library/new.h": "new"})
    assert compare()
    repo.write({"w.bin": "edited"})
    compare()
    for name, text in {"library/version.h": "3", "library/new.h": "new", "w.bin": "edited"}.items():
        assert (work / "head/source" / name).read_text() == text

    repo.git("rm", "-qf", "library")
    shutil.rmtree(work)
    assert compare() and not (work / "head/source/library").exists()


def test_compare_fetches_a_submodule_that_the_user_has_not(repo, library, tmp_path):
    pin(repo, project(), library=("../library", library.first))
    repo.compare("main", "--work", tmp_path / "work")
    assert (tmp_path / "work/head/source/library/version.h").read_text() == "1"
    assert list((repo.path / "library").iterdir()) == []
