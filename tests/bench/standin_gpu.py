"""The runner on the stand-in GPU, whose kernel times are scripted: no figure here is a GPU's.

Usage: standin_gpu.py BUILD_DIR RELEASED_KERNELPACE
"""
from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from repository import make_repository

BUILD = Path(sys.argv[1]).resolve()
CLOCKS = {
    "32 ns": {"STANDIN_TICK_NS": "32"},
    "1,024 ns": {"STANDIN_TICK_NS": "1024"},
    "bunched on 1,024 ns": {"STANDIN_TICK_NS": "1024", "STANDIN_BUNCHED": "1"},
}
VARIABLES = [f"STANDIN_{name}_NS" for name in ("SMALL", "LARGE", "FRAGILE", "STEADY")]
MOST_TIME_SHARE = 0.6


def compare(kernelpace: Path, times_ns: list[int], factor: float, card: dict[str, str]) -> Any:
    def files(factor: float) -> dict[str, str]:
        settings = " ".join(f"{v}={round(ns * factor)}" for v, ns in zip(VARIABLES, times_ns))
        return {"kernelpace.yml": "suites: [{name: s, run: sh bench}]",
                "bench": f"{settings} exec {BUILD}/tests/harness/standin_gpu_bench"}

    with tempfile.TemporaryDirectory() as folder:
        make_repository(Path(folder, "git"), {"main": files(1), "head": files(factor)})
        variables = {**os.environ, **card, "LD_LIBRARY_PATH": str(BUILD / "tests/driver"),
                     "KERNELPACE_LOCK_DIR": folder}
        variables.pop("CUDA_VISIBLE_DEVICES", None)
        done = subprocess.run([kernelpace, "compare", "main", "head", "--json", "--repo",
                               f"{folder}/git", "--work", f"{folder}/work"],
                              env=variables, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def short_kernels() -> bool:
    """48 kernels of about 6 us, which lie at every place between two ticks."""
    lengths_ns = [5500 + 22 * step for step in range(48)]
    met = True
    for name, clock in CLOCKS.items():
        for factor in (1.1, 1.007):
            statuses = Counter(
                row["status"] for first in range(0, len(lengths_ns), len(VARIABLES))
                for row in compare(BUILD / "kernelpace", lengths_ns[first:], factor,
                                   {**clock, "STANDIN_ROTATE": "0"})["benchmarks"])
            flagged = statuses["regression"] + statuses["improvement"]
            met &= statuses["regression"] == len(lengths_ns) if factor == 1.1 else flagged == 0
            print(f"events {name}, {factor - 1:.1%} slower: {dict(statuses)}", flush=True)
    return met


def start_up(released: Path) -> bool:
    met = True
    for milliseconds in (500, 1000, 2000):
        card = {**CLOCKS["32 ns"], "STANDIN_START_UP_MS": str(milliseconds)}
        reports = [compare(program, [100_000] * len(VARIABLES), 1.05, card)
                   for program in (released, BUILD / "kernelpace")]
        before, now = (report["measuring_s"] for report in reports)
        all_found = all(report["counts"]["regression"] == len(VARIABLES) for report in reports)
        met &= all_found and (milliseconds != 1000 or now <= MOST_TIME_SHARE * before)
        print(f"a start-up of {milliseconds} ms: 5% {'found' if all_found else 'MISSED'} in "
              f"{now:.1f} s, {now / before:.0%} of the release's {before:.1f} s", flush=True)
    return met


if not all([short_kernels(), start_up(Path(sys.argv[2]).resolve())]):
    sys.exit("That misses a target.")
