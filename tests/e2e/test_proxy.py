"""deploy/nginx.conf, on a real nginx with TLS."""
import concurrent.futures
import copy
import http.client
import json
import re
import shutil
import socket
import subprocess

import pytest

from support import (
    BUILD,
    KERNELPACE,
    PATIENCE_S,
    TOP,
    Daemon,
    Server,
    pull_event,
    result_file,
    sha,
    wait_for,
)

NGINX = shutil.which("nginx") or shutil.which(BUILD / "nginx/bin/nginx")
EXAMPLE = (TOP / "deploy/nginx.conf").read_text()
UPLOAD_LIMIT_BYTES, WEBHOOK_LIMIT_BYTES, LONGEST_WAIT_S = 64 << 20, 25 << 20, 30
# A single process never changes its user, but the default one must exist unless another is named.
AROUND = """
daemon off; master_process off; user root root;
pid {folder}/nginx.pid; error_log stderr warn;
events {{}}
http {{
    access_log off;
    {temporary_folders}
    {example}
}}
"""

pytestmark = [
    pytest.mark.only_with_all,
    pytest.mark.skipif(not NGINX, reason="needs nginx, which tests/run.sh --all installs"),
]


@pytest.fixture
def ports():
    """Two that are held, so that only a program that asks for one by its number gets it."""
    with socket.socket() as first, socket.socket() as second:
        for held in (first, second):
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            held.bind(("127.0.0.1", 0))
        yield first.getsockname()[1], second.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def proxied(tmp_path, keep, ports, monkeypatch):
    """A server with the project "lib", which every call reaches through nginx."""
    url = f"https://127.0.0.1:{ports[1]}"
    server = keep(Server(tmp_path, "--url", url))
    certify = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "fullchain.pem"))

    example = EXAMPLE
    for written, ours in {
        "listen 80": f"listen 127.0.0.1:{ports[0]}",
        "listen 443": f"listen 127.0.0.1:{ports[1]}",
        "/etc/letsencrypt/live/bench.example.com": str(tmp_path),
        "http://127.0.0.1:8650": server.url,
    }.items():
        assert written in example
        example = example.replace(written, ours)
    kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    folders = " ".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    settings = tmp_path / "nginx.conf"
    settings.write_text(AROUND.format(folder=tmp_path, temporary_folders=folders, example=example))
    nginx = keep(Daemon(tmp_path / "nginx.log", "-e", "stderr", "-c", settings, program=NGINX))
    wait_for(lambda: listens(ports[1]) or nginx.process.poll() is not None, "nginx")
    assert nginx.process.poll() is None, nginx.log.read_text()

    front = copy.copy(server)
    front.url = url
    front.add_project(repository="/nowhere")
    return front


def padded(body, size_bytes):
    return json.dumps(body).encode().ljust(size_bytes)


def check_session(proxied):
    reply = proxied.post("/session")
    cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
    assert {"Secure", "HttpOnly"} <= set(attributes)
    assert "max-age" in reply.headers["Strict-Transport-Security"]
    page = {"Cookie": cookie, "X-Kernelpace-Page": "1", "Sec-Fetch-Site": "same-origin"}
    assert proxied.post("/tokens", {"role": "read"}, token=None, headers=page).status == 201
    elsewhere = {**page, "Sec-Fetch-Site": "same-site"}
    assert proxied.post("/tokens", {"role": "read"}, token=None, headers=elsewhere).status == 403


def check_uploads(proxied):
    proxied.upload(1, padded(result_file(a=100), UPLOAD_LIMIT_BYTES))
    assert proxied.own_report(1)["benchmarks"][0]["head"] == 100
    too_large = padded(result_file(a=100), UPLOAD_LIMIT_BYTES + 1)
    path = f"/projects/lib/runs?commit={sha(2)}"
    status, message = proxied.post(path, too_large).error
    assert status == 413 and str(UPLOAD_LIMIT_BYTES) in message
    # The refusal races with the body, and nginx says 502 if it loses.
    assert {proxied.post(path, too_large[: 4 << 20], token="no").status for _ in range(30)} == {401}


def check_a_webhook_ends_a_long_poll(proxied):
    seconds = re.search(r"proxy_read_timeout (\d+)([smh]);", EXAMPLE)
    assert int(seconds[1]) * 60 ** "smh".index(seconds[2]) > LONGEST_WAIT_S
    claim = {"runner": "far", "testbed": "t", "wait_s": LONGEST_WAIT_S}
    token = proxied.token("runner")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        waiting = pool.submit(proxied.post, "/jobs/claim", claim, token=token)
        wait_for(lambda: proxied.get("/runners").json["runners"], "the runner's call")
        event = padded(pull_event(sha(1), sha(2)), WEBHOOK_LIMIT_BYTES)
        assert proxied.deliver("pull_request", event).status == 202
        reply = waiting.result()
    if reply.status == 204:  # The queue has changed, so the next call gets the job.
        reply = proxied.post("/jobs/claim", claim, token=token)
    assert reply.status == 200 and sha(2) in reply.text


def check_our_own_client(proxied, certificate):
    def projects(*view):
        return subprocess.run(
            ["bwrap", "--dev-bind", "/", "/", *view, KERNELPACE, "project", "list"],
            env={"KERNELPACE_SERVER": proxied.url, "KERNELPACE_TOKEN": proxied.admin},
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )

    assert "lib" in projects("--ro-bind", certificate, "/etc/ssl/certs/ca-certificates.crt").stdout
    assert "certificate" in projects().stderr


def test_everything_works_through_the_example(proxied, ports, tmp_path):
    plain = http.client.HTTPConnection("127.0.0.1", ports[0], timeout=PATIENCE_S)
    plain.request("GET", "/projects/lib?a=b")
    assert plain.getresponse().headers["Location"] == "https://bench.example.com/projects/lib?a=b"
    plain.close()

    check_session(proxied)
    check_uploads(proxied)
    check_a_webhook_ends_a_long_poll(proxied)
    check_our_own_client(proxied, tmp_path / "fullchain.pem")
    assert "temporary file" not in (tmp_path / "nginx.log").read_text()
