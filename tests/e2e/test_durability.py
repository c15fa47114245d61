"""Nothing that the server acknowledged is lost: to a kill, a full disk or a stop."""
import contextlib
import hashlib
import hmac
import http.client
import itertools
import json
import random
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import (
    BUILD,
    KERNELPACE,
    PATIENCE_S,
    SECRET,
    Server,
    kernelpace,
    opened,
    pull_event,
    request,
    result_file,
    sha,
    wait_for,
    write_program,
)

KILLS, ROWS = 100, 40


def results_of(number):
    return result_file(**{f"b{row}": [1000 * number + row + 1] * 30 for row in range(ROWS)})


def measurement(number):
    return {
        "testbed": "scripted",
        "base": {"commit": sha(0), "results": results_of(0)},
        "head": {"commit": sha(number), "results": results_of(number)},
    }


class Client:
    """Follows a script of calls. As real clients do, it repeats a call that had no answer, and
    never one that had."""

    def __init__(self, script):
        self.script, self.call = script, next(script)

    def work(self, server, connection, answered):
        """Until the script or the connection ends."""
        with contextlib.closing(connection):
            while self.call:
                path, body, headers = (*self.call, {})[:3]
                try:
                    send(connection, server, path, body, headers)
                    reply = connection.getresponse()
                    text = reply.read()
                except (OSError, http.client.HTTPException):
                    return
                assert reply.status < 300, (path, text)
                try:
                    self.call = self.script.send(json.loads(text or "null"))
                except StopIteration:
                    self.call = None
                answered.release()


def connect(server):
    connection = http.client.HTTPConnection(server.url[7:], timeout=PATIENCE_S)
    connection.connect()
    return connection


def send(connection, server, path, body, headers=()):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {server.admin}", **dict(headers)}
    connection.request("POST", f"/api/v1{path}", body, headers)


def uploading(numbers, acknowledged, over):
    while not over.is_set():
        number = next(numbers)
        yield f"/projects/lib/runs?commit={sha(number)}&branch=main", results_of(number)
        acknowledged.append(number)


def running_jobs(numbers, acknowledged, over):
    """Opens a pull request whenever the queue is empty, and measures what it is given."""
    while True:
        while lease := (yield "/jobs/claim", {"runner": "scripted", "testbed": "scripted"}):
            job, attempt = lease["id"], f"attempt={lease['attempt']}"
            number = acknowledged[lease["head"]]
            yield f"/jobs/{job}/log?{attempt}&offset=0", b"building\n"
            yield f"/jobs/{job}/log?{attempt}&offset=9", b"measuring\n"
            yield f"/jobs/{job}/finish?{attempt}", measurement(number)
        if over.is_set():
            return
        number = next(numbers)
        body = json.dumps(pull_event(sha(0), sha(number), number=number)).encode()
        signature = hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
        yield "/projects/lib/webhook", body, {
            "X-GitHub-Event": "pull_request",
            "X-GitHub-Delivery": str(number),
            "X-Hub-Signature-256": f"sha256={signature}",
        }
        acknowledged[sha(number)] = number


def stored_values(database, uploaded):
    """Each run's commit and values, as often as they are stored."""
    found = database.execute(
        "SELECT run.id, sha, value FROM run LEFT JOIN result ON run_id = run.id"
        " WHERE uploaded = ? ORDER BY run.id, value",
        [uploaded],
    )
    runs = itertools.groupby(found, lambda row: row[:2])
    return sorted((commit, [row[2] for row in rows]) for (_, commit), rows in runs)


def expected_values(numbers):
    return sorted((sha(n), [1000 * n + row + 1 for row in range(ROWS)]) for n in numbers)


@pytest.mark.only_with_all
def test_a_hundred_kills_lose_nothing_and_double_nothing(server, tmp_path, keep):
    def restart(lease="1h"):
        """The optimised build, as it starts several times faster."""
        server.kill()
        return keep(Server(tmp_path, "--lease", lease, program=BUILD / "kernelpace"))

    chance, numbers, over = random.Random(1), itertools.count(1), threading.Event()
    uploads, pulls = [], {}
    clients = [Client(uploading(numbers, uploads, over)) for _ in range(2)]
    clients.append(Client(running_jobs(numbers, pulls, over)))
    with ThreadPoolExecutor(len(clients)) as pool:
        for _ in range(KILLS):
            answered = threading.Semaphore(0)
            working = [pool.submit(c.work, server, connect(server), answered) for c in clients]
            # Some kills come at once after an answer, and the rest at any point of a request.
            in_time = all(answered.acquire(timeout=PATIENCE_S) for _ in range(chance.randrange(9)))
            time.sleep(chance.choice([0, chance.uniform(0, 0.01)]))
            server.process.kill()
            for each in working:
                each.result()
            assert in_time
            server = restart()
    over.set()
    for client in clients:
        client.work(server, connect(server), answered)

    # A job whose claim lost its answer comes back when the lease ends.
    server = restart(lease="1s")
    wait_for(lambda: not server.get("/jobs?state=running").json["jobs"], "the leases to end")
    server = restart()
    Client(running_jobs(numbers, pulls, over)).work(server, connect(server), answered)

    jobs = server.get("/jobs?limit=1000").json["jobs"]
    assert sorted((job["head"], job["state"]) for job in jobs) == [
        (head, "done") for head in sorted(pulls)
    ]
    assert {server.job_log(job["id"]) for job in jobs} == {"building\nmeasuring\n"}
    assert uploads and pulls
    server.kill()
    with opened(server.data / "kernelpace.db") as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        assert stored_values(database, True) == expected_values(uploads)
        assert stored_values(database, False) == expected_values(
            [*pulls.values(), *[0] * len(pulls)]
        )


def on_a_small_disk(tmp_path):
    """A program that serves from a tmpfs of its own, which we reach by the link tmp_path/data."""
    disk = tmp_path / "disk"
    disk.mkdir()
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", disk]).returncode:
        pytest.skip("needs user namespaces, to mount a small tmpfs")
    write_program(
        tmp_path / "inside",
        f"mount -t tmpfs -o size=8m none '{disk}' && ln -s \"/proc/$$/root\"'{disk}'"
        f" '{tmp_path}/data' && exec '{KERNELPACE}' \"$@\"",
    )
    write_program(tmp_path / "outside", f"exec {' '.join(unshare)} '{tmp_path}/inside' \"$@\"")
    return tmp_path / "outside"


def test_a_full_disk_refuses_writes_clearly_until_there_is_room(tmp_path, keep):
    server = keep(Server(tmp_path, "--lease", "20s", program=on_a_small_disk(tmp_path)))
    server.add_project()
    server.upload(1, results_of(1))
    report, job = server.own_report(1), server.queue(sha(0), sha(3))
    assert server.post("/jobs/claim", {"runner": "r"}).json["id"] == job
    for offset in (0, 1 << 20):
        server.post(f"/jobs/{job}/log?attempt=1&offset={offset}", b"x" * (1 << 20))
    with pytest.raises(OSError, match="No space"):
        (server.data / "filler").write_bytes(bytes(8 << 20))

    status, message = server.post(f"/projects/lib/runs?commit={sha(2)}", bytes(3 << 20)).error
    assert status == 503 and "server's disk: No space left" in message
    # This one fails in the middle of its transaction, as it does not fit SQLite's cache.
    large = result_file(**{f"{row:0400}": 1 for row in range(2000)})
    full = (503, "the server's disk is full; try again once there is room in its data folder")
    for body in (large, results_of(2)):
        assert server.post(f"/projects/lib/runs?commit={sha(2)}", body).error == full
    for beat in range(1000):
        refused_ms = time.time() * 1000
        reply = server.post(f"/jobs/{job}/heartbeat?attempt=1", {"phase": f"beat {beat}"})
        if reply.status != 204:
            break
    assert reply.error == full
    assert server.post(f"/jobs/{job}/finish?attempt=1", measurement(3)).error == full
    assert server.own_report(1) == report
    status, message = request(f"{server.url}/healthz").error
    assert status == 503 and "disk is full" in message
    assert server.get(f"/projects/lib/compare?head={sha(2)}").status == 404
    assert len(server.job_log(job)) == 2 << 20
    wait_for(lambda: "is full or faulty" in server.log.read_text(), "the warning")

    (server.data / "filler").unlink()
    assert request(f"{server.url}/healthz").status == 200

    def lease_end_ms():
        server.back_up(tmp_path / "copy.db")
        with opened(tmp_path / "copy.db") as copy:
            return copy.execute("SELECT lease_until_ms FROM job").fetchone()[0]

    wait_for(lambda: lease_end_ms() > refused_ms + 20000, "the runner to be excused")
    assert server.post(f"/jobs/{job}/finish?attempt=1", measurement(3)).status == 204
    server.upload(2, results_of(2))
    server.back_up(tmp_path / "copy.db")
    with opened(tmp_path / "copy.db") as copy:
        assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert stored_values(copy, True) == expected_values([1, 2])
    assert server.stop() == 0


def test_sigterm_finishes_what_is_under_way_and_takes_no_more(server, tmp_path, keep):
    poll, upload, idle = connect(server), connect(server), connect(server)
    send(idle, server, "/jobs/claim", {"runner": "early"})
    idle.getresponse().read()
    send(poll, server, "/jobs/claim", {"runner": "waiting", "testbed": "t", "wait_s": 30})
    wait_for(lambda: "waiting" in server.get("/runners").text, "the long poll")
    body = json.dumps(results_of(1)).encode()
    headers = {"Content-Length": len(body), "Expect": "100-continue"}
    send(upload, server, f"/projects/lib/runs?commit={sha(1)}", b"", headers)
    assert upload.sock.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) == b"HTTP/1.1 100"

    server.process.terminate()
    assert poll.getresponse().status == 204
    with pytest.raises(ConnectionRefusedError):
        connect(server)
    send(idle, server, "/jobs/claim", {"runner": "late"})
    refusal = idle.getresponse()
    assert (refusal.status, refusal.will_close) == (503, True) and b"stopping" in refusal.read()
    upload.send(body)
    assert upload.getresponse().status == 201
    assert server.wait() == 0 and "unanswered" not in server.log.read_text()
    assert len(keep(Server(tmp_path)).own_report(1)["benchmarks"]) == ROWS


def test_a_second_server_is_refused_the_folder_and_the_port(server, tmp_path):
    first = f"process {server.process.pid} on {socket.gethostname()}, listening on {server.url}"
    (tmp_path / "link").symlink_to(server.data)
    for folder in (server.data, tmp_path / "link"):
        done = kernelpace("serve", "--data", folder, "--listen", "127.0.0.1:0", status=3)
        assert done.stderr == f"kernelpace: another server is using {server.data}: {first}\n"
    done = kernelpace("serve", "--data", tmp_path / "other", "--listen", server.url[7:], status=3)
    assert "Address already in use" in done.stderr
    server.upload(1, results_of(1))
