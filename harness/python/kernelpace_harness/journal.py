"""Measuring with no runner to serve. Each result goes into a journal as its benchmark ends, so that
a crash loses no other."""
from __future__ import annotations

import contextlib
import json
import math
from typing import Any, Callable

from . import untimed
from .facts import Facts
from .order import Order
from .protocol import Benchmark, Outcome, outcome_of
from .sampling import SLOW_NS, Sampler, Workload
from .waiting import CudaDriver


class Journal:
    """Make it before the benchmarks are imported. `record` calls a function for each instrument,
    and that calls `measure` once it has set up, or else `note`."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.facts, self.cuda = Facts(order.checkout), CudaDriver()
        self.row: dict[str, Any] = {}

    def write(self, rows: list[dict[str, Any]], **more: Any) -> None:
        entry = {"kernelpace": 1, "benchmarks": rows, **more}
        entry.update(environment=self.facts.environment(), misplaced=self.facts.misplaced())
        assert self.order.journal
        with open(self.order.journal, "a", encoding="utf-8", errors="replace") as journal:
            journal.write(
                json.dumps(entry, ensure_ascii=False).replace("\\u0000", "\\ufffd") + "\n"
            )

    def watch(self, work: Workload) -> Sampler:
        sampler = Sampler(work, "wall_time", self.cuda)
        sampler.warm_up(is_traced=False)
        self.row.update(value=1, metrics=untimed.watch(sampler))
        if self.order.profiled and sampler.can_spare_a_round(0):
            self.row.update(untimed.profile(sampler))
        sampler.call_ns = min(sampler.call_ns, 1e9)  # A test may read it, though none was timed.
        return sampler

    def measure(self, work: Workload) -> Sampler:
        if self.order.watched:
            return self.watch(work)
        with contextlib.closing(Sampler(work, self.row["instrument"], self.cuda)) as sampler:
            sampler.warm_up(is_traced=False)
            sampler.measure_memory()
            plan = sampler.plan()
            if plan.is_guess and sampler.visit(1, 1)[0] < SLOW_NS:
                sampler.samples_ns.clear()
                plan = sampler.size()
            # A batch shares one synchronise among its calls, so unequal ones look like a change.
            theirs = self.order.batches.get(self.row["name"], 0)
            batch = theirs if plan.batch / 4 <= theirs <= plan.batch * 4 else plan.batch
            # A slow call is made once, and a fast one as often as in a live pair.
            is_slow = SLOW_NS <= sampler.call_ns < math.inf
            if not sampler.samples_ns:
                sampler.visit(1 if is_slow else plan.samples * plan.visits, batch)
            self.row.update(samples=sampler.samples_ns, batch=batch, metrics=sampler.metrics())
            self.row["resolution"] = plan.tick_ns / batch
            return sampler

    def note(self, value: float, unit: str) -> None:
        """For a figure that the benchmark has found by itself, and that should be low."""
        self.row.update(value=value, unit=unit, better="lower")

    def record(self, listed: Benchmark, run: Callable[[str], Outcome]) -> None:
        instruments = self.order.instruments[:1] if self.order.watched else self.order.instruments
        for instrument in [listed.apart] if listed.apart else instruments:
            self.row = {"name": listed.name, "instrument": instrument, "metrics": {}}
            outcome = Outcome("skipped", "not run")
            if not self.order.only_list:
                outcome = outcome_of(lambda: run(listed.name))
            self.row.update(group=outcome.group or listed.group, params=listed.params)
            self.row.update(status=outcome.status, reason=outcome.reason or None)
            self.row["metrics"].update(outcome.metrics)
            self.write([self.row])

    def close(self, all_reported: bool) -> None:
        self.write([], all_reported=all_reported)
