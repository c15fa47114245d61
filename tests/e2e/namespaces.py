"""Runs a test again in namespaces of its own, where it may mount, and leaves no process."""
import os
import subprocess
import sys

import pytest

MARK = "TEST_IS_IN_NAMESPACES"
LIMIT_S = 400
UNSHARE = "unshare --mount --net --uts --pid --fork --kill-child --mount-proc".split()


def ran_in_namespaces(request, tmp_path):
    """True once the test has passed in there. In there it is False, and the test goes on."""
    if MARK in os.environ:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return False
    if os.geteuid() != 0 or subprocess.run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("needs root, and namespaces")
    again = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
    again += [f"--basetemp={tmp_path}/in", f"{request.path}::{request.node.name}"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    # The shell stays as the first process, to reap what daemons leave.
    done = subprocess.run(
        [*UNSHARE, "bash", "-c", '"$@"; exit', "bash", *again],
        env={**env, MARK: "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        timeout=LIMIT_S,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    if "1 passed" not in done.stdout:
        pytest.skip("the namespaces do not allow the mount that it needs")
    return True


def mount(*args):
    if subprocess.run(["mount", *map(str, args)]).returncode != 0:
        pytest.skip("cannot mount")
