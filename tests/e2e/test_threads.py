"""The server under ThreadSanitizer, with all of its threads at work together."""
import http.client
import itertools
import json
import platform
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from contract import routes
from standins import GitHub
from support import (
    BUILD,
    SANITIZER_STATUS,
    SECRET,
    Server,
    request,
    result_file,
    sha,
    wait_for,
    write_program,
)

PROGRAM = BUILD / "tests" / "unit" / "kernelpace_tsan"
ROUNDS = 8


def upload(server, first):
    for n in range(first, first + ROUNDS):
        body = json.dumps(result_file(**{f"b{row}": [100, 101] for row in range(20)})).encode()
        # Small ones, ones that share the memory, and ones that go to the disk.
        server.upload(n, body + b" " * (0, 100000, 2100000, 0)[n % 4], parent=n - 1)


def read(server, _):
    """Whatever can be read, twice."""
    headers = {"Authorization": f"Bearer {server.admin}"}
    for route in [route for route in routes() if route.method == "GET"] * 2:
        path = route.pattern.format(project="lib", name="lib", job=1, number=1)
        reply = request(f"{server.url}{path}?head=main&benchmark=b1", headers=headers)
        assert reply.status != 500, reply.text


def open_pulls(forge, first):
    for n in range(first, first + ROUNDS):
        forge.comment(forge.open_pull(sha(1), sha(n)), "maintainer", "/kernelpace run")


def hang_up(server, _):
    for n in range(4 * ROUNDS):
        with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as peer:
            half = b"POST /api/v1/projects/lib/webhook HTTP/1.1\r\nContent-Length: 99999\r\n\r\n"
            peer.sendall((half + b" " * 50000)[: (0, 20, None)[n % 3]])


def run_jobs(server, name, stopping):
    """Until the server has gone. A lease that is lost on a slow machine does no harm."""
    runner = {"runner": name, "testbed": "t", "wait_s": 5}
    try:
        while True:
            reply = server.post("/jobs/claim", runner)
            assert reply.status != 500, reply.text
            if reply.status != 200:
                continue
            lease, results = reply.json, result_file(a={"value": 100, "pairs": [[0, 0]] * 8})
            sides = {side: {"commit": lease[side], "results": results} for side in ("base", "head")}
            calls = {"heartbeat": {}, "log": b"x", "finish": {"testbed": "t", **sides}}
            for action, body in calls.items():
                address = f"/jobs/{lease['id']}/{action}?attempt={lease['attempt']}"
                reply = server.post(address, body, token=lease["token"])
                assert reply.status in (204, 401, 409, 503), reply.text
    except (OSError, http.client.HTTPException):
        assert stopping.is_set()


@pytest.mark.only_with_all
@pytest.mark.skipif(not PROGRAM.exists(), reason="needs the target kernelpace_tsan")
def test_the_server_has_no_race(tmp_path, keep, monkeypatch):
    monkeypatch.setenv("TSAN_OPTIONS", f"exitcode={SANITIZER_STATUS} verbosity=1")
    monkeypatch.setenv("KERNELPACE_LOG", "debug")
    # GCC 12's runtime cannot start where addresses are as random as newer kernels make them.
    fixed = f"setarch {platform.machine()} -R"
    write_program(
        tmp_path / "start",
        f'{fixed} true 2>/dev/null && exec {fixed} "{PROGRAM}" "$@"\nexec "{PROGRAM}" "$@"',
    )
    server = keep(Server(tmp_path, "--lease", "2s", program=tmp_path / "start"))
    stopping = threading.Event()
    with GitHub() as forge, ThreadPoolExecutor(16) as pool:
        try:
            server.add_project(repository="unused", forge=forge.settings, poll="1s")
            forge.send_hooks_to(f"{server.url}/api/v1/projects/lib/webhook", SECRET)
            runners = [pool.submit(run_jobs, server, name, stopping) for name in "abc"]
            tasks = [pool.submit(open_pulls, forge, 1000)]
            for task, first in itertools.product((upload, read, hang_up), (100, 200, 300)):
                tasks.append(pool.submit(task, server, first))
            for task in tasks:
                task.result()
            wait_for(lambda: "success" in forge.states(sha(1000)), "a verdict on the forge")
        finally:
            stopping.set()
            status = server.stop()
        for runner in runners:
            runner.result()
    log = server.log.read_text()
    assert status == 0 and "Running under ThreadSanitizer" in log
    assert "WARNING: ThreadSanitizer" not in log, log
