"""Runs the demo, and checks that the GPU shows its two changes and nothing else."""
import sys
from pathlib import Path

from checking import Checks, describe, on_gpu, report_of

EXPECTED = {"gaussian": "improvement", "variance": "regression", "pillow_resize": "untouched"}

kernelpace, work = sys.argv[1], Path(sys.argv[2])
report = report_of([kernelpace, "demo", "--once", "--listen", "127.0.0.1:0"], work / "demo")
checks = Checks()
checks.expect({row["group"] for row in report["benchmarks"]} == set(EXPECTED), "three groups ran")
for row in report["benchmarks"]:
    is_sound = on_gpu(row) or row["evidence"] == "unaffected"
    checks.expect(is_sound and row["status"] == EXPECTED.get(row["group"]), describe(row))
    if row["group"] == "variance":
        base, head = (row["metrics"][side].get("max_error", 0) for side in ("base", "head"))
        checks.expect(head < base, f"  and more accurate: max_error {base:.2g} to {head:.2g}")
checks.finish()
