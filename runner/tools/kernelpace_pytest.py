"""The plugin with which kernelpace drives pytest-benchmark. It needs pytest 7 or later.

pytest.c writes the order that it follows. Each test's result is added to a journal as the test
ends, so that a crash loses no other. pytest-benchmark's own JSON would not do: it leaves out a test
that raises, shows one that fails after its timing as healthy, and is written only at the end.
"""
from __future__ import annotations

import contextlib
import copy
import ctypes
import functools
import importlib.util
import itertools
import json
import math
import os
import platform
import sys
from pathlib import Path
from typing import Any, Callable, Generator, Iterator

import pytest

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


class CudaDriver:
    """libcuda, once the tests have loaded it. Nothing here starts CUDA or makes a context."""

    def __init__(self) -> None:
        self.library: ctypes.CDLL | None = None

    def find(self) -> bool:
        """True if it was loaded since the last look."""
        if self.library:
            return False
        with contextlib.suppress(OSError):
            self.library = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
        return self.library is not None

    def call(self, name: str, *args: Any) -> None:
        assert self.library
        code = getattr(self.library, name)(*args)
        if code:
            text = ctypes.c_char_p()
            self.library.cuGetErrorString(code, ctypes.byref(text))
            raise RuntimeError(f"CUDA error {code} in {name}: {(text.value or b'?').decode()}")

    def devices_in_use(self) -> Iterator[ctypes.c_int]:
        """Those whose primary context is active. Before cuInit, cuDeviceGet finds none."""
        for ordinal in itertools.count():
            device, flags, active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
            if not self.library or self.library.cuDeviceGet(ctypes.byref(device), ordinal):
                return
            state = ctypes.byref(flags), ctypes.byref(active)
            self.call("cuDevicePrimaryCtxGetState", device, *state)
            if active:
                yield device

    def synchronise(self) -> None:
        for device in self.devices_in_use():
            context = ctypes.c_void_p()
            self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            assert self.library
            try:
                self.call("cuCtxPushCurrent_v2", context)
                try:
                    self.call("cuCtxSynchronize")
                finally:
                    self.library.cuCtxPopCurrent_v2(ctypes.byref(context))
            finally:
                self.library.cuDevicePrimaryCtxRelease_v2(device)


def jax_backends() -> dict[str, Any]:
    """Those that the tests have started, by platform."""
    bridge = sys.modules.get("jax._src.xla_bridge")
    return dict(getattr(bridge, "_backends", {}))


@functools.lru_cache(maxsize=None)
def jax_marker(device: Any) -> Callable[[], Any]:
    """A tiny computation. A device works in order, so it ends after all that was launched before,
    including work whose result the benchmark has dropped, and which no live array shows."""
    jax = sys.modules["jax"]
    zero = jax.device_put(0, device)
    return functools.partial(jax.jit(lambda number: number + 1).lower(zero).compile(), zero)


def wait_for_jax_arrays() -> bool:
    """Transfers do not keep to a device's order. True if any array was not ready."""
    waited = False
    for backend in jax_backends().values():
        for array in backend.live_arrays():
            if not array.is_deleted() and not array.is_ready():
                array.block_until_ready()
                waited = True
    return waited


class WaitingTimer:
    """Waits for the GPU before it reads. Without that, a benchmark times the launch and not the
    work."""

    def __init__(self, timer: Callable[[], float], cuda: CudaDriver) -> None:
        self.timer, self.cuda = timer, cuda
        self.readings, self.searching_s = 0, 0.0

    def synchronise(self) -> None:
        torch = sys.modules.get("torch")
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize()
        for backend in jax_backends().values():
            for device in backend.local_devices():
                jax_marker(device)().block_until_ready()
        self.cuda.synchronise()

    def __call__(self) -> float:
        self.synchronise()
        before_search = self.timer()
        self.readings += 1
        # Each look for libcuda adds lines to the survey's trace of libraries.
        is_around_first_call = self.readings <= 2
        found_cuda = is_around_first_call and self.cuda.find()
        found_work = wait_for_jax_arrays() or found_cuda
        # This also puts its own code back in the CPU's caches, after a long search.
        self.synchronise()
        if found_work:
            return self.timer() - self.searching_s
        # A search takes over a microsecond for each live array, so one that finds nothing is left
        # out of the time.
        reading = before_search - self.searching_s
        self.searching_s += self.timer() - before_search
        return reading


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


class MissingGpu:
    """Notices a CUDA build that looked for a GPU and found none, as when it needs a newer driver.
    Its tests may then fall back to the CPU without a word."""

    # The runtime's codes for a driver that is missing, too old or not ready, and for no device.
    NO_GPU_ERRORS = {3, 34, 35, 46, 100, 802, 803, 804}

    def __init__(self) -> None:
        self.seen: str | None = None

    def watch_torch(self, torch: Any) -> None:
        native: Any = getattr(torch, "_C", None)
        if not hasattr(native, "_cuda_getDeviceCount") or not torch.version.cuda:
            return
        count_devices, start = native._cuda_getDeviceCount, native._cuda_init
        reason = f"PyTorch {torch.__version__}, built for CUDA {torch.version.cuda}, found no GPU"

        def watched_count() -> Any:
            count = count_devices()
            if not count:
                self.seen = reason
            return count

        def watched_start() -> None:
            try:
                start()
            except RuntimeError as error:
                self.seen = f"{reason}: {error}"
                raise

        native._cuda_getDeviceCount, native._cuda_init = watched_count, watched_start

    def watch_cupy(self, runtime: Any) -> None:
        """However a test looks, the runtime's answer becomes this exception."""
        construct = runtime.CUDARuntimeError.__init__

        def watched(error: Exception, status: int) -> None:
            construct(error, status)
            if status in self.NO_GPU_ERRORS:
                self.seen = f"CuPy found no GPU: {error}"

        runtime.CUDARuntimeError.__init__ = watched

    @staticmethod
    def of_jax() -> str | None:
        backends = jax_backends()
        plugins = [name for name in list(sys.modules) if name.startswith("jax_plugins.")]
        if not backends or "cuda" in backends or not any("cuda" in name for name in plugins):
            return None
        if sys.modules["jax"].config.jax_platforms:  # It then uses just those, or raises.
            return None
        errors = getattr(sys.modules["jax._src.xla_bridge"], "_backend_errors", {})
        return f"JAX found no GPU: {errors.get('cuda', 'its CUDA plugin did not start')}"

    def reason(self) -> str | None:
        reason = os.environ.get("CUDA_VISIBLE_DEVICES") and (self.seen or self.of_jax())
        return " ".join(reason.split())[:300] if reason else None


def without_line_numbers(kernel: Any) -> Any:
    """A copy of a Triton kernel whose hash stays the same when it, or a function that it calls,
    moves within its file."""
    owner: Any = next(base for base in type(kernel).__mro__ if "cache_key" in vars(base))
    usual_key = vars(owner)["cache_key"]
    copies: dict[int, Any] = {}

    def key_of_copy(function: Any) -> Any:
        if id(function) not in copies:
            moved = copies[id(function)] = copy.copy(function)
            moved.hash, moved.starting_line_number = None, 0
        return usual_key.fget(copies[id(function)])

    # Hashing the original collects its callees' constants, which then enter the copy's hash.
    usual_key.fget(kernel)
    owner.cache_key = property(key_of_copy)
    try:
        key_of_copy(kernel)
    finally:
        owner.cache_key = usual_key
    return copies[id(kernel)]


class TritonChoices:
    """Has Triton store each choice of its autotuner under a name that is the same on both sides for
    the same kernel, so that runner/job/tuning.c can share it. Notes the choices that are used."""

    def __init__(self) -> None:
        self.used: dict[str, str] = {}

    def watch(self, module: Any) -> None:
        check_disk_cache: Any = getattr(module.Autotuner, "check_disk_cache", None)
        if not check_disk_cache:
            return

        def watched(tuner: Any, key: Any, configs: list[Any], tune: Callable[[], None]) -> Any:
            wrapped = kernel = tuner.fn
            while not isinstance(kernel, sys.modules["triton.runtime.jit"].JITFunction):
                kernel = kernel.fn

            def tune_the_original() -> None:
                tuner.fn = wrapped
                tune()

            tuner.fn = without_line_numbers(kernel)
            try:
                was_stored = check_disk_cache(tuner, key, configs, tune_the_original)
            finally:
                tuner.fn = wrapped
            lasts = key and not any(config.pre_hook for config in configs)
            if lasts:
                name = f"{kernel.__module__}.{kernel.__name__}({', '.join(map(str, key))})"
                self.used[f"tuning.{name[:200]}"] = str(tuner.cache[key])
            return was_stored

        module.Autotuner.check_disk_cache = watched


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


class Driver:
    def __init__(self, order: dict[str, Any], root: Path) -> None:
        self.output: str = order["output"]
        self.only_list: bool = order["only_list"]
        self.wanted: set[str] = set(order["wanted"])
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
