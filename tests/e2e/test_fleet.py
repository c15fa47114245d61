"""Many runners, and what becomes of a job when its runner, the network or a disk fails."""
import contextlib
import json
import shutil
import socket
import socketserver
import sqlite3
import threading
from types import SimpleNamespace

import pytest

from namespaces import mount, ran_in_namespaces
from support import (
    Server,
    building,
    gated,
    kernelpace,
    processes_with,
    script_project,
    scripted,
    wait_for,
)


class Cable(socketserver.ThreadingTCPServer):
    """Leads to the server, unless it is cut."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), None)
        self.far_end = ("127.0.0.1", int(server.url.rpartition(":")[2]))
        self.near_end = SimpleNamespace(
            url=f"http://127.0.0.1:{self.server_address[1]}", token=server.token
        )
        self.cut, self.loses_reply_to, self.finishes = False, None, 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, near, _):
        deaf = threading.Event()

        def carry(source, target):
            with contextlib.suppress(OSError):
                while (data := source.recv(65536)) and not self.cut:
                    if source is not near and deaf.is_set():
                        break
                    self.finishes += b"/finish?" in data
                    if self.loses_reply_to and self.loses_reply_to in data:
                        self.loses_reply_to = None
                        deaf.set()
                    target.sendall(data)
            with contextlib.suppress(OSError):
                target.shutdown(socket.SHUT_RDWR)

        with contextlib.suppress(OSError), socket.create_connection(self.far_end) as far:
            threading.Thread(target=carry, args=(far, near), daemon=True).start()
            carry(near, far)


def spooled(work):
    return list(work.glob(".spool/*.job"))


def count(server, table):
    with contextlib.closing(sqlite3.connect(server.data / "kernelpace.db")) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_a_project_can_require_labels(server, repo, start_runner):
    env = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin}

    def require(labels, **options):
        return kernelpace("project", "set", "lib", "--runner-labels", labels, env=env, **options)

    assert '["sm90","nvlink"]' in require("sm90,nvlink").stdout
    assert 'the label "a b"' in require("a b", status=2).stderr
    assert server.call("PATCH", "/projects/lib", {"runner_labels": [1]}).status == 400
    repo.commit(scripted(a=100))
    start_runner(server, "--label", "sm90", name="partly")
    assert wait_for(lambda: server.get("/runners").json["runners"])[0]["labels"] == ["sm90"]
    job = server.queue("main", "main")
    assert server.job(job)["reason"] == "no runner is alive with the labels sm90, nvlink"
    fully = start_runner(server, "--label", "nvlink", "--label", "sm90,big", name="fully")
    assert server.ended(job)["runner"] == "fully" and fully.stop() == 0

    job = server.queue("main", "main")
    require("")
    assert server.ended(job)["runner"] == "partly"


def test_a_jobs_token_writes_to_its_attempt_and_does_nothing_else(server):
    issued = server.post("/tokens", {"role": "runner"}).json

    def claim():
        return server.post("/jobs/claim", {"runner": "r"}, token=issued["token"]).json

    def beat(lease, token):
        path = f"/jobs/{lease['id']}/heartbeat?attempt={lease['attempt']}"
        return server.post(path, {}, token=token).status

    server.queue("a", "b"), server.queue("a", "c")
    own, other = claim(), claim()
    token, job = own["token"], f"/jobs/{own['id']}"
    assert (beat(own, token), beat(other, token)) == (204, 401)
    for route in (
        "POST /jobs/claim",
        f"GET {job}",
        f"GET {job}/log",
        f"POST {job}/cancel",
        f"PUT /projects/lib/commits/{'1' * 40}",
        "POST /projects/lib/runs",
        "POST /session",
        "GET /tokens",
    ):
        assert server.call(*route.split(), token=token).status == 401, route
    assert token not in server.get(job).text + server.log.read_text()

    server.post(f"{job}/release?attempt=1", {"reason": "its node is wanted"}, token=token)
    assert server.job(own["id"])["reason"] == "its node is wanted"
    again = claim()
    assert (again["id"], beat(again, token), beat(again, again["token"])) == (own["id"], 401, 204)
    server.call("DELETE", f"/tokens/{issued['id']}")
    assert beat(again, again["token"]) == 401


def test_a_stopped_runner_gives_its_job_back(server, repo, start_runner, gate):
    repo.commit(gated(gate))
    job = server.queue("main", "main")
    runner = start_runner(server, "--mount", gate)
    building(server, job, gate)
    assert runner.stop() == 0
    assert server.job(job)["state"] == "queued" and not processes_with(f"{gate}/go")


@pytest.mark.only_with_all
def test_a_job_outlives_two_lost_runners_but_not_three(tmp_path, keep, repo, start_runner, gate):
    server = keep(Server(tmp_path, "--lease", "3s"))
    server.add_project(repository=str(repo.path))
    repo.commit(gated(gate))
    doomed, lucky = server.queue("main", "main"), server.queue("main", "main")

    def start(name, job, through=server):
        runner = start_runner(through, "--mount", gate, name=name)
        wait_for(lambda: "token=." in server.job_log(job).partition(f"on {name}")[2], name)
        return runner

    with Cable(server) as cable:
        first, cut_off = start("first", doomed), start("cut-off", lucky, cable.near_end)
        first.kill()
        wait_for(lambda: server.job(doomed)["state"] == "queued")
        second = start("second", doomed)
        cable.cut = True
        wait_for(lambda: server.job(lucky)["state"] == "queued")
        assert "cut-off stopped answering (1 of 3 tries)" in server.job(lucky)["reason"]
        start("heir", lucky)
        second.kill()
        wait_for(lambda: server.job(doomed)["state"] == "queued")
        start("third", doomed).kill()
        assert "third stopped answering (3 of 3 tries)" in server.ended(doomed)["reason"]

        # The runner that was cut off finishes too, but the job is no longer its own.
        (gate / "go").touch()
        assert server.report(lucky)["conclusion"] == "pass"
        wait_for(lambda: spooled(tmp_path / "cut-off"))
        cable.cut = False
        wait_for(lambda: not spooled(tmp_path / "cut-off"))
        assert cut_off.stop() == 0
        cable.shutdown()
    assert server.job(lucky)["runner"] == "heir" and count(server, "measurement") == 1


def test_results_wait_on_disk_through_both_restarts_and_are_stored_once(
    server, repo, start_runner, tmp_path, keep, gate
):
    repo.commit(gated(gate))
    job, work = server.queue("main", "main"), tmp_path / "runner"
    with Cable(server) as cable:
        runner = start_runner(cable.near_end, "--mount", gate)
        building(server, job, gate)
        server.kill()
        (gate / "go").touch()
        [file] = wait_for(lambda: spooled(work), "the results to reach the disk")
        assert file.stat().st_mode & 0o777 == 0o600
        runner.kill()

        # Another server's is not sent here, and one that is damaged is in nobody's way.
        header, _, rest = file.read_bytes().partition(b"\n")
        foreign = work / ".spool/foreign.job"
        elsewhere = {**json.loads(header), "server": "http://127.0.0.1:1"}
        foreign.write_bytes(json.dumps(elsewhere).encode() + b"\n" + rest)
        (work / ".spool/damaged.job").write_bytes(header[:50])

        # The new runner has a new token, and does not hear that its first delivery arrived.
        server = keep(Server(tmp_path, listen=server.url[7:]))
        cable.near_end.token, cable.loses_reply_to, cable.finishes = server.token, b"/finish?", 0
        runner = start_runner(cable.near_end)
        assert server.report(job)["conclusion"] == "pass"
        wait_for(lambda: spooled(work) == [foreign])
        assert runner.stop() == 0
        cable.shutdown()
    assert (cable.finishes, server.job(job)["attempt"], count(server, "run")) == (2, 1, 2)
    assert server.job_log(job).count("token=.") == 2
    assert "damaged.job is damaged" in runner.log.read_text()


def test_a_job_outlives_a_killed_server(server, repo, start_runner, tmp_path, keep, gate):
    repo.commit(gated(gate))
    job = server.queue("main", "main")
    runner = start_runner(server, "--mount", gate)
    building(server, job, gate)
    server.kill()
    (gate / "go").touch()
    wait_for(lambda: "trying again" in runner.log.read_text(), "the runner to hold its results")
    again = keep(Server(tmp_path, listen=server.url[7:]))
    assert again.report(job)["conclusion"] == "pass" and again.job(job)["attempt"] == 1
    assert again.job_log(job).count("token=.") == 2


def test_the_project_used_longest_ago_gives_up_its_builds(server, repo, start_runner, tmp_path):
    repo.commit(script_project("head -c 2M /dev/zero | tee built >$HOME/cached"))
    work = tmp_path / "runner"
    (work / "notes").mkdir(parents=True)
    (work / "notes/mine").write_bytes(bytes(30 << 20))
    runner = start_runner(server, "--work-limit", "20M")
    for name in ("second", "third"):
        server.add_project(name, repository=str(repo.path))

    def run(project):
        job = server.post(f"/projects/{project}/jobs", {"base": "main", "head": "main"}).json["id"]
        assert wait_for(lambda: server.get(f"/jobs/{job}").json.get("conclusion")) == "pass"

    for project in ("lib", "second", "lib", "third"):
        run(project)
    wait_for(lambda: "emptied" in runner.log.read_text())
    kept = {path.relative_to(work).parts[0] for path in work.glob("*/*/*") if path.is_dir()}
    assert kept == {"lib", "third"} and (work / "notes/mine").exists()
    run("second")


@pytest.mark.only_with_all
def test_a_full_disk_is_no_verdict_and_the_runner_recovers(
    request, tmp_path, keep, repo, start_runner, gate
):
    if ran_in_namespaces(request, tmp_path):
        return
    disk = tmp_path / "runner"
    disk.mkdir()
    mount("-t", "tmpfs", "-o", "size=200M", "tmpfs", disk)
    server = keep(Server(tmp_path))
    server.add_project(repository=str(repo.path))
    runner = start_runner(server, "--mount", gate)

    def building_of(size, name="built"):
        return repo.commit(script_project(f"head -c {size} /dev/zero >{name}"))

    # What earlier jobs left makes way.
    small, left = building_of("1K"), building_of("100M", "$HOME/cached")
    assert server.report(server.queue(small, left))["conclusion"] == "pass"
    job = server.queue(small, building_of("120M"))
    assert server.report(job)["conclusion"] == "pass" and "starts over" in server.job_log(job)

    job = server.ended(server.queue(small, building_of("300M")))
    assert job["state"] == "failed" and "the runner's disk is full" in job["reason"]
    assert shutil.disk_usage(disk).used < 5 << 20

    # While something else fills it, the job is left to other runners.
    job = server.queue(small, repo.commit(gated(gate)))
    building(server, job, gate)
    with contextlib.suppress(OSError):
        (disk / "other").write_bytes(bytes(200 << 20))
    wait_for(lambda: "taking no job until there is room" in runner.log.read_text())
    assert server.job(job)["state"] == "queued" and "disk is full" in server.job(job)["reason"]
    (gate / "go").touch()
    (disk / "other").unlink()
    assert server.report(job)["conclusion"] == "pass" and server.job(job)["attempt"] == 2
