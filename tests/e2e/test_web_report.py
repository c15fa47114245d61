"""The report as people see it: in a real browser, as Markdown and as CSV."""
import csv
import io
import json
import re

import pytest
from markdown_it import MarkdownIt

from browsing import AWKWARD, console_errors, find, shows
from measured import finish_job, paired
from support import (
    BUILD,
    NVCC,
    SHARED_DATA,
    Daemon,
    pull_event,
    request,
    result_file,
    scripted,
    sha,
    statuses,
    times,
    wait_for,
)

pytestmark = pytest.mark.usefixtures("optimised")
NAMES = ".report-row .name"


def awkward_results(reason):
    benchmarks = [
        {"name": name, "value": 1, **({"status": "failed", "reason": name} if reason else {})}
        for name in AWKWARD
    ]
    return {"results.json": json.dumps({"kernelpace": 1, "benchmarks": benchmarks})}


@pytest.fixture
def awkward_job(server, repo, start_runner):
    config = "suites: [{name: s, run: cp results.json $KERNELPACE_OUTPUT, tool: command}]"
    base = repo.commit({"kernelpace.yml": config, **awkward_results(False)})
    head = repo.commit(awkward_results(True), message=AWKWARD[0])
    start_runner(server, "--no-sandbox")
    return server.report(server.queue(base, head))["job"]


def test_what_users_wrote_stays_text_in_markdown(server, awkward_job):
    markdown = server.get(f"/jobs/{awkward_job}/report?format=markdown").text
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    cells = [tokens[at + 1].children for at, token in enumerate(tokens) if token.type == "td_open"]
    assert len(cells) == 8 * len(AWKWARD)
    for name, row in zip(AWKWARD, range(0, len(cells), 8)):
        for cell in (cells[row + 1], cells[row + 7]):
            assert {part.type for part in cell} <= {"text", "code_inline"}
            assert "".join(part.content for part in cell).replace("\u200b", "") == name
        assert not re.search(r"[@#]\w", "".join(part.content for part in cells[row + 7]))


def test_a_private_report_needs_a_token_and_shows_names_as_text(server, awkward_job, browser):
    browser.get(f"{server.url}/projects/lib/jobs/{awkward_job}")
    find(browser, "#token")[0].send_keys("kp_wrong\n")
    shows(browser, "knows no such token")
    find(browser, "#token")[0].clear()
    find(browser, "#token")[0].send_keys(server.token("read") + "\n")
    assert [cell.text for cell in find(browser, NAMES)] == AWKWARD
    assert find(browser, "h1")[0].text == AWKWARD[0]
    assert browser.find_elements("css selector", "main img") == []
    assert all("401" in error for error in console_errors(browser))
    assert "default-src 'none'" in request(browser.current_url).headers["Content-Security-Policy"]


def test_a_pull_requests_page_follows_its_job_to_the_report(server, repo, start_runner, browser):
    server.call("PATCH", "/projects/lib", {"public": True})
    base = repo.commit(scripted(same=2000, slower=1000))
    head = repo.commit(times(same=2000, slower=4000), branch="change")
    server.deliver("pull_request", pull_event(base, head))
    console_errors(browser)
    browser.get(f"{server.url}/projects/lib/pulls/1")
    shows(browser, "no runner is alive")

    start_runner(server, "--no-sandbox")
    worst = find(browser, ".report-rows tbody")[0].text
    for part in ("regression", "slower", "cpu", "1.00 µs", "4.00 µs", "4.00× slower"):
        assert part in worst
    assert "fail" in find(browser, ".report-summary h2")[0].text
    find(browser, ".report-counts .untouched")[0].click()
    wait_for(lambda: [cell.text for cell in find(browser, NAMES)] == ["same"])

    find(browser, "a[href$='/log']")[0].click()
    shows(browser, "building the head")
    assert console_errors(browser) == []


def test_an_uploaded_report_shows_its_testbeds_and_leads_to_its_commits(server, browser):
    server.call("PATCH", "/projects/lib", {"public": True})
    for commit, branch, value in ((1, "main", 100), (2, "fix", 50), (3, "fix", 400)):
        for testbed in ("big", "small"):
            server.upload(
                commit, result_file(a=value), branch=branch, parent=commit - 1, testbed=testbed
            )
    server.post("/projects/lib/acknowledgements", {"head": "fix", "reason": AWKWARD[0]})
    console_errors(browser)
    browser.get(f"{server.url}/projects/lib/compare?head=fix")
    assert len(find(browser, ".report-row")) == 2
    for text in ("Unpaired on big", "Unpaired on small", "(2 acknowledged)", AWKWARD[0]):
        shows(browser, text)
    find(browser, ".report-commits .grow a")[0].click()
    shows(browser, "2 improvements")
    assert console_errors(browser) == []


@pytest.mark.only_with_all
def test_the_demo_measures_real_kernels_and_serves_the_report(tmp_path, keep, browser):
    """Its changes are of a factor of two or more, which no noise hides."""
    demo = keep(
        Daemon(
            tmp_path / "log",
            "demo",
            "--json",
            "--listen",
            "127.0.0.1:0",
            env={"TMPDIR": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""},
            program=BUILD / "kernelpace",
        )
    )
    report = json.loads(demo.process.stdout.readline() or pytest.fail(demo.log.read_text()))
    assert len(report["benchmarks"]) == 12
    for row in report["benchmarks"]:
        assert (row["device"], row["instrument"]) == ("cpu", "wall_time") and row["pairs"] >= 3
        if row["group"] == "variance":
            assert row["metrics"]["head"]["max_error"] < row["metrics"]["base"]["max_error"] / 10
    by_group = {name.split("[")[0]: status for name, status in statuses(report).items()}
    assert (by_group["gaussian"], by_group["variance"]) == ("improvement", "regression")
    if NVCC:
        launchers = {kernel["launched_by"][0]["group"] for kernel in report["kernels"]}
        assert launchers == {"gaussian", "variance"}

    console_errors(browser)
    browser.get(wait_for(lambda: re.search(r"The report is at (\S+)", demo.log.read_text()))[1])
    assert len(find(browser, ".report-row")) == 12
    shows(browser, "more accurate: max_error")
    assert console_errors(browser) == []
    assert demo.stop() == 0 and list(tmp_path.glob("kernelpace-demo-*")) == []


def lists(page, names):
    wait_for(lambda: page.texts(NAMES) == names, f"the rows {names}")


@pytest.fixture
def kernels(server):
    """A job with scripted times. One name is a pattern that would fit another."""
    slowdowns = {("f32", 512): 1.1, ("f32", 2048): 3, ("u8", 512): 1, ("u8", 2048): 0.5}
    results = [
        paired(f"blur[{kind} {size}]", 10 * size, slowdown, params={"type": kind, "size": size})
        for (kind, size), slowdown in slowdowns.items()
    ]
    results.append(paired("blur*", 900, 1.5))
    results.append(paired("blur*", 9000, 1.2, instrument="wall_time"))
    return finish_job(server, results)


def test_rows_are_filtered_sorted_and_grouped_by_the_address(page, kernels):
    page.sign_in().open(f"/projects/lib/jobs/{kernels}")
    impact = page.find(".report-impact")[0].text
    for part in ("3.00×\nslower", "blur[f32 2048]", "range 2.9", "over 8 pairs"):
        assert part in impact
    page.look("report")
    page.click(".segments button", "wall_time")
    lists(page, ["blur*"])
    assert page.texts(".report-counts button") == ["1\nregression"]
    page.click(".segments button", "All instruments")
    page.click("[name='axis.type'] option", "u8")
    lists(page, ["blur[u8 2048]", "blur[u8 512]"])
    page.click("[name=group] option", "none")
    page.click("thead button", "Benchmark")
    lists(page, ["blur[u8 512]", "blur[u8 2048]"])
    page.open(page.address)
    lists(page, ["blur[u8 512]", "blur[u8 2048]"])
    page.type("[type=search]", "2048 BLUR")
    lists(page, ["blur[u8 2048]"])
    page.type("[type=search]", "nothing")
    page.click("button", "Clear the filters")
    wait_for(lambda: len(page.texts(NAMES)) == 6)


def test_a_row_opens_to_its_evidence_and_is_acknowledged_alone(page, server, kernels):
    def acknowledged():
        rows = server.report(kernels)["benchmarks"]
        return [(row["name"], row["instrument"]) for row in rows if row["acknowledged"]]

    page.sign_in().open(f"/projects/lib/jobs/{kernels}")
    page.click(".report-row button", "blur*")
    page.open(page.address)
    for text in ("base · 900 ns · 64 samples", "head · 1.35 µs", "50.0% of peak", "33.3% of peak"):
        page.shows(text)
    assert len(page.find(".report-detail circle.dot")) == 16
    history = page.find(".report-detail a")[0].get_attribute("href")
    assert "/history?benchmark=blur*&suite=filters&instrument=gpu_time" in history
    page.click(".report-detail summary")
    assert page.texts(".report-detail .differs td") == ["41", "47"]
    page.look("report-row")

    page.click(".report-detail button", "Acknowledge")
    page.type("[name=reason]", AWKWARD[0] + "\n")
    page.shows("(1 acknowledged)")
    page.shows(AWKWARD[0])
    assert acknowledged() == [("blur*", "gpu_time")]
    page.click(".report-detail button", "Withdraw")
    wait_for(lambda: "acknowledged" not in page.text)
    page.click("button", "Acknowledge all")
    page.type("[name=reason]", "more accurate\n")
    page.find(".report-summary.pass")
    assert len(acknowledged()) == 4
    page.click("button", "Withdraw 4")
    page.find(".report-summary.fail")


def test_a_large_report_has_a_page_of_rows_and_searches_them_all(page, server):
    job = finish_job(server, [paired(f"k{i}", 1000, 2 if i == 99 else 1) for i in range(120)])
    server.call("PATCH", "/projects/lib", {"public": True})
    page.open(f"/projects/lib/jobs/{job}?page=3")
    lists(page, [f"k{i}" for i in range(100, 120)])
    page.click(".report-row button", "k110")
    page.open(page.address.replace("page=3", "")).shows("Pairs over time")
    page.click(".report-row button", "k110")
    page.click("button", "Previous")
    lists(page, [f"k{i}" for i in range(49, 99)])
    page.type("[type=search]", "k119")
    lists(page, ["k119"])
    assert "Acknowledge" not in page.text


def test_a_click_on_a_commit_changes_the_range_and_keeps_the_list(page, server):
    server.upload(1, result_file(a=100))
    for commit, value in ((2, 50), (3, 200), (4, 400)):
        server.upload(commit, result_file(a=value), branch="fix", parent=commit - 1)
    page.sign_in().open("/projects/lib/compare?head=fix")
    page.run("arguments[0].scrollIntoView()", page.find(".report-commits")[0])
    impacts = ["2.00× faster", "2.00× slower", "4.00× slower"]
    wait_for(lambda: page.texts(".report-commits .change") == impacts)
    page.click(".report-commits a", sha(3)[:7])
    wait_for(lambda: page.texts(".report-impact strong") == ["2.00×"])
    page.click(".report-commits a", "Use as base")
    wait_for(lambda: page.texts(".report-impact strong") == ["4.00×"])
    assert f"base={sha(2)}&head={sha(3)}" in page.address
    wait_for(lambda: len(page.texts(".report-commits li")) == 4)
    page.look("report-commits")

    page.click("button", "Acknowledge all")
    page.type("[name=reason]", "as planned\n")
    page.shows("(1 acknowledged)")
    fetch = "fetch(document.querySelector('[download$=csv]').href).then((r) => r.text())"
    exported = page.browser.execute_async_script(f"{fetch}.then(arguments[0])")
    [row] = csv.DictReader(io.StringIO(exported))
    assert (row["base"], row["head"], row["acknowledged"]) == ("50", "200", "true")


def test_the_reference_report_explains_its_warnings(page, server):
    folder = SHARED_DATA / "reference-report"
    if not folder.exists():
        pytest.skip(f"needs {folder}")
    server.upload(1, (folder / "base.json").read_bytes(), testbed="ci")
    head = (folder / "head-other-cpu.json").read_bytes()
    server.upload(3, head, branch="fix", parent=1, base=2, testbed="ci")
    page.sign_in().open("/projects/lib/compare?head=fix")
    for text in ("976× slower", "Different environments", "cpu.model", "Another base was used"):
        page.shows(text)
    page.look("report-reference")


def test_the_api_gives_the_first_rows_or_one_in_depth(server, kernels):
    for route in (f"/jobs/{kernels}/report?", f"/projects/lib/compare?head={sha(2)}&"):
        first = server.get(route + "limit=1").json
        assert first["counts"]["regression"] == 4 and "samples" not in first["benchmarks"][0]
        assert list(statuses(first)) == ["blur[f32 2048]"]
        [row] = server.get(route + "benchmark=blur*&instrument=wall_time").json["benchmarks"]
        given = paired("blur*", 9000, 1.2)
        assert row["samples"] == {
            side: pytest.approx(given[side]["samples"]) for side in ("base", "head")
        }
        changes = [pair["best"] for pair in row["pair_changes"]]
        assert changes == pytest.approx([1 / 1.2 - 1] * 16, abs=0.02)
        assert server.get(route + "benchmark=blur").json["benchmarks"] == []
        assert "only json" in server.get(route + "limit=1&format=markdown").error[1]
        assert server.get(route + "benchmark=blur*", token=None).status == 401

    server.add_project("other")
    reply = server.post("/projects/other/acknowledgements", {"job": kernels, "reason": "no"})
    assert reply.error == (404, f"the project has no job {kernels}")


def test_a_pull_requests_row_has_a_bounded_number_of_samples(server):
    server.deliver("pull_request", pull_event(sha(1), sha(2)))
    server.post("/jobs/1/cancel")
    server.upload(1, result_file(a=[1, 2, 3]))
    server.upload(2, result_file(a=list(range(1, 8193))), branch="change", parent=1, pull=1)
    [row] = server.get("/projects/lib/pulls/1?benchmark=a").json["benchmarks"]
    assert row["samples"] == {"base": [1, 2, 3], "head": list(range(1, 8193, 2))}


def test_csv_keeps_names_whole_and_starts_no_formula(server):
    formulas, others = ["=1+1", "+a", "-a", "@a", " =a"], ['a,"b"', "a=b", *AWKWARD[:2]]
    for commit in (1, 2):
        results = result_file(**dict.fromkeys(formulas + others, 100 * commit))
        server.upload(commit, results, parent=commit - 1)
    text = server.get("/projects/lib/compare?head=main&format=csv").text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["name"] for row in rows] == [f"'{name}" for name in formulas] + others
    assert {(row["status"], row["change"], row["low"]) for row in rows} == {
        ("regression", "-0.5", "")
    }
