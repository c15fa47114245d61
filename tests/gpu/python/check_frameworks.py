"""Usage: check_frameworks.py KERNELPACE LOG_FOLDER torch|triton|cupy|jax

Judges a commit that quadruples the GPU work of one pytest benchmark and leaves another as it was,
and holds their times against the framework's own. It ends within about $CHECK_SECONDS."""
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checking import SKIPPED, Checks, check_seconds, describe, ran_out_of_budget, report_of
from repository import make_repository

HERE = Path(__file__).resolve().parent
ELEMENTS = 2**28  # A launch then takes far longer than its call, on any card.
LAUNCHES, FACTOR = 4, 4
INSTRUMENTS = ["wall_time", "gpu_time"]
PAIRS_NEEDED = 8  # For a gross change among four rows, and for `untouched`.
# Or JAX takes most of the card's memory as it starts.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def measure_start_up(*modules):
    started = time.monotonic()
    status = subprocess.run([sys.executable, "-B", HERE / "probe.py", *modules]).returncode
    if status:
        sys.exit(status if status == SKIPPED else 1)
    return time.monotonic() - started


def choose_budget(*modules):
    """The first import reads a cold disk, so the second is the one to plan by. Two more start-ups
    are kept for the job's start and end. Measuring stops once both benchmarks are settled."""
    cold_s, start_up_s = measure_start_up(*modules), measure_start_up(*modules)
    budget_s = max(1, int(check_seconds() * 0.95 - cold_s - 3 * start_up_s))
    pairs = max(0, int(budget_s / start_up_s) // 2)
    print(f"A start-up takes {start_up_s:.1f} s, so up to {pairs} pairs fit in {budget_s} s.")
    return budget_s


def amounts(factor):
    launches = {"same": LAUNCHES, "more": LAUNCHES * factor}
    return f"ELEMENTS = {ELEMENTS}\nLAUNCHES = {launches}\n"


def branches(framework, budget_s, choices):
    run = f"{shlex.quote(sys.executable)} -m pytest -p no:cacheprovider bench_work.py"
    suite = {"name": framework, "tool": "pytest-benchmark", "run": run}
    config = {
        "budget": f"{budget_s}s",
        "env": {
            "CHOICES": str(choices),
            # The host's other plugins would only slow each start.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_PLUGINS": "pytest_benchmark.plugin",
        },
        "suites": [{**suite, "device": "gpu", "instruments": INSTRUMENTS}],
    }
    files = {path.name: path.read_text() for path in (HERE / "benchmarks").glob("*.py")}
    workload = files[f"{framework}_work.py"]
    files["kernelpace.yml"] = json.dumps(config)
    # The head's kernel is the same, but on another line, which Triton's own cache key includes.
    return {
        "main": {**files, "workload.py": workload, "amounts.py": amounts(1)},
        "slower": {**files, "workload.py": "\n" + workload, "amounts.py": amounts(FACTOR)},
    }


def check_times(checks, row):
    checks.expect(row["device"] == "gpu", f"{row['name']} ran on the {row['device']}")
    for side in ("base", "head"):
        own = row["metrics"][side]["own_ns"]
        checks.expect(
            0.8 < row[side] / own < 1.25,
            f"{row['name']} takes {row[side] / 1e3:.0f} us on the {side}, and {own / 1e3:.0f} us "
            f"by the framework's own timing ({row['instrument']})",
        )


def is_suspect(row):
    return row.get("cause_code") == "suspect"


def check_verdicts(checks, report, same, more):
    is_unflagged = same["status"] in ("untouched", "inconclusive") and not is_suspect(same)
    checks.expect(is_unflagged and abs(same["change"]) < 0.1, describe(same))
    checks.expect(abs((1 + more["change"]) * FACTOR - 1) < 0.2, f"{FACTOR} times the work shows")
    if ran_out_of_budget(report) and more["pairs"] < PAIRS_NEEDED:
        checks.expect(is_suspect(more), f"it is a suspect: {describe(more)}")
        checks.leave_out("too few pairs fit for a regression")
    else:
        checks.expect(more["status"] == "regression", describe(more))


def check_triton_choices(checks, log):
    records = [json.loads(line) for line in log.read_text().splitlines()]
    tuned = [record["side"] for record in records if record["tuned"]]
    once_each = sorted(tuned) == ["base", "head"]
    checks.expect(once_each, f"of {len(records)} processes, these tuned: {tuned}")
    # Two tunings may agree on the choice by luck, but not on its times.
    later = [record for record in records if record["side"] == "base" or not record["tuned"]]
    used = {(record["choice"], str(record["times"])) for record in later}
    checks.expect(
        len(used) == 1 and {record["side"] for record in later} == {"base", "head"},
        f"both sides then use the base's choice: {sorted(choice for choice, _ in used)}",
    )


def check_xla_choices(checks, work):
    def choices_of(side):
        found = work.glob(f"**/{side}/cache/jax/xla_gpu_per_fusion_autotune_cache_dir/*")
        return {path.name: path.read_bytes() for path in found if path.is_file()}

    base = choices_of("base")
    checks.expect(base, f"XLA keeps its choices where the runner looks: {len(base)} files")
    checks.expect(choices_of("head") == base, "both sides have the same choices")


def main(kernelpace, logs, framework, scratch):
    budget_s = choose_budget(framework, "pytest", "pytest_benchmark")
    repository, work, choices = scratch / "repository", scratch / "work", scratch / "choices"
    make_repository(repository, branches(framework, budget_s, choices))
    report = report_of(
        [kernelpace, "compare", "main", "slower", "--repo", repository, "--work", work],
        logs / framework,
    )
    checks = Checks()
    paired = [row for row in report["benchmarks"] if row.get("pairs") and row["change"] is not None]
    rows = {(row["params"]["name"], row["instrument"]): row for row in paired}
    if len(rows) != 2 * len(INSTRUMENTS):
        found = "; ".join(describe(row) for row in report["benchmarks"] if row["change"] is None)
        sys.exit(f"FAILED the two benchmarks were not measured in pairs: {found}")
    for side in ("base", "head"):
        unusable = report[side]["environment"].get("cuda.unusable")
        checks.expect(not unusable, unusable or f"{framework} has the GPU on the {side}")
    for row in rows.values():
        check_times(checks, row)
    for instrument in INSTRUMENTS:
        check_verdicts(checks, report, rows["same", instrument], rows["more", instrument])
    if framework == "triton":
        check_triton_choices(checks, choices)
    if framework == "jax":
        check_xla_choices(checks, work)
    checks.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3], Path(folder))
