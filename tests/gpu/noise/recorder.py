"""Records live pairs as the runner takes them, but keeps every sample; see docs/protocol.md."""
from __future__ import annotations

import os
import random
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

KERNELS = [f"{kind}[size={size}" for kind in ("scale", "gather", "multiply_add", "exchange")
           for size in ("small", "medium", "large")]
EXTRA_PERCENT = {"unchanged": 0, "plus2": 2, "plus3": 3, "plus5": 5}
ABBA_BAAB = (0, 1, 1, 0, 1, 0, 0, 1)
SAMPLES_PER_VISIT = 3


class Harness:
    def __init__(self, program: Path) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            variables = {"KERNELPACE_FD": str(theirs.fileno()), "KERNELPACE_DEVICE": "gpu"}
            self.process = subprocess.Popen([program], pass_fds=[theirs.fileno()],
                                            env={**os.environ, **variables})
            self.link = ours.makefile("rw")

    def read(self, wanted: str) -> list[str]:
        for line in self.link:
            verb, *fields = line.rstrip("\n").split("\t")
            if verb == wanted:
                return fields
            if verb in ("failed", "skipped"):
                raise RuntimeError(f"the harness says: {verb} {' '.join(fields)}")
        raise RuntimeError(f"the harness ended with status {self.process.wait()}")

    def ask(self, wanted: str, *request: str | int) -> list[str]:
        print(*request, sep="\t", file=self.link, flush=True)
        return self.read(wanted)


@dataclass
class Pair:
    # By case and kernel: each side's samples, in ns, in the order taken.
    samples: dict[tuple[str, int], tuple[list[float], list[float]]] = field(default_factory=dict)
    tick_ns: float = 0
    start_and_end_seconds: float = 0
    measuring_seconds: float = 0


def measure(pair: Pair, sides: list[Harness], first: int, case: str, kernel: int) -> None:
    extras = (0, EXTRA_PERCENT[case])
    for side in (1 - first, first):
        name = f"{KERNELS[kernel]} extra={extras[side]}]"
        batch, tick_ns = sides[side].ask("ok", "setup", name, "gpu_time", 0)
        pair.tick_ns = max(pair.tick_ns, float(tick_ns))  # A short kernel's is a part of it.
    samples = pair.samples[case, kernel] = ([], [])
    opener = random.randrange(2)
    for other in ABBA_BAAB:
        side = opener ^ other
        samples[side].extend(
            map(float, sides[side].ask("samples", "visit", SAMPLES_PER_VISIT, batch)))
    for harness in sides:
        harness.ask("done", "finish")


def record_pair(program: Path, first: int) -> Pair:
    """One pair of fresh processes serves every case."""
    pair, started = Pair(), time.monotonic()
    sides = [Harness(program), Harness(program)]
    for harness in sides:
        harness.read("ready")
        os.sched_setaffinity(harness.process.pid, {max(os.sched_getaffinity(0))})
    ready = time.monotonic()
    for case in random.sample(list(EXTRA_PERCENT), len(EXTRA_PERCENT)):
        for kernel in range(len(KERNELS)):
            measure(pair, sides, first, case, kernel)
    pair.measuring_seconds = time.monotonic() - ready
    for harness in sides:
        harness.link.close()
    for harness in sides:
        harness.process.wait()
    pair.start_and_end_seconds = time.monotonic() - started - pair.measuring_seconds
    return pair
