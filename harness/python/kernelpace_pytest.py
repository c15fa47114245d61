"""The plugin with which kernelpace drives pytest-benchmark. It needs pytest 7 or later.

runner/tools/pytest.c writes the order that it follows. It serves the runner by the harness protocol
where it can. Else it runs alone, and adds each test's result to a journal as the test ends, so that
a crash loses no other.
"""
from __future__ import annotations

import contextlib
import json
import math
import os
import sys
from pathlib import Path
from typing import Any, Callable, Generator

import pytest

from kernelpace_harness.facts import Facts
from kernelpace_harness.protocol import Benchmark, Outcome, Server, connect
from kernelpace_harness.sampling import SLOW_NS, Sampler, Skipped, Workload
from kernelpace_harness.tracing import Trace
from kernelpace_harness.waiting import CudaDriver

OUR_FLAGS = [
    "--benchmark-enable",
    "--benchmark-only",
    "--maxfail=0",
    "--no-header",  # Some projects spend seconds on describing the machine there.
]
# These plugins disable or distort timing.
SWITCHED_OFF = {"xdist": "--numprocesses=0", "pytest_cov": "--no-cov"}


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


def describe(item: pytest.Item) -> Benchmark:
    given = item.callspec.params if hasattr(item, "callspec") else {}
    params = {name: text for name, value in given.items() if (text := plain(value)) is not None}
    marker = item.get_closest_marker("benchmark")
    group = marker and marker.kwargs.get("group")
    return Benchmark(item.nodeid, str(group or item.name.partition("[")[0]), params)


def take_over(fixture: Any, measure: Callable[[Workload], Sampler]) -> None:
    """Has the `benchmark` fixture time by our harness, with its own timer and settings."""

    def run(work: Workload) -> Any:
        work.timer, work.disable_gc = fixture._timer, fixture._disable_gc
        try:
            sampler = measure(work)
        except Skipped as reason:
            pytest.skip(str(reason))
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

    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        # Each test, with the other side's batch; 0 if that is not known.
        self.wanted: dict[str, int] = order["wanted"]
        self.files: set[Path] = set()
        self.items: dict[str, pytest.Item] = {}
        self.outcome = Outcome()
        self.found_tests = self.collection_failed = self.all_reported = False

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
        timed = [item for item in session.items if "benchmark" in getattr(item, "fixturenames", ())]
        self.found_tests = bool(timed)
        # Ids as arguments would not narrow a folder, and an unknown one would be fatal.
        self.items = {it.nodeid: it for it in timed if not self.wanted or it.nodeid in self.wanted}
        self.run_tests()
        return True

    def run_test(self, name: str) -> Outcome:
        """The next test is not known, so shared fixtures stay until one comes that lacks them."""
        item: Any = self.items[name]
        self.outcome = Outcome("skipped", "it did not call its benchmark fixture")
        item.session._setupstate.teardown_exact(item)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        return self.outcome

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, Any, None]:
        fixture: Any = item.funcargs["benchmark"]
        take_over(fixture, self.measure)
        yield
        if getattr(fixture, "stats", None) and not fixture.has_error:
            numbers = {
                str(name): value
                for name, value in fixture.extra_info.items()
                if type(value) in (int, float) and math.isfinite(value)
            }
            self.outcome = Outcome(metrics=numbers, group=fixture.group and str(fixture.group))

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
    def __init__(self, order: dict[str, Any], server: Server) -> None:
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
            if self.server.reach and fixturedef.scope != "function":
                trace = self.fixture_traces.setdefault(fixturedef.argname, Trace())
                tracing.enter_context(self.server.reach.tracer.apart(trace))
            yield


class LoneDriver(Driver):
    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__(order)
        self.facts, self.cuda = Facts(order["checkout"]), CudaDriver()
        self.row: dict[str, Any] = {}

    def write(self, rows: list[dict[str, Any]], **more: Any) -> None:
        entry = {"kernelpace": 1, "benchmarks": rows, **more}
        entry.update(environment=self.facts.environment(), misplaced=self.facts.misplaced())
        with open(self.order["output"], "a", encoding="utf-8", errors="replace") as journal:
            journal.write(
                json.dumps(entry, ensure_ascii=False).replace("\\u0000", "\\ufffd") + "\n"
            )

    def measure(self, work: Workload) -> Sampler:
        with contextlib.closing(Sampler(work, self.row["instrument"], self.cuda)) as sampler:
            sampler.warm_up(is_traced=False)
            plan = sampler.plan()
            if plan.is_guess and sampler.visit(1, 1)[0] < SLOW_NS:
                sampler.samples_ns.clear()
                plan = sampler.size()
            # A batch shares one synchronise among its calls, so unequal ones look like a change.
            theirs = self.wanted.get(self.row["name"], 0)
            batch = theirs if plan.batch / 4 <= theirs <= plan.batch * 4 else plan.batch
            # A slow call is made once, and a fast one as often as in a live pair.
            is_slow = SLOW_NS <= sampler.call_ns < math.inf
            if not sampler.samples_ns:
                sampler.visit(1 if is_slow else plan.samples * plan.visits, batch)
            self.row.update(samples=sampler.samples_ns, batch=batch, metrics=sampler.metrics())
            self.row["resolution"] = plan.tick_ns / batch
            return sampler

    def run_tests(self) -> None:
        for item in self.items.values():
            listed = describe(item)
            for instrument in self.order["instruments"]:
                self.row = {"name": listed.name, "instrument": instrument, "metrics": {}}
                is_run = not self.order["only_list"]
                outcome = self.run_test(listed.name) if is_run else Outcome("skipped", "not run")
                self.row.update(group=outcome.group or listed.group, params=listed.params)
                self.row.update(status=outcome.status, reason=outcome.reason or None)
                self.row["metrics"].update(outcome.metrics)
                self.write([self.row])

    def pytest_unconfigure(self) -> None:
        self.write([], all_reported=self.all_reported)


def choose_driver() -> Driver:
    order = json.loads(Path(os.environ["KERNELPACE_PYTEST_ORDER"]).read_text(encoding="utf-8"))
    if order["output"]:
        return LoneDriver(order)
    runner = connect()
    if not runner:
        sys.exit("the command did not pass the runner's socket on to pytest")
    return LiveDriver(order, Server(runner, order["checkout"]))


# It starts with the plugin, as other plugins and a conftest.py may import the code under test.
driver = choose_driver()
# As it starts, pytest-benchmark has git read the whole checkout, to name files that it may save.
# Every file would then seem to be an input.
with contextlib.suppress(ImportError):
    __import__("pytest_benchmark.utils").utils.get_tag = lambda *args: "kernelpace"


def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    has_plugin = early_config.pluginmanager.has_plugin
    if not has_plugin("benchmark") and not has_plugin("pytest_benchmark.plugin"):
        raise pytest.UsageError(f"pytest-benchmark is not installed for {sys.executable}")
    ours = OUR_FLAGS + [flag for name, flag in SWITCHED_OFF.items() if has_plugin(name)]
    place = args.index("--") if "--" in args else len(args)
    args[place:place] = ours


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(driver, "kernelpace")
