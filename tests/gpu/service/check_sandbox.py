"""Has a runner judge the slower commit from inside its sandbox."""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from checking import Checks, budget_seconds, skip
from known_repository import check_report, make_known_repository


def measure(url, token, repository):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(path, body=None):
        data = json.dumps(body).encode() if body else None
        headers = {"Authorization": f"Bearer {token}"}
        return opener.open(urllib.request.Request(f"{url}/api/v1{path}", data, headers)).read()

    def call(path, body=None):
        return json.loads(send(path, body))

    call("/projects", {"name": "known", "repository": str(repository)})
    job = "/projects/known/jobs/%d" % call(
        "/projects/known/jobs", {"base": "main", "head": "slower", "all": True}
    )["id"]
    log_bytes, finished = 0, False
    while not finished:
        time.sleep(0.25)
        finished = (state := call(job))["finished"]
        log = send(f"{job}/log?offset={log_bytes}")
        log_bytes += len(log)
        print(log.decode(errors="replace"), end="")
    if state["state"] != "done":
        sys.exit(f"FAILED the job: {state['reason']}")
    return call(f"{job}/report")


def require_namespaces():
    """A container often forbids them, which is no fault of ours."""
    if not shutil.which("bwrap"):
        skip("there is no bwrap")
    trial = ["bwrap", "--unshare-all", "--unshare-user", "--disable-userns"]
    trial += ["--ro-bind", "/", "/", "--proc", "/proc", "true"]
    done = subprocess.run(trial, capture_output=True, text=True)
    if done.returncode != 0:
        skip(f"this host allows no sandbox: {done.stderr.strip()}")


def main(kernelpace, logs, scratch):
    require_namespaces()
    make_known_repository(scratch / "repository", budget_seconds(pairs=33, share_of_check=0.7))
    steps = subprocess.run(["nvcc", "--dryrun", "-E", "a.cu"], capture_output=True, text=True)
    toolkit = Path(re.search(r"_HERE_=(.*)", steps.stderr)[1]).parent
    command = [kernelpace, "serve", "--data", scratch / "data", "--listen", "127.0.0.1:0"]
    command += ["--runner", "--work", scratch / "work", "--mount", toolkit]
    command += ["--env", f"PATH={toolkit / 'bin'}:{os.environ['PATH']}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            token = (scratch / "data" / "admin.token").read_text().strip()
            report = measure(url, token, scratch / "repository")
        finally:
            server.terminate()
    logs.mkdir(parents=True, exist_ok=True)
    (logs / "report.json").write_text(json.dumps(report))

    checks = Checks()
    check_report(checks, report, "slower")
    checks.finish()


with tempfile.TemporaryDirectory() as folder:
    main(sys.argv[1], Path(sys.argv[2]), Path(folder))
