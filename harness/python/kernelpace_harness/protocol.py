"""Serving the runner, in version 1 of the protocol that docs/protocol.md describes."""
from __future__ import annotations

import contextlib
import os
import re
import socket
import sys
import time
from dataclasses import dataclass, field
from typing import Callable, ContextManager, Iterable

from .facts import Facts
from .reach import Reach
from .sampling import Plan, Sampler, Skipped, Workload
from .tracing import Trace
from .waiting import CudaDriver

MOST_SAMPLES, MOST_BATCH, MOST_REASON_CHARACTERS = 2000, 10**9, 4000
INSTRUMENTS = ("wall_time", "gpu_time")
OUT_OF_MEMORY = re.compile(r"out of memory|OutOfMemory|MemoryError|RESOURCE_EXHAUSTED")
CUDA_ERROR = re.compile(r"CUDA error|CUDA_ERROR|cudaError")
ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\0": ""})


@dataclass
class Benchmark:
    name: str
    group: str
    params: dict[str, str] = field(default_factory=dict)
    apart: str | None = None  # Its instrument, if it is not measured by visits.


@dataclass
class Outcome:
    status: str = "ok"  # Or "skipped" or "failed", with a reason.
    reason: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    group: str | None = None  # If the benchmark has named its own.


class BadRequest(Exception):
    pass


def outcome_of(run: Callable[[], Outcome]) -> Outcome:
    try:
        return run()
    except Skipped as reason:
        return Outcome("skipped", str(reason))
    except Exception as error:
        return Outcome("failed", f"{type(error).__name__}: {error}")


def connect() -> socket.socket | None:
    """The runner's socket, unless there is none or the command has not passed it on. The processes
    that benchmarks start do not get it."""
    try:
        inherited = socket.socket(fileno=int(os.environ.pop("KERNELPACE_FD")))
    except (KeyError, OSError):
        return None
    inherited.set_inheritable(False)
    return inherited


def connect_or_exit() -> socket.socket:
    return connect() or sys.exit("the command did not pass the runner's socket on to Python")


def escaped(value: object) -> str:
    return str(value).translate(ESCAPES)


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: {"t": "\t", "n": "\n"}.get(found[1], found[1]), text)


def other_threads_s() -> float:
    return time.process_time() - time.thread_time()


def move_to_shared_core() -> None:
    """Both sides then run on one core, at one speed. Holding the thread there would also hold the
    threads that it starts, so it is only moved."""
    allowed = os.sched_getaffinity(0)
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, {max(allowed)})
        os.sched_setaffinity(0, allowed)


def free_cached_gpu_memory() -> None:
    """The other side shares the card."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    with contextlib.suppress(Exception):
        if torch and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
    with contextlib.suppress(Exception):
        if cupy:
            cupy.get_default_memory_pool().free_all_blocks()


class Server:
    """Make it before the benchmarks are imported. `serve` calls a function for each benchmark that
    is asked for, and that calls `measure` once it has set up."""

    def __init__(self, runner: socket.socket, checkout: str) -> None:
        self.runner, self.requests = runner, runner.makefile("rb")
        self.facts, self.cuda = Facts(checkout), CudaDriver()
        self.facts_sent: dict[str, str] = {}
        self.instrument, self.is_finished = "", False
        self.sampler: Sampler | None = None
        self.trace = Trace()
        self.offered: dict[str, Benchmark] = {}
        wanted = os.environ.get("KERNELPACE_DEVICE", "auto")
        has_gpu = wanted == "gpu" or bool(os.environ.get("CUDA_VISIBLE_DEVICES"))
        self.device = "gpu" if has_gpu and wanted != "cpu" else "cpu"
        # Or JAX takes most of the card's memory, and leaves the other side too little.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.send("hello", 1)
        self.reach = Reach(checkout) if os.environ.get("KERNELPACE_REACH") else None

    def send(self, *fields: object) -> None:
        self.runner.sendall(("\t".join(map(escaped, fields)) + "\n").encode(errors="replace"))

    def send_facts(self) -> None:
        for key, value in self.facts.environment().items():
            if value and self.facts_sent.get(key) != value:
                self.facts_sent[key] = value
                self.send("env", key, value)
        misplaced = self.facts.misplaced()
        if misplaced:
            self.send("misplaced", misplaced)

    def receive(self) -> list[str] | None:
        """The next request about a benchmark; None once the runner has hung up."""
        for line in self.requests:
            request = [unescaped(text) for text in line.decode().rstrip("\n").split("\t")]
            if not (self.reach and self.answer_about_reach(self.reach, *request, "", "")):
                return request
        return None

    def answer_about_reach(self, reach: Reach, kind: str, path: str, *rest: str) -> bool:
        if kind == "outline":
            self.send("outline", reach.describe(path))
        elif kind == "compare":
            self.send("changed", *sorted(reach.compare(path, rest[0]))[:100])
        elif kind == "reach":
            self.send("reached", reach.why_reached(self.trace) or "")
        return kind in ("outline", "compare", "reach")

    def stop_tracing(self) -> None:
        if self.reach:
            self.reach.tracer.stop()

    def trace_apart(self, trace: Trace) -> ContextManager[None]:
        """For work that runs once, but whose functions reach every benchmark that shares it."""
        return self.reach.tracer.apart(trace) if self.reach else contextlib.nullcontext()

    def send_plan(self, plan: Plan) -> None:
        self.send("ok", plan.batch, plan.tick_ns, plan.samples, plan.visits, int(plan.is_guess))

    def measure(self, work: Workload) -> Sampler:
        """Serves one benchmark's visits. Raises what the benchmark does, BadRequest or Skipped."""
        sampler = self.sampler = Sampler(work, self.instrument, self.cuda)
        own_s, others_s = time.thread_time(), other_threads_s()
        sampler.warm_up(is_traced=self.reach is not None)
        self.stop_tracing()
        sampler.measure_memory()
        self.send_plan(sampler.plan())
        # Else the move could put it on the core of one of its own workers.
        works_alone = other_threads_s() - others_s < 0.1 * (time.thread_time() - own_s)
        while True:
            kind, *numbers = self.receive() or ["finish"]
            if kind == "finish":
                self.is_finished = True
                return sampler
            if kind == "size":
                self.send_plan(sampler.size())
                continue
            samples, batch = [int(n) if n.isdigit() else 0 for n in (*numbers, "", "")[:2]]
            if kind != "visit" or not (0 < samples <= MOST_SAMPLES and 0 < batch <= MOST_BATCH):
                raise BadRequest(f"expected visit SAMPLES BATCH or finish, and got {kind}")
            if works_alone:
                move_to_shared_core()
            self.send("samples", *sampler.visit(samples, batch))

    def run_benchmark(self, name: str, run: Callable[[str], Outcome]) -> Outcome:
        self.is_finished, self.sampler, self.trace = False, None, Trace()
        if self.reach:
            self.reach.tracer.start(self.trace)
        outcome = outcome_of(lambda: run(name))
        self.stop_tracing()
        if self.sampler:
            outcome.metrics.update(self.sampler.metrics())
            with contextlib.suppress(RuntimeError):
                self.sampler.close()
        self.sampler = None
        free_cached_gpu_memory()
        if outcome.status == "ok" and not self.is_finished:
            return Outcome("skipped", "it timed nothing")
        return outcome

    def send_outcome(self, outcome: Outcome) -> None:
        self.send_facts()
        reason = outcome.reason[:MOST_REASON_CHARACTERS]
        if outcome.status == "skipped":
            self.send("skipped", reason)
        elif outcome.status == "failed" and OUT_OF_MEMORY.search(reason):
            self.send("failed", "memory", reason)
        elif outcome.status == "failed":
            self.send("failed", "cuda" if CUDA_ERROR.search(reason) else "error", reason)
        else:
            for name, value in outcome.metrics.items():
                self.send("metric", name, value)
            if outcome.group:
                self.send("group", outcome.group)
            self.send("done")

    def announce(self, benchmarks: Iterable[Benchmark]) -> None:
        self.stop_tracing()
        for each in benchmarks:
            self.offered[each.name] = each
            axes = (text for axis in each.params.items() for text in axis)
            self.send("benchmark", each.name, each.group, *axes)
            if each.apart:
                self.send("apart", each.name, each.apart)
        self.send_facts()
        self.send("ready", self.device, *(["reach"] if self.reach else []))

    def next_name(self) -> str | None:
        """The benchmark that the runner asks to set up; None once it has hung up."""
        for request in iter(self.receive, None):
            kind, name, self.instrument = (*request, "", "")[:3]
            known = self.offered.get(name)
            if kind != "setup" or not known or self.instrument not in (*INSTRUMENTS, known.apart):
                self.send("failed", "error", f"expected setup NAME INSTRUMENT, and got {request}")
            elif self.instrument == "gpu_time" and self.device == "cpu":
                self.send("skipped", "gpu_time cannot be measured on the cpu")
            else:
                return name
        return None

    def serve(self, benchmarks: Iterable[Benchmark], run: Callable[[str], Outcome]) -> None:
        self.announce(benchmarks)
        for name in iter(self.next_name, None):
            self.send_outcome(self.run_benchmark(name, run))
