"""Benchmarks that live in another repository, at a pinned commit."""
import pytest

from parts import failure
from support import SCRIPTED_BENCH, Repository, pull_event, statuses, times


@pytest.fixture
def benchmarks(tmp_path):
    made = Repository(tmp_path / "benchmarks")
    made.first = made.commit({"bench.sh": SCRIPTED_BENCH})
    made.second = made.commit({"bench.sh": "exit 1"})
    return made


def config(commit, url="../benchmarks", path="outside/perf"):
    return {
        "kernelpace.yml": f"benchmark_repositories: [{{url: {url}, commit: '{commit}', "
        f"path: {path}}}]\nsuites: [{{name: s, run: sh {path}/bench.sh, tool: command}}]\n"
    }


def test_both_sides_get_the_pinned_commit_even_if_the_base_has_no_file(repo, benchmarks):
    repo.commit(times(a=100))
    repo.write(config(benchmarks.first) | times(a=200))
    assert statuses(repo.compare(status=1)) == {"a": "regression"}
    assert not (repo.path / "outside").exists()

    repo.commit({})
    repo.write(config(benchmarks.second))
    assert statuses(repo.compare(status=1)) == {"a": "failed"}


@pytest.mark.parametrize(
    "given, reason",
    [
        ({"commit": "main"}, "give all 40 digits"),
        ({"commit": "1" * 40}, "has no commit"),
        ({"path": "src"}, "the benchmark repository src: the project has files of its own there"),
        ({"path": "times.txt/below"}, "files of its own"),
        ({"path": ".git/hooks"}, "cannot make that folder"),
        ({"path": "../up"}, "../up"),
    ],
)
def test_a_bad_pin_is_refused(repo, benchmarks, given, reason):
    repo.commit(times(a=100) | {"src/code.c": ""})
    repo.write(config(**{"commit": benchmarks.first} | given))
    done = repo.run_compare(status=2 if reason in ("give all 40 digits", "../up") else 3)
    assert reason in done.stderr


def test_a_fork_cannot_name_another_repository(repo, benchmarks, server, start_runner, tmp_path):
    start_runner(server)
    private = Repository(tmp_path / "private")
    secret = private.commit({"bench.sh": SCRIPTED_BENCH})
    base = repo.commit(config(benchmarks.first) | times(a=100))

    def from_fork(number, files):
        head = repo.commit(files, branch="change")
        server.deliver("pull_request", pull_event(base, head, number=number, fork=True))
        job_id = server.get("/projects/lib/jobs").json["jobs"][0]["id"]
        assert server.post(f"/projects/lib/jobs/{job_id}/approve").status == 200
        return job_id

    assert statuses(server.report(from_fork(1, times(a=200)))) == {"a": "regression"}
    assert "a fork gets only" in failure(server, from_fork(2, config(secret, url="../private")))
