"""Prints known_duration's result file against the known times; exits 1 if any is out of bounds.

A kernel lasts longer than its spin by the time the GPU takes to start and retire it, so the bounds
are lopsided. They are estimates that have not yet been tried on a GPU.
"""

import json
import sys

# Before Hopper the GPU's timer steps by about 1 us, so a spin can end that much early.
BELOW_NS = 1600
ABOVE_SHARE = 0.01
GATED_ABOVE_NS = 8000
GATED_ABOVE_NS_BY_GROUP = {"default_stream": 25000, "unjoined_stream": 15000, "graph": 15000}
UNGATED_ABOVE_NS = 60000
# The same start-up cost is in both, so the difference of two long kernels is held much tighter.
DIFFERENCE_SHARE = 0.005
# The groups that must fail, and what their reasons must hold.
FAILURES = {"faulting": "cudaError", "failing_launch": "cudaError",
            "uncapturable": "cannot be captured"}


def allowed_above_ns(row):
    if row["instrument"] == "wall_time" or "sync" in row["group"]:
        return UNGATED_ABOVE_NS
    return GATED_ABOVE_NS_BY_GROUP.get(row["group"], GATED_ABOVE_NS)


def report(label, detail, passed):
    print(f"{label:36} {detail}  {'ok' if passed else 'WRONG'}")
    return passed


def within(label, known_ns, measured_ns, below_ns, above_ns):
    low_ns, high_ns = known_ns - below_ns, known_ns + above_ns
    detail = " ".join(f"{ns / 1000:10.2f}" for ns in (known_ns, measured_ns, low_ns, high_ns))
    return report(label, detail, low_ns <= measured_ns <= high_ns)


def judge_row(row):
    label = f"{row['name']} {row['instrument']}"
    if row["group"] in FAILURES or row["status"] != "ok":
        reason = row.get("reason", "gave a time")
        return report(label, reason, row["group"] in FAILURES and FAILURES[row["group"]] in reason)
    should_fall_back = row["group"] == "undeclared_sync" and row["instrument"] == "gpu_time"
    if ("sync_fallback" in row["metrics"]) != should_fall_back:
        return report(label, f"sync_fallback should be {should_fall_back}", False)
    if row["group"].startswith("short_"):  # Its length is in cycles, and not known in time.
        return report(label, f"{'':10} {row['value'] / 1000:10.2f}", row["value"] > 0)
    known_ns = row["metrics"]["known_ns"]
    return within(label, known_ns, row["value"], BELOW_NS,
                  allowed_above_ns(row) + ABOVE_SHARE * known_ns)


def judge_difference(rows):
    label = "spin 1000 us - 100 us gpu_time"
    timed = {row["name"]: row for row in rows if row["instrument"] == "gpu_time" and "value" in row}
    if not {"spin[us=100]", "spin[us=1000]"} <= timed.keys():
        return report(label, "not measured", False)
    short, long = timed["spin[us=100]"], timed["spin[us=1000]"]
    known_ns = long["metrics"]["known_ns"] - short["metrics"]["known_ns"]
    print(f"The events tick every {long['resolution']:g} ns.")
    margin_ns = DIFFERENCE_SHARE * known_ns
    return within(label, known_ns, long["value"] - short["value"], margin_ns, margin_ns)


def main(path):
    with open(path) as file:
        result = json.load(file)
    print(f"{result['environment']['gpu.name']}; medians in us")
    print(f"{'':36} {'known':>10} {'measured':>10} {'at least':>10} {'at most':>10}")
    verdicts = [judge_row(row) for row in result["benchmarks"]]
    verdicts.append(judge_difference(result["benchmarks"]))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
