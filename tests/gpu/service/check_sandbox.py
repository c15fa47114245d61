"""Has a runner judge the slower commit from inside its sandbox."""
import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from checking import Checks, describe, on_gpu
from known_repository import make_repository


def measure(url, token, repository):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(path, body=None):
        data = json.dumps(body).encode() if body else None
        headers = {"Authorization": f"Bearer {token}"}
        return json.load(opener.open(urllib.request.Request(f"{url}/api/v1{path}", data, headers)))

    call("/projects", {"name": "known", "repository": str(repository)})
    job = "/projects/known/jobs/%d" % call(
        "/projects/known/jobs", {"base": "main", "head": "slower"}
    )["id"]
    while not (state := call(job))["finished"]:
        time.sleep(0.1)
    if state["state"] != "done":
        sys.exit(f"FAILED the job: {state['reason']}")
    return call(f"{job}/report")


def main(kernelpace, logs, scratch):
    make_repository(scratch / "repository")
    steps = subprocess.run(["nvcc", "--dryrun", "-E", "a.cu"], capture_output=True, text=True)
    toolkit = Path(re.search(r"_HERE_=(.*)", steps.stderr)[1]).parent
    command = [kernelpace, "serve", "--data", scratch / "data", "--listen", "127.0.0.1:0"]
    command += ["--runner", "--work", scratch / "work", "--mount", toolkit]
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
    checks.expect(len(report["benchmarks"]) >= 3, f"the benchmarks ran: {report['summary']}")
    for row in report["benchmarks"]:
        checks.expect(on_gpu(row) and row["status"] == "regression", describe(row))
    checks.finish()


with tempfile.TemporaryDirectory() as folder:
    main(sys.argv[1], Path(sys.argv[2]), Path(folder))
