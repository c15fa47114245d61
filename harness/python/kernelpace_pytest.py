"""The plugin with which kernelpace drives pytest-benchmark. It needs pytest 7 or later.

pytest.c writes the order that it follows. Each test's result is added to a journal as the test
ends, so that a crash loses no other. pytest-benchmark's own JSON would not do: it leaves out a test
that raises, shows one that fails after its timing as healthy, and is written only at the end.
"""
from __future__ import annotations

import json
import math
import os
import platform
import sys
from pathlib import Path
from typing import Any, Generator

import pytest

from kernelpace_harness.autotuning import TritonChoices
from kernelpace_harness.fallback import MissingGpu
from kernelpace_harness.imports import ImportWatcher
from kernelpace_harness.waiting import CudaDriver, WaitingTimer

SHORT_RUN = [
    "--benchmark-enable",
    "--benchmark-only",
    # A round is long enough to hide the timer's own cost, which includes a synchronise.
    "--benchmark-min-time=0.0005",
    "--benchmark-max-time=0.01",
    "--benchmark-min-rounds=3",
    # Or the first call, which may compile, would decide how many calls a round has.
    "--benchmark-warmup=on",
    "--benchmark-warmup-iterations=1",
    "--maxfail=0",
    "--no-header",  # Some projects spend seconds on describing the machine there.
]
# These plugins disable or distort timing.
SWITCHED_OFF = {"xdist": "--numprocesses=0", "pytest_cov": "--no-cov"}
PACKAGE_FOLDERS = [".", "src", "lib", "python", "*/src", "*/python", "packages/*", "packages/*/src"]
FOREIGN_FOLDERS = {"third_party", "3rdparty", "vendor", "external", "extern"}

# These start with the plugin, as a conftest.py is imported before pytest is configured.
missing_gpu, triton_choices = MissingGpu(), TritonChoices()
ImportWatcher("torch", missing_gpu.watch_torch).start()
ImportWatcher("cupy_backends.cuda.api.runtime", missing_gpu.watch_cupy).start()
ImportWatcher("triton.runtime.autotuner", triton_choices.watch).start()


def own_modules(checkout: Path) -> set[str]:
    """The names under which the repository's code is imported."""
    names = {path.stem for folder in (".", "src") for path in (checkout / folder).glob("*.py")}
    for folder in PACKAGE_FOLDERS:
        for path in checkout.glob(f"{folder}/*/__init__.py"):
            is_top = not (path.parent.parent / "__init__.py").exists()
            if is_top and FOREIGN_FOLDERS.isdisjoint(path.relative_to(checkout).parts):
                names.add(path.parent.name)
    return names - set(getattr(sys, "stdlib_module_names", ())) - {"__main__", "conftest", "setup"}


def plain(value: Any) -> Any:
    if isinstance(value, (str, bool, int)) or isinstance(value, float) and math.isfinite(value):
        return value
    text = getattr(value, "__name__", None) or repr(value)
    return None if " at 0x" in text or len(text) > 200 else text


def reason_of(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2]
    crash = getattr(report.longrepr, "reprcrash", None)
    return f"{crash.message} (line {crash.lineno})" if crash else report.longreprtext[-1500:]


def agree_on_batch(fixture: Any, other_side: int) -> None:
    """A round shares one synchronise among its calls, so unequal rounds would show as a change.
    This takes the other side's number of calls, unless the speeds are far apart."""
    calibrate = fixture._calibrate_timer

    def calibrate_to_agree(runner: Any) -> tuple[float, int, range]:
        duration, wish, _ = calibrate(runner)
        calls = other_side if wish / 4 <= other_side <= wish * 4 else wish
        return duration * calls / wish, calls, range(calls)

    fixture._calibrate_timer = calibrate_to_agree


class Driver:
    def __init__(self, order: dict[str, Any], root: Path) -> None:
        self.output: str = order["output"]
        self.only_list: bool = order["only_list"]
        # Each test, with the calls in a round of the other side's; 0 if that has not run yet.
        self.wanted: dict[str, int] = order["wanted"]
        self.checkout = Path(order["checkout"]).resolve()
        self.own_modules = own_modules(self.checkout)
        self.files = {root / name.partition("::")[0] for name in self.wanted}
        if not all(path.is_file() for path in self.files):
            self.files = set()
        self.row: dict[str, Any] = {}
        self.found_tests = self.collection_failed = False
        self.cuda = CudaDriver()

    def write(self, rows: list[dict[str, Any]], **more: Any) -> None:
        entry = {"kernelpace": 1, "benchmarks": rows, **more}
        with open(self.output, "a", encoding="utf-8", errors="replace") as journal:
            journal.write(
                json.dumps(entry, ensure_ascii=False).replace("\\u0000", "\\ufffd") + "\n"
            )

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Importing the files that hold nothing wanted would cost every process time."""
        is_test = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        return True if self.files and is_test and collection_path not in self.files else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.collection_failed |= report.failed

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Ids as arguments would not narrow a folder, and an unknown one would be fatal."""
        items[:] = [item for item in items if "benchmark" in getattr(item, "fixturenames", ())]
        self.found_tests = bool(items)
        if self.only_list:
            self.write([{"name": item.nodeid, "status": "skipped"} for item in items])
            items.clear()
        elif self.wanted:
            items[:] = [item for item in items if item.nodeid in self.wanted]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        self.row = {
            "name": item.nodeid,
            "group": item.name.partition("[")[0],
            "params": {name: plain(value) for name, value in params.items()},
            "status": "skipped",
            "reason": "it did not call its benchmark fixture",
        }
        yield
        self.write([self.row], environment=self.environment(), misplaced=self.misplaced())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, Any, None]:
        # Wrapping the fixture's timer, rather than setting the default, also covers a marker's.
        fixture: Any = item.funcargs["benchmark"]
        fixture._timer = WaitingTimer(fixture._timer, self.cuda)
        # Finding it takes up to a second, and our rounds are far longer than any clock's tick.
        fixture._get_precision = lambda timer: 1e-7
        agree_on_batch(fixture, self.wanted.get(item.nodeid, 0))
        yield
        if getattr(fixture, "stats", None) and not fixture.has_error:
            numbers = {
                str(name): value
                for name, value in fixture.extra_info.items()
                if type(value) in (int, float) and math.isfinite(value)
            }
            self.row.update(status="ok", unit="s", samples=fixture.stats.stats.data)
            self.row.update(batch=fixture.stats.iterations, metrics=numbers)
            self.row["group"] = str(fixture.group or self.row["group"])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.outcome in ("failed", "skipped") and self.row["status"] != "failed":
            self.row.update(status=report.outcome, reason=reason_of(report))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A failure that has its row must not keep the rest of the user's command from running."""
        excused = {pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED}
        if self.found_tests or self.wanted:
            excused.add(pytest.ExitCode.NO_TESTS_COLLECTED)
        all_reported = session.exitstatus in excused and not self.collection_failed
        if all_reported:
            session.exitstatus = pytest.ExitCode.OK
        for name, choice in triton_choices.used.items():
            self.write([], environment={name: choice})
        # A file that found no GPU may have skipped all of its tests.
        facts = {"cuda.unusable": missing_gpu.reason()}
        self.write([], environment=facts, all_reported=all_reported)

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
        facts["cuda.unusable"] = missing_gpu.reason()
        for name in {"torch", "cupy", "jax", "triton", "numpy"} - self.own_modules:
            facts[f"lib.{name}"] = getattr(sys.modules.get(name), "__version__", None)
        for name, path in self.imported().items():
            facts[f"build.python.{name}"] = os.path.relpath(path, self.checkout)
        torch = sys.modules.get("torch")
        if torch and torch.cuda.is_initialized():
            facts["gpu.name"] = torch.cuda.get_device_name()
            facts["cuda.runtime"] = torch.version.cuda
        return facts


def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    has_plugin = early_config.pluginmanager.has_plugin
    if not has_plugin("benchmark") and not has_plugin("pytest_benchmark.plugin"):
        raise pytest.UsageError(f"pytest-benchmark is not installed for {sys.executable}")
    ours = SHORT_RUN + [flag for name, flag in SWITCHED_OFF.items() if has_plugin(name)]
    place = args.index("--") if "--" in args else len(args)
    args[place:place] = ours


def pytest_configure(config: pytest.Config) -> None:
    order = json.loads(Path(os.environ["KERNELPACE_PYTEST_ORDER"]).read_text(encoding="utf-8"))
    config.pluginmanager.register(Driver(order, config.rootpath), "kernelpace")
