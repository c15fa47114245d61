"""The scripts of the GitHub action and of the GitLab job, run as those services would run them."""
import os
import re
import subprocess

import pytest
import yaml

from pipelines import Project, gitlab_job
from standins.github import GitHub
from support import KERNELPACE, PATIENCE_S, TOP

ACTION = yaml.safe_load((TOP / "deploy/ci/action.yml").read_text())
GITLAB = yaml.safe_load((TOP / "deploy/ci/gitlab-compare.yml").read_text())
AWKWARD = "a b'\"$(touch expanded)*"


@pytest.fixture
def live(server, repo):
    with GitHub() as forge:
        yield Project(server, forge, repo)


def run_script(shell, script, job, variables, status):
    env = {**os.environ, **job.env, **variables}
    env["PATH"] = f"{KERNELPACE.parent}:{env['PATH']}"
    options = {"capture_output": True, "text": True, "timeout": PATIENCE_S}
    done = subprocess.run([*shell, script], cwd=job.folder, env=env, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_action(job, status, no_secrets="false", **given):
    (step,) = ACTION["runs"]["steps"]
    assert "${{" not in step["run"]
    inputs = {name: about.get("default", "") for name, about in ACTION["inputs"].items()}
    inputs |= {"project": "live", **given}
    variables = {}
    for name, expression in step["env"].items():
        named = re.fullmatch(r"\$\{\{ inputs\.(\w+) }}", expression)
        variables[name] = inputs.pop(named[1]) if named else no_secrets
    assert inputs == {}
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
    return run_script(shell, step["run"], job, variables, status)


def test_the_action_publishes_and_its_inputs_stay_as_they_are(live):
    pull = live.forge.open_pull(live.base, live.change(1300))
    job = live.pull_job(pull)
    more = {"testbed": AWKWARD, "html": AWKWARD, "base": "main", "all": "true", "filter": "*"}
    run_action(job, 1, server=live.server.url, token=live.token, **more)
    published = live.jobs()[-1]
    assert (published["testbed"], published["filter"], published["pull"]) == (AWKWARD, "*", 1)
    assert (job.folder / AWKWARD).exists() and not (job.folder / "expanded").exists()


def test_the_action_measures_a_fork_and_refuses_a_forgotten_secret(live):
    job = live.pull_job(live.forge.open_pull(live.base, live.change(1300), fork=True))
    assert "not published" in run_action(job, 1, "true", server=live.server.url)
    assert "kernelpace: fail" in job.summary.read_text()
    run_action(job, 1)
    assert "set $KERNELPACE_TOKEN" in run_action(job, 2, server=live.server.url)
    assert "no server" in run_action(job, 2, token=live.token)
    assert "true or false" in run_action(job, 2, all="yes")
    assert live.states() == ["held"]


def test_the_gitlab_job_publishes_if_it_has_a_token_and_measures_if_not(live, repo):
    assert set(GITLAB) == {"kernelpace"} and not {"rules", "only"} & set(GITLAB["kernelpace"])
    (script,) = GITLAB["kernelpace"]["script"]

    def run(job, status, **variables):
        variables["KERNELPACE_SERVER"] = live.server.url
        return run_script(["sh", "-ec"], script, job, variables, status)

    head = live.change(1300)
    request = {"IID": "1", "TARGET_BRANCH_NAME": "main", "SOURCE_BRANCH_NAME": "change"}
    request["DIFF_BASE_SHA"] = live.base
    job = gitlab_job(repo, head, **{f"CI_MERGE_REQUEST_{key}": v for key, v in request.items()})
    assert "not published" in run(job, 1) and live.states() == []
    assert (job.folder / GITLAB["kernelpace"]["artifacts"]["paths"][0]).exists()
    run(job, 1, KERNELPACE_TOKEN=live.token, KERNELPACE_TESTBED=AWKWARD, KERNELPACE_BASE="main")
    assert live.get("/pulls/1")["testbed"] == AWKWARD
    on_main = gitlab_job(repo, live.base, CI_COMMIT_BRANCH="main")
    assert "set $KERNELPACE_TOKEN" in run(on_main, 2)


def test_the_upload_examples_neither_skip_a_job_nor_split_a_pipeline():
    job = yaml.safe_load((TOP / "deploy/ci/github-actions.yml").read_text())["jobs"]["benchmarks"]
    assert not any("if" in part for part in (job, *job["steps"]))
    for has_token, status in (("true", 0), ("false", 1)):
        check = ["bash", "-ec", job["steps"][0]["run"]]
        assert subprocess.run(check, env={"HAS_TOKEN": has_token}).returncode == status
    for name in ("gitlab-ci.yml", "gitlab-compare.yml"):
        [only] = yaml.safe_load((TOP / "deploy/ci" / name).read_text()).values()
        assert not {"rules", "only", "except"} & set(only)
