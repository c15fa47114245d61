"""Each driver, from inside a runner's sandbox."""
import os
import shutil
import subprocess

import pytest

import test_google_benchmark as google
import test_nvbench as nvbench
import test_pytest_benchmark as python
from support import launcher, rows, statuses, times, warnings, write_program


@pytest.fixture
def measure(server, repo, start_runner):
    def run(base, head, *flags, **job):
        commits = repo.commit(base), repo.commit(head)
        start_runner(server, *flags)
        return server.report(server.queue(*commits, **job))

    return run


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_live_harness_program_is_held_to_one_core(measure, standin_gpu, device):
    bench = rf"""#!/usr/bin/python3 -S
import os
link = open(3, "r+b", 0)
link.write(b"hello\t1\nbenchmark\tk\tk\nready\t{device}\n")
for line in link:
    done = b"metric\tcores\t%d\ndone" % len(os.sched_getaffinity(0))
    replies = {{b"setup": b"ok\t1\t32", b"visit": b"samples" + b"\t9000" * 3}}
    link.write(replies.get(line.split()[0], done) + b"\n")
"""
    report = measure({"kernelpace.yml": "suites: [{name: s, run: ./bench}]", "bench": bench}, {})
    assert rows(report)["k"]["metrics"] == {"base": {"cores": 1}, "head": {"cores": 1}}


def test_nvbench_lists_and_runs(measure):
    report = measure(
        nvbench.project() | nvbench.suite(nvbench.copy()),
        nvbench.suite(nvbench.copy({"T=F32 N=2^20": 11})),
        filter="*F32*",
    )
    assert sorted(statuses(report).values()) == ["regression", "untouched"]


def test_google_benchmark_lists_and_runs(measure):
    config = (
        "build: c++ main.cpp -o bench -lbenchmark -pthread\n"
        "suites: [{each: 'ben*', tool: google-benchmark}]"
    )
    base = {"kernelpace.yml": config, "main.cpp": google.SOURCE, **times(a=1000, b="crash")}
    report = measure(base, times(a=2000, b="crash"), filter="a*")
    assert list(statuses(report).values()) == ["regression"]


@pytest.mark.parametrize("folder", ["mylib", "src/mylib"])
def test_pytest_proves_that_it_measures_the_sides_own_code(
    server, repo, start_runner, tmp_path, folder
):
    site = tmp_path / "site"
    (site / "mylib").mkdir(parents=True)
    (site / "clock.py").write_text(python.CLOCK)
    (site / "mylib/__init__.py").write_text(python.library(1)["mylib/__init__.py"])
    base = repo.commit(python.project() | python.library(1, folder))
    head = repo.commit(python.library(2, folder))
    start_runner(server, "--mount", site, "--env", f"PYTHONPATH={site}")
    job = server.queue(base, head)
    if folder == "mylib":
        assert list(statuses(server.report(job)).values()) == ["regression"] * 2
    else:
        assert f"mylib was imported from {site}" in server.ended(job)["reason"]


def test_a_process_is_timed_without_bwrap_and_a_signal_is_no_exit_status(
    measure, tmp_path, monkeypatch
):
    """This bwrap takes a fifth of a second to start the one suite that ends well."""
    slow = f'case "$*" in *nap*) sleep 0.2 ;; esac; exec {shutil.which("bwrap")} "$@"'
    write_program(tmp_path / "bin" / "bwrap", slow)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    config = """threshold: 1000%\nsuites:
      - {name: nap, run: sleep 0.02 && echo nap, tool: process}
      - {name: signal, run: kill -SEGV $$, tool: process}
      - {name: status, run: exit 139, tool: process}"""
    found = rows(measure({"kernelpace.yml": config}, {}))
    assert 20e6 <= found["nap"]["head"] < 0.2e9
    assert "was killed by SIGSEGV" in found["signal"]["reason"]
    assert "exit status 139" in found["status"]["reason"]


def test_a_linked_library_that_differs_is_named(measure, tmp_path):
    libraries = tmp_path / "libraries"
    for version in ("1.0", "1.1"):
        library = libraries / version / f"libdep.so.{version}"
        library.parent.mkdir(parents=True)
        source = f"double v = {version};".encode()
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=source, check=True)
        library.with_name("libdep.so").symlink_to(library)

    def config(version):
        return {
            "kernelpace.yml": "build: cc -shared -xc /dev/null -o libown.so\nthreshold: 1000%\n"
            "suites: [{name: s, run: ./bench, tool: process}]",
            "bench": launcher(
                "/bin/true",
                LD_LIBRARY_PATH=f"{libraries / version}:.",
                LD_PRELOAD="libdep.so:libown.so",
            ),
        }

    report = measure(config("1.0"), config("1.1"), "--mount", libraries)
    [field] = warnings(report)["environment_mismatch"]["fields"]
    assert (field["key"], field["base"][:3], field["head"][:3]) == ("lib.libdep", "1.0", "1.1")
    assert "build.libown" in report["head"]["environment"]
