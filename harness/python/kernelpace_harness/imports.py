"""Acting on a library that the tests import."""
from __future__ import annotations

import importlib.util
import sys
from typing import Any, Callable


class ImportWatcher:
    """Calls a function with a module as soon as that is imported, and imports none itself."""

    def __init__(self, name: str, then: Callable[[Any], None]) -> None:
        self.name, self.then = name, then
        self.loader: Any = None
        self.is_finding = False

    def start(self) -> None:
        if sys.modules.get(self.name):
            self.then(sys.modules[self.name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self.name or self.is_finding:
            return None
        self.is_finding = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.is_finding = False
        if spec and spec.loader:
            self.loader, spec.loader = spec.loader, self
        return spec

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.then(module)
