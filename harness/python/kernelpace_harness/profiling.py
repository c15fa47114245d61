"""Where one call's time goes, function by function, in the thread that makes it."""
from __future__ import annotations

import collections
import os
import statistics
import sys
from types import FrameType
from typing import Any, Callable, Dict, Tuple

MOST_CALLS, MOST_FUNCTIONS, MOST_NAME_BYTES, MOST_DEPTH = 256, 64, 200, 48
HARNESS_FOLDER = os.path.dirname(os.path.dirname(__file__))

Stack = Tuple[str, ...]  # The outermost first.
OwnTimes = Dict[Stack, float]  # In nanoseconds, without what the innermost function calls.


def shortened(name: str) -> str:
    return name.encode(errors="replace")[:MOST_NAME_BYTES].decode(errors="ignore")


class Profiler:
    """It reads the clock as each event begins and as it ends, and so leaves out its own time."""

    def __init__(self, timer: Callable[[], float]) -> None:
        self.timer, self.since_s = timer, 0.0
        self.own_ns: OwnTimes = collections.defaultdict(float)
        self.stacks: list[Stack] = [()]
        self.names: dict[Any, str] = {}

    def name_of(self, frame: FrameType, event: str, function: Any) -> str:
        """It has no line number, so that it is the same on both sides. Ours have no name."""
        code = frame.f_code
        if event == "c_call":
            module = getattr(function, "__module__", None)
            return f"{module}.{function.__name__}" if module else str(function.__qualname__)
        if code not in self.names:
            name = getattr(code, "co_qualname", code.co_name).replace(".<locals>", "")
            is_ours = code.co_filename.startswith(HARNESS_FOLDER)
            self.names[code] = "" if is_ours else f"{name} ({os.path.basename(code.co_filename)})"
        return self.names[code]

    def take_event(self, frame: FrameType, event: str, argument: Any) -> None:
        stack = self.stacks[-1]
        self.own_ns[stack] += (self.timer() - self.since_s) * 1e9
        if event in ("call", "c_call"):
            name = self.name_of(frame, event, argument)
            is_new = name and stack[-1:] != (name,) and len(stack) < MOST_DEPTH
            self.stacks.append((*stack, name) if is_new else stack)
        elif len(self.stacks) > 1:
            self.stacks.pop()
        self.since_s = self.timer()

    def run(self, call: Callable[[], object]) -> None:
        self.since_s = self.timer()
        sys.setprofile(self.take_event)
        try:
            call()
        finally:
            sys.setprofile(None)
            self.own_ns.pop(("sys.setprofile",), None)
            # What is callable but no function, as a ufunc is not, gives no event.
            self.own_ns[("(other native code)",)] = self.own_ns.pop((), 0)


def summarise(rounds: list[OwnTimes]) -> dict[str, Any]:
    """The fields of a result. Each stack has its median, which leaves out a round's pause."""
    whole: OwnTimes = collections.defaultdict(float)
    functions: dict[str, float] = collections.defaultdict(float)
    for stack in {stack for each in rounds for stack in each}:
        own_ns = max(0.0, statistics.median(each.get(stack, 0) for each in rounds))
        functions[stack[-1]] += own_ns
        for depth in range(len(stack)):
            whole[stack[: depth + 1]] += own_ns
    calls = sorted(whole, key=lambda stack: (-whole[stack], len(stack)))[:MOST_CALLS]
    costliest = sorted(functions, key=lambda name: -functions[name])[:MOST_FUNCTIONS]
    return {
        "calls": [[shortened(s[-1]), whole[s], len(s) - 1] for s in sorted(calls) if whole[s]],
        "functions": [[shortened(name), functions[name], 0] for name in costliest],
        "untimed_run": {"unit": "ns", "total": sum(functions.values())},
    }
