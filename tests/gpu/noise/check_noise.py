"""Records the GPU's noise as traces, for as long as the time lasts, and replays them by the rule.

Usage: check_noise.py INCLUDE_DIR BENCH_REPLAY LOG_DIR
It fails on a false alarm. $NOISE_REPORTS limits how many reports it records.
"""
from __future__ import annotations

import gzip
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checking import Checks, check_seconds
from recorder import EXTRA_PERCENT, KERNELS, Pair, record_pair

PAIRS_PER_REPORT, SAMPLES_PER_ROW = 16, 6
HEADER = "schedule,report,round,side,process,benchmark,sample_ns\n"
DEFAULT_THRESHOLD_PERCENT, GOAL_FOUND_PERCENT = 2, 95
# With no false alarm in n reports, the rate is under 3 / n at 95% confidence.
REPORTS_THAT_SHOW_ONE_PERCENT = 300


def trace_path(logs: Path, case: str) -> Path:
    return logs / f"live-{case}.csv.gz"


def append_report(logs: Path, report: int, pairs: list[Pair]) -> None:
    """A pair is two rounds, each with two of a side's four visits."""
    for case in EXTRA_PERCENT:
        rows = [] if report else [HEADER]
        for round_number in range(2 * len(pairs)):
            number, half = divmod(round_number, 2)
            for side in (0, 1):
                for kernel in range(len(KERNELS)):
                    samples = pairs[number].samples[case, kernel][side][half * SAMPLES_PER_ROW:]
                    text = " ".join(f"{ns:.1f}" for ns in samples[:SAMPLES_PER_ROW])
                    rows.append(f"live,{report},{round_number},{side},{number},{kernel},{text}\n")
        with gzip.open(trace_path(logs, case), "at") as trace:
            trace.writelines(rows)


def record(program: Path, logs: Path, deadline: float) -> list[Pair]:
    pairs: list[Pair] = []
    for report in range(int(os.environ.get("NOISE_REPORTS", sys.maxsize))):
        started = time.monotonic()
        pairs += [record_pair(program, first=number % 2) for number in range(PAIRS_PER_REPORT)]
        append_report(logs, report, pairs[-PAIRS_PER_REPORT:])
        seconds = time.monotonic() - started
        print(f"recorded report {report + 1} in {seconds:.0f} s")
        if time.monotonic() + 1.2 * seconds > deadline:
            break
    return pairs


def print_costs(pairs: list[Pair]) -> None:
    ticks = sorted({pair.tick_ns for pair in pairs})
    start_and_end = statistics.median(pair.start_and_end_seconds for pair in pairs)
    each_ms = 1000 * statistics.median(p.measuring_seconds / len(p.samples) for p in pairs)
    print(f"The tick: {' or '.join(f'{tick:g}' for tick in ticks)} ns.")
    print(f"A pair costs {start_and_end:.2f} s to start and end, where one process alone takes "
          f"{os.environ.get('START_UP_SECONDS', '?')} s, and {each_ms:.1f} ms for each benchmark.")


def print_changes(pairs: list[Pair]) -> None:
    """More work need not take as much more time, and only time can be found."""
    print(f"{'median time and change':28} {'us':>8}", *(f"{case:>9}" for case in EXTRA_PERCENT))
    for kernel, name in enumerate(KERNELS):
        def median_ns(case: str, side: int) -> float:
            return statistics.median(ns for p in pairs for ns in p.samples[case, kernel][side])

        changes = (f"{median_ns(case, 1) / median_ns(case, 0) - 1:+9.2%}" for case in EXTRA_PERCENT)
        print(f"{name + ']':28} {median_ns('unchanged', 0) / 1000:8.1f}", *changes)


def replay(program: str, logs: Path, case: str, threshold_percent: int) -> tuple[int, int]:
    """Reports with a false alarm, or slowdowns found; and of how many."""
    question = ["unchanged"] if case == "unchanged" else ["slower", "0"]
    done = subprocess.run([program, f"--threshold={threshold_percent}", "live", *question],
                          input=gzip.decompress(trace_path(logs, case).read_bytes()),
                          stdout=subprocess.PIPE)
    answer = done.stdout.decode().strip()
    print(f"threshold {threshold_percent}%, {case}: {answer}")
    counts = re.search(r"(\d+) of (\d+)", answer)
    if not counts:
        sys.exit("FAILED the replay cannot read the trace")
    return int(counts[1]), int(counts[2])


def main(include: str, replay_program: str, logs: Path, scratch: Path) -> None:
    deadline = time.monotonic() + check_seconds() - 10
    program, source = scratch / "varied_kernels", Path(__file__).with_name("varied_kernels.cu")
    subprocess.check_call(["nvcc", "-arch=native", "-O2", "-I", include, source, "-o", program])
    pairs = record(program, logs, deadline)
    print_changes(pairs)
    print_costs(pairs)

    counts = {(threshold, case): replay(replay_program, logs, case, threshold)
              for threshold in (DEFAULT_THRESHOLD_PERCENT, 1) for case in EXTRA_PERCENT}
    alarms, reports = counts[DEFAULT_THRESHOLD_PERCENT, "unchanged"]
    found, slowdowns = counts[DEFAULT_THRESHOLD_PERCENT, "plus2"]
    met = 100 * found >= GOAL_FOUND_PERCENT * slowdowns
    print(f"The goal of {GOAL_FOUND_PERCENT}% of 2% slowdowns found, by default, is "
          f"{'met' if met else 'MISSED'}: {found / slowdowns:.0%}.")
    if reports < REPORTS_THAT_SHOW_ONE_PERCENT:
        print(f"Showing under 1% false alarms takes {REPORTS_THAT_SHOW_ONE_PERCENT} reports.")
    checks = Checks()
    checks.expect(100 * alarms < reports, f"{alarms} of {reports} reports have a false alarm")
    checks.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(folder))
