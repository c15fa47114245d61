"""The plugin with which kernelpace drives the suites of pytest-benchmark and pytest-codspeed. It
needs pytest 7 or later.
"""
from __future__ import annotations

import contextlib
import functools
import inspect
import json
import math
import os
import sys
from pathlib import Path
from typing import Any, Callable, Generator, Iterator

import pytest

from kernelpace_harness import codspeed
from kernelpace_harness.journal import Journal
from kernelpace_harness.order import ORDER, Order
from kernelpace_harness.protocol import Benchmark, Outcome, Server, connect_or_exit
from kernelpace_harness.sampling import Sampler, Skipped, Workload
from kernelpace_harness.tracing import Trace

OUR_FLAGS = [
    "--maxfail=0",
    "--no-header",  # Some projects spend seconds on describing the machine there.
]
# These plugins disable or distort timing.
SWITCHED_OFF = {"xdist": "--numprocesses=0", "pytest_cov": "--no-cov"}
FIXTURES = MARKERS = ("benchmark", "codspeed_benchmark")


def plain(value: Any) -> str | None:
    """A parameter as text, unless that would differ from process to process."""
    if isinstance(value, str):
        return value[:200]
    if isinstance(value, (bool, int)):
        return json.dumps(value)
    if isinstance(value, float) and math.isfinite(value):
        return str(int(value) if value.is_integer() else float(value))
    text = getattr(value, "__name__", None) or repr(value)
    return None if " at 0x" in text or len(text) > 200 else text


def reason_of(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2]
    crash = getattr(report.longrepr, "reprcrash", None)
    return f"{crash.message} (line {crash.lineno})" if crash else report.longreprtext[-1500:]


def marker_of(item: pytest.Item) -> pytest.Mark | None:
    return next((mark for mark in item.iter_markers() if mark.name in MARKERS), None)


def is_timed(item: pytest.Item) -> bool:
    has_fixture = any(name in FIXTURES for name in getattr(item, "fixturenames", ()))
    return has_fixture or (isinstance(item, pytest.Function) and marker_of(item) is not None)


def describe(item: pytest.Item) -> Benchmark:
    given = item.callspec.params if hasattr(item, "callspec") else {}
    params = {name: text for name, value in given.items() if (text := plain(value)) is not None}
    marker = marker_of(item)
    group = marker and marker.kwargs.get("group")
    return Benchmark(item.nodeid, str(group or item.name.partition("[")[0]), params)


def take_over(fixture: Any, measure: Callable[[Workload], Sampler]) -> None:
    """Has the `benchmark` fixture time by our harness, with its own timer and settings."""

    def run(work: Workload) -> Any:
        work.timer, work.disable_gc = fixture._timer, fixture._disable_gc
        sampler = measure(work)
        stats = fixture._make_stats(sampler.batch)  # Tests may read them.
        for sample_ns in sampler.samples_ns or [sampler.call_ns]:
            stats.update(sample_ns * sampler.batch / 1e9)
        return sampler.result

    def usual(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return run(Workload(function, args, kwargs))

    def pedantic(target: Any, **given: Any) -> Any:
        work = Workload(target, tuple(given["args"]), given["kwargs"] or {}, given["setup"])
        work.clean_up, work.warm_up_rounds = given.get("teardown"), given["warmup_rounds"]
        work.batch, work.most_rounds = given["iterations"], given["rounds"]
        return run(work)

    fixture._raw, fixture._raw_pedantic = usual, pedantic


class Driver:
    """What the two ways of running share: choosing the tests, and running one of them."""

    def __init__(self, order: Order) -> None:
        self.wanted = order.wanted
        self.files: set[Path] = set()
        self.items: dict[str, pytest.Item] = {}
        self.outcome = Outcome()
        self.found_tests = self.collection_failed = self.all_reported = self.has_measured = False

    def measure(self, work: Workload) -> Sampler:
        raise NotImplementedError

    def run_tests(self) -> None:
        raise NotImplementedError

    def pytest_configure(self, config: pytest.Config) -> None:
        files = {config.rootpath / name.partition("::")[0] for name in self.wanted}
        self.files = files if all(path.is_file() for path in files) else set()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Importing the files that hold nothing wanted would cost every process time."""
        is_test = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        return True if self.files and is_test and collection_path not in self.files else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.collection_failed |= report.failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if self.collection_failed:
            return None  # pytest then says why, and fails.
        timed = [item for item in session.items if is_timed(item)]
        self.found_tests = bool(timed)
        # Ids as arguments would not narrow a folder, and an unknown one would be fatal.
        self.items = {it.nodeid: it for it in timed if not self.wanted or it.nodeid in self.wanted}
        self.run_tests()
        return True

    def run_test(self, name: str) -> Outcome:
        """The next test is not known, so shared fixtures stay until one comes that lacks them."""
        item: Any = self.items[name]
        self.outcome = Outcome("skipped", "it did not call its benchmark fixture")
        self.has_measured = False
        item.session._setupstate.teardown_exact(item)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        return self.outcome

    def measure_or_skip(self, work: Workload) -> Sampler:
        if self.has_measured:
            raise RuntimeError("a test can time only one thing")
        self.has_measured = True
        try:
            sampler = self.measure(work)
        except Skipped as reason:
            pytest.skip(str(reason))
        self.outcome = Outcome()
        return sampler

    @pytest.fixture
    def codspeed_benchmark(self) -> codspeed.Fixture:
        """It hides pytest-codspeed's, as this plugin is registered later."""
        return codspeed.Fixture(self.measure_or_skip)

    @contextlib.contextmanager
    def timing_whole(self, item: pytest.Function) -> Iterator[None]:
        """Around the bare function where that can be called, which leaves out pytest's hooks."""
        is_plain = type(item) is pytest.Function and not inspect.iscoroutinefunction(item.obj)
        name = "obj" if is_plain else "runtest"
        test, timer = getattr(item, name), codspeed.Fixture(self.measure_or_skip)
        setattr(item, name, functools.wraps(test)(functools.partial(timer, test)))
        try:
            yield
        finally:
            setattr(item, name, test)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, Any, None]:
        fixtures: list[Any] = [item.funcargs[name] for name in FIXTURES if name in item.funcargs]
        for fixture in fixtures:
            if hasattr(fixture, "_raw_pedantic"):
                take_over(fixture, self.measure_or_skip)
        with contextlib.nullcontext() if fixtures else self.timing_whole(item):
            yield
        for fixture in fixtures:
            for name, value in getattr(fixture, "extra_info", {}).items():
                if type(value) in (int, float) and math.isfinite(value):
                    self.outcome.metrics[str(name)] = value
            if getattr(fixture, "group", None):
                self.outcome.group = str(fixture.group)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.outcome in ("failed", "skipped") and self.outcome.status != "failed":
            self.outcome = Outcome(report.outcome, reason_of(report))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A failure that has its row must not keep the rest of the user's command from running."""
        excused = {pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED}
        if self.found_tests or self.wanted:
            excused.add(pytest.ExitCode.NO_TESTS_COLLECTED)
        self.all_reported = session.exitstatus in excused and not self.collection_failed
        if self.all_reported:
            session.exitstatus = pytest.ExitCode.OK


class LiveDriver(Driver):
    def __init__(self, order: Order, server: Server) -> None:
        super().__init__(order)
        self.server = server
        self.fixture_traces: dict[str, Trace] = {}
        self.fixture_names: list[str] = []

    def measure(self, work: Workload) -> Sampler:
        for name in self.fixture_names:
            self.server.trace.add(self.fixture_traces.get(name, Trace()))
        return self.server.measure(work)

    def run_tests(self) -> None:
        self.server.serve(map(describe, self.items.values()), self.run_test)

    def pytest_runtest_setup(self, item: pytest.Function) -> None:
        self.fixture_names = item.fixturenames

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """A shared fixture runs for its first test alone, but what it enters reaches them all."""
        with contextlib.ExitStack() as tracing:
            if fixturedef.scope != "function":
                trace = self.fixture_traces.setdefault(fixturedef.argname, Trace())
                tracing.enter_context(self.server.trace_apart(trace))
            yield


class LoneDriver(Driver):
    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self.journal = Journal(order)

    def measure(self, work: Workload) -> Sampler:
        return self.journal.measure(work)

    def run_tests(self) -> None:
        for item in self.items.values():
            self.journal.record(describe(item), self.run_test)

    def pytest_unconfigure(self) -> None:
        self.journal.close(self.all_reported)


def choose_driver() -> Driver:
    order = Order.read(os.environ[ORDER])
    if order.journal:
        return LoneDriver(order)
    return LiveDriver(order, Server(connect_or_exit(), order.checkout))


# It starts with the plugin, as other plugins and a conftest.py may import the code under test.
driver = choose_driver()
# As it starts, pytest-benchmark has git read the whole checkout, to name files that it may save.
# Every file would then seem to be an input.
with contextlib.suppress(ImportError):
    __import__("pytest_benchmark.utils").utils.get_tag = lambda *args: "kernelpace"


def has_pytest_benchmark(config: pytest.Config) -> bool:
    return any(map(config.pluginmanager.has_plugin, ("benchmark", "pytest_benchmark.plugin")))


def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    has_plugin = early_config.pluginmanager.has_plugin
    ours = OUR_FLAGS + [flag for name, flag in SWITCHED_OFF.items() if has_plugin(name)]
    if has_pytest_benchmark(early_config):
        ours.append("--benchmark-enable")
    elif not has_plugin("codspeed") and not has_plugin("pytest_codspeed.plugin"):
        raise pytest.UsageError(
            f"neither pytest-benchmark nor pytest-codspeed is installed for {sys.executable}"
        )
    place = args.index("--") if "--" in args else len(args)
    args[:place] = codspeed.switch_off(args[:place]) + ours


class SpareFixture:
    """Where pytest-benchmark is absent, `benchmark` is another name for pytest-codspeed's."""

    @pytest.fixture
    def benchmark(self, codspeed_benchmark: codspeed.Fixture) -> codspeed.Fixture:
        return codspeed_benchmark


def pytest_configure(config: pytest.Config) -> None:
    config.option.benchmark_skip = False
    for marker in MARKERS:
        config.addinivalue_line("markers", f"{marker}: time the test")
    config.pluginmanager.register(driver, "kernelpace")
    if not has_pytest_benchmark(config):
        config.pluginmanager.register(SpareFixture(), "kernelpace-fixture")
