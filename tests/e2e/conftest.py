import os
import shutil
import signal
import sys

import pytest

import support
from browsing import Page, console_errors, start_chromium
from gitea import Gitea, find_program
from standins.link import Link
from support import BUILD, NVCC, SANITIZER_STATUS, STANDIN_DRIVER, TOP, Daemon, Repository, Server

# A shell's background job ignores SIGINT, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def our_python(tmp_path_factory):
    """A folder whose python3 is the one that runs the tests. That of the PATH may be a version
    manager's script, which takes ten times as long to start."""
    folder = tmp_path_factory.mktemp("python")
    (folder / "python3").symlink_to(sys.executable)
    return folder


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, our_python):
    """No test sees this machine's GPU, caches, locks, CI service, or settings of git and Python."""
    services = ("GITHUB_", "GITLAB_", "GITEA_ACTIONS", "FORGEJO_ACTIONS")
    inherited = ("KERNELPACE_", "GIT_", "PYTEST_XDIST_", "PYTHON", *services)
    for name in [name for name in os.environ if name.startswith(inherited)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(our_python), prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("KERNELPACE_LOCK_DIR", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    # Naming the frames of the suppressed leak would slow the end of every process that uses git.
    # The usual quarantine would slow every fork, and checking strstr libgit2's reading of
    # certificates.
    ours = f"exitcode={SANITIZER_STATUS}:symbolize=0:malloc_context_size=8"
    ours += ":quarantine_size_mb=16:intercept_strstr=0"
    monkeypatch.setenv("ASAN_OPTIONS", f"{ours}:{os.environ.get('ASAN_OPTIONS', '')}")
    monkeypatch.setenv(
        "LSAN_OPTIONS", f"suppressions={TOP}/tests/e2e/leaks.supp:print_suppressions=0"
    )
    monkeypatch.setenv("UBSAN_OPTIONS", f"exitcode={SANITIZER_STATUS}")


@pytest.fixture
def optimised(monkeypatch):
    """Takes the optimised build even with --all. It is for tests of the dashboard and of
    statistics, whose paths through the C code other tests take under the sanitizers."""
    monkeypatch.setattr(support, "KERNELPACE", BUILD / "kernelpace")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "repo")


@pytest.fixture
def keep():
    """Takes a daemon, and stops it after the test."""
    daemons = []
    yield lambda daemon: daemons.append(daemon) or daemon
    running = [daemon for daemon in reversed(daemons) if daemon.process.returncode is None]
    for daemon in running:
        daemon.process.terminate()
    for daemon in running:
        daemon.wait()


@pytest.fixture
def server(tmp_path, keep, repo):
    """A server with the private project "lib", and no runner."""
    started = keep(Server(tmp_path))
    started.add_project(repository=str(repo.path))
    return started


@pytest.fixture
def start_runner(tmp_path, keep):
    def start(server, *flags, name="runner"):
        return keep(
            Daemon(
                tmp_path / f"{name}.log",
                "runner",
                "--server",
                server.url,
                "--name",
                name,
                "--work",
                tmp_path / name,
                *flags,
                env={"KERNELPACE_TOKEN": server.token("runner")},
            )
        )

    return start


@pytest.fixture
def gate(tmp_path):
    """A folder for the runner to mount."""
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


@pytest.fixture
def standin_gpu(monkeypatch):
    """Gives the machine two stand-in GPUs, and gives a harness program with scripted times."""
    if not STANDIN_DRIVER.exists():
        pytest.skip("needs CUDA's headers, which tests/run.sh installs with micromamba")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STANDIN_DRIVER))
    return BUILD / "tests" / "harness" / "standin_gpu_bench"


@pytest.fixture
def nvdisasm(monkeypatch):
    """Puts it on the PATH, and gives the folder that a sandbox must mount for that."""
    folder = BUILD / "nvdisasm"
    if not (folder / "bin/nvdisasm").exists() or not NVCC:
        pytest.skip("needs nvcc, and nvdisasm, which tests/run.sh installs with micromamba")
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    return folder


@pytest.fixture
def connect():
    """Takes a forge's settings, and gives a Link."""
    links = []
    yield lambda settings: links.append(Link(settings)) or links[-1]
    for link in links:
        link.close()


@pytest.fixture(scope="session")
def gitea():
    """Mark a test that uses it only_with_all."""
    program = find_program()
    if not program:
        pytest.skip("needs gitea, which tests/run.sh --all installs with micromamba")
    forge = Gitea(program)
    try:
        forge.start()
        yield forge
    finally:
        forge.stop()


@pytest.fixture
def page(browser, server):
    """The browser at a desk's width, signed out. Its console must stay free of errors."""
    opened = Page(browser, server)
    yield opened
    errors = console_errors(browser)
    browser.get("about:blank")
    assert errors == []


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("needs chromium and chromedriver")
    with start_chromium(tmp_path_factory.mktemp("chromium")) as started:
        yield started
