"""Unaffected rows, and a running job's verdicts, in the browser."""
import pytest

from measured import finish_job, paired, unaffected, unaffected_suite
from support import sha, wait_for
from test_web_jobs import claim

pytestmark = [pytest.mark.only_with_all, pytest.mark.usefixtures("optimised")]


def test_unaffected_rows_stand_apart_and_can_be_measured(server, page):
    spared = [unaffected(f"same{n}", "reach", "it enters no changed function") for n in range(60)]
    results = [unaffected_suite("io"), *spared, paired("slow", 1000, 1.1), paired("a", 1000, 1)]
    job = finish_job(server, results)
    page.sign_in().open(f"/projects/lib/jobs/{job}")
    wait_for(lambda: page.texts(".report-total") == ["63 in all"], "all rows")
    assert page.texts(".report-counts strong") == ["1", "1", "61"]
    assert len(page.texts(".report-row .reason")) == 2

    page.click(".report-counts button", "unaffected")
    page.shows("61 of 63")
    page.click(".report-row", "same1")
    page.shows("Not measured: it enters no changed function.")
    assert page.texts(".report-detail svg, .report-detail canvas") == []
    page.look("unaffected")

    page.click("button", "Measure all")
    wait_for(lambda: page.address.endswith(f"/jobs/{job + 1}"), "the new job's page")
    assert server.job(job + 1)["sparing"] == "nothing"


def test_the_form_can_ask_for_all(server, page):
    page.sign_in().open(f"/projects/lib/compare?base={sha(1)}&head={sha(2)}")
    page.click("input[name=all]")
    page.look("paired-run-form")
    page.click("button", "Queue a paired run")
    page.shows("Being measured")
    assert server.job(1)["sparing"] == "nothing"


def test_a_running_job_lists_its_verdicts(server, page):
    job = server.queue(sha(1), sha(2))
    post = claim(server)
    phase = f"measuring {'test_morton_order_iter_' * 5}: 2 regressions, 30 untouched, 4 min left"
    post("heartbeat", {"phase": phase, "fraction": 0.4})
    start = (
        b"==> over budget: 9 will not fit\n==> improvement: fast, 30% less time after 16 pairs\n"
        b"said: ==> failed: not ours\n==> over budget: 3 will not fit\n==> regression: slow, 1"
    )
    post("log", start, "&offset=0")
    page.sign_in().open(f"/projects/lib/jobs/{job}").shows(phase)
    page.find(".job-findings")
    post("log", b"2% more time after 16 pairs\n", f"&offset={len(start)}")
    wait_for(lambda: len(page.texts(".job-findings li")) == 3, "the line's end")
    assert page.texts(".job-findings .grow") == [
        "3 will not fit",
        "slow, 12% more time after 16 pairs",
        "fast, 30% less time after 16 pairs",
    ]
    page.look("job-so-far")
