"""Checkouts and variables as the CI services make them, and a project that is measured there."""
import itertools
import json
import subprocess

from support import SECRET, kernelpace, scripted, times, wait_for

RUNS = itertools.count(1)


class Job:
    """One commit, fetched alone, and the variables of the service that did so."""

    def __init__(self, repo, commit, env):
        self.folder = repo.path.parent / f"checkout-{next(RUNS)}"
        self.summary = self.folder.with_suffix(".md")
        self.env = env
        self.folder.mkdir()
        self.git("init", "-q")
        self.git("remote", "add", "origin", f"file://{repo.path}")
        self.git("fetch", "-q", "--depth=1", "origin", commit)
        self.git("checkout", "-q", "FETCH_HEAD")

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.folder, text=True).strip()

    def run(self, *flags, env=None, **options):
        env = {**self.env, **(env or {})}
        return kernelpace("compare", *flags, cwd=self.folder, env=env, **options)

    def report(self, *flags, **options):
        return json.loads(self.run("--json", *flags, **options).stdout)


def actions_job(repo, commit, ref, name, event):
    job = Job(repo, commit, {"GITHUB_ACTIONS": "true", "GITHUB_SHA": commit})
    path = job.folder.with_suffix(".json")
    path.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
    job.env |= {
        "GITHUB_REF": ref,
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(path),
        "GITHUB_STEP_SUMMARY": str(job.summary),
    }
    return job


def gitlab_job(repo, commit, **variables):
    usual = {"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_PROJECT_NAME": "live"}
    return Job(repo, commit, {**usual, "CI_COMMIT_SHA": commit, **variables})


def sides(report):
    return report["base"]["commit"], report["head"]["commit"]


class Project:
    """The project "live", on a stand-in for GitHub, with no runner."""

    def __init__(self, server, forge, repo, config="", hooks=True, **settings):
        self.server, self.forge, self.repo = server, forge, repo
        self.base = repo.commit(scripted(config, blur=1000, resize=2000))
        server.add_project("live", forge=forge.settings, poll="off", **settings)
        if hooks:
            forge.send_hooks_to(f"{server.url}/api/v1/projects/live/webhook", SECRET)
        self.token = server.token("upload", project="live")
        self.flags = ("--server", server.url, "--project", "live")

    def change(self, blur=1000, branch="change", **files):
        return self.repo.commit(times(blur=blur, resize=2000) | files, branch=branch)

    def with_token(self, job):
        job.env["KERNELPACE_TOKEN"] = self.token
        return job

    def pull_job(self, pull, merged=True):
        commit = pull.head
        if merged:
            self.repo.git("checkout", "-q", "--detach", pull.base_branch)
            self.repo.git("merge", "-q", "--no-ff", "-m", "Merge", pull.head)
            commit = self.repo.git("rev-parse", "HEAD")
        event = {"pull_request": self.forge.pull_json(pull)}
        ref = f"refs/pull/{pull.number}/merge"
        return self.with_token(actions_job(self.repo, commit, ref, "pull_request", event))

    def push_job(self, before, after, name="push"):
        event = {"before": before} if name == "push" else {}
        return self.with_token(actions_job(self.repo, after, "refs/heads/main", name, event))

    def status(self, commit, state, text=""):
        def newest():
            found = [each for each in self.forge.statuses if each["commit"] == commit][-1:]
            return found and found[0]["state"] == state and text in found[0]["description"]

        wait_for(newest, f"the status {state} {text}")

    def comment(self, pull, text):
        wait_for(lambda: any(text in each.text for each in self.forge.comments_by_us(pull)), text)
        (only,) = self.forge.comments_by_us(pull)
        return only.text

    def get(self, path):
        return self.server.get(f"/projects/live{path}").json

    def jobs(self):
        return self.get("/jobs")["jobs"][::-1]

    def states(self):
        return [job["state"] for job in self.jobs()]
