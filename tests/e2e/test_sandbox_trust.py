"""What sandboxed code leaves behind misleads neither the runner nor a later job."""
import json
import subprocess

import pytest

from support import pull_event, result_file, rows, script_project, times

# Says what earlier builds left in the checkout and in the cache, and leaves its own mark in both.
MARKING = """
echo found: $(cat marks $KERNELPACE_CACHE/marks 2>/dev/null)
cat who | tee -a marks >>$KERNELPACE_CACHE/marks
"""


@pytest.fixture
def outside(tmp_path):
    """A folder of the runner's host, which no sandbox sees."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "file").write_text(json.dumps(result_file(leaked=1)))
    (folder / "file").chmod(0o755)
    before = (folder / "file").read_text()
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"file": before}


def found(server, job):
    server.report(job)
    return [line[6:].strip() for line in server.job_log(job).splitlines() if line[:6] == "found:"]


def found_next_on_main(server, repo):
    commit = repo.commit({"README": "new"})
    return found(server, server.queue(commit, commit))


def off_branch(repo, number, files):
    repo.git("checkout", "-q", "--detach", "main")
    head = repo.commit(files)
    repo.git("update-ref", f"refs/pull/{number}/head", head)
    repo.git("checkout", "-q", "main")
    return head


def test_a_strangers_build_starts_from_the_trusted_cache_and_is_never_reused(
    server, repo, start_runner, tmp_path
):
    base = repo.commit({**script_project(MARKING), "who": "main\n"})
    start_runner(server)
    assert found(server, server.queue(base, base)) == [""] * 2

    # This one is on a branch too, so only the forge's word makes it a stranger's.
    head = off_branch(repo, 1, {"who": "fork\n"})
    repo.git("branch", "copy", head)
    job = server.deliver("pull_request", pull_event(base, head, fork=True)).json["job"]
    assert server.post(f"/projects/lib/jobs/{job}/approve").status < 300
    assert found(server, job) == ["main"]

    by_id = off_branch(repo, 2, {"who": "queued\n"})
    assert found(server, server.queue(base, by_id)) == ["main"]
    assert found(server, server.queue(by_id, base)) == ["main"] * 2
    assert found_next_on_main(server, repo) == ["main"] * 2
    assert list(tmp_path.glob("runner/lib/*.untrusted")) == []


def test_a_bisection_of_a_strangers_commits_leaves_no_trace(server, repo, start_runner):
    base = repo.commit({**script_project(MARKING), "who": "main\n"})
    start_runner(server)
    server.report(server.queue(base, base))
    repo.git("checkout", "-q", "--detach")
    line = [repo.commit({"who": "fork\n", **times(a=time)}) for time in (100, 200, 201)]
    repo.git("update-ref", "refs/pull/1/head", line[-1])
    repo.git("checkout", "-q", "main")
    server.deliver("pull_request", pull_event(base, line[-1], fork=True))

    ended = server.ended(server.queue(base, line[-1], kind="bisect", benchmark="a"))
    assert ended["untrusted"] and ended["outcome"]["commit"] == line[1]
    assert found_next_on_main(server, repo) == ["main"] * 2


def test_with_no_sandbox_a_strangers_build_starts_from_nothing(server, repo, start_runner):
    base = repo.commit({**script_project(MARKING), "who": "main\n"})
    start_runner(server, "--no-sandbox")
    server.report(server.queue(base, base))
    assert found(server, server.queue(base, off_branch(repo, 1, {"who": "fork\n"}))) == [""] * 2
    assert found_next_on_main(server, repo) == ["main"] * 2


@pytest.mark.parametrize(
    "bench",
    [
        'ln -s {0}/file "$KERNELPACE_OUTPUT"',
        "cd ../scratch; rm -r output; ln -s {0} output",
        "cd ../scratch; rm -r libraries; ln -s {0} libraries",
        'mkfifo "$KERNELPACE_OUTPUT" ../scratch/libraries/pipe',
    ],
)
def test_no_link_or_pipe_among_the_results_is_read(server, repo, start_runner, outside, bench):
    repo.commit(script_project("true", bench=f"{bench.format(outside)}; exit"))
    start_runner(server)
    [row] = server.report(server.queue("main", "main"))["benchmarks"]
    assert "wrote no result file" in row["reason"]


def test_no_file_of_the_host_is_hashed_listed_or_removed(server, repo, start_runner, outside):
    build = f"ln -sfn {outside} bin; ln -sf {outside}/file program; ln -sf $PWD/own linked"
    bench = f"echo calling init: {outside}/file >../scratch/libraries/forged"
    files = script_project(build, bench=bench)
    files["kernelpace.yml"] += "  - {name: out, run: ./program, tool: process}\n"
    files["kernelpace.yml"] += "  - {name: in, run: ./linked, tool: command}\n"
    repo.commit({**files, "own": "#!/bin/sh\nsh bench.sh"})
    start_runner(server)
    environment = server.report(server.queue("main", "main"))["head"]["environment"]
    assert "build.in" in environment and {"build.out", "lib.file"}.isdisjoint(environment)

    repo.commit({"kernelpace.yml": "build: sh build.sh\nsuites: [{each: bin/*, tool: process}]"})
    assert "no executable fits" in server.report(server.queue("main", "main"))["head"]["error"]


def test_the_next_checkout_follows_nothing_that_a_build_left(server, repo, start_runner, outside):
    build = f"""
        echo found: $(cat changed folder/new link) $(readlink own) $(git log -1 --format=%s)
        rm -r changed folder .git
        ln -s {outside}/file changed; ln -s {outside} folder; ln -s {outside}/new .git
        ln -sf /usr/bin/env own; test -e .gitattributes || mkfifo .gitattributes
        """
    files = {"changed": "1", "folder/file": "1", "folder/new": "1", "target": "t"}
    (repo.path / "link").symlink_to("target")
    repo.commit(script_project(build) | files, message="first")
    start_runner(server)
    assert found(server, server.queue("main", "main")) == ["11t first"] * 2
    repo.commit({"changed": "22", "folder/file": None, "folder/new": "22"}, message="second")
    assert found(server, server.queue("main", "main")) == ["2222t second"] * 2


def store(repo, kind, body):
    command = ["git", "hash-object", "-w", "--literally", "--stdin", "-t", kind]
    return bytes.fromhex(subprocess.check_output(command, cwd=repo.path, input=body).decode())


def test_a_malformed_or_huge_tree_is_not_checked_out(server, repo, start_runner, outside):
    base = repo.commit(script_project("true"))
    usual = subprocess.check_output(["git", "cat-file", "tree", "main^{tree}"], cwd=repo.path)
    link = b"120000 z\0" + store(repo, "blob", bytes(outside))
    file = b"file\0" + store(repo, "blob", b"overwritten")
    many = folder = store(repo, "tree", b"100644 " + file)
    for _ in range(4):
        many = store(repo, "tree", b"".join(b"40000 %d\0" % n + many for n in range(8)))
    start_runner(server, "--disk-limit", "5M")
    for entries, cause in (
        (link + b"40000 z\0" + folder, 'malformed at "z"'),
        (link + b"100644 z/" + file, 'malformed at "z/file"'),
        (b"40000 z\0" + many, "--disk-limit"),
    ):
        tree = store(repo, "tree", usual + entries).hex()
        head = repo.git("commit-tree", tree, "-m", "Change", "-p", base)
        repo.git("update-ref", "refs/pull/1/head", head)
        assert cause in server.ended(server.queue(base, head))["reason"]


def test_a_kept_build_never_stands_in_for_the_commits_own(server, repo, start_runner):
    source = (
        '#include <stdio.h>\n#include <stdlib.h>\nint main(void) { fputs(RESULT, fopen(getenv('
        '"KERNELPACE_OUTPUT"), "w")); }'
    )

    def version(time):
        text = json.dumps(json.dumps(result_file(a=time)))
        return {"bench.c": f"#define RESULT {text}\n{source}"}

    config = "build: make bench\nsuites: [{name: s, run: ./bench, tool: command}]"
    first = repo.commit({"kernelpace.yml": config, **version(100)})
    second = repo.commit(version(200))
    stranger = off_branch(repo, 1, version(300))
    start_runner(server)
    hashes = {}
    for base, head in ((first, second), (second, stranger), (second, first)):
        report = server.report(server.queue(base, head))
        for side in ("base", "head"):
            time = rows(report)["a"][side]
            assert time == {first: 100, second: 200, stranger: 300}[report[side]["commit"]]
            hashes[report[side]["environment"]["build.s"]] = time
    assert sorted(hashes.values()) == [100, 200, 300]
