"""Checks what a harness program says that it launches against the kernels that it holds."""
import fnmatch
import json
import os
import socket
import subprocess
from pathlib import Path

KERNELPACE = Path(os.environ["KERNELPACE_EXECUTABLE"])


def listing(program):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.shutdown(socket.SHUT_WR)
        variables = dict(os.environ, KERNELPACE_FD=str(theirs.fileno()), KERNELPACE_DEVICE="cpu")
        with subprocess.Popen([program], env=variables, pass_fds=[theirs.fileno()]):
            theirs.close()
            return [line.rstrip("\n").split("\t") for line in ours.makefile()]


def check_launches(program):
    lines = listing(program)
    launches = [line[1:] for line in lines if line[0] == "launches"]
    groups = {line[2] for line in lines if line[0] == "benchmark"}
    assert groups - {group for group, _, _ in launches} <= {"copy"}  # The driver does that.

    printed = subprocess.check_output([KERNELPACE, "inspect", program, "--json"])
    kernels = json.loads(printed)["kernels"]
    claimed = set()
    for _, pattern, block_size in launches:
        fitting = [kernel for kernel in kernels if fnmatch.fnmatchcase(kernel["name"], pattern)]
        assert fitting, pattern
        for kernel in fitting:
            claimed.add(kernel["name"])
            assert kernel.get("block_size") in (None, -1, int(block_size))
    # The harness has kernels of its own.
    unclaimed = {kernel["name"] for kernel in kernels if "kp__" not in kernel["name"]} - claimed
    assert claimed and not unclaimed, unclaimed
