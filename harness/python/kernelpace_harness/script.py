"""Running a project's own script, in which each call of a timing helper is a benchmark.

The script goes its own way, so a benchmark's tensors are alive only while it is inside that call.
To get to the next benchmark that is wanted, it is let run on."""
from __future__ import annotations

import atexit
import contextlib
import json
import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NoReturn

from .call_site import find_call_site, is_tuning
from .journal import Journal
from .leftovers import Leftovers
from .names import Names, Params, tidy, with_params
from .order import ORDER, Order
from .perf_report import watch_points
from .protocol import Benchmark, Outcome, Server, connect_or_exit
from .sampling import Sampler, Skipped, Workload
from .timing_helpers import Call, replace_helpers
from .tracing import Trace

RESUME = "KERNELPACE_RESUME"  # The variable that names what a process left to the next.


@dataclass
class Point:
    """One of a plot of perf_report. It is a call of its own, and shares nothing with the others."""

    benchmark: Benchmark
    calls: int = 0
    trace: Trace = field(default_factory=Trace)


def is_in_point(name: str, point: str) -> bool:
    return name == point or name.startswith(point + "/")


class Timed:
    """A helper's function, and what became of it."""

    def __init__(self, call: Call) -> None:
        self.work = Workload(call.function, call.args, call.kwargs, timer=time.perf_counter)
        self.has_run = False
        self.error: Exception | None = None

    def run(self, how: Callable[[Workload], object]) -> Outcome:
        self.has_run = True
        try:
            how(self.work)
        except Exception as error:
            self.error = None if isinstance(error, Skipped) else error
            raise
        return Outcome()

    def run_once(self) -> None:
        """The script may go on to use what the function writes."""
        with contextlib.suppress(Exception):
            self.run(lambda work: work.function(*work.args, **work.kwargs))


def leave() -> NoReturn:
    """The rest of the script would only cost time."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)


class Script:
    """What the two ways of running share: naming each call, and answering it."""

    def __init__(self, order: Order) -> None:
        self.order, self.pid, self.start_folder = order, os.getpid(), os.getcwd()
        self.leftovers = Leftovers(order)
        self.names, self.calls, self.is_in_helper = Names(), 0, False
        self.point: Point | None = None

    def take(self, benchmark: Benchmark, timed: Timed) -> None:
        """Measures it, if it is wanted."""
        raise NotImplementedError

    def needs_point(self, point: str) -> bool:
        return not self.order.wanted or any(is_in_point(name, point) for name in self.order.wanted)

    def trace(self, is_on: bool) -> None:
        """Says whether the script's own code runs from now on."""

    def watch(self) -> None:
        os.environ.setdefault("MPLBACKEND", "Agg")  # A window would wait for someone to close it.
        self.leftovers.watch()
        replace_helpers(self.is_benchmark, self.answer)
        watch_points(self.run_point)
        self.trace(True)

    def is_benchmark(self) -> bool:
        return not self.is_in_helper and os.getpid() == self.pid and not is_tuning()

    def made_up_ms(self) -> float:
        """The same in each run, so that the script takes the same path. No two are equal, as
        scripts divide by differences."""
        self.calls += 1
        return 1 + self.calls / 1000

    def run_point(self, title: str, params: Params, run: Callable[[], Any]) -> Any:
        name = self.names.unique(with_params(title, params))
        if not self.needs_point(name):
            return 1.0
        outer, self.point = self.point, Point(Benchmark(name, title, params))
        self.trace(True)
        try:
            return run()
        finally:
            self.point = outer
            self.trace(True)

    def benchmark_for(self, label: str, function: str, params: Params) -> Benchmark:
        if not self.point:
            name = with_params(f"{function}/{label}", params)
            return Benchmark(self.names.unique(name), function, params)
        first = self.point.benchmark
        self.point.calls += 1
        if self.point.calls == 1:
            return first
        return Benchmark(self.names.unique(f"{first.name}/{label}"), first.group, first.params)

    def answer(self, call: Call) -> Any:
        self.trace(False)
        site, timed = find_call_site(self.start_folder), Timed(call)
        self.is_in_helper = True
        try:
            with call.context:
                self.take(self.benchmark_for(tidy(call.label), site.function, site.params), timed)
                if not timed.has_run:
                    timed.run_once()
        finally:
            self.is_in_helper = False
            self.trace(True)
        # The failure has its row. Unless the script expects it, it would only end the others.
        error, timed.error = timed.error, None
        try:
            if error and site.is_guarded:
                raise error
        finally:
            del error  # Through its traceback it would keep the tensors in a cycle.
        return call.answer(self.made_up_ms())


class LoneScript(Script):
    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self.journal, self.left = Journal(order), set(order.wanted)
        atexit.register(self.close)

    def take(self, benchmark: Benchmark, timed: Timed) -> None:
        if not self.order.wants(benchmark.name):
            return
        self.journal.record(benchmark, lambda name: timed.run(self.journal.measure))
        self.left.discard(benchmark.name)
        if self.order.wanted and not self.left:
            self.close()
            leave()

    def close(self) -> None:
        if os.getpid() == self.pid:  # Python keeps the exception that has ended it.
            self.journal.close(all_reported=not hasattr(sys, "last_value"))


class LiveScript(Script):
    """It offers the order's benchmarks, and is ready when it comes to the first of them."""

    def __init__(self, order: Order, environment: dict[str, str]) -> None:
        super().__init__(order)
        self.environment = environment
        self.command = Path("/proc/self/cmdline").read_bytes().split(b"\0")[:-1]
        self.server = Server(connect_or_exit(), order.checkout)
        self.asked: str | None = None  # The benchmark that the runner waits for.
        self.passed: set[str] = set()
        self.passed_points: list[str] = []
        self.shared_trace = Trace()
        self.compared: dict[str, str] = {}
        if RESUME in os.environ:
            left = json.loads(Path(os.environ.pop(RESUME)).read_text())
            self.asked, self.server.instrument, self.compared = left
            self.server.offered.update(order.wanted)
        elif not order.wanted:
            self.get_ready()

    def trace(self, is_on: bool) -> None:
        self.server.stop_tracing()
        if is_on and self.server.reach:
            self.server.reach.tracer.start(self.point.trace if self.point else self.shared_trace)

    def needs_point(self, point: str) -> bool:
        is_needed = is_in_point(self.asked, point) if self.asked else super().needs_point(point)
        if not is_needed:
            self.passed_points.append(point)
        return is_needed

    def get_ready(self) -> None:
        self.server.announce(self.order.wanted.values())
        self.asked = self.server.next_name() or leave()

    def measure(self, work: Workload) -> Sampler:
        """Any of the script's own code so far may have made what this benchmark works on. What
        cannot be seen there is passed over, as it is in the imports of a test."""
        self.server.trace.add(Trace(self.shared_trace.codes))
        self.server.trace.add(self.point.trace if self.point else Trace())
        while self.server.reach and self.compared:
            self.server.reach.compare(*self.compared.popitem())
        return self.server.measure(work)

    def take(self, benchmark: Benchmark, timed: Timed) -> None:
        if not self.asked and benchmark.name in self.order.wanted:
            self.get_ready()
        while self.asked == benchmark.name:
            outcome = self.server.run_benchmark(self.asked, lambda name: timed.run(self.measure))
            self.server.send_outcome(outcome)
            self.asked = self.server.next_name() or leave()
        self.passed.add(benchmark.name)
        asked = self.asked or ""
        if asked in self.passed or any(is_in_point(asked, point) for point in self.passed_points):
            self.start_again()

    def start_again(self) -> NoReturn:
        """For a benchmark that it has gone past, as when the two sides differ in their order."""
        compared = {**self.compared, **(self.server.reach.compared if self.server.reach else {})}
        path = self.order.folder / "resume.json"
        path.write_text(json.dumps([self.asked, self.server.instrument, compared]))
        self.leftovers.remove_own()
        self.server.runner.set_inheritable(True)
        os.chdir(self.start_folder)
        os.execve(sys.executable, self.command, {**self.environment, RESUME: str(path)})


def start() -> None:
    environment = dict(os.environ)
    order = Order.read(os.environ.pop(ORDER))
    script = LoneScript(order) if order.journal else LiveScript(order, environment)
    script.watch()
