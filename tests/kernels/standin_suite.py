"""Plays the suite on a GPU for test_gpu_check.py: the real names and filters, with made-up results.

$OUTCOMES is a JSON object of what --verify says of some groups, and $TIMES_NS of their times.
"""
import json
import os
import subprocess
import sys

filters = [argument for argument in sys.argv if argument.startswith("--filter")]
names = subprocess.check_output([os.environ["KERNELS_GPU_LIST"], "--list", *filters], text=True)
groups = {name: name.split("[")[0] for name in names.splitlines()}

if "--list" in sys.argv:
    print(names, end="")
elif "--verify" in sys.argv:
    outcomes = json.loads(os.environ["OUTCOMES"])
    said = {name: outcomes.get(group, "ok  hash=0") for name, group in groups.items()}
    print("\n".join(f"{name}  gpu     {outcome}" for name, outcome in said.items()))
    sys.exit(1 if "failed" in said.values() else 124 if "slow" in said.values() else 0)
else:
    times_ns = json.loads(os.environ["TIMES_NS"])
    print(json.dumps({"benchmarks": [
        {"name": name, "group": group, "status": "ok", "instrument": os.environ["INSTRUMENT"],
         "value": times_ns.get(group, 100_000), "metrics": {"bytes": 200_000_000}}
        for name, group in groups.items()]}))
