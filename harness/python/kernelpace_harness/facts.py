"""What a Python process says of itself: its libraries, its GPU, and whose code it imported."""
from __future__ import annotations

import glob
import os
import platform
import sys
from pathlib import Path

from .autotuning import TritonChoices
from .fallback import MissingGpu
from .imports import ImportWatcher

PACKAGE_FOLDERS = [".", "src", "lib", "python", "*/src", "*/python", "packages/*", "packages/*/src"]
FOREIGN_FOLDERS = {"third_party", "3rdparty", "vendor", "external", "extern"}


def own_modules(checkout: Path) -> set[str]:
    """The names under which the repository's code is imported."""
    names = {path.stem for folder in (".", "src") for path in (checkout / folder).glob("*.py")}
    for folder in PACKAGE_FOLDERS:
        # Path.glob would list each folder, which would then seem to be an input.
        for path in map(Path, glob.glob(f"{glob.escape(str(checkout))}/{folder}/*/__init__.py")):
            is_top = not (path.parent.parent / "__init__.py").exists()
            if is_top and FOREIGN_FOLDERS.isdisjoint(path.relative_to(checkout).parts):
                names.add(path.parent.name)
    return names - set(getattr(sys, "stdlib_module_names", ())) - {"__main__", "conftest", "setup"}


class Facts:
    """Make it before the benchmarks are imported."""

    def __init__(self, checkout: str) -> None:
        self.checkout = Path(checkout).resolve()
        self.own_modules = own_modules(self.checkout)
        self.missing_gpu, self.triton_choices = MissingGpu(), TritonChoices()
        ImportWatcher("torch", self.missing_gpu.watch_torch).start()
        ImportWatcher("cupy_backends.cuda.api.runtime", self.missing_gpu.watch_cupy).start()
        ImportWatcher("triton.runtime.autotuner", self.triton_choices.watch).start()

    def imported(self) -> dict[str, Path]:
        files = {
            name: getattr(sys.modules.get(name), "__file__", None) for name in self.own_modules
        }
        return {name: Path(file).resolve() for name, file in files.items() if file}

    def misplaced(self) -> str | None:
        """Both sides would measure the same code, and every change would pass."""
        for name, path in self.imported().items():
            if self.checkout.parent not in path.parents:
                return (
                    f"{name} was imported from {path}, and not from this side's checkout. Put the "
                    "checkout first on PYTHONPATH, or have the build install it into a venv of "
                    "its own (python3 -m venv --system-site-packages .venv)"
                )
        return None

    def environment(self) -> dict[str, str | None]:
        facts: dict[str, str | None] = {"lib.python": platform.python_version()}
        facts["cuda.unusable"] = self.missing_gpu.reason()
        for name in {"torch", "cupy", "jax", "triton", "numpy"} - self.own_modules:
            facts[f"lib.{name}"] = getattr(sys.modules.get(name), "__version__", None)
        for name, path in self.imported().items():
            facts[f"build.python.{name}"] = os.path.relpath(path, self.checkout)
        torch = sys.modules.get("torch")
        if torch and torch.cuda.is_initialized():
            facts["gpu.name"] = torch.cuda.get_device_name()
            facts["cuda.runtime"] = torch.version.cuda
        return {**facts, **self.triton_choices.used}
