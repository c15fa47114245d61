"""Replays the demo's manifest into a folder, and builds and runs it as the demo would."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from launches import check_launches

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
INCLUDE = os.environ["KERNELPACE_INCLUDE"]
ENVIRONMENT = dict(os.environ, C_INCLUDE_PATH=INCLUDE, CPLUS_INCLUDE_PATH=INCLUDE, MAKEFLAGS="")


def read_history():
    """Each commit, as its branch and its whole tree."""
    commits, tips = [], {}
    for line in (KERNELS / "demo/history.txt").read_text().splitlines():
        if line.startswith("commit "):
            _, branch, _message = line.split(maxsplit=2)
            tree = tips[branch] = dict(tips.get(branch, tips.get("main", {})))
            commits.append((branch, tree))
        elif line.strip() and not line.startswith("#"):
            assert line[0].isspace()
            path, source = line.split()
            tree[path] = (KERNELS / source).read_bytes()
    return commits


COMMITS = read_history()
PULL = [index for index, (branch, _) in enumerate(COMMITS) if branch == "pull"]
BASE, HEAD = PULL[0] - 1, PULL[-1]


def run(folder, *command, **variables):
    return subprocess.run(command, cwd=folder, env=dict(ENVIRONMENT, **variables), check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def build(folder, commit, cuda_arch):
    """Like git, it touches only the files that differ. Returns what make printed."""
    tree = {folder / path: content for path, content in COMMITS[commit][1].items()}
    for path in folder.glob("src/**/*.*"):
        if path not in tree:
            path.unlink()
    for path, content in tree.items():
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return run(folder, "make", "-j2", f"CUDA_ARCH={cuda_arch}")


def results(folder):
    output = run(folder, "build/bench", "--json", "--device", "cpu", KERNELPACE_VERIFY="1")
    return {row["name"]: row for row in json.loads(output)["benchmarks"]}


def test_every_commit_builds_and_the_pull_request_changes_what_it_says(tmp_path):
    for commit in range(len(COMMITS)):
        printed = build(tmp_path, commit, "")
        assert commit == 0 or "-c src/resampling" not in printed
        run(tmp_path, "build/bench", "--verify")
        if commit == BASE:
            base = results(tmp_path)
        if commit == HEAD:
            head = results(tmp_path)

    assert base.keys() == head.keys()
    assert {row["group"] for row in base.values()} == {"gaussian", "pillow_resize", "variance"}
    for name, before in base.items():
        if before["group"] == "variance":
            assert head[name]["metrics"]["max_error"] < before["metrics"]["max_error"] / 50
        if before["group"] == "pillow_resize":
            assert head[name]["output_hash"] == before["output_hash"]


@pytest.mark.skipif(os.environ["KERNELPACE_HAVE_CUDA"] != "ON", reason="needs nvcc")
def test_base_and_head_build_with_nvcc(tmp_path):
    for commit in (BASE, HEAD):
        assert "gaussian_gpu.cu" in build(tmp_path, commit, "sm_90")
        run(tmp_path, "build/bench", "--verify", "--device", "cpu")
        check_launches(tmp_path / "build/bench")
