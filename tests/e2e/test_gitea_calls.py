"""Gitea's API calls and webhooks, one at a time, on a real Gitea."""
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import SECRET, wait_for

pytestmark = pytest.mark.only_with_all
MARKER = "<!-- ours -->"


class Hosted:
    """A repository with a pull request, number 1, and a link to it as a bot that may write."""

    def __init__(self, gitea, repo, connect):
        self.gitea, self.repo = gitea, repo
        self.name = gitea.make_repository(bot="write", stranger="read")
        self.base = self.push("main", "The base\n\nMore")
        self.head = self.push("topic/one")
        wait_for(lambda: not self.gitea.api("maintainer", "GET", f"/repos/{self.name}")["empty"])
        self.api("POST", "pulls", {"title": "A change", "head": "topic/one", "base": "main"})
        self.settings = dict(
            kind="gitea", api_url=gitea.url, repo=self.name, token=gitea.tokens["bot"]
        )
        self.link = connect(self.settings)

    def api(self, method, path, body=None, user="maintainer"):
        return self.gitea.api(user, method, f"/repos/{self.name}/{path}", body)

    def git_push(self, *args, user="maintainer"):
        self.repo.git("push", "-q", self.gitea.push_url(self.name, user), *args)

    def push(self, branch, message="Change"):
        commit = self.repo.commit({"file": uuid.uuid4().hex}, message=message)
        self.git_push(f"HEAD:refs/heads/{branch}")
        return commit

    def say(self, user, text):
        return self.api("POST", "issues/1/comments", {"body": text}, user)

    def may_write(self, link, user):
        user_id = self.gitea.api(user, "GET", "/user")["id"]
        return link.attempt("author_may_write", author=user, author_id=user_id)


@pytest.fixture
def hosted(gitea, repo, connect):
    return Hosted(gitea, repo, connect)


@pytest.fixture
def inbox():
    """Keeps the webhooks that it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            headers = {name.lower(): value for name, value in self.headers.items()}
            self.server.deliveries.append({"headers": headers, "body": body})
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.deliveries = []
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield listener
        listener.shutdown()


def test_statuses_comments_and_branches(hosted):
    link = hosted.link
    for state in ("queued", "queued", "fail", "running", "cancelled"):
        link("post_check", commit=hosted.head, state=state, description="🚀" * 300)
    [status] = hosted.api("GET", f"commits/{hosted.head}/status")["statuses"]
    assert (status["status"], status["description"]) == ("error", "🚀" * 252 + "...")

    edited = hosted.say("stranger", f"{MARKER} All is well")
    assert link("find_comment", pull=1, marker=MARKER) == 0
    ours = link("save_comment", pull=1, text=MARKER)
    link("save_comment", pull=1, id=ours, text=f"{MARKER} again")
    assert link("find_comment", pull=1, marker=MARKER) == ours
    hosted.api("DELETE", f"issues/comments/{ours}")
    assert link.attempt("save_comment", pull=1, id=ours, text="x")["status"] == "not found"

    def edit():
        body = {"body": uuid.uuid4().hex}
        now = hosted.api("PATCH", f"issues/comments/{edited['id']}", body, "stranger")
        return now["updated_at"] != now["created_at"]

    wait_for(edit)
    hosted.say("maintainer", "new")
    assert [each["text"] for each in link("list_comments", pull=1, since_ms=10**12)] == ["new"]
    assert link("list_comments", pull=1, since_ms=int(time.time() + 3600) * 1000) == []

    assert link("get_branch") == dict(
        ref="main", head=hosted.base, title="The base", default_branch="main"
    )
    assert link("get_branch", branch="topic/one")["head"] == hosted.head


def test_who_may_write_as_told_to_a_writer_and_to_an_administrator(gitea, hosted, connect):
    def writers(link):
        return [user for user in gitea.tokens if hosted.may_write(link, user)["result"]]

    assert writers(hosted.link) == ["maintainer", "bot"]

    # A team that only reads can be assigned pull requests, and must not pass for writers.
    group = f"group-{uuid.uuid4().hex[:8]}"
    gitea.api("maintainer", "POST", "/orgs", {"username": group})
    name = gitea.api("maintainer", "POST", f"/orgs/{group}/repos", {"name": "lib"})["full_name"]
    units = {"repo.code": "read", "repo.pulls": "read"}
    team = {
        "name": "readers",
        "includes_all_repositories": True,
        "permission": "read",
        "units_map": units,
    }
    team = gitea.api("maintainer", "POST", f"/orgs/{group}/teams", team)
    gitea.api("maintainer", "PUT", f"/teams/{team['id']}/members/stranger")
    link = connect({**hosted.settings, "repo": name})
    gitea.api("maintainer", "PUT", f"/repos/{name}/collaborators/bot", {"permission": "write"})
    assert "administrators" in hosted.may_write(link, "stranger")["message"]
    gitea.api("maintainer", "PUT", f"/repos/{name}/collaborators/bot", {"permission": "admin"})
    assert writers(link) == ["maintainer", "bot"]


def test_webhooks_and_the_api_agree(hosted, inbox):
    url = f"http://127.0.0.1:{inbox.server_port}/"
    config = {"url": url, "secret": SECRET, "content_type": "form"}
    events = ["push", "delete", "pull_request", "issue_comment"]
    hosted.api(
        "POST", "hooks", {"type": "gitea", "active": True, "events": events, "config": config}
    )

    def hear(**facts):
        def heard():
            while inbox.deliveries:
                event = hosted.link("receive", secret=SECRET, **inbox.deliveries.pop(0))
                if event and event.items() >= facts.items():
                    return event

        event = wait_for(heard, f"an event with {facts}")
        if "number" in facts:
            assert event == hosted.link("get_pull", pull=facts["number"])
            assert event in hosted.link("list_pulls")

    hear(number=1, head=hosted.push("topic/one"), from_fork=False, draft=False, open=True)
    hosted.api("PATCH", "pulls/1", {"title": "WIP: 50% + é"})
    hear(number=1, title="WIP: 50% + é", draft=True)
    label = hosted.api("POST", "labels", {"name": "benchmark", "color": "#000000"})
    for removal in (f"issues/1/labels/{label['id']}", "issues/1/labels"):
        hosted.api("POST", "issues/1/labels", {"labels": [label["id"]]})
        hear(number=1, labels=["benchmark"])
        hosted.api("DELETE", removal)
        hear(number=1, labels=[])
    hosted.git_push(f"{hosted.base}:refs/heads/next")
    hear(ref="next", head=hosted.base, default_branch="main")
    hosted.api("PATCH", "pulls/1", {"base": "next"})
    hear(number=1, base_branch="next")
    hosted.say("stranger", "Hello")
    hear(pull=1, author="stranger", text="Hello")
    hosted.api("PATCH", "pulls/1", {"state": "closed"})
    hear(number=1, open=False)

    # With AGit, one who can only read pushes a pull request to the repository itself.
    hosted.git_push("HEAD:refs/for/main", "-o", "topic=main", user="stranger")
    hear(number=2, from_fork=True)

    hosted.repo.git("tag", "-am", "First", "v1", hosted.base)
    hosted.git_push("v1")
    hear(ref="v1", head=hosted.base)
    hosted.git_push(":topic/one")
    hear(ref="topic/one", head=None)
