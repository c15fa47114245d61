"""A `command` suite whose timings are scripted and seeded, but vary from process to process."""
import json
import sys

# The Nth process of a side always draws the same numbers, whatever the order of the sides.
# It starts thousands of times, and importing json would nearly double its time.
PROGRAM = r"""
import os, random
cache = os.environ["KERNELPACE_CACHE"]
with open(cache + "/processes", "a") as counter:
    process = counter.tell()
    counter.write(".")
side = "head" if "/head/" in os.getcwd() else "base"
wanted = set(open(os.environ["KERNELPACE_BENCHMARKS"]).read().splitlines())
rows = []
for name, expression in eval(open("timings.json").read()).items():
    if name in wanted or not wanted:
        draw = random.Random(f"{side} {process} {name}")
        row = eval(expression)
        rows.append({"name": name, **(row if isinstance(row, dict) else {"value": row})})
with open(os.environ["KERNELPACE_OUTPUT"], "w") as output:
    output.write(repr({"kernelpace": 1, "benchmarks": rows}).replace("'", '"'))
"""


def noisy(config="", **expressions):
    """Each expression gives a time or a row, and can use `draw`, `side` and `process`."""
    return {
        "bench.py": PROGRAM,
        "timings.json": json.dumps(expressions),
        "kernelpace.yml": config
        + f"suites:\n  - {{name: noisy, run: {sys.executable} -S bench.py, tool: command}}\n",
    }
