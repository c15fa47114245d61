"""Where a script is when it calls a timing helper: in which function, with which arguments, and how
far through its loops."""
from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import os
import re
import sys
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, Iterator

from .names import MOST_PARAMS, Params, params_of, text_of

# These time candidates for their own use, by the same helpers.
TUNERS = re.compile(r"(^|\.)autotuner(\.|$)|^torch\._inductor\b")
LIBRARY = re.compile(r"/(site|dist)-packages/|/lib/python3[.\d]*/|/kernelpace_harness/|^<")
CAPTION = re.compile(r"[xy]_?(name|label)|(\w+_)?unit")
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def calling_frames() -> Iterator[FrameType]:
    """From the innermost."""
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back


def is_tuning() -> bool:
    return any(TUNERS.search(str(frame.f_globals.get("__name__"))) for frame in calling_frames())


def names_in(node: ast.AST) -> list[str]:
    """In the order in which they are written."""
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    return [each.id for each in sorted(names, key=lambda each: (each.lineno, each.col_offset))]


@dataclass
class Place:
    """What is written around one line."""

    loop_variables: list[str] = field(default_factory=list)
    counters: dict[str, list[str]] = field(default_factory=dict)  # Of enumerate, with its items.
    iterated: set[str] = field(default_factory=set)
    defaults: dict[str, Any] = field(default_factory=dict)  # The literal ones of its function.
    is_guarded: bool = False  # By a `try` with a handler.

    def enter_loop(self, target: ast.expr, items: ast.expr) -> None:
        names = names_in(target)
        if isinstance(items, ast.Call) and names_in(items.func) == ["enumerate"] and names:
            self.counters[names[0]] = names[1:]
        self.loop_variables += [name for name in names if name != "_"]
        self.iterated.update(names_in(items))

    def enter_function(self, arguments: ast.arguments) -> None:
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            *zip(reversed(positional), reversed(arguments.defaults)),
            *zip(arguments.kwonlyargs, arguments.kw_defaults),
        ]
        self.defaults, self.is_guarded = {}, False
        for argument, default in pairs:
            with contextlib.suppress(ValueError, TypeError):
                self.defaults[argument.arg] = ast.literal_eval(default or ast.Pass())

    def descend(self, node: ast.AST, line: int) -> None:
        def holds(*nodes: Any) -> bool:
            return bool(nodes[0].lineno <= line <= nodes[-1].end_lineno)

        if isinstance(node, ast.For) and holds(*node.body):
            self.enter_loop(node.target, node.iter)
        elif isinstance(node, COMPREHENSIONS):
            for loop in node.generators:
                self.enter_loop(loop.target, loop.iter)
        elif isinstance(node, ast.FunctionDef):
            self.enter_function(node.args)
        elif isinstance(node, ast.Try) and node.handlers and holds(*node.body):
            self.is_guarded = True
        for child in ast.iter_child_nodes(node):
            if not hasattr(child, "lineno") or holds(child):
                self.descend(child, line)


@functools.lru_cache(maxsize=None)
def place_at(path: str, line: int) -> Place:
    place = Place()
    with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
        place.descend(ast.parse(file.read()), line)
    return place


def arguments_of(frame: FrameType, place: Place, values: dict[str, Any]) -> Params:
    """An argument that has its default is left out, so that adding one renames nothing."""
    code, found = frame.f_code, {}
    count = code.co_argcount + code.co_kwonlyargcount
    given = {name: values[name] for name in code.co_varnames[:count] if name in values}
    if code.co_flags & inspect.CO_VARKEYWORDS:
        more = values.get(code.co_varnames[count + bool(code.co_flags & inspect.CO_VARARGS)])
        given.update(more if isinstance(more, dict) else {})
    for name, value in given.items():
        is_default = name in place.defaults and text_of(place.defaults[name]) == text_of(value)
        holds_cases = name in place.iterated and isinstance(value, tuple)
        is_own = name.isidentifier() and not CAPTION.fullmatch(name)
        if is_own and not (is_default and text_of(value)) and not holds_cases:
            found.update(params_of(name, value, is_case=False))
    return found


def cases_of(place: Place, values: dict[str, Any]) -> Params:
    """A case keeps its name when another is put before it, so its number is a last resort."""
    cases = {name: params_of(name, values.get(name), is_case=True) for name in place.loop_variables}
    for counter, items in place.counters.items():
        if any(cases.get(item) for item in items):
            cases.pop(counter, None)
    return {name: text for case in cases.values() for name, text in case.items()}


def params_in(frame: FrameType, place: Place) -> Params:
    code, values = frame.f_code, frame.f_locals
    found = {**arguments_of(frame, place, values), **cases_of(place, values)}
    # That was a copy, which the frame keeps. It would hold tensors that the script has let go.
    if sys.version_info < (3, 13) and code.co_flags & inspect.CO_OPTIMIZED:
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            values.pop(name, None)
    return found


@dataclass
class CallSite:
    function: str = ""
    params: Params = field(default_factory=dict)
    is_guarded: bool = False  # The script is ready for the helper to raise.

    def add_outer(self, params: Params) -> None:
        """They go last, where a narrow table cuts them. A word that is passed down under another
        name is there already."""
        words = {text for text in self.params.values() if text.isidentifier()} - {"True", "False"}
        for name, text in params.items():
            while self.params.get(name, text) != text:
                name += "'"
            if text not in words and len(self.params) < MOST_PARAMS:
                self.params[name] = text


def find_call_site(start_folder: str) -> CallSite:
    """`start_folder` is where the process started, from which an old Python names its script."""
    site, outermost = CallSite(), ""
    for frame in calling_frames():
        code = frame.f_code
        if LIBRARY.search(code.co_filename) and frame.f_globals.get("__name__") != "__main__":
            continue
        place = place_at(os.path.join(start_folder, code.co_filename), frame.f_lineno)
        site.add_outer(params_in(frame, place))
        site.is_guarded |= place.is_guarded
        outermost = os.path.splitext(os.path.basename(code.co_filename))[0]
        if not site.function and (code.co_name == "<module>" or code.co_name[0] != "<"):
            site.function = outermost if code.co_name == "<module>" else code.co_name
    site.function = site.function or outermost
    return site
