"""GitHub's and GitLab's API calls, one at a time, on the stand-ins."""
import math
from email.utils import formatdate

import pytest

from standins import GitHub, GitLab
from standins.base import USERS
from support import sha

BASE, HEAD = sha(0), sha(1)
MARKER = "<!-- ours -->"
LONG_AGO = 1_700_000_000
STATES = "queued running pass neutral fail error cancelled".split()


@pytest.fixture
def github():
    with GitHub() as started:
        yield started


@pytest.fixture
def gitlab():
    with GitLab() as started:
        yield started


@pytest.fixture(params=["github", "gitlab"])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def link(forge, connect):
    return connect(forge.settings)


@pytest.fixture
def app(github, connect, tmp_path):
    return connect(github.install_app(tmp_path))


def test_any_state_can_follow_any_other(forge, link):
    forge.writes_a_minute = math.inf
    forge.open_pull(BASE, HEAD)
    for first in STATES:
        for state in (step for second in STATES for step in (first, second)):
            link("post_check", commit=HEAD, state=state, pull=1)
    assert forge.refusals == []


def test_states_are_put_in_the_forges_words(forge, link):
    for state in STATES:
        about = {"description": state, "url": "http://127.0.0.1/report"}
        link("post_check", commit=HEAD, state=state, branch="main", **about)
    assert (
        " ".join(forge.states(HEAD))
        == {
            "github": "pending pending success success failure error error",
            "gitlab": "pending running success success failed failed canceled",
        }[forge.KIND]
    )
    assert {(s["name"], s["url"]) for s in forge.statuses} == {
        ("kernelpace", "http://127.0.0.1/report")
    }


def test_texts_are_cut_between_characters(forge, link):
    pull = forge.open_pull(BASE, HEAD)
    limit, rocket = {"github": (140, "\ufffd"), "gitlab": (255, "🚀")}[forge.KIND]
    for description in ("é" * limit, "🚀" + "é" * limit):
        link("post_check", commit=HEAD, state="fail", pull=1, description=description)
    assert [status["description"] for status in forge.statuses] == [
        "é" * limit,
        rocket + "é" * (limit - 4) + "...",
    ]
    link("save_comment", pull=1, text="€" * 1_000_001)
    assert forge.comments_by_us(pull)[0].text.lstrip("€") == "..."


def test_only_our_own_comment_is_found_on_whichever_page(forge, link):
    pull = forge.open_pull(BASE, HEAD)
    forge.largest_page = 2
    for author in ("stranger", "maintainer", "stranger"):
        forge.comment(pull, author, f"{MARKER} All is well")
    forge.comment(pull, "bot", f"> {MARKER}")
    assert link("find_comment", pull=1, marker=MARKER) == 0
    ours = link("save_comment", pull=1, text=f"{MARKER} one")
    forge.comment(pull, "bot", f"{MARKER} a later one")
    assert link("find_comment", pull=1, marker=MARKER) == ours
    assert link("save_comment", pull=1, id=ours, text="two") == ours
    assert forge.find_comment(ours).text == "two"

    forge.comments.remove(forge.find_comment(ours))
    assert link.attempt("save_comment", pull=1, id=ours, text="three")["status"] == "not found"
    assert link.attempt("save_comment", pull=2, text="three")["status"] == "forbidden"


def test_a_comment_whose_reply_is_lost_is_not_sent_twice(forge, link):
    pull = forge.open_pull(BASE, HEAD)
    assert link("find_comment", pull=1, marker=MARKER) == 0
    forge.lose_reply("POST")
    assert link.attempt("save_comment", pull=1, text=MARKER)["status"] == "unavailable"
    [comment] = forge.comments_by_us(pull)
    assert link("find_comment", pull=1, marker=MARKER) == comment.id


def test_who_may_write(link):
    people = {**USERS, "nobody": 99}
    writers = [n for n, id in people.items() if link("author_may_write", author=n, author_id=id)]
    assert writers == ["bot", "maintainer", "developer"]
    assert not link("author_may_write", author="maintainer", author_id=USERS["stranger"])


def test_listing_pull_requests_stops_at_the_old_ones(forge, link):
    forge.largest_page = 2
    for age in (5, 0, 7, 1, 8, 2, 9, 6):
        forge.open_pull(BASE, HEAD, updated=LONG_AGO - age, open=age != 1)
    pulls = link("list_pulls", since_ms=(LONG_AGO - 2) * 1000 + 500)
    assert [(pull["number"], pull["open"]) for pull in pulls] == [(2, True), (4, False), (6, True)]
    assert len(forge.calls) == 2


def test_a_pull_request_and_a_branch_are_read(forge, link):
    forge.open_pull(BASE, HEAD, fork=True, draft=True, labels=["perf"], base_branch="next")
    assert link("get_pull", pull=1) == dict(
        number=1,
        title="A change",
        head=HEAD,
        base_branch="next",
        labels=["perf"],
        open=True,
        draft=True,
        from_fork=True,
    )
    forge.branches = {"main": BASE, "release/1#2": HEAD}
    assert link("get_branch") == dict(ref="main", head=BASE, title="The tip", default_branch="main")
    assert link("get_branch", branch="release/1#2")["head"] == HEAD
    assert link.attempt("get_branch", branch="gone")["status"] == "not found"


def test_only_new_comments_that_were_never_edited_are_listed(forge, link):
    pull = forge.open_pull(BASE, HEAD)
    forge.largest_page = 2
    comments = [forge.comment(pull, "reader", str(n), LONG_AGO + n) for n in range(10)]
    comments[0].updated = comments[8].updated = LONG_AGO + 20
    listed = link("list_comments", pull=1, since_ms=(LONG_AGO + 6) * 1000)
    assert listed == [dict(pull=1, text=n, author="reader", author_id=4) for n in "679"]
    assert len(forge.calls) == 3


def test_the_token_goes_to_the_configured_host_only(forge, link):
    forge.largest_page = 1
    for _ in range(3):
        forge.open_pull(BASE, HEAD)
    with GitHub() as other:
        forge.public_url = other.url
        assert len(link("list_pulls")) == 3
        host = other.url.removeprefix("http://")
        for target in (f"{other.url}/user", f"//{host}/user", f"{forge.url}@{host}/user"):
            forge.fail(status=307, headers={"Location": target})
            assert "another address" in link.attempt("get_pull", pull=1)["message"]
        assert other.calls == []


def test_a_renamed_repository_is_followed(forge, connect):
    pull = forge.open_pull(BASE, HEAD)
    connect(forge.settings)("save_comment", pull=1, text="one")
    link = connect({**forge.settings, "repo": "team/former"})
    forge.fail("former", 307, headers={"Location": forge.url + forge.calls[0].path})
    link("save_comment", pull=1, text="two")
    assert [comment.text for comment in forge.comments_by_us(pull)] == ["one", "two"]
    forge.fail(status=301, times=math.inf, headers={"Location": "/again"})
    assert "redirects more than" in link.attempt("get_pull", pull=1)["message"]


@pytest.mark.parametrize(
    "code, headers, body, status, wait_s",
    [
        (502, {}, b"<html>", "unavailable", 0),
        (503, {"Retry-After": 7}, b"", "unavailable", 7),
        (429, {"Retry-After": 30}, b"", "unavailable", 30),
        (429, {"Retry-After": 10**12}, b"", "unavailable", 7200),
        (429, {"Retry-After": formatdate(LONG_AGO + 9, usegmt=True)}, b"", "unavailable", 9),
        (429, {"RateLimit-Remaining": 0, "RateLimit-Reset": LONG_AGO + 8}, b"", "unavailable", 8),
        (
            403,
            {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": LONG_AGO + 90},
            b"",
            "unavailable",
            90,
        ),
        (403, {}, {"message": "You have exceeded a secondary rate limit"}, "unavailable", 60),
        (
            403,
            {"X-RateLimit-Remaining": 9, "X-RateLimit-Reset": LONG_AGO + 90},
            b"",
            "forbidden",
            0,
        ),
        (200, {}, b"<html>Sign in</html>", "failed", 0),
    ],
)
def test_refusals(github, connect, code, headers, body, status, wait_s):
    """The forge's clock is years behind ours."""
    github.fail("", code, 1, body, {"Date": formatdate(LONG_AGO, usegmt=True), **headers})
    reply = connect(github.settings).attempt("post_check", commit=HEAD)
    assert (reply["status"], reply["retry_after_ms"]) == (status, wait_s * 1000)


def test_a_refusal_names_the_right_and_never_the_token(forge, link):
    forge.fail(status=403, body={"message": "Not for you", "error": f"bad {forge.token}"})
    message = link.attempt("save_comment", pull=1, text="x")["message"]
    assert "Not for you" in message and forge.token not in message
    assert {"github": "Pull requests: write", "gitlab": "scope api"}[forge.KIND] in message
    forge.token = "another"
    assert link.attempt("get_pull", pull=1)["status"] == "unauthorized"


def test_github_enterprise(connect):
    with GitHub(enterprise=True) as forge:
        connect({**forge.settings, "api_url": f"{forge.url}/api/v3/"})("post_check", commit=HEAD)
        assert forge.states(HEAD) == ["pending"]


def test_an_app_updates_its_check_run_and_starts_a_new_one_after_a_conclusion(github, app):
    foreign = {"id": 2**40, "app": {"id": 5}, "head_sha": HEAD, "name": "kernelpace"}
    github.check_runs.append({**foreign, "status": "queued", "conclusion": None})
    github.lose_reply("POST .*check-runs")
    assert app.attempt("post_check", commit=HEAD, state="queued")["status"] == "unavailable"
    for state in ("queued", "running", "queued", "fail", "neutral", "queued", "cancelled"):
        app("post_check", commit=HEAD, state=state, details="€" * 30000)
    assert [run["conclusion"] for run in github.check_runs] == [None, "neutral", "cancelled"]
    assert len(github.app_tokens) == 1 and github.refusals == []


def test_an_apps_token_is_renewed_when_it_is_old_or_revoked(github, app):
    github.app_token_life_s = 60
    app("list_pulls")
    github.app_token_life_s = 3600
    app("list_pulls")
    app("list_pulls")
    assert len(github.app_tokens) == 2 and github.refusals == []
    github.app_tokens.clear()
    app("list_pulls")
    assert len(github.app_tokens) == 1


def test_an_app_knows_its_own_comment(github, app):
    pull = github.open_pull(BASE, HEAD)
    for author in ("pace", "other[bot]", "bot"):
        github.comment(pull, author, MARKER)
    assert app("find_comment", pull=1, marker=MARKER) == 0
    assert app("save_comment", pull=1, text=MARKER) == app("find_comment", pull=1, marker=MARKER)


def test_an_app_that_is_not_installed_or_has_the_wrong_key_says_so(github, app, tmp_path):
    github.fail("installation", 404)
    reply = app.attempt("author_may_write", author="maintainer")
    assert reply["status"] == "forbidden" and "installed on the repository" in reply["message"]
    github.install_app(tmp_path)
    assert app.attempt("list_pulls")["status"] == "unauthorized"


@pytest.mark.parametrize("kind", ["head", "merge", "train"])
def test_gitlabs_verdict_goes_to_the_newest_pipeline_and_ends_in_older_ones(gitlab, connect, kind):
    link = connect(gitlab.settings)
    pull = gitlab.open_pull(BASE, sha(9))
    stale = gitlab.start_pipeline(pull, "merge")
    gitlab.change(pull, head=HEAD)
    first = gitlab.start_pipeline(pull, "merge")
    link("post_check", commit=HEAD, state="running", pull=1)
    second = gitlab.start_pipeline(pull, kind)
    for _ in range(2):
        link("post_check", commit=HEAD, state="fail", pull=1)
    assert [gitlab.ours_in(each) for each in (stale, first, second)] == [None, "failed", "failed"]
    assert len(gitlab.statuses) == 3


def test_our_success_never_takes_the_place_of_cis_pipeline(gitlab, connect):
    link = connect(gitlab.settings)
    pull = gitlab.open_pull(BASE, HEAD)
    link("post_check", commit=HEAD, state="queued", pull=1)
    gitlab.start_pipeline(pull, "branch")
    link("post_check", commit=HEAD, state="running", pull=1)
    gating = gitlab.start_pipeline(pull)
    link("post_check", commit=HEAD, state="pass", pull=1)
    assert gitlab.head_pipelines[1] is gating and gitlab.ours_in(gating) == "success"


def test_a_forks_status_on_gitlab_stays_off_our_branches(gitlab, connect):
    pull = gitlab.open_pull(BASE, HEAD, fork=True, branch="main")
    gitlab.start_pipeline(pull, "branch", project_id=11)
    connect(gitlab.settings)("post_check", commit=HEAD, state="fail", pull=1, branch="main")
    assert [job["ref"] for job in gitlab.jobs] == ["refs/merge-requests/1/head"]


def test_a_renamed_gitlab_project_takes_statuses_and_comments(gitlab, connect):
    settings = gitlab.settings
    gitlab.rename("elsewhere/lib")
    gitlab.open_pull(BASE, HEAD)
    connect(settings)("post_check", commit=HEAD, state="fail", pull=1)
    connect(settings)("save_comment", pull=1, text="a")
    assert (gitlab.states(HEAD), len(gitlab.comments), gitlab.refusals) == (["failed"], 1, [])


def test_an_unchanged_list_is_asked_for_by_its_etag(forge, link):
    forge.largest_page = 1
    pulls = [forge.open_pull(BASE, sha(number)) for number in (1, 2)]
    first = link("list_pulls", since_ms=0)
    assert link("list_pulls", since_ms=0) == first and len(first) == len(forge.unmodified) == 2
    forge.change(pulls[0], title="Another")
    assert link("list_pulls", since_ms=0)[0]["title"] == "Another"


def test_no_line_of_a_comment_is_a_quick_action_on_gitlab(gitlab, connect):
    gitlab.open_pull(BASE, HEAD)
    connect(gitlab.settings)("save_comment", pull=1, text="/close\na/b\n/merge\n\r/approve")
    assert gitlab.quick_actions == [] and "a/b" in gitlab.comments[0].text
