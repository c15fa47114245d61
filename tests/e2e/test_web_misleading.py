"""Reports and histories that could be taken for something that they are not."""
import pytest

from measured import finish_job, finish_next, paired
from support import (
    pull_event,
    push_event,
    request,
    result_file,
    scripted,
    sha,
    times,
    wait_for,
)

pytestmark = pytest.mark.usefixtures("optimised")
LIB = "/projects/lib"
DAY_S = 86400
OVERFLOWING = """
return [...document.querySelectorAll(".report-row td")]
  .filter((cell) => cell.scrollWidth > cell.clientWidth).map((cell) => cell.innerText)
"""


def upload_days(server, count, results_of, **query):
    for day in range(1, count + 1):
        server.upload(day, results_of(day), parent=day - 1, time=day * DAY_S, **query)


def test_a_run_of_two_chosen_commits_leaves_the_heads_own_verdict(page, server):
    server.call("PATCH", LIB, {"public": True})
    server.deliver("push", push_event(sha(1), sha(2)))
    finish_next(server, [paired("blur", 1000, 1)])
    finish_job(server, [paired("blur", 500, 2)], base=7)
    page.open(f"{LIB}/compare?head={sha(2)}").shows("Comparing")
    assert "pass" in page.texts(".report-summary h2")[0]
    assert sha(1)[:7] in page.texts(".heading")[0]
    assert "passing" in request(f"{server.url}{LIB}/badge.svg").text


def test_a_moved_branchs_tip_can_be_measured_and_an_expression_is_no_branch(
    page, server, repo, start_runner
):
    repo.commit(scripted(blur=100))
    repo.commit(times(blur=200))
    start_runner(server, "--no-sandbox")
    server.report(server.queue("main~1", "main"))
    assert list(server.get(f"{LIB}/refs").json["refs"]) == ["main"]
    repo.commit(times(blur=800))
    page.sign_in().open(f"{LIB}/compare?base=main~1&head=main").shows("2.00× slower")
    page.click("button", "Measure the tip")
    page.shows("4.00× slower")


def test_the_heading_names_the_base_though_one_testbed_has_none(page, server):
    server.upload(1, result_file(blur=100), testbed="old")
    for testbed in ("new", "old"):
        server.upload(2, result_file(blur=100), parent=1, testbed=testbed)
    page.sign_in().open(f"{LIB}/compare?head={sha(2)}").shows(f"with main {sha(1)[:7]}")


def test_the_headline_is_what_blocks(page, server):
    crashed = paired("crashed", 1000, 1)
    crashed["head"] = {**crashed["head"], "status": "failed", "reason": "a segfault"}
    first = finish_job(server, [crashed, paired("quick", 1000, 0.5)])
    page.sign_in().open(f"{LIB}/jobs/{first}").shows("a segfault")
    assert not page.texts(".report-impact")

    second = finish_job(server, [paired("known", 1000, 3), paired("news", 1000, 1.96)], 3, 4)
    server.post(f"{LIB}/acknowledgements", {"job": second, "name": "known", "reason": "r"})
    page.open(f"{LIB}/jobs/{second}")
    assert page.find(".report-impact")[0].text.split()[:5] == [
        *("1.96×", "slower", "Worst", "regression", "news")
    ]


def test_an_export_is_of_the_report_on_the_page(page, server):
    server.deliver("pull_request", pull_event(sha(1), sha(2)))
    finish_next(server, [paired("blur", 1000, 2)])
    page.sign_in().open(f"{LIB}/pulls/1")
    link = page.find("a[download]")[0].get_attribute("href").removeprefix(f"{server.url}/api/v1")
    later = pull_event(sha(1), sha(3), "synchronize", updated_at="2026-01-02T00:00:00Z")
    server.deliver("pull_request", later)
    waiting = server.get(link).text
    finish_next(server, [paired("other", 1000, 1)], head=3)
    assert "blur" in waiting and server.get(link).text == waiting


def test_an_old_value_does_not_pass_for_the_latest(page, server):
    server.upload(1, result_file(broken=111, gone=222, kept=333))
    server.upload(2, result_file(broken={"status": "failed", "reason": "no"}, kept=333), parent=1)
    page.sign_in().open(f"{LIB}/benchmarks").shows("333 ns")
    figures = [text.split()[-1] for text in page.texts(".benchmark-list .number")]
    assert figures == ["failed", "removed", "ns"]
    page.click("a", "broken")
    page.shows("It failed in the newest run")


def test_large_figures_are_scaled_and_keep_to_their_cells(page, server):
    def results(factor):
        units = {"GB/s": 2345.678912, "GFLOP/s": 987654.321, "bytes": 2**33, "widgets/s": 1e11 / 3}
        rows = [{"name": u, "unit": u, "value": v * factor} for u, v in units.items()]
        return {"kernelpace": 1, "benchmarks": rows}

    server.upload(1, results(1))
    server.upload(2, results(1.5), parent=1)
    page.sign_in().open(f"{LIB}/compare?head={sha(2)}").shows("2.35 TB/s")
    assert "988 TFLOP/s" in page.text and "8.59 GB" in page.text
    assert page.run(OVERFLOWING) == []
    page.look("report-units")


def test_a_filter_keeps_its_control_and_counts_follow_the_search(page, server):
    sigmas = {"blur a": "0.10000000149011612", "blur b": "0.5"}
    rows = [paired(name, 1000, 2, params={"sigma": sigma}) for name, sigma in sigmas.items()]
    job = finish_job(server, [*rows, paired("warp", 1000, 1, instrument="wall_time")])
    page.sign_in().open(f"{LIB}/jobs/{job}").shows("2 regressions")
    assert page.texts("[name='axis.sigma'] option") == ["any", "0.1", "0.5"]
    page.type("[type=search]", "warp")
    wait_for(lambda: page.texts(".report-counts button") == ["1\nuntouched"])
    page.open(f"{LIB}/jobs/{job}?axis.sigma=0.5&instrument=wall_time").shows("No benchmark fits")
    page.click("[name='axis.sigma'] option", "any")
    page.shows("warp")


def test_a_driver_is_named_at_its_own_step_and_not_at_the_next(page, server):
    def results(day):
        driver = {"gpu.name": "G", "gpu.driver": "560" if day >= 12 else "550"}
        return result_file(driver, code=200 if day >= 13 else 100, driver=150 if day >= 12 else 100)

    upload_days(server, 24, results)
    page.sign_in().open(LIB).shows("Change points on main")
    for selector in (".ranking li", ".change-points li"):
        blamed = {text.split()[0]: "550 → 560" in text for text in page.texts(selector)[:2]}
        assert blamed == {"code": False, "driver": True}


def test_a_benchmark_that_hops_between_two_levels_is_no_change_point(page, server):
    stays = [6, 2, 1, 3, 9, 7, 2, 1, 8, 2, 1, 8, 3, 1, 6]
    levels = [300 if hop % 2 else 100 for hop, days in enumerate(stays) for _ in range(days)]
    upload_days(
        server,
        len(levels),
        lambda day: result_file(copy=levels[day - 1], blur=130 if day > 30 else 100),
    )
    page.sign_in().open(LIB).shows("Change points on main")
    wait_for(lambda: page.texts(".change-points .name"))
    assert page.texts(".change-points .name") == ["blur"]


def test_a_change_point_at_the_edge_of_a_page_of_history_is_kept(page, server):
    upload_days(server, 24, lambda day: result_file(blur=200 if day > 12 else 100))
    page.sign_in().open(f"{LIB}/history?benchmark=blur&limit=12").click("button", "Load older")
    page.shows("24 commits")
    assert len(page.texts(".history-marks li")) == 1


def test_change_points_are_sorted_by_size_and_another_testbed_starts_at_its_first(page, server):
    def results(count):
        return lambda day: result_file(
            **{f"b{n}": 100 + (day > 8 + n % 5) * (20 + n) for n in range(count)}
        )

    upload_days(server, 20, results(60), testbed="many")
    upload_days(server, 20, results(1), testbed="one")
    page.sign_in().open(f"{LIB}/change-points?testbed=many").click("a", "Largest")
    wait_for(lambda: page.texts(".change-points .name")[:2] == ["b59", "b58"])
    page.look("change-points-by-size")
    page.click("a", "Smaller ones")
    page.shows("First page")
    page.click("[name=Testbed] option", "one")
    wait_for(lambda: page.texts(".change-points .name") == ["b0"])


def test_a_slow_year_shows_and_so_does_the_time_since_a_tag(page, server):
    for week in range(53):
        results = result_file(blur=1000 * 1.35 ** (week / 52), warp=500)
        server.upload(week + 1, results, parent=week, time=(1 + 7 * week) * DAY_S)
    server.describe(27, tags=["v2"])
    page.sign_in().open(LIB).shows("gradually")
    assert page.texts(".ranking .change")[0].startswith("1.3")
    page.look("year")
    page.type("[name=since]", "v2\n")
    page.shows("over 27 commits")


def test_benchmarks_and_testbeds_are_plotted_together(page, server):
    for testbed, ns in (("A100", 300), ("H100", 100)):
        upload_days(server, 6, lambda day: result_file(blur=ns + day, warp=7), testbed=testbed)
    page.sign_in().open(f"{LIB}/history?benchmark=blur").click("a", "Plot every testbed")
    page.shows("306 ns")
    page.click("button", "warp")
    wait_for(lambda: len(page.texts(".chart-key")) == 3)
    assert sorted(page.texts(".chart-key b")) == ["106 ns", "306 ns", "7.00 ns"]
    page.look("plot")


def test_a_finished_bisection_and_its_change_point_lead_to_each_other(
    page, server, repo, start_runner
):
    values = [100] * 6 + [200] * 6
    commits = [repo.commit(scripted(blur=ns), message=f"Step {n}") for n, ns in enumerate(values)]
    for day, (commit, ns) in enumerate(zip(commits, values), 1):
        server.upload(commit, result_file(blur=ns), time=day * DAY_S, testbed="t", suite="scripted")
    start_runner(server, "--no-sandbox", "--testbed", "t")
    page.sign_in().open(f"{LIB}/change-points").click("button", "Bisect")
    page.shows("The commit")
    assert commits[6] in page.find("[aria-label='The commit'] li a")[0].get_attribute("href")
    page.open(f"{LIB}/change-points").click("a", f"Bisected to {commits[6][:7]}")
    page.shows("The commit")
