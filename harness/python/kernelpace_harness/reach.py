"""Whether the change can reach a benchmark. docs/reach.md has the rules, and their limits."""
from __future__ import annotations

import functools
import json
import os
import re
import sys

from .outline import IMPORT, MODULE, REMEMBERING, Function, Outline
from .tracing import Trace, Tracer

# An outline must fit on a line of the protocol.
MOST_OUTLINE_BYTES = 50000
MOST_FILES_SEARCHED = 500
WORD = re.compile(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}(?![a-z])")
# These compile functions from their source or bytecode, and then run them without entering them.
COMPILER = re.compile(r"/(torch/_dynamo/eval_frame|torch/jit/frontend|numba/core/dispatcher)\.py$")


@functools.lru_cache(maxsize=None)
def real_path(path: str) -> str:
    return os.path.realpath(path)


def package_of(path: str) -> str | None:
    """The folder of an installed package, for a file in one."""
    found = re.match(r".*/(site|dist)-packages/[^/]+", path)
    return found[0] if found else None


class Reach:
    """One side's view of the change. Tracing starts as this is made, and sees the imports."""

    def __init__(self, checkout: str) -> None:
        self.checkout = real_path(checkout)
        self.tracer, self.start_up = Tracer(), Trace()
        self.outlines: dict[str, Outline | None] = {}
        self.compared: dict[str, str] = {}  # The other side's outline of each file that differs.
        self.changed_files: set[str] = set()
        self.everything: str | None = None  # Why every benchmark is reached from now on.
        # By file, the functions that count as changed.
        self.changed: dict[str, list[Function]] = {}
        # The names of changed functions, and those through which one can work without being
        # entered, as behind a cache or a compiler. Whatever mentions the latter counts as changed.
        self.changed_names: set[str] = set()
        self.hiding_names: set[str] = set()
        self.searched: dict[str, int] = {}  # By file, how many such names there were then.
        self.followed_at = 0, 0  # How many modules and changed files there were then.
        self.tracer.start(self.start_up)

    def shown(self, path: str) -> str:
        return os.path.relpath(path, self.checkout)

    def loaded_files(self) -> set[str]:
        modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        files = {module.get("__file__") for module in modules}
        files |= {code.co_filename for code in self.start_up.codes.values()}
        return {real_path(file) for file in files if isinstance(file, str) and file.endswith(".py")}

    def outline(self, path: str) -> Outline | None:
        if path not in self.outlines:
            try:
                self.outlines[path] = Outline.of_file(path)
            except (OSError, SyntaxError, ValueError, RecursionError):
                self.outlines[path] = None
        return self.outlines[path]

    def describe(self, path: str) -> str:
        """For the other side's `compare`."""
        outline = self.outline(real_path(path))
        is_loaded = real_path(path) in self.loaded_files()
        text = json.dumps([is_loaded, outline.hashes() if outline else {}])
        return text if len(text) < MOST_OUTLINE_BYTES else json.dumps([is_loaded, {}])

    def compare(self, path: str, other_side: str) -> set[str]:
        """Takes in a file that differs. Gives words for what has changed in it."""
        self.compared[path] = other_side
        is_loaded, ours = json.loads(self.describe(path))
        is_loaded_there, theirs = json.loads(other_side)
        path = real_path(path)
        outline = self.outline(path)
        parts = {name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)}
        if not (is_loaded or is_loaded_there):
            self.everything = f"{self.shown(path)}, which is read but not imported"
        elif not outline or not ours or not theirs or MODULE in parts:
            self.everything = f"the code that runs when {self.shown(path)} is imported"
        else:
            self.changed_files.add(path)
            self.take_parts(path, outline, parts, on_both=set(ours) & set(theirs))
        words = {word.lower() for name in parts for word in WORD.findall(name)}
        return words - {"import", "module", "test", "init", "get", "set"}

    def take_parts(self, path: str, outline: Outline, parts: set[str], on_both: set[str]) -> None:
        imports = {name for name in parts if name.startswith(IMPORT)}
        bound = {name: name[len(IMPORT):].partition(".")[0] for name in imports}
        # Other files may take a name from this one. A new name is of use only in this one.
        self.hiding_names |= {bound[name] for name in imports & on_both}
        if any(statement.mentions & set(bound.values()) for statement in outline.statements):
            self.everything = f"the imports of {self.shown(path)}"
        for function in outline.functions:
            if function.qualified_name in parts or function.mentions & set(bound.values()):
                self.count_as_changed(path, function, hides=function.may_run_unseen())

    def count_as_changed(self, path: str, function: Function, hides: bool) -> None:
        if function not in self.changed.setdefault(path, []):
            self.changed[path].append(function)
        self.changed_names.add(function.name)
        if hides:
            self.hiding_names.add(function.name)

    def search_file(self, path: str) -> None:
        names = self.changed_names | self.hiding_names
        if path not in self.outlines:
            with open(path, encoding="utf-8", errors="replace") as file:
                text = file.read()
            may_remember = REMEMBERING.search(text) or "global " in text
            if not any(name in text for name in (names if may_remember else self.hiding_names)):
                return
        outline = self.outline(path) or Outline()
        for function in outline.functions:
            if function.mentions & self.hiding_names:
                self.count_as_changed(path, function, hides=function.may_run_unseen())
            elif function.mentions & names and function.remembers():
                self.count_as_changed(path, function, hides=function.may_run_unseen())
        for statement in outline.statements:
            used = statement.mentions - statement.binds
            if used & self.hiding_names or (used & names and statement.remembers()):
                self.hiding_names |= statement.binds
                if not statement.binds:
                    self.everything = f"what {self.shown(path)} does with changed code on import"

    def follow_names(self) -> None:
        """Searches the project's loaded files until no more functions count as changed."""
        packages = {None, *map(package_of, self.changed_files)}
        side_folder = os.path.dirname(self.checkout) + "/"
        own = [path for path in self.loaded_files() if path.startswith(side_folder)]
        own = [path for path in own if package_of(path) in packages and os.path.isfile(path)]
        while not self.everything:
            count = len(self.changed_names) + len(self.hiding_names)
            stale = [path for path in own if self.searched.get(path, 0) < count]
            if not stale:
                return
            for path in stale:
                self.searched[path] = count
                self.search_file(path)
            if len(self.outlines) > MOST_FILES_SEARCHED:
                self.everything = "changed functions whose names are in too many files"

    def entered_change(self, trace: Trace, sees_compilers: bool = True) -> str | None:
        for code in trace.functions():
            path = real_path(code.co_filename)
            if sees_compilers and (compiler := COMPILER.search(path)):
                return f"code that {compiler[1].partition('/')[0]} compiles"
            for function in self.changed.get(path, ()):
                if code.co_firstlineno in function.lines:
                    return f"{function.qualified_name} in {self.shown(path)}"
        return None

    def why_reached(self, trace: Trace) -> str | None:
        """None if nothing that the trace or the imports entered has changed."""
        state = len(sys.modules), len(self.changed_files)
        if self.changed_files and state != self.followed_at:
            self.followed_at = state
            self.follow_names()
            on_import = self.entered_change(self.start_up, sees_compilers=False)
            self.everything = self.everything or (on_import and f"{on_import}, on import")
        if self.everything or not self.changed_files:
            return self.everything
        return self.entered_change(trace) or trace.blind_spot
