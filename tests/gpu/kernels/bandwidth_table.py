"""Prints each kernel's bandwidth as a share of the device copy in the same result file."""
from __future__ import annotations

import json
import sys
from typing import Any

Row = dict[str, Any]

# The share of a copy that a kernel aims for, by the start of its name.
GOALS = {
    "gaussian[type=u8": 0.3,
    "gaussian[type=f32": 0.6,
    "pillow_resize[type=u8": 0.3,
    "pillow_resize[type=f32": 0.6,
    "variance[shape=1000x1000x100 ": 0.8,
}


def gigabytes_per_s(row: Row) -> float:
    return row["metrics"]["bytes"] / row["value"]


def against_goal(name: str, share: float) -> str:
    for start, goal in GOALS.items():
        if name.startswith(start):
            return f"{goal:.0%} {'met' if share >= goal else 'MISSED'}"
    return ""


def table(rows: list[Row]) -> list[str]:
    """Raises ValueError unless every row is a GPU time and one of them is the copy."""
    for row in rows:
        if row["status"] != "ok" or row["instrument"] != "gpu_time":
            raise ValueError(f"{row['name']} has no GPU time")
    copies = [gigabytes_per_s(row) for row in rows if row["group"] == "copy"]
    if not copies:
        raise ValueError("there is no copy to compare with")

    width = max(len(row["name"]) for row in rows)
    lines = [f"{'benchmark':{width}}  {'time, us':>9}  {'GB/s':>6}  {'of copy':>7}  goal"]
    for row in rows:
        speed = gigabytes_per_s(row)
        share = speed / max(copies)
        lines.append(f"{row['name']:{width}}  {row['value'] / 1000:9.1f}  {speed:6.0f}  "
                     f"{share:7.1%}  {against_goal(row['name'], share)}".rstrip())
    return lines


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit("usage: bandwidth_table.py RESULT_FILE")
    try:
        with open(arguments[0], encoding="utf-8") as file:
            print("\n".join(table(json.load(file)["benchmarks"])))
    except (OSError, ValueError) as error:
        sys.exit(f"{arguments[0]}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
