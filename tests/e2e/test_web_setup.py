"""From an empty server to a first report, by the screens alone."""
import pytest

from browsing import Page, console_errors
from support import Server, scripted, times, wait_for

pytestmark = pytest.mark.usefixtures("optimised")


@pytest.mark.only_with_all
def test_a_local_path_gets_its_first_report_and_each_failure_its_next_step(
    browser, tmp_path, keep, repo, start_runner
):
    server = keep(Server(tmp_path))
    page = Page(browser, server).sign_in()
    page.type("[name=repository]", f"{tmp_path}/lib\n")
    page.click("a", "Get its first report")
    page.shows("No runner is ready")
    page.click("button", "Make its token")
    wait_for(lambda: "kp_…" not in page.texts(".command pre")[0])
    start_runner(server)
    page.shows("A runner is ready")
    page.click("button", "Check the repository")
    page.shows("Check the repository's address")
    page.look("setup-failed")

    page.click(".notice a", "Settings")
    page.type("[name=repository]", f"{repo.path}\n")
    page.shows("Saved.")
    repo.git("checkout", "-q", "-b", "trunk")
    repo.commit({"README": "A library."})
    page.click("nav a", "Overview")
    page.click("button", "Check the repository")
    page.shows("run kernelpace init")

    commits = [repo.commit(scripted(blur=100)), *(repo.commit(times(blur=n)) for n in (200, 400))]
    page.click("button", "Check the repository")
    page.shows("has 1 suite")
    page.open(page.address).shows("the tip of trunk")
    page.look("setup")
    page.click("button", "Measure now")
    page.shows("2.00× slower")

    page.click("nav a", "Jobs")
    page.type("[name=commits]", "3\n")
    page.shows("Queued.")
    wait_for(lambda: not server.get("/queue").json["jobs"], "the backfill")
    page.open(f"/projects/lib/compare?head={commits[1]}").shows(f"with trunk {commits[0][:7]}")
    page.click("nav a", "Overview")
    page.shows("Speed of trunk")
    assert console_errors(browser) == []


def test_a_repository_of_one_commit_can_be_measured(page, server, repo, start_runner):
    repo.commit(scripted(blur=100))
    start_runner(server)
    page.sign_in().open("/projects/lib").click("button", "Measure now")
    job = server.ended(wait_for(lambda: server.get("/jobs").json["jobs"])[0]["id"])
    assert job["state"] == "done", job["reason"]
    page.shows("blur")


def test_no_run_is_offered_without_a_repository(page, server):
    server.call("PATCH", "/projects/lib", {"repository": ""})
    page.sign_in().open("/projects/lib/compare?head=main").shows("There is no report yet")
    assert "paired run" not in page.text
    page.open("/projects/lib").shows("Nothing to show")
    assert "Measure now" not in page.text
