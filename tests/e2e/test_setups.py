"""Comparing two environments on one commit. Every time is scripted."""
import pytest

from support import SCRIPTED_BENCH, rows, script_project, statuses, warnings

ONE_COMMIT = "HEAD", "HEAD"


def differences(report):
    fields = warnings(report)["environment_mismatch"]["fields"]
    return {field["key"]: (field["base"], field["head"]) for field in fields}


def test_each_side_has_its_own_variables(repo):
    files = script_project('echo "$BUILT a" >times.txt; echo "0 b" >>times.txt', config="")
    files["bench.sh"] = SCRIPTED_BENCH.replace("*) row=", '0) row="\\"value\\": $RUN" ;;\n*) row=')
    files["kernelpace.yml"] += "env: {BUILT: '100', RUN: '100'}\n"
    repo.commit(files)
    flags = "--head-env", "BUILT=200", "--base-env", "RUN=300", "--head-env", "NOTE=a=b"
    report = repo.compare(*ONE_COMMIT, *flags, status=1, env={"NOTE": "a secret"})
    assert statuses(report) == {"a": "regression", "b": "improvement"}
    assert differences(report) == {
        "setup.env.BUILT": ("(not given)", "200"),
        "setup.env.NOTE": ("(not given)", "a=b"),
        "setup.env.RUN": ("300", "(not given)"),
    }
    assert set(statuses(repo.compare(*ONE_COMMIT)).values()) == {"untouched"}


def test_each_side_has_its_own_build_and_nothing_is_spared(repo):
    repo.commit(script_project("", config="ignore_paths: [README.md]\n"))
    repo.write({"README.md": "New."})
    done = repo.run_compare("HEAD", "--head-build", "echo 150 a >times.txt", status=1)
    assert "setup.build" in done.stdout and "echo 150 a" in done.stdout


def test_a_base_that_does_not_build_its_way_is_not_replaced(repo):
    repo.commit(script_project(""))
    repo.commit({"new": ""})
    report = repo.compare(*ONE_COMMIT, "--base-build", "! test -e new", status=None)
    assert "base_failed" in warnings(report) and rows(report)["a"]["status"] == "new"


@pytest.mark.parametrize("given", ["NAME", "=1", "CUDA_VISIBLE_DEVICES=1"])
def test_a_bad_variable_is_refused(repo, given):
    repo.commit(script_project(""))
    assert "--head-env: " in repo.run_compare("HEAD", "--head-env", given, status=2).stderr
