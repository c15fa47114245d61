"""The cpu_simulation instrument, under the real valgrind."""
import fcntl
import platform
import subprocess

import pytest

from support import FIRST_GPU, rows, statuses, wait_for, write_program

WORK = """
#include "rounds.h"
static volatile char memory[1 << 20];
#define WALK(name) __attribute__((noipa)) static void name(int count) \\
    { for (int i = 0; i < count; i++) memory[i * 64 % sizeof memory]++; }
WALK(prepare) WALK(blur) WALK(sharpen)
"""
HARNESS = f"""#include <kernelpace.h>{WORK}
static void pipeline(kp_state *state)
{{
    prepare(100 * ROUNDS);
    while (kp_next(state)) {{ blur(ROUNDS); sharpen(4000); }}
    prepare(100 * ROUNDS);
}}
KP_MAIN(suite) {{ kp_add(suite, "pipeline", NULL, pipeline); }}
"""
PROGRAM = WORK + "int main(void) { blur(20 * ROUNDS); }"


def project(source, suite, rounds=10000, compiler="gcc -O1"):
    return {
        "kernelpace.yml": f"build: {compiler} main.c -o main\nsuites: [{{name: s, {suite}}}]",
        "main.c": source,
        "rounds.h": f"#define ROUNDS {rounds}\n",
    }


def process(run="./main", instruments="cpu_simulation"):
    return f"run: '{run}', tool: process, instruments: [{instruments}]"


@pytest.mark.only_with_all
def test_a_sandboxed_harness_counts_its_loop_and_shows_what_grew(server, repo, start_runner, page):
    base = repo.commit(project(HARNESS, "run: ./main, instruments: [cpu_simulation]"))
    head = repo.commit({"rounds.h": "#define ROUNDS 12000\n"})
    start_runner(server)
    job = server.queue(base, head)
    (row,) = server.report(job)["benchmarks"]
    assert (row["status"], row["evidence"], row["pairs"]) == ("regression", "simulated", 0)
    counts = row["metrics"]["head"]
    assert counts["l1_misses"] == pytest.approx(16000, rel=0.01) and counts["ll_misses"] < 10
    estimate = counts["instructions"] + 10 * counts["l1_misses"] + 100 * counts["ll_misses"]
    assert row["head"] == pytest.approx(estimate, abs=60)
    assert row["change"] == pytest.approx(14 / 16 - 1, abs=0.002)
    assert [name for name, *_ in row["grew_most"]] == ["blur"] and "calls" not in row
    for form in ("markdown", "text"):
        text = server.get(f"/jobs/{job}/report?format={form}").text
        assert "cause: blur costs" in text.replace("*", "").lower()
        assert "Simulated once a side" in text

    page.sign_in().open(f"/projects/lib/jobs/{job}").click(".report-row button")
    page.shows("Where the cycles go")
    assert "prepare" not in page.text and "↑ blur +20.0%" in page.text
    page.look("flames")
    page.click(".frame", "sharpen")
    wait_for(lambda: "zoom=" in page.address and "↑ blur" not in page.text)
    page.find(".frame")[0].send_keys("\n")
    page.shows("↑ blur")


def test_counts_repeat_on_a_loaded_machine_and_include_started_programs(repo):
    repo.commit(project(PROGRAM, process("./main; ./main; true")))
    repo.commit({"unrelated.txt": ""}, branch="same")
    busy = subprocess.Popen(["sh", "-c", "while :; do :; done"])
    try:
        row = rows(repo.compare("main", "same"))["s"]
    finally:
        busy.kill()
        busy.wait()
    assert row["status"] == "untouched" and abs(row["change"]) < 0.001
    assert row["metrics"]["head"]["l1_misses"] == pytest.approx(2 * 200000, rel=0.05)


def test_it_stands_beside_a_timed_instrument(repo):
    repo.commit(project(PROGRAM, process(instruments="wall_time, cpu_simulation"), rounds=10))
    report = repo.compare("main", status=None)
    evidence = {row["instrument"]: row["evidence"] for row in report["benchmarks"]}
    assert evidence == {"wall_time": "paired", "cpu_simulation": "simulated"}


@pytest.mark.parametrize(
    "body, reason",
    [
        ("*(volatile int *)0 = 1;", "crashed under valgrind"),
        ('__asm__("vpxord %zmm0, %zmm0, %zmm0");', "AVX-512"),
    ],
)
def test_a_program_that_dies_fails_even_if_its_script_goes_on(repo, body, reason):
    if "zmm" in body and platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    repo.commit({"kernelpace.yml": "suites: [{name: t, run: 'true', tool: process}]"})
    repo.commit(project(f"int main(void) {{ {body} }}", process("./main; true")), branch="bad")
    report = repo.compare("main", "bad", status=1)
    assert statuses(report)["s"] == "failed" and reason in rows(report)["s"]["reason"]


def test_debug_information_that_valgrind_gives_up_on_is_explained(repo, tmp_path, monkeypatch):
    """Newer versions read DWARF 5, so this one is a script."""
    script = """case $2 in --version) echo valgrind-3.19.0; exit;; esac
for word; do case $word in --log-file=*) log=${word#*=};; esac; done
echo 'Valgrind: debuginfo reader: Possibly corrupted debuginfo file.' >"$log"; exit 1"""
    write_program(tmp_path / "bin/valgrind", script)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    repo.commit({"kernelpace.yml": f"suites: [{{name: s, {process('true')}}}]"})
    report = repo.compare("main", status=None)
    assert report["conclusion"] != "pass" and "-gdwarf-4" in rows(report)["s"]["reason"]


@pytest.mark.parametrize(
    "env, tool, status, message",
    [
        ("{PATH: /nowhere}", "process", 3, "needs valgrind"),
        ("{}", "command", 2, "command does not"),
    ],
)
def test_what_cannot_be_simulated_fails_the_job(repo, env, tool, status, message):
    suite = f"{{name: s, run: 'true', tool: {tool}, instruments: [cpu_simulation]}}"
    repo.commit({"kernelpace.yml": f"env: {env}\nsuites: [{suite}]"})
    assert message in repo.run_compare(status=status).stderr


def test_simulating_needs_no_lock_and_ends_with_the_budget(repo, standin_gpu, tmp_path):
    repo.commit(project(PROGRAM, process()))
    with open(tmp_path / f"kernelpace-{FIRST_GPU}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert statuses(repo.compare()) == {"s": "untouched"}

    endless = project("int main(void) { for (;;); }", process())
    repo.commit({"kernelpace.yml": "budget: 2s\n" + endless["kernelpace.yml"]})
    repo.write({"main.c": endless["main.c"]})
    report = repo.compare(status=3)
    assert (report["conclusion"], report["cause_code"]) == ("incomplete", "no_pair")
    assert statuses(report) == {"s": "inconclusive"}
