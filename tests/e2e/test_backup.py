"""A backup is whole or absent, and restores."""
import http.client
import itertools
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import stored
from standins.sign_in import GitHubSignIn
from support import (
    BUILD,
    KERNELPACE,
    PATIENCE_S,
    Server,
    kernelpace,
    opened,
    result_file,
    sha,
    wait_for,
)

ROWS = 50


def test_a_backup_restores_with_its_tokens_secrets_and_work(tmp_path, keep):
    server, copy = keep(Server(tmp_path)), tmp_path / "backups" / "it's 100% a ?copy.db"
    copy.parent.mkdir()
    with GitHubSignIn() as forge:
        record = stored.fill(server, forge)
        assert server.back_up(copy, umask=0).stdout == f"wrote {copy}\n"
        server.kill()
    assert list(copy.parent.iterdir()) == [copy] and copy.stat().st_mode & 0o777 == 0o600
    assert stored.empty_tables(copy) == [], "stored.fill must put something into every table"
    with GitHubSignIn() as forge:
        stored.restore(tmp_path / "restored", copy.read_bytes(), forge)
        restored = keep(Server(tmp_path / "restored"))
        stored.check(restored, forge, record)
        assert restored.stop() == 0


def upload(server, number):
    server.upload(number, result_file(**{f"b{row}": [number + 1] * 50 for row in range(ROWS)}))


def uploads_in(copy):
    with opened(copy) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        runs = database.execute(
            "SELECT sha, count(value) FROM run LEFT JOIN result ON run_id = run.id GROUP BY run.id"
        ).fetchall()
    assert {count for _, count in runs} == {ROWS}
    return {commit for commit, _ in runs}


def test_a_backup_under_load_has_all_that_was_acknowledged_before_it(server, tmp_path):
    numbers, acknowledged, over = itertools.count(1), [], threading.Event()
    upload(server, 0)

    def write():
        while not over.is_set():
            upload(server, number := next(numbers))
            acknowledged.append(sha(number))

    def read():
        while not over.is_set():
            assert len(server.own_report(0)["benchmarks"]) == ROWS

    with ThreadPoolExecutor(4) as pool:
        load = [pool.submit(work) for work in (write, write, read, read)]
        try:
            for least in (1, 5, 10):
                wait_for(lambda: len(acknowledged) >= least, "uploads")
                before = set(acknowledged)
                server.back_up(tmp_path / "copy.db")
                assert before <= uploads_in(tmp_path / "copy.db")
        finally:
            over.set()
    for each in load:
        each.result()


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def test_a_large_backup_is_of_one_moment_and_holds_up_neither_memory_nor_writes(tmp_path, keep):
    server, size = keep(Server(tmp_path)), 64 << 20
    server.add_project()
    job = server.queue("a", "b")
    assert server.stop() == 0
    with opened(server.data / "kernelpace.db") as database:
        database.execute("INSERT INTO job_log VALUES (?1, ?2, zeroblob(?2))", [job, size])
    server = keep(Server(tmp_path, program=BUILD / "kernelpace"))  # Sanitizers keep freed memory.
    for number in range(10):  # So the pages that later uploads change are the last to be sent.
        upload(server, number)

    def start():
        connection = http.client.HTTPConnection(server.url[7:], timeout=PATIENCE_S)
        headers = {"Authorization": f"Bearer {server.admin}"}
        connection.request("GET", "/api/v1/backup", headers=headers)
        return connection, connection.getresponse()

    # The socket's buffers hold only a part, so the server is still at it until we have read on.
    before, (_, reply) = peak_bytes(server.process), start()
    assert "another backup is under way" in server.back_up(tmp_path / "other", status=3).stderr
    for number in range(10, 110):  # Enough to be due for a checkpoint.
        upload(server, number)
    assert (server.data / "kernelpace.db-wal").stat().st_size > 1000 * 4096
    (tmp_path / "copy.db").write_bytes(reply.read())
    assert uploads_in(tmp_path / "copy.db") == set(map(sha, range(10)))
    assert peak_bytes(server.process) - before < size / 2

    # One that is abandoned does not keep the next out.
    connection, reply = start()
    assert reply.status == 200
    connection.close()
    wait_for(lambda: server.get("/backup").status == 200, "the abandoned one's end")


def test_only_the_servers_administrator_takes_a_backup_and_only_into_a_file(server, tmp_path):
    copy = tmp_path / "copy.db"
    for token in (server.token("read"), server.token("admin", project="lib")):
        assert "may not do this" in server.back_up(copy, token=token, status=3).stderr
    assert list(tmp_path.glob("copy*")) == []
    assert "in use" in server.back_up(server.data / "kernelpace.db", status=2).stderr
    for target in (tmp_path, "-"):
        assert "not a regular file" in server.back_up(target, status=2, cwd=tmp_path).stderr
    assert "No such file" in server.back_up(tmp_path / "absent" / "copy.db", status=3).stderr


class Proxy(BaseHTTPRequestHandler):
    """Sends the server's `body`, announced as `length`, and hangs up once `may_end` is set."""

    def do_GET(self):
        self.send_response_only(200)
        if self.server.length:
            self.send_header("Content-Length", self.server.length)
        self.end_headers()
        self.wfile.write(self.server.body)
        self.server.may_end.wait(PATIENCE_S)


@pytest.fixture
def proxy():
    with HTTPServer(("127.0.0.1", 0), Proxy) as listening:
        listening.may_end = threading.Event()
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield listening
        listening.may_end.set()
        listening.shutdown()


def test_a_backup_that_is_cut_off_never_looks_whole(server, proxy, tmp_path):
    copy, folder = tmp_path / "backups" / "copy.db", tmp_path / "backups"
    folder.mkdir()
    server.back_up(copy)
    whole = copy.read_bytes()
    command = ["backup", copy, "--server", f"http://127.0.0.1:{proxy.server_port}"]

    proxy.body, proxy.length = whole[:-4096], len(whole)
    with subprocess.Popen([KERNELPACE, *command]) as interrupted:
        wait_for(lambda: [p for p in folder.glob("*.partial-*") if p.stat().st_size], "the draft")
        interrupted.terminate()
        assert interrupted.wait(PATIENCE_S) == -signal.SIGTERM
    proxy.may_end.set()
    cut = [whole[:-4096], whole[:-1]]
    cases = [(cut[0], len(whole)), *((body, None) for body in [*cut, b"", b"<h1>Sign in</h1>"])]
    for proxy.body, proxy.length in cases:
        assert "no backup was made" in kernelpace(*command, status=3).stderr
    assert list(folder.iterdir()) == [copy] and copy.read_bytes() == whole

    # Nor does a server take a copy that something else cut off.
    for body in cut:
        (folder / "kernelpace.db").write_bytes(body)
        done = kernelpace("serve", "--data", folder, "--listen", "127.0.0.1:0", status=3)
        assert "damaged or cut off" in done.stderr
