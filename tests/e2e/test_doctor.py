"""`kernelpace doctor`, on hosts that each have one fault. The GPU is a stand-in."""
import fcntl
import json
import os
import re
import socket

import pytest

from support import FIRST_GPU, NVCC, kernelpace, write_program


def doctor(*flags, **env):
    done = kernelpace("doctor", "--json", *flags, env=env, status=None)
    said = json.loads(done.stdout)
    findings = said["findings"]
    fails = any(finding["status"] == "problem" for finding in findings)
    assert (said["conclusion"], done.returncode) == (("fail", 1) if fails else ("pass", 0))
    assert all(bool(finding.get("fix")) == (finding["status"] != "ok") for finding in findings)
    return findings


def told(findings, check, status):
    return "\n".join(
        f"{each['message']} => {each.get('fix')}"
        for each in findings
        if (each["check"], each["status"]) == (check, status)
    )


@pytest.fixture
def scripted_nvcc(tmp_path, monkeypatch, standin_gpu):
    """Its trial program passes only if it is given the first GPU."""
    write_program(
        tmp_path / "nvcc",
        f"""[ "$1" != --version ] || exec echo "Cuda tools, release 12.9, V12.9.1"
        echo '[ "$CUDA_VISIBLE_DEVICES" = {FIRST_GPU} ]' >trial && chmod +x trial""",
    )
    monkeypatch.setenv("CUDACXX", str(tmp_path / "nvcc"))


def test_a_sound_host_without_a_gpu_has_no_problem(server):
    said = kernelpace(
        "doctor", "--server", server.url, env={"KERNELPACE_TOKEN": server.token("runner")}
    ).stdout
    assert "warning  gpu          there is no GPU" in said
    assert "Fix: unset CUDA_VISIBLE_DEVICES" in said
    assert "ok       sandbox" in said and f"ok       server       {server.url}" in said
    assert "fixed CPU loop varies by" in said and "\n0 problems, " in said


def test_each_fault_of_the_gpu_has_its_fix(scripted_nvcc):
    sound = doctor("--no-sandbox")
    assert "Stand-in GPU" in told(sound, "gpu", "ok") and not told(sound, "gpu", "warning")
    assert "nvcc 12.9" in told(sound, "tools", "ok") and told(sound, "cuda", "ok")
    assert "--no-sandbox" in told(sound, "sandbox", "warning")

    faults = {"BUSY": "60", "THROTTLE": "0x20", "PERSISTENT": "0", "COMPUTE_MODE": "3"}
    faulty = doctor("--no-sandbox", "--gpu=1", **{f"STANDIN_NVML_{k}": faults[k] for k in faults})
    for words in "60% busy", "held down by heat", "-i 1 -pm 1", "-i 1 -c DEFAULT":
        assert words in told(faulty, "gpu", "warning")
    assert told(faulty, "cuda", "problem")

    assert "-c DEFAULT" in told(doctor(STANDIN_NVML_COMPUTE_MODE="2"), "gpu", "problem")
    assert "mismatch" in told(doctor(STANDIN_NVML_INIT="18"), "gpu", "problem")
    assert "nvidia-smi -L" in told(doctor("--gpu=5"), "gpu", "problem")


@pytest.mark.skipif(not NVCC or os.path.exists("/dev/nvidiactl"), reason="needs nvcc and no GPU")
def test_the_trial_kernel_builds_and_fails_with_no_real_gpu(standin_gpu):
    assert re.search("error: .*CUDA driver", told(doctor(), "cuda", "problem"))


def test_it_leaves_a_measuring_job_alone(scripted_nvcc, tmp_path):
    with open(tmp_path / f"kernelpace-{FIRST_GPU}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        findings = doctor("--no-sandbox", STANDIN_NVML_BUSY="100")
    assert told(findings, "gpu", "warning").startswith("a job is measuring")
    assert "busy" not in str(findings) and "CPU loop" not in str(findings)
    assert "cuda" not in {finding["check"] for finding in findings}


def test_each_fault_of_the_host_has_its_fix(tmp_path):
    bare = doctor(PATH=str(tmp_path))
    assert "bubblewrap" in told(bare, "sandbox", "problem")
    assert "apt install git\n" in told(bare, "tools", "warning")

    (tmp_path / "file").write_text("no form at all")
    (tmp_path / "file").chmod(0o600)
    findings = doctor("--work", tmp_path / "file" / "work", "--credentials", tmp_path / "file")
    assert "file/work" in told(findings, "work", "problem")
    assert told(findings, "credentials", "problem")
    assert "--disk-limit" in told(doctor("--disk-limit=much"), "sandbox", "problem")


def test_only_a_runners_token_will_do(server):
    for token, status, words in (
        ("", "problem", "no token"),
        ("kp_wrong", "problem", "token"),
        (server.token("read"), "problem", "role read"),
        (server.admin, "warning", "administrator"),
    ):
        said = told(doctor("--server", server.url, KERNELPACE_TOKEN=token), "server", status)
        assert words in said and "token create runner" in said

    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = "http://127.0.0.1:%d" % unheard.getsockname()[1]
        assert "start the server" in told(doctor("--server", url), "server", "problem")
