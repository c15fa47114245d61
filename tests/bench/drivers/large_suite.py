"""Whether 400 benchmarks with a start-up of 5 s keep their budget, and gross changes are found.

Usage: large_suite.py KERNELPACE BUDGET_S [TOOL...]
Google Benchmark and pytest-benchmark time real work; the NVBench stand-in has scripted times.
"""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COUNT, START_UP_S = 400, 5
PLANTED = {7: 10, 205: 3, 391: 2, 398: 1 / 4}
# Few pairs can make a suspect, but never an improvement.
SLOWER = {index for index, factor in PLANTED.items() if factor > 1}
STANDIN = Path(__file__).resolve().parents[2] / "support/nvbench_standin.py"

GOOGLE = f"""
#include <benchmark/benchmark.h>
#include <fstream>
#include <unistd.h>
int main(int argc, char **argv)
{{
    sleep({START_UP_S});
    std::ifstream work("work.txt");
    for (long index = 0, steps; work >> steps; index++)
        benchmark::RegisterBenchmark("work", [=](benchmark::State &state) {{
            for (auto _ : state)
                for (long step = 0, x = 1; step < steps; step++)
                    benchmark::DoNotOptimize(x = x * 5 % 1000003);
        }})->Arg(index);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}}
"""
PYTEST = f"""
import time, pytest
time.sleep({START_UP_S})
WORK = [int(line) for line in open("work.txt")]
@pytest.mark.parametrize("index", range(len(WORK)))
def test_work(benchmark, index):
    benchmark(sum, range(WORK[index]))
"""
TOOLS = {
    "google-benchmark": ("c++ -O2 bench.cpp -o bench -lbenchmark -pthread", "./bench"),
    "pytest-benchmark": ("true", "/usr/bin/python3 -m pytest test_work.py"),
    "nvbench": ("true", f"/usr/bin/python3 {STANDIN}"),
}


def write_work(folder, factors):
    steps = [round(4001 * factors.get(index, 1)) for index in range(COUNT)]
    (folder / "work.txt").write_text("".join(f"{each}\n" for each in steps))
    benchmark = {
        "name": "work",
        "axes": {"I": {"type": "int64", "values": list(range(COUNT))}},
        "us": 1,
        "except": {f"I={index}": each / 100 for index, each in enumerate(steps)},
    }
    suite = {"year": 2026, "start_up_s": START_UP_S, "benchmarks": [benchmark]}
    (folder / "suite.json").write_text(json.dumps(suite))


def index_of(row):
    return int(row["name"].rstrip("]").replace("[", "/").replace("=", "/").rpartition("/")[2])


def measure(kernelpace, budget_s, tool, folder):
    build, run = TOOLS[tool]
    config = {"build": build, "budget": f"{budget_s}s"}
    config["suites"] = [{"name": "large", "tool": tool, "run": run}]
    repo = folder / "repo"
    repo.mkdir()
    files = {"kernelpace.yml": json.dumps(config), "bench.cpp": GOOGLE, "test_work.py": PYTEST}
    for name, text in files.items():
        (repo / name).write_text(text)
    write_work(repo, {})
    git = ["git", "-c", "user.name=kernelpace", "-c", "user.email=kernelpace@localhost"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Add a large suite"]):
        subprocess.run(git + step, cwd=repo, check=True)
    write_work(repo, PLANTED)

    started = time.monotonic()
    done = subprocess.run(
        [kernelpace, "compare", "HEAD", "--json"],
        cwd=repo,
        capture_output=True,
        env={**os.environ, "XDG_CACHE_HOME": str(folder), "KERNELPACE_LOCK_DIR": str(folder)},
    )
    whole_s, report = time.monotonic() - started, json.loads(done.stdout)
    rows = report["benchmarks"]
    flagged = {index_of(row) for row in rows if row["status"] in ("regression", "improvement")}
    suspects = {index_of(row) for row in rows if row.get("cause_code") == "suspect"}
    flagged |= suspects
    pairs = [row["pairs"] for row in rows]
    print(
        f"{tool}: measuring took {report['measuring_s'] / budget_s:.2f} of {budget_s} s "
        f"({whole_s:.0f} s with the builds); {len(flagged & set(PLANTED))} of {len(PLANTED)} "
        f"changes found, {len(flagged - set(PLANTED))} false, {len(suspects)} as suspects; "
        f"{min(pairs)} to {max(pairs)} pairs; {report['conclusion']}",
        flush=True,
    )
    for row in rows:
        if index_of(row) in set(PLANTED) ^ flagged:
            print(f"  {row['name']}: {row['status']}, {row['interval']} in {row['pairs']} pairs")
    return report["measuring_s"] <= budget_s + 0.5 and flagged >= SLOWER


def main():
    kernelpace, budget_s, *tools = sys.argv[1:]
    met = True
    for tool in tools or TOOLS:
        with tempfile.TemporaryDirectory() as folder:
            met &= measure(os.path.abspath(kernelpace), int(budget_s), tool, Path(folder))
    sys.exit(not met)


main()
