"""--executor slurm, on a real Slurm."""
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

import slurm
from namespaces import mount, ran_in_namespaces
from support import (
    Daemon,
    Server,
    gated,
    kernelpace,
    open_pull,
    processes_with,
    scripted,
    statuses,
    times,
    wait_for,
)

BY_SLURM = ("--executor", "slurm", "--slurm-option", "partition=bench")


@pytest.mark.parametrize(
    "flags, cause",
    [
        (("--executor", "pbs"), "must be local or slurm"),
        (("--slurm-jobs", "2"), "need --executor slurm"),
        ((*BY_SLURM, "--slurm-jobs", "0"), "from 1 to 64"),
        ((*BY_SLURM, "--gpu", "0"), "Slurm chooses the GPU"),
        ((*BY_SLURM, "--slurm-option=-p gpu"), "one long option"),
        ((*BY_SLURM, "--slurm-option=--nodes=2"), "cannot set nodes"),
        ((*BY_SLURM, "--memory-limit", "lots"), "must be a size"),
        (("--label", "two words"), 'the label "two words"'),
    ],
)
def test_bad_flags_are_refused_before_anything_is_asked(flags, cause):
    env = {"KERNELPACE_TOKEN": "kp_x", "PATH": "/nowhere"}
    done = kernelpace("runner", "--server", "http://127.0.0.1:1", *flags, env=env, status=2)
    assert cause in done.stderr


def visible_to_the_cluster(top, work):
    """All that Slurm keeps, that the nodes are left, and that their processes are started with."""
    paths = [path for path in (*top.rglob("*"), *work.glob(".slurm/*/.alloc*")) if path.is_file()]
    for pid in processes_with("slurm-job\0") + processes_with("/gate/go"):
        paths += [Path(f"/proc/{pid}/environ"), Path(f"/proc/{pid}/cmdline")]
    return {path: path.read_bytes().decode(errors="replace") for path in paths}


@pytest.mark.only_with_all
@pytest.mark.skipif(not slurm.PACKAGES.exists(), reason="needs tests/run.sh --all to unpack Slurm")
def test_jobs_run_as_allocations_whatever_befalls_them(
    request, tmp_path, keep, repo, gate, standin_gpu, monkeypatch
):
    if ran_in_namespaces(request, tmp_path):
        return
    mount("-t", "tmpfs", "tmpfs", "/run")  # A socket's path must be short.
    top, work = Path(tempfile.mkdtemp(dir="/run")), tmp_path / "work %j"
    try:
        slurm.start(top)
        story(top, work, tmp_path, keep, repo, gate, monkeypatch)
    finally:
        for log in top.glob("*.log"):
            shutil.copy(log, tmp_path)


def story(top, work, tmp_path, keep, repo, gate, monkeypatch):
    server = keep(Server(tmp_path))
    server.add_project(repository=str(repo.path))
    token = server.token("runner")
    env = {"KERNELPACE_TOKEN": token, "CLOUD_KEY": "key-of-the-cloud", "WANTED": "asked-for"}
    env["SBATCH_PARTITION"] = "urgent"
    command = ("runner", "--server", server.url, "--work", work, "--name", "login", *BY_SLURM)
    command += ("--testbed", "cluster")
    command += ("--slurm-option", f"export=ALL,LSAN_OPTIONS={os.environ['LSAN_OPTIONS']}")

    def start(*flags):
        return keep(Daemon(tmp_path / "runner.log", *command, *flags, env=env))

    def until(job, *wanted):
        wait_for(lambda: slurm.states(job) == list(wanted), f"job {job} to be {wanted}")

    def builds(job, attempt=1):
        wait_for(lambda: server.job_log(job).count("token=.") >= attempt, f"job {job} to build")

    refused = kernelpace(*command, "--slurm-option", "partition=none", env=env, status=3)
    assert "invalid partition" in refused.stderr.lower()

    # Two jobs get a GPU each, and the third says what it waits for.
    flags = ("--no-sandbox", "--slurm-jobs", "3")
    base = repo.commit(gated(gate))
    slower = repo.commit(times(a=200))
    runner = start(*flags)
    first = server.queue(base, slower)
    old_head, superseded = open_pull(server, repo, slower, times(a=300))
    builds(first), builds(superseded)
    waiting = server.queue(base, base)
    wait_for(lambda: "in Slurm" in server.job(waiting).get("progress", {}).get("phase", ""))
    assert server.job(first)["progress"]["phase"] == "building the head"
    facts = slurm.run("scontrol", "show", "job", slurm.allocations(first)[0][0])
    assert "Partition=bench" in facts and "NumNodes=1 " in facts and "gpu:1" in facts
    assert "give each its own --work" in kernelpace(*command, env=env, status=3).stderr

    # A job's own token is in one file, and nothing else that is secret is anywhere.
    seen = visible_to_the_cluster(top, work)
    assert sum("SLURM_JOB_ID=" in text for text in seen.values()) >= 2
    assert [path for path, text in seen.items() if token in text or env["CLOUD_KEY"] in text] == []
    holders = [path for path, text in seen.items() if "kpj_" in text]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [
        (".allocation.json", 0o600)
    ] * 3
    assert {json.loads(seen[path])["id"] for path in holders} == {first, superseded, waiting}

    # The runner is killed. The next one follows what runs, and clears away what was cancelled.
    runner.kill()
    server.post(f"/jobs/{waiting}/cancel")
    runner = start(*flags)
    until(waiting, "CANCELLED")
    assert slurm.states(first) == slurm.states(superseded) == ["RUNNING"]

    _, newer = open_pull(server, repo, slower, times(a=50), action="synchronize", before=old_head)
    builds(newer)
    wait_for(lambda: slurm.states(superseded)[0] in ("COMPLETED", "CANCELLED"))
    assert server.job(superseded)["state"] == "cancelled"

    # Both are pre-empted, which is no verdict on their commits.
    urgent = slurm.run("sbatch", "--parsable", "--exclusive", "-o", top / "out", "--wrap=sleep 600")
    until(first, "PREEMPTED", "PENDING")
    until(newer, "PREEMPTED", "PENDING")
    slurm.run("scancel", urgent)
    builds(first, attempt=2), builds(newer, attempt=2)

    # They finish while the server is down, and hold no GPU while they wait for it.
    server.kill()
    (gate / "go").touch()
    until(first, "PREEMPTED", "COMPLETED")
    until(newer, "PREEMPTED", "COMPLETED")
    server = keep(Server(tmp_path, listen=server.url[7:]))
    reports = [server.report(first), server.report(newer)]
    assert [statuses(report) for report in reports] == [{"a": "regression"}, {"a": "improvement"}]
    assert {report["testbed"] for report in reports} == {"cluster"}
    assert server.job(first)["attempt"] == 2
    assert f"as Slurm job {slurm.allocations(first)[1][0]} on" in server.job_log(first)
    gpus = [
        {server.get(f"/jobs/{job}/results?side={side}").json["environment"]["host.gpu_uuid"]
         for side in ("base", "head")}
        for job in (first, newer)
    ]
    assert len(gpus[0]) == len(gpus[1]) == 1 and gpus[0] != gpus[1]

    # What is cancelled in Slurm fails, and what is suspended starts over.
    (gate / "go").unlink()
    killed, kept = server.queue(base, base), server.queue(base, base)
    builds(killed), builds(kept)
    slurm.run("scancel", slurm.allocations(killed)[0][0])
    slurm.run("scontrol", "suspend", slurm.allocations(kept)[0][0])
    assert "ended as CANCELLED" in server.ended(killed)["reason"]
    until(kept, "CANCELLED", "RUNNING")

    # A runner that is stopped leaves nothing behind.
    assert runner.stop() == 0
    assert server.job(kept)["state"] == "queued"
    wait_for(lambda: not slurm.run("squeue", "-h") and not processes_with(f"{gate}/go"))

    # What cannot start says why: in the partition, and on the node.
    monkeypatch.delenv("LD_LIBRARY_PATH")
    runner = start("--time-limit", "2h")
    assert "would never start" in server.ended(kept)["reason"]
    assert slurm.states(kept) == ["CANCELLED"] * 3 and runner.stop() == 0
    start("--mount", tmp_path / "tools", "--env", "WANTED", "--slurm-jobs", "1")
    reason = server.ended(server.queue(base, base))["reason"]
    assert "ended as FAILED" in reason and f"{tmp_path}/tools" in reason

    (tmp_path / "tools").mkdir()
    repo.commit(scripted("build: echo $WANTED in $PWD\n", a=100))
    job = server.queue("main", "main")
    assert server.report(job)["conclusion"] == "pass"
    assert "asked-for in /kernelpace/side/source" in server.job_log(job)
    wait_for(lambda: not slurm.run("squeue", "-h"))
    wait_for(lambda: not [*work.glob(".slurm/*/.allocation.json"), *work.glob(".slurm/*/.spool/*")])
