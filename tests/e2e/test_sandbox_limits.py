"""A sandbox's limits, and the end of its processes. Each excess here is small and bounded."""
import pytest

from support import processes_with, rows, script_project, statuses, times, wait_for

HOG = "dd if=/dev/zero bs=200M count=1 2>/dev/null | sleep 600"


@pytest.mark.parametrize(
    "flag, value, build, cause",
    [
        ("--memory-limit", "64M", HOG, "ran out of memory: it used over 64 MiB"),
        ("--process-limit", "20", "for i in $(seq 30); do sleep 600 & done; wait", "over 20 proc"),
        ("--output-limit", "100K", "seq 100000", "printed over 100 KiB"),
        ("--tmp-limit", "1M", "head -c 2M /dev/zero >/tmp/big", "filled /tmp"),
        ("--tmp-limit", "1M", "head -c 2M /dev/zero >/dev/shm/big", "No space left"),
        ("--disk-limit", "5M", "head -c 4M /dev/zero | tee big >$HOME/big", "over 5 MiB"),
    ],
)
@pytest.mark.only_with_all
def test_a_build_past_a_limit_fails_by_its_name_and_the_next_is_unharmed(
    server, repo, start_runner, flag, value, build, cause
):
    good = repo.commit(script_project("true"))
    bad = repo.commit(script_project(build))
    start_runner(server, flag, value)
    report = server.report(server.queue(good, bad))
    assert report["conclusion"] == "fail"
    assert cause in report["head"]["error"] and flag in report["head"]["error"]
    assert server.report(server.queue(good, good))["conclusion"] == "pass"


def test_memory_that_processes_share_counts_once(server, repo, start_runner):
    share = (
        "import os, time\nheld = b'x' * (40 << 20)\nos.fork(), os.fork(), os.fork()\n"
        "time.sleep(0.7)"
    )
    repo.commit({**script_project("/usr/bin/python3 share.py"), "share.py": share})
    start_runner(server, "--memory-limit", "150M")
    assert server.report(server.queue("main", "main"))["conclusion"] == "pass"


def test_a_repository_cannot_raise_the_limit_on_time(server, repo, start_runner):
    repo.commit(script_project("sleep 600", config="build_timeout: 10h\n"))
    start_runner(server, "--time-limit", "1s")
    job = server.ended(server.queue("main", "main"))
    assert job["state"] == "failed" and "over 1s (the runner's --time-limit)" in job["reason"]


def test_a_benchmark_that_crashes_hangs_or_runs_out_of_memory_fails_alone(
    server, repo, start_runner
):
    files = script_project("true") | times(first=1, crashes=1, hangs=1, hog=1, last=1)
    files["bench.sh"] = files["bench.sh"].replace("hang)", f"hog) {HOG} ;;\nhang)")
    files["kernelpace.yml"] = "suites: [{name: s, run: ./bench.sh, tool: command, timeout: 3s}]"
    files["bench.sh"] = "#!/bin/sh" + files["bench.sh"]
    base = repo.commit(files)
    head = repo.commit(times(first=1, crashes="crash", hog="hog", hangs="hang", last=1))
    start_runner(server, "--memory-limit", "64M")
    report = server.report(server.queue(base, head))
    found = rows(report)
    assert report["conclusion"] == "fail" and report["counts"]["failed"] == 3
    assert statuses(report).items() >= {"first": "untouched", "last": "untouched"}.items()
    assert "was killed by SIGSEGV" in found["crashes"]["reason"]
    assert "timed out after 3s" in found["hangs"]["reason"]
    assert "ran out of memory" in found["hog"]["reason"]


def test_no_process_outlives_its_command_or_a_killed_runner(server, repo, start_runner, tmp_path):
    mark = f"stray-{tmp_path}"
    stray = (
        f"setsid sh -c 'touch /tmp/up; sleep 600; : {mark}' >/dev/null 2>&1 &\n"
        "until test -e /tmp/up; do sleep 0.01; done"
    )
    repo.commit(script_project(stray))
    runner = start_runner(server)
    assert server.report(server.queue("main", "main"))["conclusion"] == "pass"
    assert processes_with(mark) == []

    repo.commit(script_project(f"{stray}; sleep 600"))
    server.queue("main", "main")
    wait_for(lambda: processes_with(mark), "the build to start")
    runner.kill()
    wait_for(lambda: not processes_with(mark), "the build to end")
