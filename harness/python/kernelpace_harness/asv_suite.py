"""Finding the benchmarks of an asv suite, under the names that asv gives them."""
from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import itertools
import json
import pkgutil
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

CONFIG_NAMES = ("asv.conf.json", "asv.conf.jsonc")
# Each kind is also written as in TimeSuite or PeakMem_sum.
KINDS = ("Time", "Timeraw", "PeakMem", "Mem", "Track")
JSON_STRING = r'("(?:\\.|[^"\\])*")'


class BadSuite(Exception):
    pass


def without_comments(text: str) -> str:
    """As JSON: with no comments, and no comma before a closing bracket. Lines stay in place."""
    comments = re.compile(JSON_STRING + r"|//[^\n]*|/\*.*?\*/", re.S)
    text = comments.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return re.sub(JSON_STRING + r"|,(?=\s*[\]}])", lambda found: found[1] or "", text)


def benchmark_folder(config: str | None) -> Path:
    found = [config] if config else [name for name in CONFIG_NAMES if Path(name).exists()]
    if not found:
        raise BadSuite("there is no asv.conf.json here; give its path in `run`, after the Python")
    path = Path(found[0])
    try:
        settings = json.loads(without_comments(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise BadSuite(f"cannot read {path}: {error}") from None
    name = settings.get("benchmark_dir", "benchmarks") if isinstance(settings, dict) else None
    if not isinstance(name, str) or not (path.parent / name).is_dir():
        raise BadSuite(f"the benchmark_dir of {path}, {name!r}, is not a folder")
    return (path.parent / name).resolve()


def import_package(folder: Path) -> ModuleType:
    """Its parent stays off the path, where it could hide the project's installed build."""
    spec = importlib.machinery.PathFinder.find_spec(folder.name, [str(folder.parent)])
    if not spec:
        raise BadSuite(f"{folder.name} cannot be imported")
    spec.submodule_search_locations = [str(folder)]
    package = sys.modules[folder.name] = importlib.util.module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(package)
    return package


def modules_in(module: ModuleType) -> Iterator[ModuleType]:
    yield module
    for inner in pkgutil.iter_modules(getattr(module, "__path__", []), module.__name__ + "."):
        yield from modules_in(importlib.import_module(inner.name))


class Sources:
    """A benchmark's function, a fresh instance of its class, and its module. The first that has an
    attribute decides it."""

    def __init__(self, module: ModuleType, owner: type | None, name: str) -> None:
        holders = [owner(), module] if owner else [module]
        self.function = getattr(holders[0], name)
        self.all = [self.function, *holders]

    def get(self, name: str, default: Any = None) -> Any:
        found = (getattr(source, name, None) for source in self.all)
        return next((value for value in found if value is not None), default)

    def each(self, name: str) -> list[Any]:
        """In any case of letters, as in setUp."""
        keys = [(source, key) for source in self.all for key in dir(source) if key.lower() == name]
        return [getattr(source, key) for source, key in keys if getattr(source, key) is not None]


@dataclass
class Case:
    """One benchmark, with one value of each parameter."""

    name: str
    group: str
    kind: str
    params: dict[str, str]
    values: tuple[Any, ...]
    home: tuple[ModuleType, type | None, str]  # For Sources.


def kind_of(name: str) -> str | None:
    fitting = (kind for kind in KINDS if re.match(f"{kind}[A-Z_].|{kind.lower()}_.", name))
    return next(fitting, None)


def texts_of(values: list[Any]) -> list[str]:
    texts = [re.sub(r" at 0x[0-9a-fA-F]+>", ">", repr(value)) for value in values]
    return [
        f"{text} ({texts[:place].count(text)})" if texts.count(text) > 1 else text
        for place, text in enumerate(texts)
    ]


def cases_of(module: ModuleType, owner: type | None, attribute: str, given: Any) -> Iterator[Case]:
    own_name = getattr(given, "benchmark_name", None)
    kind = kind_of(own_name.rpartition(".")[2] if own_name else attribute)
    if not kind or getattr(given, "skip_benchmark", False):
        return
    path = [owner.__name__, attribute] if owner else [given.__name__]
    group = own_name or ".".join(module.__name__.split(".")[1:] + path)
    sources = Sources(module, owner, attribute)
    axes = list(sources.get("params", []))
    axes = [axes] if axes and not isinstance(axes[0], (tuple, list)) else list(map(list, axes))
    names = [str(name) for name in sources.get("param_names", [])]
    names += [f"param{place + 1}" for place in range(len(names), len(axes))]
    for texts, values in zip(itertools.product(*map(texts_of, axes)), itertools.product(*axes)):
        name = f"{group}({', '.join(texts)})" if axes else group
        yield Case(name, group, kind, dict(zip(names, texts)), values, (module, owner, attribute))


def find_cases(folder: Path) -> dict[str, Case]:
    found: list[Case] = []
    for module in modules_in(import_package(folder)):
        public = {name: value for name, value in vars(module).items() if name[0] != "_"}
        for name, value in public.items():
            if inspect.isfunction(value):
                found += cases_of(module, None, name, value)
            elif inspect.isclass(value) and not inspect.isabstract(value):
                for attribute, member in inspect.getmembers(value):
                    if inspect.isfunction(member) or inspect.ismethod(member):
                        found += cases_of(module, value, attribute, member)
    if not found:
        raise BadSuite(f"{folder.name} has no function or method named time_, peakmem_ or track_")
    return {case.name: case for case in found}
