"""The schedules, the tools and the probes, through kernelpace compare."""
import fcntl
import json
import subprocess
import sys
from collections import Counter

import pytest

from support import (
    FIRST_GPU,
    SCRIPTED_SUITE,
    Daemon,
    Repository,
    rows,
    scripted,
    statuses,
    times,
    wait_for,
    warnings,
)


def test_alternating_is_balanced_and_drops_what_has_settled(repo, tmp_path):
    log = tmp_path / "runs"
    repo.commit(scripted(same=100, slower=100))
    repo.write(times(same=100, slower=110))
    repo.compare(status=1, env={"RUN_LOG": str(log)})
    runs = [line.split() for line in log.read_text().splitlines()]
    # One unrecorded run a side, then 8 and 16 pairs.
    assert Counter(name for _, name in runs) == {"same": 2 + 2 * 8, "slower": 2 + 2 * 16}
    order = "".join("B" if "/head/" in folder else "A" for folder, name in runs if name == "slower")
    assert {order[at:at + 4] for at in range(2, len(order), 4)} <= {"ABBA", "BAAB"}


# Speaks the protocol, logs each request, and wishes for the batch in its file.
SPEAKER = r"""
import os, socket, sys
link = socket.socket(fileno=int(os.environ["KERNELPACE_FD"])).makefile("rw", buffering=1)
side = "B" if "/head/" in os.getcwd() else "A"
def log(*words):
    with open(sys.argv[1], "a") as file:
        print(side, os.getpid(), len(os.sched_getaffinity(0)), *words, file=file)
log("start", min(os.sched_getaffinity(0)), os.environ["KERNELPACE_SEED"])
print("stdout is the benchmark's own\nfailed\terror\tnot a message")
link.write("hello\t1\nfuture\tmessage\nbenchmark\ta\\tb\tgroup\tn\t1\nready\tcpu\tmore\n")
for line in link:
    log(*line.split("\t"))
    link.write({"setup": f"ok\t{open('batch').read()}\t1\n", "visit": "samples\t100\t101\t102\n",
                "finish\n": "metric\tflops\t2.5\ndone\n"}[line.split("\t")[0]])
"""


def test_live_visits_two_fresh_processes_on_one_core_in_abba_baab(repo, tmp_path):
    log = tmp_path / "requests"
    config = f"suites: [{{name: s, run: {sys.executable} -S speak.py {log}}}]"
    repo.commit({"kernelpace.yml": config, "speak.py": SPEAKER, "batch": "4"})
    repo.write({"batch": "5"})
    row = repo.compare()["benchmarks"][0]
    assert (row["name"], row["params"], row["status"]) == ("a\tb", {"n": "1"}, "untouched")
    assert (row["pairs"], row["head"], row["metrics"]["head"]) == (8, 101, {"flops": 2.5})

    lines = [line.split() for line in log.read_text().splitlines() if line]
    starts = [line for line in lines if line[3] == "start"]
    assert len({pid for _, pid, *_ in starts}) == 2 * 8
    assert len({(cores, core, seed) for _, _, cores, _, core, seed in starts}) == 1
    assert starts[0][2] == "1"
    setups = [line for line in lines if line[3] == "setup"]
    assert Counter(line[0] for line in setups[::2]) == {"A": 4, "B": 4}
    visits = [line for line in lines if line[3] == "visit"]
    for at in range(0, len(visits), 8):
        assert "".join(line[0] for line in visits[at:at + 8]) in ("ABBABAAB", "BAABABBA")
        assert len({line[5] for line in visits[at:at + 8]}) == 1, "both sides get one batch"


@pytest.mark.parametrize("fault, cause", [("crash", "SIGSEGV"), ("hang", "timed out after 2s")])
def test_a_command_that_dies_in_one_benchmark_still_gives_the_others(repo, fault, cause):
    config = SCRIPTED_SUITE.replace("}", ", timeout: 2s}") if fault == "hang" else SCRIPTED_SUITE
    repo.commit({**scripted(a=100, b=100), "kernelpace.yml": config})
    repo.write(times(a=fault, b=50))
    report = repo.compare(status=1)
    assert statuses(report) == {"a": "failed", "b": "improvement"}
    assert cause in rows(report)["a"]["reason"]


def test_a_new_benchmark_that_crashes_its_command_fails_the_report(repo):
    repo.commit(scripted(a=100))
    repo.write(times(a=100, new="crash"))
    report = repo.compare(status=1)
    assert statuses(report) == {"scripted (the whole suite)": "failed", "a": "untouched"}
    assert "about to crash in new" in report["benchmarks"][0]["reason"]


def test_a_skip_of_what_the_base_measured_fails(repo):
    repo.commit(scripted(a=100, b=100))
    repo.write(times(a=100, b="skip"))
    assert "not today" in rows(repo.compare(status=1))["b"]["reason"]


@pytest.mark.parametrize(
    "script, cause",
    [
        ("true", "wrote no result file"),
        (': >"$KERNELPACE_OUTPUT"', "the file is empty"),
        ("""echo '{"kernelpace": 1, "bench' >"$KERNELPACE_OUTPUT" """, "cut short"),
        ("sh good.sh; exit 3", "exit status 3"),
    ],
)
def test_a_bad_command_never_reads_as_a_result(repo, script, cause):
    files = scripted(a=100, b=100)
    repo.commit({**files, "good.sh": files["bench.sh"]})
    repo.write({"bench.sh": script})
    report = repo.compare(status=1)
    assert statuses(report) == {"a": "failed", "b": "failed"}
    assert cause in rows(report)["b"]["reason"]


def test_a_unit_may_change_between_the_sides(repo):
    repo.commit(scripted(time=2000, rate='100,"unit":"MB/s","better":"higher"'))
    repo.write(times(time='1,"unit":"us"', rate='80,"unit":"MB/s","better":"higher"'))
    changes = {name: row["change"] for name, row in rows(repo.compare(status=1)).items()}
    assert changes == pytest.approx({"time": 1, "rate": -0.2})


def test_a_spent_budget_says_so_and_is_no_pass(repo):
    repo.commit(
        {
            **scripted("budget: 1ms\n", a=100),
            "kernelpace.yml": (
                "budget: 1ms\n" + SCRIPTED_SUITE + "  - {name: late, run: 'true', tool: process}\n"
            ),
        }
    )
    report = repo.compare(status=3)
    assert report["conclusion"] == "incomplete" and "budget_reached" in warnings(report)
    assert statuses(report)["late (the whole suite)"] == "inconclusive"


def test_a_process_is_one_benchmark_and_its_exit_status_counts(repo):
    config = (
        "threshold: 1000%\nsuites:\n  - {name: nap, run: sleep 0.02, tool: process}\n"
        "  - {name: check, run: test -e file, tool: process}\n"
    )
    repo.commit({"kernelpace.yml": config, "file": ""})
    repo.write({"file": None})
    found = rows(repo.compare("main", "--all", status=1))
    assert found["nap"]["head"] >= 20e6 and found["nap"]["pairs"] >= 8
    assert found["check"]["reason"] == '"test -e file" ended with exit status 1'


HARNESS_PROGRAM = r"""
#include <kernelpace.h>
#include <signal.h>
#include <unistd.h>
static void bench(kp_state *state)
{
    int kind = kp_choice(state, "kind", "first crash hang wrong last");
    uint8_t *out = kp_alloc(state, 1), expected = 1;
    while (kp_next(state)) {
        if (BROKEN && kind == 1)
            raise(SIGSEGV);
        if (BROKEN && kind == 2)
            pause();
        *out = BROKEN && kind == 3 ? 9 : 1;
        kp_keep(out);
    }
    kp_check_u8(state, out, &expected, 1, 0);
}
KP_MAIN(suite) { kp_axis(kp_add(suite, "b", NULL, bench), "kind", "first crash hang wrong last"); }
"""


def test_a_crash_a_hang_and_a_wrong_output_stop_no_other_benchmark(repo):
    config = (
        "build: cc -DBROKEN=%d bench.c -o bench\nthreshold: 1000%%\n"
        "suites: [{name: s, run: ./bench, timeout: 3s}]"
    )
    repo.commit({"kernelpace.yml": config % 0, "bench.c": HARNESS_PROGRAM})
    repo.write({"kernelpace.yml": config % 1})
    report = repo.compare(status=1)
    found = {row["params"]["kind"]: row for row in report["benchmarks"]}
    assert "was killed by SIGSEGV" in found["crash"]["reason"]
    assert "timed out after 3s" in found["hang"]["reason"]
    assert found["wrong"]["status"] == "failed" and report["counts"]["failed"] == 3
    for kind in ("first", "last"):
        assert found[kind]["pairs"] >= 8 and found[kind]["device"] == "cpu"
    assert report["base"]["environment"]["build.s"] != report["head"]["environment"]["build.s"]


def test_a_program_that_is_not_on_the_harness_is_told_which_tool_to_name(repo):
    repo.commit({"kernelpace.yml": "suites: [{name: s, run: echo hello}]"})
    report = repo.compare(status=1)
    assert "set its tool to command or process" in report["benchmarks"][0]["reason"]


def test_a_library_that_differs_is_named_even_if_loaded_late(repo, tmp_path):
    for version in ("1.0", "1.1"):
        (tmp_path / version).mkdir()
        subprocess.run(
            ["cc", "-shared", "-xc", "-", "-o", f"{version}/libcuda.so.{version}"],
            input=f"double v = {version};",
            text=True,
            check=True,
            cwd=tmp_path,
        )
        (tmp_path / version / "libcuda.so.1").symlink_to(f"libcuda.so.{version}")
    config = (
        "build: cc main.c -o main -ldl -Wl,-rpath,%s\nthreshold: 1000%%\n"
        "suites: [{name: s, run: ./main, tool: process}]"
    )
    source = '#include <dlfcn.h>\nint main(void) { return !dlopen("libcuda.so.1", RTLD_NOW); }'
    repo.commit({"kernelpace.yml": config % (tmp_path / "1.0"), "main.c": source})
    repo.write({"kernelpace.yml": config % (tmp_path / "1.1")})
    found = warnings(repo.compare())
    [field] = found["environment_mismatch"]["fields"]
    assert (field["key"], field["base"][:3], field["head"][:3]) == ("lib.libcuda", "1.0", "1.1")
    assert "start-up hides its kernels" in found["startup_timed"]["message"]


def test_building_holds_no_gpu_and_measuring_waits_for_it(tmp_path, standin_gpu, keep):
    def start(gpu):
        repo = Repository(tmp_path / f"repo{gpu}")
        repo.commit(scripted("build: 'true'\n", a=1))
        return keep(
            Daemon(
                tmp_path / f"log{gpu}",
                "compare",
                "main",
                "--repo",
                repo.path,
                "--gpu",
                gpu,
                env={"RUN_LOG": str(tmp_path / f"runs{gpu}")},
            )
        )

    with open(tmp_path / f"kernelpace-{FIRST_GPU}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = start(0)
        wait_for(lambda: "waiting for the GPU" in waiting.log.read_text())
        assert waiting.log.read_text().count("built in") == 2
        assert start(1).wait() == 0, "the other GPU is free"
        assert not (tmp_path / "runs0").exists()
    assert waiting.wait() == 0


def test_the_lock_is_held_whenever_a_benchmark_runs(repo, tmp_path):
    command = f"! flock -n {tmp_path}/kernelpace-cpu.lock true"
    repo.commit(
        {
            "kernelpace.yml": json.dumps(
                {"threshold": "1000%", "suites": [{"name": "s", "run": command, "tool": "process"}]}
            )
        }
    )
    assert rows(repo.compare())["s"]["pairs"] >= 8
