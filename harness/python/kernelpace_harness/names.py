"""Names for a script's benchmarks. They must be the same in every process and on both sides, and
survive edits elsewhere, so no line number, address or path is in them."""
from __future__ import annotations

import builtins
import collections
import dataclasses
import dis
import enum
import functools
import inspect
import numbers
from types import CodeType
from typing import Any

LONGEST_TEXT, LONGEST_TUPLE, MOST_PARAMS = 80, 8, 24
Params = dict[str, str]


def tidy(text: str) -> str:
    return " ".join(text.split())[:LONGEST_TEXT]


def text_of(value: Any) -> str | None:
    """None unless the value is a plain one."""
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return None if value.startswith("/") else tidy(value)
    if isinstance(value, numbers.Number) or "dtype" in type(value).__name__.lower():
        return str(value)
    if isinstance(value, (tuple, list)) and 0 < len(value) <= LONGEST_TUPLE:
        items = [text_of(item) for item in value]
        return None if None in items else tidy(f"({','.join(map(str, items))})")
    if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value):
        name = str(getattr(value, "__name__", "<"))
        return None if name.startswith("<") else name
    return None


def params_of(name: str, value: Any, is_case: bool) -> Params:
    """A record gives its plain fields. Only a case of a loop or a plot is worth opening further, as
    other dictionaries and lists tend to collect results, or hold all the cases."""
    fields: dict[Any, Any] = {name: value}
    if dataclasses.is_dataclass(value) and not inspect.isclass(value):
        fields = {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    elif is_case and isinstance(value, dict):
        fields = value
    elif is_case and text_of(value) is None and isinstance(getattr(value, "shape", None), tuple):
        fields = {name: tuple(value.shape)}
    shown = {key: item for key, item in fields.items() if is_case or not isinstance(item, list)}
    texts = {text_of(key): text_of(item) for key, item in shown.items()}
    return {key: text for key, text in texts.items() if key and text}


def first_name_in(code: CodeType) -> str | None:
    """Such as `torch.add` in `lambda: torch.add(x, y)`."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and inner.co_name != "<lambda>":  # A comprehension.
            return first_name_in(inner)
    parts: list[str] = []
    steps = list(dis.get_instructions(code))
    loops = [place for place, step in enumerate(steps) if step.opname == "FOR_ITER"]
    for step in steps[loops[-1] if loops else 0:]:
        if parts and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            parts.append(step.argval)
        elif parts:
            break
        elif step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")):
            name = step.argval[0] if isinstance(step.argval, tuple) else step.argval
            parts = [] if hasattr(builtins, name) else [name]
    return ".".join(parts) or None


def label_of(function: Any) -> str:
    """What tells two calls of a helper in one function apart."""
    if isinstance(function, functools.partial):
        return label_of(function.func)
    name = str(getattr(function, "__name__", type(function).__name__))
    if name == "<lambda>" and hasattr(function, "__code__"):
        return first_name_in(function.__code__) or "lambda"
    return name


def with_params(title: str, params: Params) -> str:
    axes = " ".join(f"{name}={text}" for name, text in params.items())
    return f"{title}[{axes}]" if axes else title


class Names:
    """Numbers the names that come again."""

    def __init__(self) -> None:
        self.counts: collections.Counter[str] = collections.Counter()

    def unique(self, name: str) -> str:
        self.counts[name] += 1
        return name if self.counts[name] == 1 else f"{name} #{self.counts[name]}"
