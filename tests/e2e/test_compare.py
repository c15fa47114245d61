"""kernelpace compare: git, builds and the command line."""
import os
import pty
import signal
import subprocess

import pytest

from support import (
    KERNELPACE,
    SCRIPTED_SUITE,
    Daemon,
    is_alive,
    kernelpace,
    rows,
    scripted,
    statuses,
    times,
    wait_for,
    warnings,
)


def test_a_report_has_every_field_of_the_interface(repo):
    base = repo.commit(scripted(same=100, slower=100, faster=100, gone=1))
    head = repo.commit(times(same=100, slower=130, faster=50, added=7), branch="fix")
    report = repo.compare("main", "fix", status=1)

    assert (report["conclusion"], report["evidence"]) == ("fail", "paired")
    assert (report["base"]["commit"], report["base"]["branch"]) == (base, "main")
    assert (report["head"]["commit"], report["head"]["branch"]) == (head, "fix")
    assert report["impact"] == pytest.approx(100 / 130 - 1)
    assert report["geomean"] == pytest.approx((2 / 1.3) ** (1 / 3) - 1)
    assert report["counts"] == dict(
        regression=1,
        improvement=1,
        untouched=1,
        unaffected=0,
        inconclusive=0,
        new=1,
        removed=1,
        skipped=0,
        failed=0,
        ignored=0,
    )
    assert list(warnings(report)) == ["benchmarks_removed"]
    worst = report["benchmarks"][0]
    assert (
        worst.items()
        >= dict(
            name="slower",
            suite="scripted",
            params={},
            instrument="wall_time",
            device="cpu",
            testbed=report["head"]["environment"]["cpu.model"],
            evidence="paired",
            status="regression",
            unit="ns",
            base=100,
            head=130,
            pairs=16,
            acknowledged=False,
        ).items()
    )
    assert [worst["change"], *worst["interval"]] == pytest.approx([100 / 130 - 1] * 3)
    assert {"os.name", "os.kernel", "compiler.default_c", "lib.libc"} <= set(
        report["head"]["environment"]
    )


def test_the_base_is_the_merge_base_unless_exact(repo):
    fork_point = repo.commit(scripted(a=100))
    repo.commit({"notes": "x"}, branch="fix")
    repo.commit(times(a=50), branch="main")
    report = repo.compare("main", "fix")
    assert (report["base"]["commit"], statuses(report)) == (fork_point, {"a": "untouched"})
    assert statuses(repo.compare("main", "fix", "--exact", status=1)) == {"a": "regression"}


def fingerprint(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_the_working_tree_is_measured_and_never_changed(repo):
    build = "build: cat *.part >times.txt\n"
    repo.commit(
        {
            **scripted(build),
            "times.txt": "",
            ".gitignore": "ignored.part\nforced.part\n",
            "edited.part": "100 edited\n",
            "deleted.part": "100 deleted\n",
        }
    )
    repo.write(
        {
            "edited.part": "200 edited\n",
            "deleted.part": None,
            "new.part": "1 untracked\n",
            "ignored.part": "1 ignored\n",
            "forced.part": "1 forced\n",
        }
    )
    repo.git("add", "-f", "forced.part")
    repo.git("init", "-q", "nested")
    before = fingerprint(repo.path)

    report = repo.compare(status=1)
    assert statuses(report) == dict(
        edited="regression", deleted="removed", untracked="new", forced="new"
    )
    assert (report["head"]["dirty"], report["base"]["dirty"]) == (True, False)
    assert fingerprint(repo.path) == before


def test_it_works_from_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    repo.commit({**scripted(a=100), "deep/file": ""})
    repo.git("worktree", "add", "-q", "-b", "fix", str(tmp_path / "linked"))
    (tmp_path / "linked" / "times.txt").write_text("50 a\n")
    done = kernelpace("compare", "main", cwd=tmp_path / "linked" / "deep")
    assert "2.00× faster" in done.stdout
    assert "fix (" in done.stdout and "with uncommitted changes" in done.stdout


def test_a_work_folder_inside_the_checkout_is_no_change(repo):
    repo.commit(scripted(a=100))
    for _ in range(2):
        assert not repo.compare("main", "--work", "builds")["head"]["dirty"]
    assert repo.git("status", "--short") == ""


def test_a_program_that_is_no_longer_built_is_not_measured(repo):
    config = (
        "build: mkdir -p bin && for p in $(cat list); do cp /bin/true bin/$p; done\n"
        "threshold: 1000%\nsuites:\n  - {each: bin/b_*, tool: process}\n"
    )
    repo.commit({"kernelpace.yml": config, "list": "b_one b_two"})
    assert set(rows(repo.compare())) == {"b_one", "b_two"}
    repo.write({"list": "b_one"})
    report = repo.compare(status=1)
    assert statuses(report)["b_two"] == "removed"
    assert (
        report["base"]["environment"]["build.b_one"] == report["head"]["environment"]["build.b_one"]
    )


def test_a_build_sees_git_its_settings_and_paths_of_equal_length(repo, tmp_path):
    build = (
        f"build: echo $(git describe --tags) $GREETING $KERNELPACE_FILTER $PWD "
        f"$KERNELPACE_CACHE >>{tmp_path}/seen\nenv: {{GREETING: hello}}\n"
    )
    repo.commit(scripted(build, a=1))
    repo.git("tag", "v1")
    head = repo.commit({})
    repo.compare("v1", "--filter", "a")
    of_head, of_base = (line.split() for line in (tmp_path / "seen").read_text().splitlines())
    assert (of_base[:3], of_head[0]) == (["v1", "hello", "a"], f"v1-1-g{head[:7]}")
    assert all(a != b and len(a) == len(b) for a, b in zip(of_base[3:], of_head[3:], strict=True))


def test_a_pull_request_cannot_loosen_its_own_gate(repo):
    repo.commit(scripted(a=100))
    repo.write(scripted("threshold: 90%\nbenchmarks: {a: {ignore: true}}\n", a=110))
    report = repo.compare(status=1)
    assert statuses(report) == {"a": "regression"}
    assert "threshold, benchmarks" in warnings(report)["config_changed"]["message"]


def test_thresholds_ignoring_and_filters(repo):
    rules = 'benchmarks: {"loose*": {threshold: 50%}, "scripted/io": {ignore: true}}\n'
    repo.commit(scripted(rules, loose=100, io=100, strict=100))
    repo.write(times(loose=110, io=900, strict=110))
    assert statuses(repo.compare(status=1)) == dict(
        loose="untouched", io="ignored", strict="regression"
    )
    assert statuses(repo.compare("main", "--filter", "l??se")) == {"loose": "untouched"}
    assert "no benchmark fits" in repo.run_compare("main", "--filter", "lo", status=2).stderr


def test_a_base_without_the_file_uses_the_heads_with_its_overlay(repo):
    repo.commit(times(a=100))
    repo.write(scripted("overlay: [bench.sh]\n", a=200))
    assert statuses(repo.compare(status=1)) == {"a": "regression"}


def test_a_head_that_does_not_build_fails_with_the_compilers_words(repo):
    repo.commit({**scripted("build: cc -c a.c\n", a=1), "a.c": "int a;"})
    repo.write({"a.c": "int a = nonsense;"})
    report = repo.compare(status=1)
    assert report["summary"] == "The head does not build; fix the build"
    assert "nonsense" in report["head"]["error"]
    assert "nonsense" in repo.run_compare("main", "--markdown", status=1).stdout


def test_a_build_that_hangs_times_out(repo):
    repo.commit(scripted("build: sleep 600\nbuild_timeout: 100ms\n", a=1))
    assert "timed out after 0.1s" in repo.compare(status=1)["head"]["error"]


@pytest.mark.parametrize(
    "broken, cause",
    [("build: exit 7\n", "exit status 7"), ("biuld: make\n", 'line 1: unknown key "biuld"')],
)
def test_a_broken_base_is_neutral_and_the_head_is_still_measured(repo, broken, cause):
    repo.commit(scripted(broken, a=100))
    repo.write(scripted(a=100))
    report = repo.compare()
    assert (report["conclusion"], statuses(report)) == ("neutral", {"a": "new"})
    assert report["summary"].startswith("Not judged:")
    assert cause in warnings(report)["base_failed"]["message"]


@pytest.mark.parametrize(
    "config, status, cause",
    [
        ("", 2, "has no suites"),
        (
            SCRIPTED_SUITE + "budgte: 1m",
            2,
            'line 3: unknown key "budgte"; the nearest known key is',
        ),
        ("suites:\n- name: a\n  run: b\n  tool: perf", 2, 'line 4: tool is "perf", but must be'),
        ("suites: [{name: a, run: b, tool: process, instruments: gpu_time}]", 2, "only wall_time"),
        pytest.param(
            "suites: [{name: a, run: b, device: gpu}]",
            3,
            "needs a GPU",
            marks=pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="has a GPU"),
        ),
    ],
)
def test_a_config_that_cannot_run_is_an_error(repo, config, status, cause):
    repo.commit(scripted(a=1))
    repo.write({"kernelpace.yml": config})
    done = repo.run_compare(status=status)
    assert cause in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "args, cause",
    [
        (["compare"], "usage: kernelpace compare BASE [HEAD]"),
        (["compare", "mian"], 'no commit, branch or tag "mian"'),
        (["compare", "main", "--repo", "/"], "is not in a git repository"),
        (["compare", "main", "--fliter", "x"], "the nearest is --filter"),
        (["compare", "main", "--filter"], "--filter needs its PATTERN"),
        (["compare", "main", "--json", "--markdown"], "not both"),
        (["compare", "main", "unrelated"], "share no history"),
        (["compere"], 'the nearest is "compare"'),
        (["runner", "--token", "x"], "$KERNELPACE_TOKEN"),
        (["serve"], "give --data"),
        (["serve", "--data", "../data", "--listen", "8650"], "give HOST:PORT"),
        (["project", "list"], "give --server"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(repo, args, cause):
    repo.commit(scripted(a=1))
    repo.git("branch", "unrelated", repo.git("commit-tree", "HEAD^{tree}", "-m", "Apart"))
    assert cause in kernelpace(*args, cwd=repo.path, status=2).stderr


def on_a_terminal(repo, **env):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [KERNELPACE, "compare", "main"],
        cwd=repo.path,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm", **env},
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):  # EIO is a pty's end.
        while True:
            shown += screen.read(65536)
    assert process.wait() == 0
    return shown.decode()


def test_only_a_terminal_gets_a_progress_bar_and_colour(repo):
    repo.commit(scripted(a=1))
    shown = on_a_terminal(repo, NO_COLOR="")
    assert "█░" in shown and "settled, at" in shown and "\x1b[1;32mPASS" in shown
    assert "\x1b[1" not in on_a_terminal(repo, NO_COLOR="1")
    done = repo.run_compare()
    assert done.stdout.startswith("PASS") and "\x1b" not in done.stdout + done.stderr


def test_an_interrupt_ends_the_build_and_all_that_it_started(repo, tmp_path, keep):
    pid_file = tmp_path / "pid"
    repo.commit(scripted(f"build: sleep 600 & echo $! >{pid_file}; wait\n", a=1))
    comparing = keep(Daemon(tmp_path / "log", "compare", "main", "--repo", repo.path))
    pid = wait_for(lambda: pid_file.exists() and pid_file.read_text().strip())
    assert comparing.stop() == -signal.SIGTERM
    wait_for(lambda: not is_alive(pid), "the build's child to end")
