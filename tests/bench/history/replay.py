#!/usr/bin/env python3
"""Replays a real benchmark history as uploads to a real server, and counts its verdicts.

Usage: replay.py KERNELPACE HISTORY_CSV

Each row is uploaded to main and held against the one before. Then the same row, with every time 15%
longer, is uploaded as a pull request onto that base. Exits 1 if a target is missed.
"""
import contextlib
import csv
import hashlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any, Iterator

SLOWDOWN = 1.15
MOST_FALSE_ALARMS, LEAST_FOUND = 0.06, 0.70
# The first runs have too little history, and the last too few successors to be called stable.
FIRST_LEFT_OUT, NEIGHBOURS, STABLE_WITHIN = 12, 5, 0.02

Run = dict[str, float]


class Project:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = f"{url}/api/v1/projects", token
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.call("", {"name": "history"})

    def call(self, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"}
        with self.opener.open(urllib.request.Request(self.url + path, data, headers)) as reply:
            return json.load(reply)

    def regressions(self, commit: str, run: Run, where: str) -> set[str]:
        """Uploads the run, and gives the benchmarks that would block its check."""
        benchmarks = [{"name": name, "value": value} for name, value in run.items()]
        self.call(
            f"/history/runs?commit={commit}&{where}", {"kernelpace": 1, "benchmarks": benchmarks}
        )
        rows = self.call(f"/history/compare?head={commit}")["benchmarks"]
        return {row["name"] for row in rows if row["conclusion"] in ("fail", "incomplete")}


def read_runs(path: Path) -> list[Run]:
    with open(path, newline="") as file:
        return [
            {
                name: float(cell)
                for name, cell in row.items()
                if cell and name not in ("commit", "run_date_ms")
            }
            for row in csv.DictReader(file)
        ]


def stable_benchmarks(runs: list[Run], at: int) -> set[str]:
    """Those whose level did not really change at this run, so that flagging them is a mistake."""
    before, after = runs[at - NEIGHBOURS:at], runs[at + 1:at + 1 + NEIGHBOURS]
    stable = set()
    for name in set.intersection(*map(set, [*before, runs[at], *after])):
        old, new = (statistics.median(run[name] for run in part) for part in (before, after))
        if abs(math.log(new / old)) <= STABLE_WITHIN:
            stable.add(name)
    return stable


def commit_id(label: str) -> str:
    """The history measures some commits twice, so each run gets an id of its own."""
    return hashlib.sha1(label.encode()).hexdigest()


def replay(project: Project, runs: list[Run]) -> bool:
    reports = false_alarms = fixed_false_alarms = injected = found = 0
    for at, run in enumerate(runs):
        parent = commit_id(f"run {at - 1}")
        flagged = project.regressions(commit_id(f"run {at}"), run, f"branch=main&parent={parent}")
        if not FIRST_LEFT_OUT <= at < len(runs) - NEIGHBOURS:
            continue
        stable = stable_benchmarks(runs, at)
        slower = {name: value * SLOWDOWN for name, value in run.items()}
        where = f"pull={at}&base={parent}"
        reports += 1
        false_alarms += bool(flagged & stable)
        fixed_false_alarms += any(runs[at - 1][name] / run[name] - 1 < -0.10 for name in stable)
        injected += len(stable)
        found += len(project.regressions(commit_id(f"slower {at}"), slower, where) & stable)

    print(f"Reports with a false alarm: {false_alarms} of {reports} ({false_alarms / reports:.1%})")
    print(f"  with a fixed 10% instead: {fixed_false_alarms} ({fixed_false_alarms / reports:.1%})")
    print(f"15% slowdowns found: {found} of {injected} ({found / injected:.1%})")
    return false_alarms / reports <= MOST_FALSE_ALARMS and found / injected >= LEAST_FOUND


@contextlib.contextmanager
def served(kernelpace: str) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as data:
        command = [kernelpace, "serve", "--data", data, "--listen", "127.0.0.1:0"]
        quiet = {**os.environ, "KERNELPACE_LOG": "warning"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as server:
            try:
                url = server.stdout.readline().split()[-1]
                yield Project(url, Path(data, "admin.token").read_text().strip())
            finally:
                server.terminate()


def main(kernelpace: str, history: Path) -> bool:
    with served(kernelpace) as project:
        return replay(project, read_runs(history))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(0 if main(sys.argv[1], Path(sys.argv[2])) else 1)
