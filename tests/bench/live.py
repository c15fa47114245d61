"""Measures the workloads on this machine, and prints the figures of docs/evidence.md."""
import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parent / "workloads"
COMPARE_PY = "/usr/share/benchmark/compare.py"
Json = dict[str, Any]


def with_more_work(source: str, percent: int) -> str:
    return source.replace("EXTRA_PARTS = 0", f"EXTRA_PARTS = {percent}")


class Project:
    """The workloads as a repository of their own."""

    def __init__(self, kernelpace: Path, folder: Path) -> None:
        self.kernelpace, self.folder, self.path = kernelpace, folder, folder / "project"
        shutil.copytree(WORKLOADS, self.path)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "Add the workloads")

    def git(self, *args: str) -> None:
        who = ["-c", "user.name=kernelpace", "-c", "user.email=kernelpace@localhost"]
        subprocess.run(["git", *who, *args], cwd=self.path, check=True)

    def add_work(self, percent: int) -> str:
        """Gives the name of a branch that does that much more work."""
        branch = f"plus{percent}"
        self.git("checkout", "-q", "-b", branch, "main")
        source = self.path / "workloads.c"
        source.write_text(with_more_work(source.read_text(), percent))
        self.git("commit", "-qam", "Add work")
        return branch

    def command(self, *args: str) -> list[str | Path]:
        return [self.kernelpace, *args, "--repo", self.path, "--work", self.folder / "work"]

    def compare(self, head: str) -> Json:
        done = subprocess.run(self.command("compare", "main", head, "--json"), capture_output=True)
        if not done.stdout:
            sys.exit(done.stderr.decode())
        report: Json = json.loads(done.stdout)
        if report["counts"]["failed"] or not report["benchmarks"]:
            sys.exit(done.stderr.decode() + report["summary"])
        return report


def false_alarms(project: Project, reports: int) -> None:
    subprocess.run(project.command("calibrate", "--reports", str(reports)), check=True)


def found(project: Project, reports: int) -> None:
    for percent in (5, 10):
        branch = project.add_work(percent)
        rows = [row for _ in range(reports) for row in project.compare(branch)["benchmarks"]]
        missed = [row["name"] for row in rows if row["status"] != "regression"]
        growth = statistics.median(1 / (1 + row["change"]) - 1 for row in rows)
        print(
            f"{percent}% more work: found {len(rows) - len(missed)} of {len(rows)} "
            f"({1 - len(missed) / len(rows):.1%}), measured as {growth:.1%} in the median; "
            f"missed: { {name: missed.count(name) for name in sorted(set(missed))} }",
            flush=True,
        )


def google_benchmark_report(project: Project) -> tuple[float, list[float]]:
    """Gives the seconds of measuring, and the change of each median that the U test flags."""
    files = [project.folder / f"{side}.json" for side in ("base", "head")]
    started = time.monotonic()
    for file in files:
        flags = ["--benchmark_repetitions=9", f"--benchmark_out={file}"]
        subprocess.run([project.path / "on_google_benchmark", *flags], check=True,
                       capture_output=True)
    seconds = time.monotonic() - started

    verdict = project.folder / "verdict.json"
    subprocess.run([sys.executable, COMPARE_PY, "--dump_to_json", verdict, "benchmarks", *files],
                   check=True, stdout=subprocess.DEVNULL)
    rows = {row["name"]: row for row in json.loads(verdict.read_text())}
    tested = {name: row["utest"]["time_pvalue"] for name, row in rows.items() if row["utest"]}
    if not tested:
        sys.exit("compare.py tested no benchmark")
    flagged = [name for name, p_value in tested.items() if p_value < 0.05]
    return seconds, [rows[f"{name}_median"]["measurements"][0]["time"] for name in flagged]


def cost(project: Project, reports: int) -> None:
    subprocess.run(["make", "-s", "on_google_benchmark"], cwd=project.path, check=True)
    our_s = their_s = 0.0
    our_alarms = their_alarms = their_large_alarms = 0
    for done in range(1, reports + 1):
        ours = project.compare("main")
        our_s += ours["measuring_s"]
        our_alarms += ours["conclusion"] in ("fail", "incomplete") or "improvement" in [
            row["status"] for row in ours["benchmarks"]]
        seconds, changes = google_benchmark_report(project)
        their_s += seconds
        their_alarms += bool(changes)
        their_large_alarms += any(abs(change) >= 0.02 for change in changes)
        print(
            f"After {done} of each: kernelpace {our_s / done:.1f} s a report, {our_alarms} with a "
            f"false alarm; Google Benchmark {their_s / done:.1f} s ({their_s / our_s:.1f} times), "
            f"{their_alarms} with a false alarm, {their_large_alarms} with one of 2% or more",
            flush=True,
        )


def bisect(project: Project, runs: int) -> None:
    """Each run has 32 commits of its own and another workload. One commit adds 10% of work."""
    names = re.findall(r'^    {"(\w+)", ', (WORKLOADS / "workloads.c").read_text(), re.M)
    source = project.path / "workloads.c"
    draw = random.Random(1)
    counts = {"named": 0, "in a range": 0, "missed": 0, "wrong": 0}
    for run in range(runs):
        name, culprit = names[run % len(names)], draw.randint(1, 32)
        project.git("checkout", "-q", "-b", f"line{run}", "main")
        for number in range(1, 33):
            text = source.read_text() + f"/* Commit {number}. */\n"
            if number == culprit:
                text = with_more_work(text, 10)
            source.write_text(text)
            project.git("commit", "-qam", str(number))
        started = time.monotonic()
        command = project.command("bisect", "main", "HEAD", "--benchmark", name, "--json")
        done = subprocess.run(command, capture_output=True)
        if not done.stdout:
            sys.exit(done.stderr.decode())
        outcome = json.loads(done.stdout)
        if outcome["result"] == "no_change":
            counts["missed"] += 1
        elif str(culprit) not in [commit["subject"] for commit in outcome["suspects"]]:
            counts["wrong"] += 1
        else:
            counts["named" if outcome["commit"] else "in a range"] += 1
        seconds = time.monotonic() - started
        print(f"{outcome['summary']}: {len(outcome['steps'])} steps, {seconds:.0f} s", flush=True)
    print(", ".join(f"{count} {word}" for word, count in counts.items()))
    if counts["wrong"]:
        sys.exit("A bisection blamed the wrong commits.")


def main() -> None:
    parts = {"false-alarms": false_alarms, "found": found, "cost": cost, "bisect": bisect}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernelpace", type=Path, help="the executable")
    parser.add_argument("part", choices=parts)
    parser.add_argument("reports", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[args.part](Project(args.kernelpace.resolve(), Path(folder)), args.reports)


if __name__ == "__main__":
    main()
