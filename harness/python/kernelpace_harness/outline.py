"""A Python file as the parts that can change: its functions, its imports, and all the rest."""
from __future__ import annotations

import ast
import hashlib
import os
import re
from dataclasses import dataclass, field
from typing import Iterator

# The name of the part that is all the rest. It runs when the module is imported.
MODULE = "<module>"
IMPORT = "import "
# Builds write these, with the commit in them.
VERSION_FILES = {"_version.py", "version.py", "__version__.py", "_version_meson.py"}
# With only these decorators, a function runs whenever it is called.
PLAIN = re.compile(
    r"(abc\.|typing\.|functools\.|pytest\.)?(staticmethod|classmethod|property|\w+\.setter"
    r"|abstractmethod|overload|override|final|wraps|fixture|mark\.\w+)"
)
# What remembers a function's results, or compiles it with what it calls.
REMEMBERING = re.compile(r"cache|memo|jit|compile|script|trace|vectorize|fuse|tune|kernel", re.I)


@dataclass
class Function:
    name: str
    qualified_name: str
    lines: range
    mentions: set[str]
    decorators: list[str]
    keeps_results: bool  # In a variable that outlasts the call.

    def may_run_unseen(self) -> bool:
        """A cache or a compiler may stand in for it, so that calling it does not enter it."""
        return not all(PLAIN.fullmatch(name) for name in self.decorators)

    def remembers(self) -> bool:
        return self.keeps_results or any(REMEMBERING.search(name) for name in self.decorators)


@dataclass
class Statement:
    """One that runs on import, such as `fast = jit(blur)`."""

    binds: set[str]
    mentions: set[str]

    def remembers(self) -> bool:
        return any(REMEMBERING.search(name) for name in self.mentions - self.binds)


def names_in(*nodes: ast.AST) -> set[str]:
    found = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, (ast.Name, ast.Attribute)):
            found.add(node.id if isinstance(node, ast.Name) else node.attr)
        elif isinstance(node, ast.alias):
            found.add(node.name)
    return found


def keeps_results(function: ast.AST) -> bool:
    """Whether it assigns to a global, or into a table that it did not make or get."""
    nodes = list(ast.walk(function))
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    own = {node.id for node in stored if isinstance(node, ast.Name)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    methods = [node for node in nodes if isinstance(node, ast.Attribute)]
    tables = [node.value for node in stored if isinstance(node, ast.Subscript)]
    tables += [node.value for node in methods if node.attr == "setdefault"]
    fills_table = any(dotted(table) not in own for table in tables)
    return fills_table or any(isinstance(node, (ast.Global, ast.Nonlocal)) for node in nodes)


def dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Call):
        return dotted(node.func)
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@dataclass
class Outline:
    functions: list[Function] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # Each part's syntax tree.

    @staticmethod
    def of_file(path: str) -> Outline:
        """Raises OSError, SyntaxError or ValueError."""
        with open(path, "rb") as file:
            tree = ast.parse(file.read())
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and os.path.basename(path) in VERSION_FILES:
                node.value = None
            if isinstance(node, ast.Tuple) and os.path.basename(path) in VERSION_FILES:
                node.elts = []
        outline = Outline()
        tree.body = list(outline.take_parts(tree.body, ""))
        outline.texts[MODULE] = ast.dump(tree)
        return outline

    def hashes(self) -> dict[str, str]:
        return {
            name: hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
            for name, text in self.texts.items()
        }

    def add_text(self, name: str, text: str) -> None:
        self.texts[name] = self.texts.get(name, "") + text

    def add_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, prefix: str) -> None:
        first = min(part.lineno for part in (node, *node.decorator_list))
        lines = range(first, (node.end_lineno or first) + 1)
        decorators = [dotted(decorator) for decorator in node.decorator_list]
        name, mentions = node.name, names_in(node)
        self.functions.append(
            Function(name, prefix + name, lines, mentions, decorators, keeps_results(node))
        )
        node.body = [statement for statement in node.body if not is_docstring(statement)]
        self.add_text(prefix + node.name, ast.dump(node))

    def add_import(self, node: ast.Import | ast.ImportFrom) -> None:
        source = f"{node.level} {node.module}" if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            name = alias.asname or alias.name
            self.add_text(IMPORT + name, f"{source} {alias.name}")
            if alias.asname:
                self.statements.append(Statement({name}, {alias.name}))

    def take_parts(self, body: list[ast.stmt], prefix: str) -> Iterator[ast.stmt]:
        """Gives what is left of the statements without their functions and imports."""
        for node in body:
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                self.add_function(node, prefix)
            elif isinstance(node, (ast.Import, ast.ImportFrom)) and node.names[0].name != "*":
                self.add_import(node)
            elif isinstance(node, (ast.ClassDef, ast.If, ast.Try, ast.With)):
                inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
                for holder in (node, *getattr(node, "handlers", ())):
                    for block in ("body", "orelse", "finalbody"):
                        rest = self.take_parts(getattr(holder, block, []), inner)
                        setattr(holder, block, list(rest))
                yield node
            elif not is_docstring(node):
                targets = getattr(node, "targets", None) or [getattr(node, "target", ast.Pass())]
                self.statements.append(Statement(names_in(*targets), names_in(node)))
                yield node
