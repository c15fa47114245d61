"""What the checks on a GPU share. stages.py gives each the two variables that are read here."""
from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

SKIPPED = 77


class Checks:
    def __init__(self) -> None:
        self.failed = self.skipped = 0

    def expect(self, holds: bool, claim: str) -> None:
        print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
        self.failed += not holds

    def leave_out(self, reason: str) -> None:
        print(f"skipped: {reason}", flush=True)
        self.skipped += 1

    def finish(self) -> NoReturn:
        sys.exit(1 if self.failed else SKIPPED if self.skipped else 0)


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def check_seconds() -> float:
    return float(os.environ.get("CHECK_SECONDS", 450))


def budget_seconds(pairs: int, share_of_check: float) -> int:
    """For a harness program, even if the driver starts only one process at a time."""
    pair_seconds = 2 * float(os.environ.get("START_UP_SECONDS", 2)) + 1
    return max(1, int(min(pairs * pair_seconds, share_of_check * check_seconds())))


def report_of(command: list[Any], keep_as: Path) -> dict[str, Any]:
    """Runs a command that prints a report as JSON, and keeps the report. Its log is streamed."""
    keep_as.parent.mkdir(parents=True, exist_ok=True)
    done = subprocess.run([*map(str, command), "--json"], stdout=subprocess.PIPE, text=True)
    has_report = done.returncode in (0, 1, 3) and done.stdout
    if not has_report:
        sys.exit(f"FAILED {command[1]} ended with status {done.returncode}")
    keep_as.with_suffix(".json").write_text(done.stdout)
    report: dict[str, Any] = json.loads(done.stdout)
    print(f"{report['summary']}; on {report['testbed']} in {report['measuring_s']:.1f} s")
    for warning in report["warnings"]:
        print(f"warning: {warning['message']}")
    return report


def ran_out_of_budget(report: dict[str, Any]) -> bool:
    return any(warning["code"] == "budget_reached" for warning in report["warnings"])


def describe(row: dict[str, Any]) -> str:
    if row["change"] is None:
        return f"{row['name']}: {row['status']}: {row.get('reason')}"
    return (
        f"{row['name']}: {row['status']}, {row['change']:+.1%}, {row['base'] / 1e3:.1f} to "
        f"{row['head'] / 1e3:.1f} us on the {row['device']}, {row['pairs']} pairs"
    )


def on_gpu(row: dict[str, Any]) -> bool:
    return (row["device"], row["instrument"]) == ("gpu", "gpu_time")
