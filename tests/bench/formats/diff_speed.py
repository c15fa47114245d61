"""Times `diff` against Google Benchmark's compare.py, for docs/evidence.md."""
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

COMPARE_PY = "/usr/share/benchmark/compare.py"
COUNT, RUNS = 10_000, 9
LEAST_SPEEDUP, MOST_GROWTH = 50, 12


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_files(folder: Path, count: int) -> list[Path]:
    """The head has 2% of noise, and every hundredth benchmark takes twice as long."""
    paths = [folder / f"{side}-{count}.json" for side in ("base", "head")]
    noise = random.Random(1)
    for is_head, path in enumerate(paths):
        rows = []
        for i in range(count):
            name = f"BM_filter{i // 100}<float>/{i % 100 + 1}/threads:1"
            ns = (1000 + i) * noise.uniform(0.98, 1.02) * (2 if is_head and i % 100 == 0 else 1)
            rows.append(
                {
                    "name": name,
                    "family_index": i // 100,
                    "per_family_instance_index": i % 100,
                    "run_name": name,
                    "run_type": "iteration",
                    "repetitions": 1,
                    "repetition_index": 0,
                    "threads": 1,
                    "iterations": int(5e8 / ns),
                    "real_time": ns,
                    "cpu_time": 0.99 * ns,
                    "time_unit": "ns",
                    "bytes_per_second": 4096e9 / ns,
                }
            )
        path.write_text(json.dumps({"context": {"num_cpus": 8}, "benchmarks": rows}, indent=2))
    return paths


def measure(command: list[str | Path], folder: Path, status: int, mark: str) -> Cost:
    """GNU time is the parent, as a child of this process would start with its peak of memory."""
    with open(folder / "output", "w") as output:
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-qf", "%M", "-o", folder / "peak", *command], stdout=output
        )
        seconds = time.perf_counter() - start
    if done.returncode != status or mark not in (folder / "output").read_text():
        sys.exit(f"{command[0]} exited with {done.returncode}, or did not print {mark!r}.")
    return Cost(seconds, int((folder / "peak").read_text()) * 1024 / 1e6)


def main(kernelpace: str, folder: Path) -> bool:
    files = {count: write_files(folder, count) for count in (COUNT, 10 * COUNT)}
    runs: dict[int, list[Cost]] = {count: [] for count in files}
    their_command = [sys.executable, COMPARE_PY, "benchmarks", *files[COUNT]]
    their_runs = []
    for run in range(RUNS):
        if run % 3 == 1:
            their_runs.append(measure(their_command, folder, 0, "BM_filter99<"))
        for count, paths in files.items():
            mark = f"{count // 100} regressions"
            measure([kernelpace, "diff", *paths], folder, 1, mark)  # A warm-up.
            runs[count].append(measure([kernelpace, "diff", *paths], folder, 1, mark))
    theirs, small, large = (
        Cost(*map(statistics.median, zip(*costs))) for costs in (their_runs, *runs.values())
    )

    for name, count, cost in (
        ("compare.py", COUNT, theirs),
        ("diff", COUNT, small),
        ("diff", 10 * COUNT, large),
    ):
        print(f"{name:10} {count:7,} benchmarks {cost.seconds:8.3f} s {cost.megabytes:6.0f} MB")
    speedup = theirs.seconds / small.seconds
    growth = Cost(large.seconds / small.seconds, large.megabytes / small.megabytes)
    print(f"diff is {speedup:.0f} times faster (target: at least {LEAST_SPEEDUP}).")
    print(
        f"Ten times the input takes {growth.seconds:.1f} times the time and "
        f"{growth.megabytes:.1f} times the memory (target: at most {MOST_GROWTH})."
    )
    return speedup >= LEAST_SPEEDUP and max(growth) <= MOST_GROWTH


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(sys.argv[1], Path(scratch)) else 1)
