"""Mistakes in real nvcc builds, as the real nvdisasm shows them, and the gate that needs no GPU."""
import fcntl
import json
import shutil
import subprocess

import pytest

from frameworks import REAL_PYTHON, with_real_frameworks
from support import NVCC, SCRIPTED_BENCH, TOP, kernelpace, times, warnings

pytestmark = pytest.mark.skipif(not NVCC, reason="needs nvcc")
PLANTED = TOP / "tests/e2e/cases/planted.cu"


def place(mark):
    lines = PLANTED.read_text().splitlines()
    return f"(planted.cu:{1 + next(i for i, line in enumerate(lines) if line.endswith(mark))})"


@pytest.fixture(scope="module")
def cubins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    for side in ("BASE", "HEAD"):
        flags = ["-arch=sm_90", "-lineinfo", "-cubin", f"-D{side}"]
        subprocess.run([NVCC, *flags, PLANTED, "-o", folder / side], check=True)
    return folder / "BASE", folder / "HEAD"


def changes_of(*paths):
    changes = json.loads(kernelpace("inspect", *paths, "--json").stdout)["changes"]
    return {change["head"]["name"].partition("(")[0]: change for change in changes}


def test_planted_mistakes_get_their_cause_and_harmless_edits_get_none(cubins, nvdisasm):
    changes = changes_of(*cubins)
    assert len(changes) == 19 and all(change["base"] for change in changes.values())
    causes = {name: change["cause"] for name, change in changes.items() if "cause" in change}
    expected = {
        "stray_double": f"FP64 instructions {place('// double')}",
        "lost_vector_load": f"4 narrower global accesses replace 1 of 128 bits {place('scalars')}",
        "spill": "it now spills",
        "float_division": "it now has a division",
        "integer_division": f"it now has a division {place('// modulo')}",
        "atomic": f"it now has an atomic {place('// atomicAdd')}",
        "lost_tensor_cores": "it no longer uses tensor cores",
        "lost_padding": "from 4224 to 4096 B, as when padding against bank conflicts is lost",
        "local_array": "it now keeps 128 B in local memory",
        "large_tile": "48000 B of shared memory cut its occupancy from 100% to 25%",
    }
    assert set(causes) == {f"mistakes::{name}" for name in expected}
    for name, words in expected.items():
        assert words in causes[f"mistakes::{name}"]
    assert changes["mistakes::spill"]["text"].startswith("parameters changed, registers")
    assert changes["harmless::new_name"]["text"] == "renamed"


def test_the_diff_ignores_registers_and_parameters_places(cubins, nvdisasm):
    changes = changes_of(*cubins)
    assert changes["harmless::swapped_parameters"]["diff"]["lines"] == []
    lines = changes["harmless::other_constant"]["diff"]["lines"]
    assert [(line["count"], line["instruction"]) for line in lines] == [
        (-1, "FMUL R, R, 3"),
        (1, "FMUL R, R, 5"),
    ]
    said = kernelpace("inspect", *cubins, "--code", "--filter", "stray").stdout
    assert "likely slower: it now has" in said and "+1  DFMA R, R, UR, R" in said
    said = kernelpace("inspect", cubins[0], "--code", "--filter", "tensor").stdout
    assert "tensor core instructions 2" in said


def test_without_nvdisasm_the_other_facts_remain(cubins, monkeypatch):
    if shutil.which("nvdisasm", path="/usr/bin:/bin:/usr/local/cuda/bin"):
        pytest.skip("this machine has nvdisasm")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    done = kernelpace("inspect", *cubins)
    assert "install cuda-nvdisasm" in done.stderr and "likely slower: it now spills" in done.stdout


def test_a_folder_may_be_a_cache_of_tritons_or_of_cupys(cubins, tmp_path):
    for side, cubin in zip(("old", "new"), cubins):
        (tmp_path / side / "HASH").mkdir(parents=True)
        (tmp_path / side / "notes.txt").write_text("No binary.")
        (tmp_path / side / "HASH/k.json").write_text('{"shared": 16}')
        (tmp_path / side / "HASH/k.cubin").write_bytes(b"0f" * 20 + cubin.read_bytes())
    change = changes_of(tmp_path / "old", tmp_path / "new")["mistakes::lost_padding"]
    assert change["head"]["shared_bytes"] == 4096 + 16


def gate(repo, cubins, suite, head_suite=None, config=""):
    (repo.path / "out").mkdir()
    shutil.copy(cubins[0], repo.path / "out/libk.so")
    base = repo.commit({"kernelpace.yml": f"{config}suites: [{suite}]"})
    shutil.copy(cubins[1], repo.path / "out/libk.so")
    head = {"kernelpace.yml": f"{config}suites: [{head_suite or suite}]"}
    return base, repo.commit(head, branch="change")


def forbidden(report):
    kernels = report["kernels"]
    return {each["brief_name"]: each["forbidden"] for each in kernels if "forbidden" in each}


def test_a_suite_that_only_inspects_needs_no_gpu_and_names_what_to_run(repo, cubins, tmp_path):
    config = "benchmarks: {'transpose*': {kernels: '*padding*'}}\n"
    gate(repo, cubins, "{inspect: out}", config=config)
    with open(tmp_path / "kernelpace-cpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        comment = repo.run_compare("main", "--markdown").stdout
    assert "kernelpace: pass" in comment and "19 of 19 kernels changed, and nothing" in comment
    worth = next(line for line in comment.splitlines() if line.startswith("Worth running"))
    assert "transpose" in worth and "libk" in worth


def test_fail_on_fails_a_new_spill_or_double_even_if_the_head_drops_it(repo, cubins, nvdisasm):
    gate(repo, cubins, "{name: k, inspect: out, fail_on: [spills, fp64]}", "{inspect: out/libk.so}")
    report = repo.compare(status=1)
    assert report["cause_code"] == "fail_on"
    assert forbidden(report) == {"mistakes::spill": ["spills"], "mistakes::stray_double": ["fp64"]}
    assert "fails on fp64: it now has" in repo.run_compare(status=1).stdout


@pytest.mark.parametrize("inspect", ["out", "absent.so"])
def test_a_gate_that_cannot_look_is_no_pass(repo, cubins, tmp_path, monkeypatch, inspect):
    gate(repo, cubins, f"{{inspect: {inspect}, fail_on: fp64}}")
    (tmp_path / "nvdisasm").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    report = repo.compare(status=3)
    assert report["cause_code"] == "kernels_unchecked" and "kernels_unchecked" in warnings(report)


def test_a_runner_gates_in_its_sandbox_and_the_failure_can_be_accepted(
    repo, cubins, nvdisasm, server, start_runner
):
    job = server.queue(*gate(repo, cubins, "{inspect: out, fail_on: fp64}"))
    start_runner(server, "--mount", nvdisasm)
    report = server.report(job)
    assert forbidden(report) == {"mistakes::stray_double": ["fp64"]}
    assert any("DFMA" in line["instruction"] for line in report["kernels"][0]["diff"]["lines"])
    reply = server.post("/projects/lib/acknowledgements", {"job": job, "by": "a", "reason": "b"})
    assert reply.status == 201 and server.report(job)["conclusion"] == "pass"


def jit_project(compile_kernel, config=""):
    suite = "{name: s, run: sh bench.sh, tool: command, fail_on: fp64}"
    bench = f"{compile_kernel} || exit\n{SCRIPTED_BENCH}"
    return {"kernelpace.yml": f"{config}suites: [{suite}]", "bench.sh": bench, **times(a=100)}


def test_a_job_compares_only_what_it_loaded_from_a_cache(repo, cubins, nvdisasm):
    script = """mkdir -p $TRITON_CACHE_DIR/USED $TRITON_CACHE_DIR/STALE
        cp -n k.bin $TRITON_CACHE_DIR/USED/k.cubin; cp -n other.bin $TRITON_CACHE_DIR/STALE/k.cubin
        cat $TRITON_CACHE_DIR/USED/k.cubin >/dev/null"""
    shutil.copy(cubins[0], repo.path / "k.bin")
    shutil.copy(cubins[1], repo.path / "other.bin")
    repo.commit(jit_project(script))
    shutil.copy(cubins[1], repo.path / "k.bin")
    report = repo.compare("main", "--all", status=1)
    assert forbidden(report) == {"mistakes::stray_double": ["fp64"]}
    assert report["kernel_counts"] == {"compared": 19, "changed": 19}


TRITON_KERNEL = """
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget

@triton.jit
def scale(data):
    places = data + tl.arange(0, 128)
    tl.store(places, (tl.load(places).to(tl.{}) * 0.7 + 0.1).to(tl.float32))

source = triton.compiler.ASTSource(scale, dict(data="*fp32"))
triton.compile(source, target=GPUTarget("cuda", 90, 32))
"""


@with_real_frameworks
def test_a_stray_double_in_a_real_triton_kernel_is_found_with_its_line(repo, nvdisasm):
    files = jit_project(f"PATH={REAL_PYTHON.parent}:$PATH python kernel.py", "threshold: 50%\n")
    repo.commit(files | {"kernel.py": TRITON_KERNEL.format("float32")})
    repo.write({"kernel.py": TRITON_KERNEL.format("float64")})
    (kernel,) = repo.compare(status=1)["kernels"]
    assert kernel["forbidden"] == ["fp64"] and "FP64 instructions (kernel.py:8)" in kernel["cause"]
