"""Measuring the tick of CUDA's events, which no call gives. Some GPUs stamp them every 32 ns.
Others do so every 1,024 ns, or bunch finer stamps on such a grid, which is no better.

Where the tick is coarse, work starts on one, so every timing of a kernel is rounded the same way.
There a delay follows the work and is subtracted again. The delays are spread over one tick, so
that timings are rounded both ways, in the right proportion."""
from __future__ import annotations

import statistics
from typing import NamedTuple

from .cuda_context import DEFAULT_STREAM
from .cuda_gate import Gate

FINEST_NS, MAX_FINE_NS, USUAL_COARSE_NS, COARSEST_NS = 32, 128, 1024, 4096
SWEEP_NS = range(0, 4000, 25)


class Dither(NamedTuple):
    cycle_ns: float  # Of an SM.
    launch_ns: float  # What a delay of no cycles adds to a timing.


class Tick(NamedTuple):
    ns: float
    dither: Dither | None = None


class GateNeverOpens(Exception):
    """As under a profiler, or with CUDA_LAUNCH_BLOCKING."""


def time_delay(gate: Gate, cycles: float, then_cycles: int | None = None) -> float:
    def delay() -> None:
        with gate.context.current():
            gate.context.launch("delay", DEFAULT_STREAM, int(cycles))

    for _ in range(3):  # A busy host can also be late.
        timing = gate.time(delay, DEFAULT_STREAM, then_cycles)
        if not timing.timed_out:
            return timing.elapsed_ns
    raise GateNeverOpens


def tick_of_sweep(times_ns: list[float]) -> float:
    """A fine clock fills a sweep's range evenly, and a coarse one leaves gaps. The tick is the gap
    that, with the larger ones, makes up half of the range; as a power of two. A tenth of the times
    at each end is left out, as an interruption would make a gap too."""
    trimmed = len(times_ns) // 10
    kept = sorted(times_ns)[trimmed:-trimmed]
    gaps = sorted(later - earlier for earlier, later in zip(kept, kept[1:]))
    uncovered_ns = sum(gaps) / 2
    if not uncovered_ns:
        return COARSEST_NS
    while uncovered_ns > gaps[-1]:
        uncovered_ns -= gaps.pop()
    tick_ns = FINEST_NS
    while 1.5 * tick_ns < gaps[-1] and tick_ns < COARSEST_NS:
        tick_ns *= 2
    return tick_ns


def mean_difference(shorter: list[float], longer: list[float], tick_ns: float) -> float | None:
    """Of two sweeps, without what was interrupted. None if most of it was."""
    differences = [long - short for short, long in zip(shorter, longer)]
    median = statistics.median(differences)
    usual = [difference for difference in differences if abs(difference - median) < 2.5 * tick_ns]
    return statistics.fmean(usual) if len(usual) > len(differences) / 2 else None


def measure_tick(gate: Gate) -> Tick:
    """Where the gate cannot work, the tick is taken to be the usual coarse one."""
    try:
        # The shortest of several, since an idle GPU takes a moment to raise its clock.
        cycle_ns = min(time_delay(gate, 1e6) for _ in range(8)) / 1e6
        once = [time_delay(gate, ns / cycle_ns) for ns in SWEEP_NS]
        tick_ns = tick_of_sweep(once)
        if tick_ns <= MAX_FINE_NS:
            return Tick(tick_ns)
        twice = [time_delay(gate, ns / cycle_ns, then_cycles=0) for ns in SWEEP_NS]
    except GateNeverOpens:
        return Tick(USUAL_COARSE_NS)
    launch_ns = mean_difference(once, twice, tick_ns)
    return Tick(tick_ns, None if launch_ns is None else Dither(cycle_ns, launch_ns))
