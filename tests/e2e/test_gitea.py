"""From a push to the verdict on the pull request, with a real Gitea and a runner in its sandbox."""
import base64
import json
import re
import uuid

import pytest

from support import kernelpace, scripted, times, wait_for

pytestmark = pytest.mark.only_with_all


class Project:
    """A private repository that is set up as the manual says."""

    def __init__(self, gitea, server, repo, *flags, webhook=True, name=None):
        self.gitea, self.server, self.repo = gitea, server, repo
        self.name = name or gitea.make_repository(bot="write", stranger="read")
        repo.commit(scripted(blur=1003, resize=2003))
        self.push("main")
        said = kernelpace(
            *("project", "add", gitea.clone_url(self.name), "--forge=gitea", "--name=live", *flags),
            env={
                "KERNELPACE_SERVER": server.url,
                "KERNELPACE_TOKEN": server.admin,
                "KERNELPACE_FORGE_TOKEN": gitea.tokens["bot"],
            },
        ).stdout
        assert f"{gitea.url}/{self.name}/settings/hooks" in said
        url, secret = (re.search(rf"  {key} +(\S+)", said)[1] for key in ("Target URL", "Secret"))
        config = {"url": url, "secret": secret, "content_type": "json"}
        events = ["push", "pull_request", "issue_comment"]
        if webhook:
            self.api(
                "POST",
                "hooks",
                {"type": "gitea", "active": True, "events": events, "config": config},
            )

    def api(self, method, path, body=None, user="maintainer"):
        return self.gitea.api(user, method, f"/repos/{self.name}/{path}", body)

    def push(self, branch):
        self.repo.git("push", "-qf", self.gitea.push_url(self.name), f"HEAD:refs/heads/{branch}")
        commit = self.repo.git("rev-parse", "HEAD")
        wait_for(lambda: not self.gitea.api("maintainer", "GET", f"/repos/{self.name}")["empty"])
        wait_for(lambda: commit in [each["commit"]["id"] for each in self.api("GET", "branches")])
        return commit

    def open(self, head, user="maintainer"):
        pull = self.api("POST", "pulls", {"title": "A change", "head": head, "base": "main"}, user)
        return pull["number"]

    def say(self, number, text, user="maintainer"):
        self.api("POST", f"issues/{number}/comments", {"body": text}, user)

    def status(self, commit, state):
        def newest():
            all_of_them = self.api("GET", f"commits/{commit}/status")["statuses"] or []
            return [each for each in all_of_them if each["status"] == state]

        return wait_for(newest, f"the status {state}")[0]

    def comment(self, number, text):
        def ours():
            comments = self.api("GET", f"issues/{number}/comments")
            comments = [each for each in comments if each["user"]["login"] == "bot"]
            assert len(comments) <= 1
            return [each for each in comments if text in each["body"]]

        return wait_for(ours, f"a comment with {text}")[0]

    def states(self, number):
        jobs = self.server.get(f"/projects/live/jobs?pull={number}").json["jobs"]
        return [job["state"] for job in reversed(jobs)]


@pytest.fixture
def runner(gitea, server, start_runner, tmp_path):
    credentials = tmp_path / "credentials"
    credentials.write_text(gitea.url.replace("//", f"//bot:{gitea.tokens['bot']}@") + "\n")
    credentials.chmod(0o600)
    return lambda: start_runner(server, "--credentials", credentials)


def test_a_pull_request_goes_from_red_to_green_and_through_a_force_push(
    gitea, server, repo, runner
):
    project = Project(gitea, server, repo)
    base = repo.git("rev-parse", "HEAD")
    repo.commit(times(blur=1303, resize=2003), branch="change")
    slow = project.push("change")
    number = project.open("change")
    assert "no runner is alive" in project.status(slow, "pending")["description"]

    started = runner()
    status = project.status(slow, "failure")
    assert status["context"] == "kernelpace" and "1 regression" in status["description"]
    assert status["target_url"] == f"{server.url}/projects/live/pulls/{number}"
    red = project.comment(number, "kernelpace: fail")
    assert all(part in red["body"] for part in (slow[:7], base[:7], "`blur`", "1.30× slower"))

    repo.commit(times(blur=1003, resize=2003))
    fixed = project.push("change")
    project.status(fixed, "success")
    green = project.comment(number, "kernelpace: pass")
    assert green["id"] == red["id"] and fixed[:7] in green["body"]

    repo.git("reset", "-q", "--hard", base)
    repo.commit(times(blur=1003, resize=2603))
    forced = project.push("change")
    project.status(forced, "failure")
    assert project.comment(number, forced[:7])["id"] == red["id"]
    project.say(number, "/kernelpace accept It is more accurate")
    project.status(forced, "success")
    assert "It is more accurate" in project.comment(number, "kernelpace: pass")["body"]

    seen = [started.log.read_text(), server.log.read_text(), server.get("/projects/live").text]
    seen += [server.get(f"/jobs/{job}/log").text for job in (1, 2, 3)]
    assert not any(gitea.tokens["bot"] in text for text in seen)


def change_in_fork(gitea, fork, blur, **branch):
    path = f"/repos/{fork}/contents/times.txt"
    old = gitea.api("stranger", "GET", f"{path}?ref={branch['branch']}")["sha"]
    content = base64.b64encode(times(blur=blur, resize=2003)["times.txt"].encode()).decode()
    made = gitea.api("stranger", "PUT", path, {"sha": old, "content": content, **branch})
    return made["commit"]["sha"]


@pytest.mark.parametrize("webhook", [True, False], ids=["by webhook", "by polling alone"])
def test_a_fork_runs_only_the_commit_that_a_maintainer_approves(
    gitea, server, repo, runner, webhook
):
    project = Project(gitea, server, repo, "--poll", "off" if webhook else "1s", webhook=webhook)
    runner()
    fork = project.api("POST", "forks", {}, "stranger")["full_name"]
    first = change_in_fork(gitea, fork, 503, branch="main", new_branch="faster")
    number = project.open("stranger:faster", "stranger")
    assert "Held" in project.status(first, "pending")["description"]
    project.comment(number, f"/kernelpace approve {first}")

    project.say(number, "/kernelpace approve", "stranger")
    wait_for(lambda: "stranger, who lacks write access" in server.log.read_text())
    assert project.states(number) == ["held"]
    project.say(number, "/kernelpace approve")
    assert "1 improvement" in project.status(first, "success")["description"]

    second = change_in_fork(gitea, fork, 1303, branch="faster")
    project.comment(number, f"/kernelpace approve {second}")
    project.say(number, f"/kernelpace approve {first}")
    project.comment(number, "needs its own approval")
    assert project.states(number) == ["done", "held"]

    project.api("PATCH", f"pulls/{number}", {"state": "closed"})
    assert "closed" in project.status(second, "error")["description"]


def test_polling_finds_a_push_to_the_default_branch(gitea, server, repo, runner):
    project = Project(gitea, server, repo, "--poll=1s", webhook=False)
    runner()
    wait_for(lambda: "no results" in server.get("/projects/live/compare?head=main").text)
    repo.commit(times(blur=1303, resize=2003))
    status = project.status(project.push("main"), "failure")
    job = json.loads(server.get(status["target_url"].removeprefix(server.url)).text)
    assert (job["id"], job["origin"]) == (1, "push")


def test_commands_work_in_an_organisation_with_a_token_that_only_writes(gitea, server, repo):
    group = f"group-{uuid.uuid4().hex[:8]}"
    gitea.api("maintainer", "POST", "/orgs", {"username": group})
    made = gitea.api("maintainer", "POST", f"/orgs/{group}/repos", {"name": "lib"})["full_name"]
    gitea.api("maintainer", "PUT", f"/repos/{made}/collaborators/bot", {"permission": "write"})
    team = {"name": "readers", "includes_all_repositories": True, "permission": "read"}
    team["units_map"] = {"repo.code": "read", "repo.pulls": "read"}
    team = gitea.api("maintainer", "POST", f"/orgs/{group}/teams", team)
    gitea.api("maintainer", "PUT", f"/teams/{team['id']}/members/stranger")
    live = Project(gitea, server, repo, "--measure=none", name=made)
    repo.commit(times(blur=1303), branch="change")
    live.push("change")
    number = live.open("change")
    live.say(number, "/kernelpace run", "stranger")
    wait_for(lambda: "stranger, who lacks write access" in server.log.read_text())
    assert server.get("/queue").json["jobs"] == []
    live.say(number, "/kernelpace run")
    wait_for(lambda: server.get("/queue").json["jobs"], "the command")
