"""Python's GPU frameworks for the tests: stand-ins, and the real JAX and Triton."""
import json
import os
import subprocess
import textwrap

import pytest

from support import BUILD, FIRST_GPU, PATIENCE_S, TOP

STANDINS = TOP / "tests/support/frameworks"
REAL_PYTHON = BUILD / "frameworks/bin/python"


def with_real_frameworks(test):
    reason = "needs JAX and Triton, which tests/run.sh --all installs with micromamba"
    skip_if_absent = pytest.mark.skipif(not REAL_PYTHON.exists(), reason=reason)
    return pytest.mark.only_with_all(skip_if_absent(test))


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
    for name, text in files.items():
        (folder / name).write_text(textwrap.dedent(text))
    journal, order = folder / "journal", folder / "order.json"
    fields = {"output": str(journal), "checkout": str(folder), "only_list": False, "wanted": {}}
    fields["instruments"] = ["wall_time"]
    order.write_text(json.dumps(fields))
    env = {
        **os.environ,
        "CUDA_VISIBLE_DEVICES": FIRST_GPU,
        "KERNELPACE_PYTEST_ORDER": str(order),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "pytest_benchmark.plugin,kernelpace_pytest",
        "PYTHONPATH": f"{TOP}/harness/python:{path}",
        **variables,
    }
    command = [*python, "-B", "-m", "pytest", "-p", "no:cacheprovider", next(iter(files))]
    subprocess.run(command, cwd=folder, env=env, timeout=PATIENCE_S)
    rows, environment = {}, {}
    for entry in map(json.loads, journal.read_text().splitlines()):
        rows |= {row["name"].partition("::")[2]: row for row in entry["benchmarks"]}
        environment |= {key: fact for key, fact in entry.get("environment", {}).items() if fact}
    return rows, environment


def failures(rows):
    return {name: row["reason"] for name, row in rows.items() if row["status"] != "ok"}
