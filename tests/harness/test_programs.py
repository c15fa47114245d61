"""The joined header and whole programs, as a user or a runner meets them. ctest sets the paths."""

import json
import os
import pathlib
import re
import socket
import subprocess
import sys

import pytest

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EXAMPLES = ROOT / "harness" / "examples"
INCLUDE = pathlib.Path(os.environ["HARNESS_INCLUDE_DIR"])
STANDIN = os.environ["HARNESS_STANDIN_BENCH"]
NVCC = os.environ.get("HARNESS_NVCC")
WARNINGS = ["-Wall", "-Wextra", "-Wshadow"]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

needs_nvcc = pytest.mark.skipif(not NVCC, reason="this build has no nvcc")


def build(folder, *command):
    """Any output from the compiler is a warning, and so a failure."""
    program = folder / "bench"
    done = subprocess.run([*command, f"-I{INCLUDE}", "-o", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    return program


def build_with_nvcc(folder, *sources):
    return build(folder, NVCC, "-Xcompiler=" + ",".join(WARNINGS), *sources)


def run(program, *flags, status=0, **variables):
    done = subprocess.run([program, *flags], env=variables, capture_output=True, text=True,
                          timeout=60)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def rows(text):
    return json.loads(text)["benchmarks"]


def test_the_manual_shows_the_examples_and_the_whole_api():
    manual = (ROOT / "docs" / "harness.md").read_text()
    shown = re.findall(r"```(?:c|cuda)\n(.*?)```", manual, re.S)
    assert sorted(shown) == sorted(path.read_text() for path in EXAMPLES.glob("*.c*")
                                   if not path.name.startswith("."))
    assert len((EXAMPLES / "first.cu").read_text().splitlines()) <= 15
    api = set(re.findall(r"inline [^(]*\b(kp_\w+)\(", (ROOT / "harness/c/api.h").read_text()))
    assert "kp_next" in api
    assert api <= set(re.findall(r"kp_\w+", manual))


def test_the_header_defines_only_its_own_macros_and_functions():
    header = (INCLUDE / "kernelpace.h").read_text()
    names = re.findall(r"^#define (\w+)", header, re.M)
    names += re.findall(r"^static inline [^(]*?(\w+)\(", header, re.M)
    assert "kp_next" in names
    assert [name for name in names if not name.lower().startswith("kp_")] == []


@pytest.mark.parametrize("compiler", [
    ["cc"],
    ["cc", "-std=c11", "-pedantic", "-include", "stdio.h"],
    ["c++", "-std=c++11", "-pedantic", "-x", "c++"],
], ids=" ".join)
def test_a_bare_compiler_builds_the_c_example(tmp_path, compiler):
    program = build(tmp_path, *compiler, *WARNINGS, EXAMPLES / "sum.c")
    [row] = rows(run(program, "--json", "--filter", "*=1000]").stdout)
    assert (row["device"], row["instrument"], row["status"]) == ("cpu", "wall_time", "ok")
    assert row["metrics"] == {"bytes": 4000}


@needs_nvcc
def test_a_cuda_only_example_gives_no_time_without_a_gpu(tmp_path):
    program = build_with_nvcc(tmp_path, EXAMPLES / "first.cu")
    result = json.loads(run(program, "--json", **NO_GPU).stdout)
    assert sorted(result["environment"]) == ["compiler.cxx", "compiler.nvcc"]
    assert [(row["status"], row["device"], "value" in row) for row in result["benchmarks"]] == [
        ("skipped", "cpu", False)] * 2
    assert "there is no GPU" in run(program, "--device", "gpu", status=3, **NO_GPU).stderr


@needs_nvcc
def test_the_checked_example_links_with_a_c_file(tmp_path):
    program = build_with_nvcc(tmp_path, EXAMPLES / "square.cu", HERE / "fill_from_c.c")
    assert re.search(r"square\[count=65536\] +cpu +ok", run(program, "--verify", **NO_GPU).stdout)


def test_a_hostile_locale_and_fast_math_change_nothing(tmp_path):
    # This locale defines only numbers, which localedef warns of with status 1.
    (tmp_path / "source").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    (tmp_path / "charmap").write_text(
        "<escape_char> /\nCHARMAP\n"
        + "".join(f"<U{code:04X}> /x{code:02x}\n" for code in range(128)) + "END CHARMAP\n")
    subprocess.run(["localedef", "-c", "-i", "./source", "-f", "./charmap", "./comma"],
                   cwd=tmp_path, capture_output=True)
    program = build(tmp_path, "cc", "-O2", "-ffast-math", *WARNINGS, HERE / "awkward_bench.c")
    done = run(program, "--json", status=1, LOCPATH=str(tmp_path), LC_NUMERIC="comma",
               KERNELPACE_VERIFY="1")
    assert done.stderr == "0,5\n"
    halve, unwritten, quoted = rows(done.stdout)
    assert halve["metrics"] == {"half": 0.625}
    assert "is -nan, expected 0.5" in unwritten["reason"]
    assert quoted["reason"] == 'a "b" \\\n'


def test_the_result_file_has_every_field():
    result = json.loads(run(STANDIN, "--json", KERNELPACE_VERIFY="1", STANDIN_FAULT="skip").stdout)
    small, _, fragile, _ = result["benchmarks"]
    assert result["kernelpace"] == 1
    assert result["environment"]["gpu.compute_capability"] == "9.0"
    assert re.fullmatch("[0-9a-f]{16}", small.pop("output_hash"))
    assert small == {
        "name": "copy[size=small]", "group": "copy", "params": {"size": "small"}, "device": "gpu",
        "instrument": "gpu_time", "status": "ok", "unit": "ns", "better": "lower",
        "value": 4000, "statistic": "median", "samples": [4000] * 100, "resolution": 3.2,
        "metrics": {"bytes": 1000000, "max_error": 0}}
    assert fragile == {
        "name": "fragile", "group": "fragile", "params": {}, "device": "gpu",
        "instrument": "gpu_time", "status": "skipped", "reason": "skipped by STANDIN_FAULT"}


def test_as_a_command_it_writes_the_listed_benchmarks_to_a_file(tmp_path):
    output, names = tmp_path / "out.json", tmp_path / "names"
    variables = {"KERNELPACE_OUTPUT": str(output), "KERNELPACE_BENCHMARKS": str(names)}
    assert "cannot read" in run(STANDIN, status=3, **variables).stderr

    names.write_text("steady\nonly_in_the_base\nfragile")
    done = run(STANDIN, KERNELPACE_INSTRUMENTS="gpu_time,wall_time", STANDIN_FAULT="cuda",
               **variables)
    assert done.stdout == ""
    assert [(row["name"], row["instrument"], row["status"], len(row.get("samples", [])))
            for row in rows(output.read_text())] == [
        ("fragile", "gpu_time", "failed", 0), ("fragile", "wall_time", "failed", 0),
        ("steady", "gpu_time", "ok", 5), ("steady", "wall_time", "ok", 5)]

    names.write_text("")
    run(STANDIN, **variables)
    assert len(rows(output.read_text())) == 4
    assert "cannot write" in run(STANDIN, status=3, KERNELPACE_OUTPUT=str(tmp_path)).stderr


@pytest.mark.parametrize("fault, reason", [
    ("launch", "cudaErrorInvalidConfiguration"),
    ("memory", "cudaErrorMemoryAllocation"),
    ("wrong", "wrong output"),
])
def test_a_scripted_fault_fails_one_benchmark_once(tmp_path, fault, reason):
    variables = {"STANDIN_FAULT": fault, "STANDIN_FAULT_ONCE": str(tmp_path / "happened")}
    table = run(STANDIN, "--verify", status=1, **variables).stdout
    assert re.search(f"fragile .*failed: .*{reason}.*\nsteady .* ok ", table)
    run(STANDIN, "--verify", **variables)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_after_a_kernel_faults_a_new_process_runs_the_rest(flags):
    text = run(STANDIN, *flags, "--instrument=gpu_time,wall_time", status=1,
               STANDIN_FAULT="cuda").stdout
    if flags:
        statuses = [row["status"] for row in rows(text)]
    else:
        lines = text.splitlines()[3:]
        assert {line.index(" gpu ") for line in lines} == {len("copy[size=small] ")}
        statuses = ["failed" if "IllegalAddress" in line else "ok" for line in lines]
    assert statuses == ["ok"] * 4 + ["failed"] * 2 + ["ok"] * 2
    assert "restarting failed" not in text


@pytest.mark.parametrize("long_ns, launch_status, status", [
    (1003000, "failed", 0),
    (1012000, "failed", 1),  # Within its own bounds, but too far from the short kernel.
    (990000, "failed", 1),
    (1003000, "ok", 1),
])
def test_the_gpu_check_can_pass_and_fail(tmp_path, long_ns, launch_status, status):
    def spin(known_us, value):
        return {"name": f"spin[us={known_us}]", "group": "spin", "instrument": "gpu_time",
                "status": "ok", "value": value, "resolution": 32,
                "metrics": {"known_ns": known_us * 1000}}

    launch = {"name": "f", "group": "failing_launch", "instrument": "gpu_time",
              "status": launch_status}
    if launch_status == "failed":
        launch["reason"] = "cudaErrorInvalidValue"
    path = tmp_path / "result.json"
    path.write_text(json.dumps({"environment": {"gpu.name": "made up"},
                                "benchmarks": [launch, spin(100, 103000), spin(1000, long_ns)]}))
    done = run(sys.executable, ROOT / "tests/gpu/harness/judge.py", path, status=status)
    assert ("WRONG" in done.stdout, done.stderr) == (status == 1, "")


class Live:
    """A program that is asked one request at a time, as by the runner."""

    def __init__(self, **variables):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(60)
        with theirs:
            variables["KERNELPACE_FD"] = str(theirs.fileno())
            self.process = subprocess.Popen([STANDIN], pass_fds=[theirs.fileno()], env=variables)
        self.lines = self.socket.makefile()
        self.start = self.reply()

    def reply(self):
        lines = (line.rstrip("\n").split("\t") for line in self.lines)
        preamble = ("hello", "env", "benchmark", "metric")
        return next(line for line in lines if line[0] not in preamble)

    def ask(self, *fields):
        self.socket.sendall(("\t".join(fields) + "\n").encode())
        return self.reply()

    def close(self):
        self.lines.close()
        self.socket.close()
        return self.process.wait(60)


def test_two_live_processes_compete_for_memory(tmp_path):
    lock = str(tmp_path / "lock")
    base = Live(STANDIN_MEMORY_LOCK=lock)
    head = Live(STANDIN_MEMORY_LOCK=lock, STANDIN_FRAGILE_NS="125000")
    assert base.ask("setup", "fragile", "gpu_time", "0") == ["ok", "1", "32"]
    assert head.ask("setup", "fragile", "gpu_time", "0")[:2] == ["failed", "memory"]
    assert base.ask("finish") == ["done"]
    assert head.ask("setup", "fragile", "gpu_time", "0") == ["ok", "1", "32"]
    assert head.ask("visit", "2", "1") == ["samples", "125000", "125000"]
    assert (base.close(), head.close()) == (0, 0)


def test_an_exclusive_gpu_is_busy_for_the_second_process(tmp_path):
    first, second = (Live(STANDIN_GPU_LOCK=str(tmp_path / "lock")) for _ in range(2))
    assert (first.start, second.start[:2]) == (["ready", "gpu"], ["failed", "busy"])
    assert (first.close(), second.close()) == (0, 3)
