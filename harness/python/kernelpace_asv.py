"""Usage: kernelpace_asv.py [ASV_CONF_JSON]

Runs an asv suite for kernelpace, in this Python. It needs neither asv nor its environments."""
from __future__ import annotations

import contextlib
import functools
import inspect
import math
import numbers
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path
from typing import Any, Callable, Iterator

from kernelpace_harness.asv_suite import BadSuite, Case, Sources, benchmark_folder, find_cases
from kernelpace_harness.journal import Journal
from kernelpace_harness.order import ORDER, Order
from kernelpace_harness.protocol import Benchmark, Outcome, Server, connect_or_exit, outcome_of
from kernelpace_harness.sampling import SAMPLES_PER_VISIT, VISITS, Skipped, Workload
from kernelpace_harness.tracing import Trace

# The kinds that give a figure of their own, and so are not measured live.
INSTRUMENTS = {"PeakMem": "peak_memory", "Mem": "memory", "Track": "track", "Timeraw": "wall_time"}
RAW_TIMER = (
    "import sys, timeit; number = int(sys.argv[3]); "
    "print(); print(timeit.timeit(sys.argv[1], sys.argv[2], number=number) / number)"
)


def describe(case: Case) -> Benchmark:
    return Benchmark(case.name, case.group, case.params, INSTRUMENTS.get(case.kind))


@contextlib.contextmanager
def skipping(from_set_up: bool) -> Iterator[None]:
    """After set-up, asv takes only asv_runner's own subclass as a skip."""
    try:
        yield
    except NotImplementedError as error:
        if from_set_up or type(error).__name__ == "SkipNotImplemented":
            raise Skipped(str(error) or "it raised NotImplementedError") from None
        raise


class Turn:
    """A case on a fresh instance of its class."""

    def __init__(self, sources: Sources, args: tuple[Any, ...]) -> None:
        self.sources, self.args, self.is_used = sources, args, False

    def set_up(self) -> None:
        with skipping(from_set_up=True):
            for setup in reversed(self.sources.each("setup")):
                setup(*self.args)

    def tear_down(self) -> None:
        for teardown in self.sources.each("teardown"):
            teardown(*self.args)

    def renew(self) -> None:
        if self.is_used:
            self.tear_down()
            self.set_up()
        self.is_used = True

    def call(self) -> Any:
        return self.sources.function(*self.args)

    def workload(self) -> Workload:
        """One that states its `number` may use its data up in that many calls."""
        timer = self.sources.get("timer", time.perf_counter)
        work = Workload(self.sources.function, self.args, timer=timer, disable_gc=True)
        number = int(self.sources.get("number", 0))
        if number:
            work.prepare, work.batch = self.renew, number
            work.most_rounds = 1 + SAMPLES_PER_VISIT * VISITS
        return work


class Suite:
    """As under asv, the benchmarks that share a setup_cache run in the folder that it ran in, and
    each gets a copy of what it returned."""

    def __init__(self, order: Order, config: str | None) -> None:
        # For a project that needs no build. An installed one comes first.
        sys.path += [order.checkout, os.path.join(order.checkout, "src")]
        self.cases = find_cases(benchmark_folder(config))
        self.folder = Path(tempfile.mkdtemp(dir=order.folder))
        self.cache_traces: dict[Path, Trace] = {}

    def enter_folder(self, name: str, server: Server | None) -> Path | None:
        """Runs the case's setup_cache if need be, and gives the file of what that returned."""
        os.chdir(self.folder)
        setup_cache = Sources(*self.cases[name].home).get("setup_cache")
        if not setup_cache:
            return None
        code = inspect.unwrap(setup_cache).__code__
        path = self.folder / f"{setup_cache.__module__}-{code.co_firstlineno}" / "cache.pickle"
        path.parent.mkdir(exist_ok=True)
        os.chdir(path.parent)
        trace = self.cache_traces.setdefault(path, Trace())
        if not path.exists():
            with server.trace_apart(trace) if server else contextlib.nullcontext():
                with skipping(from_set_up=True):
                    path.write_bytes(pickle.dumps(setup_cache()))
        if server:
            server.trace.add(trace)
        return path

    def fill_cache(self, name: str) -> Outcome:
        self.enter_folder(name, None)
        return Outcome()

    def run(self, name: str, use: Callable[[Turn], object], server: Server | None) -> Outcome:
        case, cache = self.cases[name], self.enter_folder(name, server)
        cached = pickle.loads(cache.read_bytes()) if cache else None
        turn = Turn(Sources(*case.home), case.values if cached is None else (cached, *case.values))
        if case.values in turn.sources.get("skip_params", []):
            raise Skipped("its parameters are in skip_params")
        try:
            turn.set_up()
        except Exception:
            with contextlib.suppress(Exception):  # It may need what the set-up did not make.
                turn.tear_down()
            raise
        try:
            with skipping(from_set_up=False):
                use(turn)
        finally:
            turn.tear_down()
        return Outcome()


def tracked_value(turn: Turn) -> float:
    value = turn.call()
    if not isinstance(value, numbers.Real) and not hasattr(value, "__float__"):
        raise TypeError(f"it returned {value!r:.80}, and not a number")
    if math.isnan(value):
        raise Skipped("it returned NaN")
    if abs(value) > 1e28:
        raise ValueError(f"it returned {value}, which is too large")
    return float(value)


def raw_seconds(turn: Turn) -> float:
    """Its function gives code, perhaps with code to set that up, to be timed in a fresh Python."""
    given = turn.call()
    code = map(textwrap.dedent, given if isinstance(given, tuple) else (given, ""))
    command = [sys.executable, "-c", RAW_TIMER, *code, str(int(turn.sources.get("number", 1)) or 1)]
    path = os.pathsep.join(sys.path[1:])
    done = subprocess.run(
        command, capture_output=True, errors="replace", env={**os.environ, "PYTHONPATH": path}
    )
    if done.returncode:
        raise RuntimeError(f"its process failed: {done.stderr[-1000:]}")
    return float(done.stdout.split()[-1])


def note_figure(journal: Journal, kind: str, turn: Turn) -> None:
    if kind == "Time":
        journal.measure(turn.workload())
    elif kind == "Track":
        journal.note(tracked_value(turn), str(turn.sources.get("unit", "unit")))
    elif kind == "Timeraw":
        journal.note(raw_seconds(turn), "s")
    elif kind == "PeakMem":
        turn.call()
        journal.note(1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, "bytes")
    else:
        raise Skipped("kernelpace does not measure mem_ benchmarks")


def in_a_fork(journal: Journal, run: Callable[[str], Outcome], name: str) -> Outcome:
    """A process has only one peak. Like asv, this forks one that has imported the suite."""
    with tempfile.TemporaryFile() as reply:
        pid = os.fork()
        if pid == 0:
            try:
                pickle.dump((outcome_of(lambda: run(name)), journal.row), reply)
                reply.flush()
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status or not reply.tell():
            how = f"signal {-status}" if status < 0 else f"exit status {status}"
            return Outcome("failed", f"its process ended with {how}")
        reply.seek(0)
        outcome: Outcome
        outcome, journal.row = pickle.load(reply)
        return outcome


def find_peak(journal: Journal, suite: Suite, run: Callable[[str], Outcome], name: str) -> Outcome:
    filled = in_a_fork(journal, suite.fill_cache, name)
    return in_a_fork(journal, run, name) if filled.status == "ok" else filled


def run_alone(order: Order, config: str | None) -> None:
    journal = Journal(order)
    suite = Suite(order, config)
    # The peaks come first, while this process has done nothing else.
    for case in sorted(suite.cases.values(), key=lambda case: case.kind != "PeakMem"):
        use = functools.partial(note_figure, journal, case.kind)
        run = functools.partial(suite.run, use=use, server=None)
        if case.kind == "PeakMem":
            run = functools.partial(find_peak, journal, suite, run)
        if order.wants(case.name):
            journal.record(describe(case), run)
    journal.close(all_reported=True)


def live_workload(kind: str, turn: Turn) -> Workload:
    """Of a kind that is not timed live, the runner wants only to know what one call enters."""
    if kind == "Time":
        return turn.workload()
    call = raw_seconds if kind == "Timeraw" else Turn.call
    return Workload(call, (turn,), batch=1, most_rounds=1)


def serve(order: Order, config: str | None) -> None:
    server = Server(connect_or_exit(), order.checkout)
    suite = Suite(order, config)

    def run(name: str) -> Outcome:
        kind = suite.cases[name].kind
        return suite.run(name, lambda turn: server.measure(live_workload(kind, turn)), server)

    server.serve(map(describe, suite.cases.values()), run)


def main() -> None:
    order = Order.read(os.environ.pop(ORDER))
    try:
        (run_alone if order.journal else serve)(order, sys.argv[1] if sys.argv[1:] else None)
    except BadSuite as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
