"""What the checks of the service on a GPU share."""
import json
import subprocess
import sys
from pathlib import Path


class Checks:
    def __init__(self):
        self.failed = 0

    def expect(self, holds, claim):
        print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
        self.failed += not holds

    def finish(self):
        sys.exit(1 if self.failed else 0)


def report_of(command, keep_as: Path):
    """Runs a command that prints a report as JSON, and keeps the report and the log."""
    keep_as.parent.mkdir(parents=True, exist_ok=True)
    done = subprocess.run([*map(str, command), "--json"], capture_output=True, text=True)
    keep_as.with_suffix(".json").write_text(done.stdout)
    keep_as.with_suffix(".log").write_text(done.stderr)
    has_report = done.returncode in (0, 1, 3) and done.stdout
    if not has_report:
        sys.exit(f"FAILED {command[1]} ended with status {done.returncode}:\n{done.stderr[-3000:]}")
    report = json.loads(done.stdout)
    print(f"{report['summary']}; on {report['testbed']} in {report['measuring_s']:.1f} s")
    for warning in report["warnings"]:
        print(f"warning: {warning['message']}")
    return report


def describe(row):
    if row["change"] is None:
        return f"{row['name']}: {row['status']}: {row.get('reason')}"
    return (
        f"{row['name']}: {row['status']}, {row['change']:+.1%}, {row['base'] / 1e3:.1f} to "
        f"{row['head'] / 1e3:.1f} us on the {row['device']}, {row['pairs']} pairs"
    )


def on_gpu(row):
    return (row["device"], row["instrument"]) == ("gpu", "gpu_time")
