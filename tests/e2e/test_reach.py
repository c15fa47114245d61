"""Sparing whole suites, by path rules and by what they read. Every time is scripted."""
import fcntl
import os

import pytest

from support import SCRIPTED_BENCH, rows, script_project, scripted, statuses, times

LIBRARY = "int size(void) { return SIZE; }\n"
BUILD_LIBRARY = "cc -shared -fPIC -g -DSIZE={size} lib.c -o lib.so\n"


def spared(report):
    return {name for name, row in rows(report).items() if row["evidence"] == "unaffected"}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Gives how often a benchmark has run since it was last called."""
    log = tmp_path / "runs"
    monkeypatch.setenv("RUN_LOG", str(log))

    def count():
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return len(lines)

    return count


def two_suites(config=""):
    suites = "".join(
        f"  - {{name: {name}, run: cd {name} && sh bench.sh, tool: command, paths: [{name}]}}\n"
        for name in ("left", "right")
    )
    files = {"kernelpace.yml": f"{config}suites:\n{suites}"}
    for name in ("left", "right"):
        files |= {f"{name}/bench.sh": SCRIPTED_BENCH, f"{name}/times.txt": f"100 {name}_a\n"}
    return files


def test_a_change_of_ignored_paths_builds_and_runs_nothing(repo, runs, tmp_path):
    config = f"build: touch {tmp_path}/built\nignore_paths: [docs, '*.md']\n"
    repo.commit(scripted(config, a=100))
    repo.write({"README.md": "New.", "docs/deep/page.txt": "New."})
    report = repo.compare()
    (row,) = report["benchmarks"]
    assert (row["status"], row["evidence"]) == ("untouched", "unaffected")
    assert "ignore_paths" in row["reason"] and report["conclusion"] == "pass"
    assert runs() == 0 and not (tmp_path / "built").exists()
    assert spared(repo.compare("main", "--all")) == set() and runs() > 2


def test_a_head_cannot_ignore_its_own_regression(repo):
    repo.commit(scripted(a=100))
    repo.write(scripted("ignore_paths: ['*']\n", a=200))
    assert statuses(repo.compare(status=1)) == {"a": "regression"}


def test_a_file_that_moves_into_an_ignored_folder_is_a_change(repo):
    bench = "test -e fast || echo 200 a >slow.txt; test -e fast || cp slow.txt times.txt"
    repo.commit(script_project("", bench, "ignore_paths: [docs]\n") | {"fast": "The same text."})
    repo.write({"fast": None, "docs/fast": "The same text."})
    assert statuses(repo.compare(status=1)) == {"a": "regression"}


def test_a_suites_paths_spare_it_alone(repo):
    repo.commit(two_suites())
    repo.write({"left/times.txt": "200 left_a\n"})
    report = repo.compare(status=1)
    assert statuses(report) == {"left_a": "regression", "right (the whole suite)": "untouched"}
    assert "its suite's paths" in rows(report)["right (the whole suite)"]["reason"]


def test_an_unread_change_takes_one_pair_and_then_no_lock(repo, runs, tmp_path):
    repo.commit(scripted(a=100, b=100) | {"notes.txt": "Old."})
    repo.commit({"notes.txt": "New."}, branch="first")
    report = repo.compare("main", "first")
    assert spared(report) == {"a", "b"} and runs() == 4
    assert rows(report)["a"]["reason"] == "none of the 2 files that its suite reads has changed"

    repo.commit({"notes.txt": "Newer."}, branch="second")
    with open(tmp_path / "kernelpace-cpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert spared(repo.compare("main", "second")) == {"a", "b"} and runs() == 0

    repo.commit(times(a=100, b=200), branch="third")
    report = repo.compare("main", "third", status=1)
    assert statuses(report) == {"a": "untouched", "b": "regression"}


def test_a_commit_against_itself_is_measured(repo):
    repo.commit(scripted(a=100))
    assert spared(repo.compare("main", "main")) == set()


# Each changes something that the suite reads, and leaves its time as it was.
READ = {
    "a data file": ("cat data/one", {"data/one": "2"}),
    "a file added to a listed folder": ("ls data", {"data/three": ""}),
    "a file deleted from a listed folder": ("ls data", {"data/two": None}),
    "a file that was looked for": ("! cat data/absent; true", {"data/absent": ""}),
    "a file that is gone": ("! cat data/two; true", {"data/two": None}),
    "a native library": ("LD_PRELOAD=./lib.so env", {"lib.c": LIBRARY.replace("SIZE", "SIZE + 1")}),
    "a compiler's flag": ("LD_PRELOAD=./lib.so env", {"build.sh": BUILD_LIBRARY.format(size=2)}),
    "a file behind a link": ("cat link", {"data/one": "2"}),
    "the repository": ("git log -1 || cat .git", {"notes.txt": "New."}),
}
UNREAD = {
    "a data file": ("cat data/one", {"data/two": "2"}),
    "a comment in a library": ("LD_PRELOAD=./lib.so env", {"lib.c": "/* New. */\n\n" + LIBRARY}),
}


def compare_after_a_record(repo, bench, change):
    build = BUILD_LIBRARY.format(size=1)
    files = {"data/one": "1", "data/two": "1", "lib.c": LIBRARY, "notes.txt": "Old."}
    os.symlink("data/one", repo.path / "link")
    repo.commit(script_project(build, f"{{ {bench}; }} >/dev/null 2>&1") | files)
    repo.compare("main", "main")
    repo.commit(change, branch="change")
    return repo.compare("main", "change")


@pytest.mark.parametrize("case", READ)
def test_a_suite_that_reads_what_changed_is_measured(repo, case):
    assert spared(compare_after_a_record(repo, *READ[case])) == set()


@pytest.mark.parametrize("case", UNREAD)
def test_a_suite_that_reads_nothing_changed_is_spared(repo, case):
    assert spared(compare_after_a_record(repo, *UNREAD[case])) == {"a"}


def test_a_file_that_is_only_tested_for_is_caught_by_the_guard(repo):
    bench = SCRIPTED_BENCH.replace("$time\" ;;", "$(test -e slow && echo 110 || echo 100)\" ;;")
    repo.commit(scripted(a=100) | {"bench.sh": bench})
    repo.compare("main", "main")
    repo.commit({"slow": ""}, branch="change")
    assert statuses(repo.compare("main", "change", status=1)) == {"a": "regression"}


def test_what_a_build_leaves_in_the_cache_is_an_input(repo):
    bench = SCRIPTED_BENCH.replace("<times.txt", '<"$KERNELPACE_CACHE/times"')
    repo.commit(script_project('cp times.txt "$KERNELPACE_CACHE/times"') | {"bench.sh": bench})
    repo.compare("main", "main")
    repo.commit(times(a=110), branch="change")
    assert statuses(repo.compare("main", "change", status=1)) == {"a": "regression"}


@pytest.mark.parametrize("folder", ["out/deep", "$KERNELPACE_CACHE/out", "$HOME/.cache/out"])
def test_what_an_earlier_suite_made_in_a_new_folder_is_an_input(repo, folder):
    """As when each suite compiles an extension unless that is up to date."""
    suites = "".join(
        f"  - {{name: {name}, run: sh bench.sh {name}, tool: command}}\n" for name in ("a", "b")
    )
    bench = f"""
        test "{folder}/time" -nt time || {{ mkdir -p "{folder}"; cp time "{folder}"; }}
        row="{{\\"name\\": \\"$1\\", \\"value\\": $(cat "{folder}/time")}}"
        echo "{{\\"kernelpace\\": 1, \\"benchmarks\\": [$row]}}" >"$KERNELPACE_OUTPUT"
    """
    repo.commit({"kernelpace.yml": f"suites:\n{suites}", "bench.sh": bench, "time": "100"})
    for branch in ("with-no-record", "with-records"):
        repo.commit({"time": "110"}, branch=branch, message=branch)
        report = repo.compare("main", branch, status=1)
        assert statuses(report) == {"a": "regression", "b": "regression"}


def test_a_failure_is_never_spared(repo):
    repo.commit(scripted(a=100) | {"notes.txt": "Old."})
    repo.compare("main", "main")
    repo.commit(script_project("", "test -e needed") | {"needed": ""})
    repo.compare("main", "main")
    repo.commit({"needed": None}, branch="change")
    assert repo.compare("main", "change", status=1)["conclusion"] == "fail"


def test_a_data_file_that_is_only_sized_is_not_spared(repo):
    bench = "echo $(stat -c %s data.bin)00 a >$KERNELPACE_CACHE/../scratch/times.txt"
    files = script_project("", f"{bench} && cd $KERNELPACE_CACHE/../scratch")
    repo.commit(files | {"data.bin": "1"})
    repo.write({"data.bin": "1234"})
    assert statuses(repo.compare(status=1)) == {"a": "regression"}
