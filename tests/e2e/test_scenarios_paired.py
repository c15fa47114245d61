"""Ways in which benchmark services have failed their users, with paired evidence."""
import pytest

from noisy import noisy
from support import rows, statuses

pytestmark = pytest.mark.usefixtures("optimised")


def compare(repo, base, head, **options):
    repo.commit(noisy(**base))
    repo.commit(noisy(**{**base, **head}), branch="change")
    return repo.compare("main", "change", **options)


@pytest.mark.only_with_all
def test_noisy_benchmarks_fail_no_unchanged_pull_request(repo):
    timings = {f"noisy{i}": "1e6 * draw.lognormvariate(0, 0.3)" for i in range(10)}
    repo.commit(noisy(quiet="draw.gauss(1e6, 1e3)", **timings))
    noisy_statuses, changes = [], set()
    for number in range(3):
        repo.commit({"notes.txt": str(number)}, branch="change")
        report = repo.compare("main", "change")
        found = statuses(report)
        assert (report["conclusion"], found.pop("quiet")) == ("neutral", "untouched")
        assert "too noisy to rule out a slowdown" in report["summary"]
        noisy_statuses += found.values()
        changes.add(rows(report)["noisy0"]["change"])
    assert set(noisy_statuses) == {"inconclusive"}
    assert len(changes) == 3, "each pull request must have its own noise"


def test_processes_that_land_on_one_of_two_speeds_are_no_regression(repo):
    two_levels = (
        "{'samples': [level * draw.gauss(1, 1e-4)"
        " for level in [draw.choice([22.5e6, 25.5e6])] * 5]}"
    )
    timings = {f"step{i}": two_levels for i in range(100)}
    report = compare(repo, {"steady": "1e6", **timings}, {})
    assert report["conclusion"] == "pass"
    assert set(statuses(report).values()) == {"untouched", "inconclusive"}


def ticking(time_ns, jitter_ns, declared, tick_ns=1024, stamps="[0]"):
    ticks = f"round(draw.gauss({time_ns}, {jitter_ns}) / {tick_ns})"
    samples = f"[{ticks} * {tick_ns} + draw.choice({stamps}) for _ in 'abc']"
    return f"{{'samples': {samples}, 'device': 'gpu', 'resolution': {tick_ns if declared else 0}}}"


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("slowdown, status", [(1, "untouched"), (1.1, "regression")])
def test_a_coarse_clock_hides_no_tenth_and_invents_none(repo, declared, slowdown, status):
    def kernels(factor):
        return {
            "on_a_tick": ticking(20_480 * factor, 0, declared),
            "flickering": ticking(20_680 * factor, 200, declared),
            "fine": ticking(6_000 * factor, 20, declared, tick_ns=32),
        }

    report = compare(repo, kernels(1), kernels(slowdown), status=int(slowdown > 1))
    assert statuses(report) == {"on_a_tick": status, "flickering": status, "fine": status}
    assert report["conclusion"] == ("fail" if slowdown > 1 else "pass")


@pytest.mark.parametrize("declared", [True, False])
def test_sides_on_neighbouring_ticks_are_no_change(repo, declared):
    def kernels(nudge_ns):
        return {
            "steady": "1e6",
            "never_flickers": ticking(6_656 + 2 * nudge_ns, 0, declared),
            "mirrored": ticking(6_656 - 2 * nudge_ns, 0, declared),
            "bunched": ticking(6_656 + 2 * nudge_ns, 0, declared, stamps="[-32, 0, 32]"),
            "other_clock": ticking(10_250 + 3 * nudge_ns, 20, declared, tick_ns=500),
        }

    report = compare(repo, kernels(-10), kernels(10))
    assert report["cause_code"] == "too_noisy"  # One tick is 17% here.
    assert list(statuses(report).values()) == ["inconclusive"] * 4 + ["untouched"]


def test_a_fine_clock_is_known_from_the_suites_other_kernels(repo):
    def kernel(time_ns):
        return ticking(time_ns, 0, False, tick_ns=32)[:-1] + ", 'instrument': 'gpu_time'}"

    base = {"off_the_grid": kernel(6_656), "on_it_by_chance": kernel(20_480)}
    report = compare(repo, base, {"on_it_by_chance": kernel(21_504)}, status=1)
    assert statuses(report) == {"on_it_by_chance": "regression", "off_the_grid": "untouched"}


def test_a_step_that_no_clock_explains_is_a_change(repo):
    base = {"fine": "10_010", "short": "1000", "count": "{'value': 10_000, 'unit': 'calls'}"}
    head = {"fine": "10_510", "short": "2050", "count": "{'value': 10_500, 'unit': 'calls'}"}
    assert set(statuses(compare(repo, base, head, status=1)).values()) == {"regression"}


def test_a_metric_that_rises_while_the_time_falls_is_an_improvement(repo):
    row = "{{'value': draw.gauss({}, 1e4), 'metrics': {{'steps_per_s': {}}}}}".format
    report = compare(repo, {"simulate": row(2e6, 500)}, {"simulate": row(1.6e6, 625)})
    found = rows(report)["simulate"]
    assert (report["conclusion"], found["status"]) == ("pass", "improvement")
    assert found["metrics"] == {"base": {"steps_per_s": 500}, "head": {"steps_per_s": 625}}


def test_one_slower_benchmark_among_a_thousand_is_the_only_one_flagged(repo):
    timings = {f"case{i}": "draw.gauss(1e6, 1e4)" for i in range(1001)}
    report = compare(repo, timings, {"case617": "draw.gauss(1.05e6, 1e4)"}, status=1)
    worst = report["benchmarks"][0]
    assert (report["counts"]["regression"], report["counts"]["improvement"]) == (1, 0)
    assert worst["name"] == "case617" and report["counts"]["untouched"] >= 995
    assert worst["interval"][0] < 1 / 1.05 - 1 < worst["interval"][1]


def test_a_first_pull_request_with_no_settings_gets_a_useful_verdict(repo):
    files = noisy(kept="draw.gauss(1e6, 5e3)", slowed="draw.gauss(1e6, 5e3)")
    del files["kernelpace.yml"]
    repo.commit(files)
    repo.commit(noisy(kept="draw.gauss(1e6, 5e3)", slowed="draw.gauss(1.1e6, 5e3)"), branch="first")
    report = repo.compare("main", "first", status=1)
    assert statuses(report) == {"slowed": "regression", "kept": "untouched"}
    assert report["warnings"] == []


def test_a_gross_change_is_settled_in_few_pairs(repo):
    report = compare(repo, {"a": "draw.gauss(1e6, 5e4)"}, {"a": "draw.gauss(1e7, 5e5)"}, status=1)
    assert (rows(report)["a"]["pairs"], report["warnings"]) == (7, [])
