"""Judges an unchanged and a 5% slower commit of kernels of known duration, and holds the
environment in the report against nvidia-smi."""
import subprocess
import sys
import tempfile
from pathlib import Path

from checking import Checks, budget_seconds, report_of
from known_repository import check_report, make_known_repository

PROBED = {
    "gpu.name": "name",
    "gpu.driver": "driver_version",
    "gpu.memory_mib": "memory.total",
    "gpu.power_limit_w": "power.limit",
    "gpu.max_sm_clock_mhz": "clocks.max.sm",
    "gpu.max_memory_clock_mhz": "clocks.max.memory",
    "gpu.compute_capability": "compute_cap",
    "host.gpu_pci_bus_id": "pci.bus_id",
}


def agree(key, ours, theirs):
    if ours is None:
        return "N/A" in theirs
    if key == "host.gpu_pci_bus_id":  # The two pad the domain differently.
        return ours.lower().lstrip("0") == theirs.lower().lstrip("0")
    if key.endswith(("_mib", "_w", "_mhz")):
        return "N/A" not in theirs and abs(float(ours) - float(theirs)) <= 1
    return ours == theirs


def check_probe(checks, environment):
    answers = (
        subprocess.check_output(
            [
                "nvidia-smi",
                "-i",
                environment.get("host.gpu_uuid", "0"),
                "--format=csv,noheader,nounits",
                "--query-gpu=" + ",".join(PROBED.values()),
            ],
            text=True,
        )
        .strip()
        .split(", ")
    )
    checks.expect(len(answers) == len(PROBED), "nvidia-smi answers every question")
    for key, theirs in zip(PROBED, answers):
        ours = environment.get(key)
        checks.expect(agree(key, ours, theirs), f"{key} is {ours}, and nvidia-smi says {theirs}")
    for key in ("cuda.driver", "cuda.runtime", "state.gpu_sm_clock_mhz", "lib.libcuda"):
        checks.expect(key in environment, f"{key} is recorded: {environment.get(key)}")


def check_causes(checks, report):
    """CUPTI times a kernel itself, so it must agree with the events."""
    for row in report["benchmarks"]:
        if row["group"] != "spin" or row["status"] != "regression":
            continue
        if "tenth of the budget" in row.get("unexplained", ""):
            checks.leave_out(f"{row['name']}: {row['unexplained']}")
            continue
        launches = [each["head"] or {} for each in row.get("gpu_activity", [])]
        is_seen = len(launches) == 1 and launches[0].get("count") == 1
        agrees = is_seen and abs(launches[0]["time_ns"] / row["head"] - 1) < 0.05
        said = row.get("cause") or row.get("unexplained")
        claim = f"CUPTI explains {row['name']}: {said}; {launches}"
        checks.expect(agrees and "cause" in row, claim)


def main(kernelpace, logs, scratch):
    make_known_repository(scratch / "repository", budget_seconds(pairs=33, share_of_check=0.4))
    checks = Checks()
    flags = ["--all", "--repo", scratch / "repository", "--work", scratch / "work"]
    for branch in ("slower", "unchanged"):
        report = report_of([kernelpace, "compare", "main", branch, *flags], logs / branch)
        check_report(checks, report, branch)
        check_causes(checks, report)
    # The testbed is NVML's name for the card. The bus id is CUDA's, so it shows which card ran.
    check_probe(checks, {**report["head"]["environment"], "gpu.name": report["testbed"]})
    checks.finish()


with tempfile.TemporaryDirectory() as folder:
    main(sys.argv[1], Path(sys.argv[2]), Path(folder))
