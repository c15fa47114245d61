"""What a runner's sandbox shows, and how it starts. Every secret here is the test's own."""
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import (
    SECOND_GPU,
    KERNELPACE,
    Daemon,
    Server,
    kernelpace,
    rows,
    script_project,
    statuses,
    write_program,
)


def printed(server, job, label):
    """What follows the label in the log, for the head and then the base."""
    lines = server.job_log(job).splitlines()
    return [line[len(label):].strip() for line in lines if line.startswith(label)]


def built(server, job):
    report = server.report(job)
    assert report["conclusion"] == "pass", server.job_log(job)
    return job


def test_a_build_sees_its_own_side_and_the_mounts_and_nothing_else(tmp_path, keep, repo):
    (tmp_path / "data.txt").write_text("mounted")
    (tmp_path / "key").write_text("a secret")
    repo.commit(
        script_project(
            f"""
            echo place $PWD $HOME $KERNELPACE_CACHE
            echo top $(ls /kernelpace /kernelpace/side /kernelpace/mirror.git)
            echo describe $(git describe --dirty) $(git status --porcelain)
            echo read $(cat {tmp_path}/data.txt {tmp_path}/key 2>/dev/null)
            echo hidden $(find {tmp_path}/data {tmp_path}/work -mindepth 1)
            echo variables $(env | grep -o -e ^KERNELPACE_TOKEN -e '^TEST_.*' | sort)
            echo neighbours $(grep -l 'serv[e]' /proc/[0-9]*/cmdline)
            for folder in {tmp_path} ../git /kernelpace/include /kernelpace/mirror.git/objects \\
                /kernelpace/side / /dev . $HOME /tmp /dev/shm; do
                test -w $folder && writable="$writable $folder"
            done
            echo writable $writable
            """
        )
    )
    repo.git("tag", "-a", "v1", "-m", "Release")
    flags = ["--runner", "--work", tmp_path / "work", "--mount", tmp_path]
    flags += ["--hide", tmp_path / "key", "--env", "TEST_NAMED", "--env", "TEST_GIVEN=a=b"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_NAMED", "yes")
        patch.setenv("TEST_OTHER", "no")
        server = keep(Server(tmp_path, *flags))
    server.add_project(repository=str(repo.path))
    job = built(server, server.queue("main", "main"))

    side = "/kernelpace/side"
    for label, expected in {
        "place": f"{side}/source {side}/cache {side}/cache",
        "top": "/kernelpace: ccache compiler_cache.sh include init mirror.git side "
        f"/kernelpace/mirror.git: objects {side}: cache git scratch source",
        "describe": "v1",
        "read": "mounted",
        "hidden": "",
        "variables": "TEST_GIVEN=a=b TEST_NAMED=yes",
        "neighbours": "",
        "writable": f". {side}/cache /tmp /dev/shm",
    }.items():
        assert printed(server, job, label) == [expected] * 2, label


def test_a_repositorys_variables_do_not_act_on_bwrap(server, repo, start_runner, tmp_path):
    trace = tmp_path / "trace"
    repo.commit(
        script_project("true", config=f"env: {{LD_DEBUG: libs, LD_DEBUG_OUTPUT: {trace}}}\n")
    )
    start_runner(server)
    built(server, server.queue("main", "main"))
    assert list(tmp_path.glob("trace*")) == []


def test_only_builds_get_the_network_and_only_where_it_is_allowed(server, repo, start_runner):
    with socket.create_server(("127.0.0.1", 0), backlog=64) as listener:
        connect = f"bash -c 'echo >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}'"
        repo.commit(script_project(connect, bench=connect))
        start_runner(server)
        error = server.report(server.queue("main", "main"))["head"]["error"]
        assert "Connection refused" in error and "--build-network yes" in error

        assert server.call("PATCH", "/projects/lib", {"build_network": True}).status == 200
        report = server.report(server.queue("main", "main"))
        assert not report["head"].get("error")
        assert "Connection refused" in report["benchmarks"][0]["reason"]


def test_the_recorded_compiler_is_the_sandboxs(server, repo, start_runner, tmp_path, monkeypatch):
    for name in ("unseen", "seen"):
        write_program(tmp_path / name / "cc", f"echo {name} 1.0")
    monkeypatch.setenv("PATH", f"{tmp_path}/unseen:{tmp_path}/seen:{os.environ['PATH']}")
    repo.commit(script_project("true"))
    start_runner(server, "--mount", tmp_path / "seen")
    report = server.report(server.queue("main", "main"))
    assert report["head"]["environment"]["compiler.default_c"] == "seen 1.0"


def test_an_image_takes_the_place_of_the_system_folders(server, repo, start_runner, tmp_path):
    image = tmp_path / "image"
    linked = subprocess.check_output(["ldd", "/bin/sh", "/bin/grep"], text=True).split()
    for path in {word.rstrip(":") for word in linked if word.startswith("/")}:
        (image / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, image / path[1:])
    write_program(image / "opt/tools/cc", "echo the compiler of the image")
    repo.commit(script_project("echo folders /*"))
    start_runner(server, "--rootfs", image, "--env", "PATH=/opt/tools:/bin")
    job = built(server, server.queue("main", "main"))
    assert {"/usr", "/etc"}.isdisjoint(printed(server, job, "folders")[0].split())
    environment = server.report(job)["head"]["environment"]
    assert environment["compiler.default_c"] == "the compiler of the image"
    assert "lib.libc" in environment


@pytest.fixture
def bwrap_log(tmp_path, monkeypatch):
    log = tmp_path / "bwrap.log"
    write_program(
        tmp_path / "bin" / "bwrap", f'echo "$*" >>{log}; exec {shutil.which("bwrap")} "$@"'
    )
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return log


def test_the_one_gpu_and_only_its_drivers_files_are_given(
    server, repo, start_runner, standin_gpu, bwrap_log, tmp_path, monkeypatch
):
    driver = tmp_path / "driver"
    driver.mkdir()
    for name in ("libcuda.so.1", "libother.so"):
        (driver / name).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{os.environ['LD_LIBRARY_PATH']}:{driver}")
    repo.commit(script_project("echo gpu $CUDA_VISIBLE_DEVICES $(ls ${LD_LIBRARY_PATH##*:})"))
    start_runner(server, "--gpu", "1")
    job = built(server, server.queue("main", "main"))
    assert printed(server, job, "gpu")[0] == f"{SECOND_GPU} libcuda.so.1 libnvidia-ml.so.1"
    words = bwrap_log.read_text().split()
    assert {word for word in words if word.startswith("/dev/nv")} == {
        f"/dev/nvidia{name}" for name in ("6", "ctl", "-uvm", "-uvm-tools")
    }
    assert "/etc/passwd" in words and {"/etc", "/etc/ssl", "/opt", "/sys"}.isdisjoint(words)


def refusal(tmp_path, *flags, status, **env):
    """The runner stops before it calls its server."""
    common = ["runner", "--server", "http://unused.invalid", "--work", tmp_path / "work"]
    return kernelpace(*common, *flags, status=status, env={"KERNELPACE_TOKEN": "t", **env}).stderr


def test_a_runner_refuses_to_start_without_a_working_sandbox(tmp_path):
    assert "apt install bubblewrap" in refusal(tmp_path, status=3, PATH=str(tmp_path))
    write_program(tmp_path / "bwrap", "echo 'bwrap: setting up uid map: denied'; exit 1")
    message = refusal(tmp_path, status=3, PATH=str(tmp_path))
    assert "uid map: denied" in message and "AppArmor" in message and "--no-sandbox" in message


def test_no_sandbox_needs_no_bwrap(server, repo, start_runner, bwrap_log, tmp_path):
    repo.commit(script_project("echo place $PWD"))
    start_runner(server, "--no-sandbox")
    job = built(server, server.queue("main", "main"))
    assert printed(server, job, "place")[0] == f"{tmp_path}/runner/lib/head/source"
    assert not bwrap_log.exists()


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--mount", "/no/such"], "--mount /no/such: No such file"),
        (["--mount", "/"], "would cover the sandbox's own"),
        (["--mount", "{tmp}/work"], "builds must not see"),
        (["--hide", "/no/such"], "cannot hide /no/such"),
        (["--rootfs", "{tmp}"], "has no /bin/sh"),
        (["--env", "KERNELPACE_TOKEN"], "builds never get that variable"),
        (["--env", "TEST_UNSET"], "it is not set"),
        (["--memory-limit", "512"], "a size such as 512M"),
        (["--process-limit", "0"], "must be a number from 1"),
        (["--time-limit", "soon"], "must be a duration"),
        (["--no-sandbox", "--disk-limit", "1G"], "--disk-limit would do nothing"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, flags, cause):
    assert cause in refusal(tmp_path, *[flag.format(tmp=tmp_path) for flag in flags], status=2)


@pytest.mark.only_with_all
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_runner_that_is_not_root_copes_with_locked_folders(server, repo, keep):
    lock = "mkdir -p a/b $HOME/c; echo user $(id -u)"
    repo.commit(script_project(lock))
    head = repo.commit(script_project(f"{lock}; chmod 0 a/b a $HOME"), branch="gone")
    repo.git("update-ref", "refs/pull/1/head", head)
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-D", "gone")
    with tempfile.TemporaryDirectory() as home:
        repo.git("clone", "-q", "--mirror", "--no-hardlinks", ".", f"{home}/repo")
        shutil.copy(KERNELPACE, home)
        subprocess.run(["chown", "-R", "65534", home], check=True)
        server.call("PATCH", "/projects/lib", {"repository": f"{home}/repo"})
        env = {"HOME": home, "KERNELPACE_LOCK_DIR": home, "LSAN_OPTIONS": "detect_leaks=0"}
        runner = keep(
            Daemon(
                server.data.parent / "runner.log",
                *["--reuid=65534", "--regid=65534", "--clear-groups", f"{home}/kernelpace"],
                *["runner", "--server", server.url, "--work", f"{home}/work"],
                env={**env, "KERNELPACE_TOKEN": server.token("runner")},
                program="setpriv",
            )
        )
        for commit, builds in (("main", 2), (head, 1)):
            job = server.queue("main", commit)
            assert statuses(server.report(job)) == {"a": "untouched"}, rows(server.report(job))
            assert printed(server, job, "user") == ["65534"] * builds
        assert list(Path(home).glob("work/lib/*.untrusted")) == []
        runner.stop()
