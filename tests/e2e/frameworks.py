"""Python's GPU frameworks for the tests: stand-ins, and the real ones."""
import json
import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest

from support import BUILD, FIRST_GPU, PATIENCE_S, TOP

STANDINS = TOP / "tests/support/frameworks"
REAL_PYTHON = BUILD / "frameworks/bin/python"
CODSPEED_PYTHON = BUILD / "codspeed/bin/python"
JOURNAL = ".runner/journal"
# Importing it scripts the time: only `spend` and the readings move it.
SCRIPTED_CLOCK = """
import time
seconds = 0.0
def spend(ms):
    global seconds
    seconds += ms / 1e3
def now():
    spend(1e-6)
    return seconds
time.perf_counter = now
"""


def needing(python, what):
    reason = f"needs {what}, which tests/run.sh --all installs with micromamba"
    skip_if_absent = pytest.mark.skipif(not python.exists(), reason=reason)
    return lambda test: pytest.mark.only_with_all(skip_if_absent(test))


with_real_frameworks = needing(REAL_PYTHON, "JAX, Triton, PyTorch and asv")
with_real_codspeed = needing(CODSPEED_PYTHON, "pytest-codspeed")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def give_order(folder):
    """Gives the variable for one process that runs alone in `folder`, as the runner would."""
    (folder / JOURNAL).parent.mkdir(exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=(folder / JOURNAL).parent))
    fields = {"journal": str(folder / JOURNAL), "checkout": str(folder), "scratch": str(scratch)}
    fields |= {"only_list": False, "wanted": [], "instruments": ["wall_time"]}
    fields |= {"watched": False, "profiled": False}
    (scratch / "order.json").write_text(json.dumps(fields))
    (folder / JOURNAL).write_text("")
    return {"KERNELPACE_ORDER": str(scratch / "order.json")}


def read_journal(folder):
    """The rows by their names, and the environment."""
    rows, environment = {}, {}
    for entry in map(json.loads, (folder / JOURNAL).read_text().splitlines()):
        rows |= {row["name"]: row for row in entry["benchmarks"]}
        environment |= {key: fact for key, fact in entry.get("environment", {}).items() if fact}
    return rows, environment


def path_for_real_triton(tmp_path):
    """Has the stand-ins for the card, for PyTorch and for Triton's driver, but not for Triton."""
    folder = tmp_path / "around-triton"
    folder.mkdir()
    driver = STANDINS.parent / "triton_driver.py"
    for path in (STANDINS / "standin_card.py", STANDINS / "torch.py", driver):
        (folder / path.name).symlink_to(path)
    return folder


def run_plugin(folder, files, python=("/usr/bin/python3",), path=STANDINS, **variables):
    """Runs one process of pytest as the driver does. Gives the rows by their tests' short names,
    and the environment."""
    write_files(folder, files)
    env = {
        **os.environ,
        "CUDA_VISIBLE_DEVICES": FIRST_GPU,
        **give_order(folder),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "pytest_benchmark.plugin,kernelpace_pytest",
        "PYTHONPATH": f"{TOP}/harness/python:{path}",
        **variables,
    }
    command = [*python, "-B", "-m", "pytest", "-p", "no:cacheprovider", next(iter(files))]
    subprocess.run(command, cwd=folder, env=env, timeout=PATIENCE_S)
    rows, environment = read_journal(folder)
    return {name.partition("::")[2]: row for name, row in rows.items()}, environment


def verdicts(report):
    """Each row's status, or "unaffected" if it was spared."""
    return {
        row["name"]: "unaffected" if row["evidence"] == "unaffected" else row["status"]
        for row in report["benchmarks"]
    }


def failures(rows):
    return {name: row["reason"] for name, row in rows.items() if row["status"] != "ok"}
