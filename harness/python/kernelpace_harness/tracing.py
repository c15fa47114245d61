"""Which functions a piece of work enters."""
from __future__ import annotations

import contextlib
import glob
import inspect
import resource
import sys
import threading
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, Iterator

# From Python 3.12. It reports each function once, in every thread, and then costs nothing.
MONITORING: Any = getattr(sys, "monitoring", None)
TOOL_ID = 4
NO_TRACER: Any = None


@dataclass
class Trace:
    codes: dict[int, CodeType] = field(default_factory=dict)  # Equal ones may be of two files.
    blind_spot: str | None = None  # Why some of the work may have gone unseen.

    def add(self, other: Trace) -> None:
        self.codes.update(other.codes)
        self.blind_spot = self.blind_spot or other.blind_spot

    def functions(self) -> Iterator[CodeType]:
        """Without the bodies of modules and classes."""
        return (code for code in list(self.codes.values()) if code.co_flags & inspect.CO_NEWLOCALS)


def has_children() -> bool:
    for path in glob.glob("/proc/self/task/*/children"):
        with contextlib.suppress(OSError), open(path) as children:
            if children.read():
                return True
    return False


class Tracer:
    """Everything that runs between `start` and `stop` goes into one trace."""

    def __init__(self) -> None:
        self.trace: Trace | None = None
        self.ended_children = resource.getrusage(resource.RUSAGE_CHILDREN)
        if MONITORING:
            MONITORING.use_tool_id(TOOL_ID, "kernelpace")
            for event in (MONITORING.events.PY_START, MONITORING.events.PY_RESUME):
                MONITORING.register_callback(TOOL_ID, event, self.on_event)

    def on_event(self, code: CodeType, offset: int) -> Any:
        if self.trace:
            self.trace.codes[id(code)] = code
        return MONITORING.DISABLE

    def on_call(self, frame: FrameType, event: str, argument: Any) -> None:
        if self.trace:
            self.trace.codes[id(frame.f_code)] = frame.f_code
        else:
            sys.settrace(None)

    def start(self, trace: Trace) -> None:
        self.trace = trace
        self.ended_children = resource.getrusage(resource.RUSAGE_CHILDREN)
        if MONITORING:
            events = MONITORING.events
            MONITORING.set_events(TOOL_ID, events.PY_START | events.PY_RESUME)
            MONITORING.restart_events()
            return
        if threading.active_count() > 1:
            trace.blind_spot = "other threads, which only Python 3.12 and later can trace"
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def stop(self) -> None:
        trace, self.trace = self.trace, None
        if not trace:
            return
        if MONITORING:
            MONITORING.set_events(TOOL_ID, 0)
        else:
            if sys.gettrace() != self.on_call:
                trace.blind_spot = "code that ran under a tracer of its own"
            sys.settrace(None)
            threading.settrace(NO_TRACER)
        if has_children() or resource.getrusage(resource.RUSAGE_CHILDREN) != self.ended_children:
            trace.blind_spot = "another process"

    @contextlib.contextmanager
    def apart(self, trace: Trace) -> Iterator[None]:
        """For work that several benchmarks share, such as a fixture."""
        outer = self.trace
        self.stop()
        self.start(trace)
        try:
            yield
        finally:
            self.stop()
            if outer:
                outer.add(trace)
                self.start(outer)
