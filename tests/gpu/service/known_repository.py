"""A repository with kernels of known duration: main, unchanged, and slower by 5%."""
from __future__ import annotations

from pathlib import Path
from typing import Any

from checking import Checks, describe, on_gpu, ran_out_of_budget
from repository import make_repository

PAIRS_NEEDED = 16  # For a 5% slowdown.
SOURCE = Path(__file__).parent.parent / "harness" / "known_duration.cu"
CONFIG = """build: nvcc -arch=native -DEXTRA_PERCENT={percent} known_duration.cu -o bench
budget: {budget}s
suites:
  - name: known
    run: ./bench --filter 'spin[us=*00]' --filter 'short_*'
    device: gpu
"""


def make_known_repository(path: Path, budget_seconds: int) -> None:
    make_repository(path, {
        branch: {SOURCE.name: SOURCE.read_bytes(),
                 "kernelpace.yml": CONFIG.format(percent=percent, budget=budget_seconds)}
        for branch, percent in (("main", 0), ("unchanged", 0), ("slower", 5))})


def is_right(row: dict[str, Any], is_slower: bool) -> bool:
    if row["group"] == "short_tenth" and is_slower:
        return bool(row["status"] == "regression")
    if row["group"] != "spin":
        return row["status"] in ("untouched", "inconclusive") and row["pairs"] > 0
    if is_slower:
        return bool(row["status"] == "regression" and -0.06 < row["change"] < -0.035)
    return bool(row["status"] == "untouched" and abs(row["change"]) < 0.01)


def check_report(checks: Checks, report: dict[str, Any], branch: str) -> None:
    checks.expect(len(report["benchmarks"]) == 5, f"{branch}: five benchmarks ran")
    for row in report["benchmarks"]:
        is_cut_short = ran_out_of_budget(report) and row.get("pairs", 0) < PAIRS_NEEDED
        if is_cut_short and row["status"] == "inconclusive":
            checks.leave_out(f"{branch}: too few pairs fit: {describe(row)}")
        else:
            checks.expect(on_gpu(row) and is_right(row, branch == "slower"),
                          f"{branch}: {describe(row)}")
