"""The report as people see it: in a real browser, and as Markdown."""
import json
import re

import pytest
from markdown_it import MarkdownIt

from browsing import AWKWARD, console_errors, find, shows
from support import (
    BUILD,
    Daemon,
    pull_event,
    request,
    result_file,
    scripted,
    statuses,
    times,
    wait_for,
)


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
    start_runner(server)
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
    shows(browser, "unknown or revoked")
    find(browser, "#token")[0].clear()
    find(browser, "#token")[0].send_keys(server.token("read") + "\n")
    assert [cell.text for cell in find(browser, "tbody th code")] == AWKWARD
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

    start_runner(server)
    worst = find(browser, "tbody tr")[0].text
    for part in ("regression", "slower", "cpu", "1.00 µs", "4.00 µs", "-75.0%", "×4.0 slower"):
        assert part in worst
    assert "fail" in find(browser, ".summary h2")[0].text
    find(browser, ".counts .untouched")[0].click()
    wait_for(lambda: [cell.text for cell in find(browser, "tbody th code")] == ["same"])

    for link, text in (
        ("a[href$='/log']", "building the head"),
        ("a.crumb", "1 regression"),
        ("a.brand", "Projects"),
    ):
        find(browser, link)[0].click()
        shows(browser, text)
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
    assert len(find(browser, "table")) == 2
    for text in ("Unpaired on big", "Unpaired on small", "(2 acknowledged)", AWKWARD[0]):
        shows(browser, text)
    find(browser, ".commits a")[0].click()
    shows(browser, "2 improvements")
    assert console_errors(browser) == []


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

    console_errors(browser)
    browser.get(wait_for(lambda: re.search(r"The report is at (\S+)", demo.log.read_text()))[1])
    assert len(find(browser, "tbody tr")) == 12
    shows(browser, "more accurate: max_error")
    assert console_errors(browser) == []
    assert demo.stop() == 0 and list(tmp_path.glob("kernelpace-demo-*")) == []
