"""Drives the real executable, real git repositories and the real server."""
import contextlib
import hashlib
import hmac
import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build"
# tests/run.sh takes the optimised build, which is quicker, unless it is given --all.
KERNELPACE = BUILD / os.environ.get("TESTED_BUILD", "sanitize") / "kernelpace"
STANDIN_DRIVER = BUILD / "tests" / "driver"
FIRST_GPU = "GPU-00000000-0000-0000-0000-00000000000a"
SECOND_GPU = "GPU-11111111-1111-1111-1111-11111111111b"
NVCC = shutil.which("nvcc", path=os.environ["PATH"] + ":/usr/local/cuda/bin")
SHARED_DATA = TOP.parent / "shared" / "data"
SANITIZER_STATUS = 99
PATIENCE_S = 90
SECRET = "it's a secret"

# Reports the times in times.txt, so a verdict does not depend on this machine. In place of a time,
# "crash" and "hang" do just that. It logs each run, and obeys $KERNELPACE_BENCHMARKS.
SCRIPTED_BENCH = r"""
is_wanted() {
    while IFS= read -r wanted; do
        [ "$wanted" != "$1" ] || return 0
    done <"$KERNELPACE_BENCHMARKS"
    return 1
}
rows=
while read -r time name; do
    [ ! -s "$KERNELPACE_BENCHMARKS" ] || is_wanted "$name" || continue
    [ -z "$RUN_LOG" ] || echo "$PWD $name" >>"$RUN_LOG"
    case $time in
    crash) echo "about to crash in $name" >&2; kill -SEGV $$ ;;
    hang) sleep 600 ;;
    skip) row='"status": "skipped", "reason": "not today"' ;;
    *) row="\"value\": $time" ;;
    esac
    rows="$rows${rows:+,}{\"name\": \"$name\", $row}"
done <times.txt
echo "{\"kernelpace\": 1, \"benchmarks\": [$rows]}" >"$KERNELPACE_OUTPUT"
"""
SCRIPTED_SUITE = "suites:\n  - {name: scripted, run: sh bench.sh, tool: command}\n"


def times(**by_name):
    return {"times.txt": "".join(f"{time} {name}\n" for name, time in by_name.items())}


def scripted(config="", **by_name):
    return {
        "bench.sh": SCRIPTED_BENCH,
        "kernelpace.yml": config + SCRIPTED_SUITE,
        **times(**by_name),
    }


def script_project(build, bench="", config=""):
    """Builds by a script, and runs `bench` before it reports its one benchmark."""
    files = scripted(f"build: sh build.sh\n{config}", a=100)
    before = f"{bench} || exit" if bench else ""
    return {**files, "build.sh": build, "bench.sh": before + SCRIPTED_BENCH}


def launcher(program, **variables):
    """A script that starts the program with those variables. Those of kernelpace.yml would be the
    head's on both sides."""
    exports = "".join(f"export {name}='{value}'\n" for name, value in variables.items())
    return f"#!/bin/sh\n{exports}exec {program}\n"


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def result_file(environment=None, **by_name):
    """Each benchmark is given as its value, its samples, or its fields."""
    benchmarks = []
    for name, given in by_name.items():
        key = "samples" if isinstance(given, list) else "value"
        benchmarks.append({"name": name, **(given if isinstance(given, dict) else {key: given})})
    return {"kernelpace": 1, "environment": environment or {}, "benchmarks": benchmarks}


def cuda_toolkit():
    """nvcc is asked where it is, since what the PATH finds may be a script that calls it."""
    steps = subprocess.run([NVCC, "--dryrun", "-E", "a.cu"], capture_output=True, text=True)
    return Path(re.search(r"_HERE_=(.*)", steps.stderr)[1]).parent


def sha(number):
    return hashlib.sha1(b"%d" % number).hexdigest()


def wait_for(condition, what="the condition"):
    start = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - start
        assert waited_s < PATIENCE_S, f"gave up waiting for {what}"
        time.sleep(min(0.03 + waited_s / 5, 0.25))
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def processes_with(word):
    """The ids of the live processes that have it in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if word.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def kernelpace(*args, status=0, env=None, **options):
    """A status of None takes any verdict."""
    done = subprocess.run(
        [KERNELPACE, *map(str, args)],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=PATIENCE_S,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode in ((0, 1) if status is None else (status,)), done.stdout + done.stderr
    return done


def opened(database):
    """For a with statement. Each change is committed at once."""
    return contextlib.closing(sqlite3.connect(database, isolation_level=None))


def rows(report):
    return {row["name"]: row for row in report["benchmarks"]}


def statuses(report):
    return {name: row["status"] for name, row in rows(report).items()}


def warnings(report):
    return {warning["code"]: warning for warning in report["warnings"]}


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        who = ["-c", "user.name=kernelpace", "-c", "user.email=kernelpace@localhost"]
        return subprocess.check_output(["git", *who, *args], cwd=self.path, text=True).strip()

    def write(self, files):
        """None removes a file. One that starts with #! is made executable."""
        for name, text in files.items():
            path = self.path / name
            if text is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755 if text.startswith("#!") else 0o644)

    def commit(self, files, branch=None, message="Change"):
        if branch:
            self.git(
                "checkout", "-q", *([] if self.git("branch", "--list", branch) else ["-b"]), branch
            )
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run_compare(self, *args, **options):
        return kernelpace("compare", *(args or ["main"]), cwd=self.path, **options)

    def compare(self, *args, **options):
        return json.loads(self.run_compare(*(args or ["main"]), "--json", **options).stdout)


class Daemon:
    def __init__(self, log, *args, env=None, program=None):
        self.log = log
        with open(log, "a") as stderr:
            self.process = subprocess.Popen(
                [program or KERNELPACE, *map(str, args)],
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
                env={**os.environ, **(env or {})},
            )

    def wait(self):
        self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode != SANITIZER_STATUS, self.log.read_text()
        return self.process.returncode

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()


class Reply:
    def __init__(self, response):
        self.status, self.headers = response.status, response.headers
        self.text = response.read().decode(errors="replace")

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.status, self.json["error"]["message"]


class StopAtSeeOther(urllib.request.HTTPRedirectHandler):
    """Signing in answers with a 303, which is for a browser to follow."""

    def http_error_303(self, *_):
        return None


def request(url, method="GET", body=None, headers=None):
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), StopAtSeeOther)
    try:
        with opener.open(
            urllib.request.Request(url, body, headers or {}, method=method), timeout=PATIENCE_S
        ) as response:
            return Reply(response)
    except urllib.error.HTTPError as refusal:
        return Reply(refusal)


def pull_event(base, head, action="opened", number=1, fork=False, base_ref="main", **more):
    pull = {
        "number": number,
        "title": "A change",
        "state": "open",
        "updated_at": more.pop("updated_at", "2026-01-01T00:00:00Z"),
        "base": {"sha": base, "ref": base_ref, "repo": {"full_name": "team/lib"}},
        "head": {
            "sha": head,
            "ref": "change",
            "repo": {"full_name": "other/lib" if fork else "team/lib"},
        },
    }
    return {"action": action, "number": number, "pull_request": pull, **more}


def open_pull(server, repo, base, files, **more):
    """Leaves the head where only a forge would have it."""
    repo.git("checkout", "-q", "--detach")
    head = repo.commit(files)
    repo.git("update-ref", "refs/pull/1/head", head)
    repo.git("checkout", "-q", "main")
    return head, server.deliver("pull_request", pull_event(base, head, **more)).json["job"]


def gated(gate):
    """A build that prints, and then waits until the file "go" exists in `gate`."""
    return scripted(
        f"build: echo token=$KERNELPACE_TOKEN.; "
        f"until test -e {gate}/go; do sleep 0.05; done\n",
        a=100,
    )


def building(server, job, gate):
    """Waits until the log shows the build."""
    wait_for(lambda: "token=." in server.job_log(job), "the log to stream")
    assert processes_with(f"{gate}/go")


def push_event(before, after, ref="refs/heads/main"):
    return {"ref": ref, "before": before, "after": after, "repository": {"default_branch": "main"}}


class Server(Daemon):
    def __init__(self, folder, *flags, listen="127.0.0.1:0", program=None):
        self.data = folder / "data"
        serve = ("serve", "--data", self.data, "--listen", listen, *flags)
        super().__init__(folder / "server.log", *serve, program=program)
        line = self.process.stdout.readline()
        assert line.startswith("listening on http://"), self.log.read_text()
        self.url = line.split()[-1]
        self.admin = (self.data / "admin.token").read_text().strip()

    def call(self, method, path, body=None, token=True, headers=None):
        token = self.admin if token is True else token
        authorization = {"Authorization": f"Bearer {token}"} if token else {}
        return request(
            f"{self.url}/api/v1{path}", method, body, {**authorization, **(headers or {})}
        )

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=b"", **options):
        return self.call("POST", path, body, **options)

    def back_up(self, path, token=None, **options):
        env = {"KERNELPACE_SERVER": self.url, "KERNELPACE_TOKEN": token or self.admin}
        return kernelpace("backup", path, env=env, **options)

    def add_project(self, name="lib", **settings):
        reply = self.post("/projects", {"name": name, "webhook_secret": SECRET, **settings})
        assert reply.status == 201, reply.text

    def token(self, role, **more):
        return self.post("/tokens", {"role": role, **more}).json["token"]

    def deliver(self, event, body, delivery=None, secret=SECRET, project="lib"):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return self.post(
            f"/projects/{project}/webhook",
            body,
            token=None,
            headers={
                "X-GitHub-Event": event,
                "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
                "X-Hub-Signature-256": f"sha256={signature}",
            },
        )

    def queue(self, base, head, **more):
        reply = self.post("/projects/lib/jobs", {"base": base, "head": head, **more})
        assert reply.status == 202, reply.text
        return reply.json["id"]

    def job(self, job_id):
        return self.get(f"/projects/lib/jobs/{job_id}").json

    def states(self):
        return [job["state"] for job in reversed(self.get("/projects/lib/jobs").json["jobs"])]

    def ended(self, job_id):
        wait_for(lambda: self.job(job_id)["finished"], f"job {job_id} to end")
        return self.job(job_id)

    def report(self, job_id):
        job = self.ended(job_id)
        assert job["state"] == "done", job["reason"]
        return self.get(f"/projects/lib/jobs/{job_id}/report").json

    def job_log(self, job_id):
        return self.get(f"/projects/lib/jobs/{job_id}/log").text

    def upload(self, commit, results, **query):
        """Commits are given as numbers, for short. The branch is main unless it is given."""
        query = {"commit": commit, "branch": "main", **query}
        for key in {"commit", "parent", "base"} & set(query):
            query[key] = sha(query[key]) if isinstance(query[key], int) else query[key]
        reply = self.post(f"/projects/lib/runs?{urllib.parse.urlencode(query)}", results)
        assert reply.status == 201, reply.text
        return reply.json

    def describe(self, commit, **facts):
        reply = self.call("PUT", f"/projects/lib/commits/{sha(commit)}", facts)
        assert reply.status == 200, reply.text

    def own_report(self, commit):
        return self.get(f"/projects/lib/compare?head={sha(commit)}").json
