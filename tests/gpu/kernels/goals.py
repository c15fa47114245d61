"""Prints the suite's GPU times beside their goals, the same run's device copy, and PyTorch's."""
from __future__ import annotations

import json
import sys
from fnmatch import fnmatchcase
from typing import Any, Optional

Row = dict[str, Any]

POINTWISE = """brightness channel_shuffle contrast denormalize erasing gamma gaussian_illumination
    gaussian_noise grayscale grayscale_to_rgb hue invert linear_corner_illumination
    linear_illumination normalize planckian_jitter posterize rgb_shift salt_and_pepper_noise
    saturation snow solarize""".split()
FILLING = "?batch=5 * size=2048x2048 *"

# The share of a copy that a benchmark aims for, by a pattern of its name; ? stands for a bracket.
SHARES = {
    **{f"{group}{FILLING}": 0.85 for group in POINTWISE},
    **{f"{group}{FILLING}": 0.6 for group in ("gaussian_blur", "resize")},
    "gaussian?type=u8 *": 0.3,
    "gaussian?type=f32 *": 0.6,
    "pillow_resize?type=u8 *": 0.3,
    "pillow_resize?type=f32 *": 0.6,
    "variance?shape=1000x1000x100 *": 0.8,
}


def gigabytes_per_s(row: Row) -> float:
    return row["metrics"]["bytes"] / row["value"]


def goals_of(row: Row, share: float, torch_ns: Optional[float]) -> list[tuple[str, str]]:
    """Each goal of the row, and how it went."""
    goals = [(f"{goal:.0%}", "met" if share >= goal else "MISSED")
             for pattern, goal in SHARES.items() if fnmatchcase(row["name"], pattern)]
    if row["group"] == "variance":
        went = "unmeasured" if torch_ns is None else "met" if row["value"] <= torch_ns else "MISSED"
        goals.append(("no slower", went))
    return goals


def gpu_times(rows: list[Row]) -> dict[str, float]:
    for row in rows:
        if row["status"] != "ok" or row["instrument"] != "gpu_time":
            raise ValueError(f"{row['name']} has no GPU time")
    return {row["name"]: row["value"] for row in rows}


def table(rows: list[Row], torch_rows: list[Row]) -> list[str]:
    """Raises ValueError unless every row is a GPU time and one of ours is the copy."""
    width = max(map(len, gpu_times(rows)), default=0)
    torch_times = gpu_times(torch_rows)
    copies = [gigabytes_per_s(row) for row in rows if row["group"] == "copy"]
    if not copies:
        raise ValueError("there is no copy to compare with")

    lines = [f"{'benchmark':{width}}   time, us    GB/s  of copy  PyTorch, us  goal"]
    outcomes = []
    for row in rows:
        speed, torch_ns = gigabytes_per_s(row), torch_times.get(row["name"])
        share = speed / max(copies)
        goals = goals_of(row, share, torch_ns)
        outcomes += [went for _, went in goals]
        beside = "" if torch_ns is None else f"{torch_ns / 1000:.1f}"
        lines.append(f"{row['name']:{width}}  {row['value'] / 1000:9.1f}  {speed:6.0f}  "
                     f"{share:7.1%}  {beside:>11}  {', '.join(map(' '.join, goals))}".rstrip())
    counts = (f"{outcomes.count(went)} {went.lower()}" for went in ("met", "MISSED", "unmeasured"))
    return [*lines, f"Goals: {', '.join(counts)}."]


def rows_in(path: str) -> list[Row]:
    with open(path, encoding="utf-8") as file:
        return json.load(file)["benchmarks"]


def main(paths: list[str]) -> None:
    if len(paths) not in (1, 2):
        sys.exit("usage: goals.py RESULT_FILE [PYTORCH_RESULT_FILE]")
    try:
        print("\n".join(table(rows_in(paths[0]), rows_in(paths[1]) if paths[1:] else [])))
    except (OSError, ValueError) as error:
        sys.exit(f"{' and '.join(paths)}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
