"""Oversized, slow, endless and many requests, each against a server of the test's own."""
import contextlib
import http.client
import json
import re
import resource
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import BUILD, PATIENCE_S, Server, request, result_file, sha, wait_for

WEBHOOK = "/api/v1/projects/lib/webhook"
RUNS = f"/api/v1/projects/lib/runs?commit={sha(1)}"
MB = 1 << 20


@pytest.fixture
def dial():
    """Opens a connection to a server and sends some bytes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    with contextlib.ExitStack() as opened:

        def send(server, data):
            address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
            connection = opened.enter_context(socket.create_connection(address, PATIENCE_S))
            connection.sendall(data)
            return connection

        yield send
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def head(path, *headers, token=None, method="POST"):
    headers += (f"Authorization: Bearer {token}",) if token else ()
    return "\r\n".join((f"{method} {path} HTTP/1.1", "Host: test", *headers, "", "")).encode()


def reply_of(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply


def has_news(connection):
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    return bool(poller.poll(0))


def assert_others_are_served(server):
    assert server.deliver("ping", {}).status == 200
    assert server.get("/projects/lib").status == 200
    assert request(f"{server.url}/healthz").status == 200


def bytes_taken(connection, piece):
    """Sends until the server hangs up."""
    sent = 0
    with contextlib.suppress(ConnectionError):
        while sent < 500 * MB:
            connection.sendall(piece)
            sent += len(piece)
    return sent


@pytest.mark.only_with_all
def test_oversized_endless_and_slow_requests_are_refused_while_others_are_served(server, dial):
    kept = dial(server, head("/healthz", method="GET"))
    assert reply_of(kept).read()
    kept.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    silent = dial(server, b"")
    trickling = [
        kept,
        dial(server, b"GET /"),
        dial(server, b"GET /healthz HTTP/1.1\r\nX-Slow: "),
        dial(server, head(WEBHOOK, "Content-Length: 100000")),
        dial(server, head(RUNS, f"Content-Length: {50 * MB}", token=server.admin) + b" " * 3 * MB),
    ]

    # None of these has sent a byte of its body.
    assert reply_of(dial(server, head(WEBHOOK, f"Content-Length: {10**10}"))).status == 413
    assert reply_of(dial(server, head(RUNS, f"Content-Length: {50 * MB}"))).status == 401
    asking = dial(server, head(RUNS, "Content-Length: 5", "Expect: 100-continue"))
    assert asking.recv(12) == b"HTTP/1.1 401"

    chunk = b"10000\r\n" + b" " * 0x10000 + b"\r\n"
    chunked = "Transfer-Encoding: chunked"
    assert 25 * MB < bytes_taken(dial(server, head(WEBHOOK, chunked)), chunk) < 100 * MB
    assert bytes_taken(dial(server, head(RUNS, chunked)), chunk) < 50 * MB
    assert bytes_taken(dial(server, b"GET /"), b"a" * 1000) < 50 * MB
    assert bytes_taken(dial(server, b"GET / HTTP/1.1\r\n"), b"X-More: a\r\n" * 100) < 50 * MB
    over = dial(server, head("/api/v1/tokens", chunked, token=server.admin) + 2 * chunk)
    over.sendall(b"0\r\n\r\n")
    assert reply_of(over).status == 413

    def all_are_cut():
        for connection in trickling:
            with contextlib.suppress(ConnectionError):
                connection.send(b"a")
        return all(map(has_news, [silent, *trickling]))

    assert_others_are_served(server)
    wait_for(all_are_cut, "the slow connections to be cut")
    assert_others_are_served(server)


def peak_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


@pytest.fixture
def optimised(tmp_path, keep):
    """A sanitizer's own memory would hide the server's."""
    started = keep(Server(tmp_path, program=BUILD / "kernelpace"))
    started.add_project()
    return started


def test_crowds_of_long_polls_and_idle_connections_leave_room_for_others(optimised, dial):
    server = optimised
    body = json.dumps({"runner": "r", "wait_s": 30}).encode()
    claim = head("/api/v1/jobs/claim", f"Content-Length: {len(body)}", token=server.admin) + body
    polls = [dial(server, claim) for _ in range(300)]
    wait_for(lambda: sum(map(has_news, polls)) >= 300 - 256, "the surplus to be refused")
    refused = reply_of(next(filter(has_news, polls)))
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    idle = [dial(server, b"GET /") for _ in range(700)]
    assert_others_are_served(server)
    assert has_news(idle[0]) and peak_mb(server) < 200


def test_large_bodies_and_unread_replies_do_not_add_up(optimised, dial):
    server = optimised
    # 3 MB that take 50 MB once parsed.
    dense = json.dumps({"kernelpace": 1, "unused": [0] * 1500000}, separators=",:").encode()
    assert server.post(RUNS[7:], dense).status == 400
    one_mb = peak_mb(server)
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda _: server.post(RUNS[7:], dense), range(12)))
    assert {reply.status for reply in replies} == {400}
    assert 50 < one_mb and peak_mb(server) < one_mb + 40

    server.upload(1, result_file(**{f"{'n' * 400}{i}": 1 for i in range(3000)}))
    report = head(f"/api/v1/projects/lib/compare?head={sha(1)}", token=server.admin, method="GET")
    unread = [dial(server, report) for _ in range(40)]
    unfinished = head(RUNS, f"Content-Length: {60 * MB}", token=server.admin) + b" " * 8 * MB
    for _ in range(30):
        dial(server, unfinished)
    wait_for(lambda: all(map(has_news, unread)), "the reports")
    assert_others_are_served(server)
    assert len(json.load(reply_of(unread[-1]))["benchmarks"]) == 3000
    assert peak_mb(server) < 200
