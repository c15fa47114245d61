"""Usage: check_script.py KERNELPACE LOG_FOLDER

Judges, through `tool: python`, a commit that quadruples one of two benchmarks of a Triton script,
and holds their times against those of the real do_bench. It ends within about $CHECK_SECONDS."""
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from check_frameworks import FACTOR, HERE, amounts, check_verdicts, choose_budget
from checking import Checks, describe, on_gpu, report_of
from repository import make_repository

SCRIPT = "do_bench_script.py"


def own_times_ms(folder, files, variables):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    env = {**os.environ, **variables, "TRITON_CACHE_DIR": str(folder / "cache")}
    done = subprocess.run([sys.executable, SCRIPT], cwd=folder, env=env, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit("FAILED the script does not run by itself")
    return json.loads(done.stdout.splitlines()[-1])


def main(kernelpace, logs, scratch):
    budget_s, started = choose_budget("triton"), time.monotonic()
    files = {path.name: path.read_text() for path in (HERE / "benchmarks").glob("*.py")}
    files["amounts.py"] = amounts(1)
    variables = {"CHOICES": str(scratch / "choices")}
    own_ms = own_times_ms(scratch / "alone", files, variables)

    suite = {"name": "script", "tool": "python", "run": f"{shlex.quote(sys.executable)} {SCRIPT}"}
    budget = f"{max(1, int(budget_s - (time.monotonic() - started)))}s"
    files["kernelpace.yml"] = json.dumps({"budget": budget, "env": variables, "suites": [suite]})
    repository, work = scratch / "repository", scratch / "work"
    make_repository(repository, {"main": files, "slower": {**files, "amounts.py": amounts(FACTOR)}})
    report = report_of(
        [kernelpace, "compare", "main", "slower", "--repo", repository, "--work", work],
        logs / "do_bench",
    )
    rows = {row["name"]: row for row in report["benchmarks"]}
    names = [f"bench/work[name={name}]" for name in ("same", "more")]
    if set(rows) != set(names) or any(row["change"] is None for row in rows.values()):
        sys.exit(f"FAILED expected just {names} in pairs: {[*map(describe, rows.values())]}")
    checks = Checks()
    for row in rows.values():
        own_ns = 1e6 * own_ms[row["params"]["name"]]
        checks.expect(on_gpu(row), f"{row['name']} has {row['instrument']} on the {row['device']}")
        checks.expect(
            0.8 < row["base"] / own_ns < 1.25,
            f"{row['name']} takes {row['base'] / 1e3:.0f} us; do_bench says {own_ns / 1e3:.0f} us",
        )
    check_verdicts(checks, report, *(rows[name] for name in names))
    checks.finish()


with tempfile.TemporaryDirectory() as folder:
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(folder))
