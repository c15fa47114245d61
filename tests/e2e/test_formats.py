"""Other tools' result files, through `show` and the runs route."""
import collections
import json
import re
import resource
import shutil
import struct
import subprocess
import sys

import pytest

from support import BUILD, SHARED_DATA, TOP, kernelpace, sha, statuses

RESULTS = SHARED_DATA / "results"
SEEDS = TOP / "tests/fuzz/seeds/core_formats"
needs_data = pytest.mark.skipif(not RESULTS.exists(), reason="needs the shared data folder")
# Triton's tables do not state their units.
TABLES = {
    "liger-cross-entropy-ms.csv": ("--name-column", "V", "--unit", "ms"),
    "liger-cross-entropy-megabytes.csv": ("--name-column", "V", "--unit", "MB"),
    "triton-cpu-softmax-gbps.csv": ("--name-column", "N", "--unit", "GB/s"),
}


def expected():
    for folder in (RESULTS, SHARED_DATA / "more-results"):
        for path, wanted in json.loads((folder / "expected.json").read_text()).items():
            yield folder / path, wanted


def show(path, *flags, **options):
    return json.loads(kernelpace("show", "--json", path, *flags, **options).stdout)


def check(path, wanted, found, value_key):
    """A row's name may say more than the example's, such as its package or its parameters."""
    counts = collections.Counter(
        row["status"] if row["status"] in ("skipped", "failed") else "measured" for row in found
    )
    assert {key: counts[key] for key in ("measured", "skipped", "failed")} == {
        key: wanted[key] for key in ("measured", "skipped", "failed")
    }, path
    for example in wanted["examples"]:
        name = re.sub(r" \(Device=\d, data row \d+\)$", "", example["name"])
        matches = [
            row
            for row in found
            if name in row["name"] and row.get(value_key) == pytest.approx(example["ns"], rel=1e-6)
        ]
        assert matches and matches[0]["unit"] == "ns", (path, example)
        assert example["statistic"].startswith(matches[0].get("statistic", "")), (path, example)


@needs_data
def test_every_real_file_gives_its_counts_and_values_in_show():
    for path, wanted in expected():
        check(path, wanted, show(path, *TABLES.get(path.name, ()))["benchmarks"], "value")


@needs_data
def test_every_real_file_gives_its_counts_and_values_on_the_runs_route(server):
    for number, (path, wanted) in enumerate(expected(), 1):
        if path.name in TABLES:
            continue
        server.upload(number, path.read_bytes(), branch=f"file{number}")
        check(path, wanted, server.own_report(number)["benchmarks"], "head")


@needs_data
def test_nvbench_runs_are_compared_by_their_side_files():
    base, head = (RESULTS / "nvbench-2026" / f"{side}.json" for side in ("base", "head"))
    assert {len(row["samples"]) for row in show(base)["benchmarks"] if "value" in row} == {100}
    report = json.loads(kernelpace("diff", "--json", base, head, status=1).stdout)
    slower = [name for name, status in statuses(report).items() if status == "regression"]
    assert {name.split()[0] for name in slower} == {"Gaussian"}
    assert report["warnings"] == []


def test_side_files_are_read_only_from_the_files_own_folder(tmp_path):
    folder, elsewhere = tmp_path / "results", tmp_path / "elsewhere"
    folder.mkdir()
    elsewhere.mkdir()
    path = shutil.copy(SEEDS / "nvbench/states.json", folder)
    (elsewhere / "0.bin").write_bytes(struct.pack("<3f", 1e-6, 2e-6, 3e-6))
    (folder / "states.json-bin").symlink_to(elsewhere)
    assert show(path)["benchmarks"][0]["samples"] == []
    (folder / "states.json-bin").unlink()
    elsewhere.rename(folder / "states.json-bin")
    assert show(path)["benchmarks"][0]["samples"] == pytest.approx([1000, 2000, 3000])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_powershells_utf16_reads_the_same(tmp_path, encoding):
    text = (SEEDS / "bencher/measures.json").read_text().replace("blur", "µ😀")
    (tmp_path / "saved").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode(encoding))
    assert show(tmp_path / "saved") == show("-", input=text)
    assert show(tmp_path / "saved")["benchmarks"][0]["name"] == "µ😀"


GOOGLE_SUITE = r"""
#include <benchmark/benchmark.h>
#include <cmath>
static void copy_mean(benchmark::State &state) {
    for (auto _ : state)
        state.SetIterationTime(state.range(0) * 1e-6);
    state.SetComplexityN(state.range(0));
    state.counters["ratio"] = NAN;
    state.counters["flops"] = 7;
}
BENCHMARK(copy_mean)->ArgName("n")->Arg(2)->Arg(4)->UseManualTime()->Iterations(5)->Complexity();
static void fails(benchmark::State &state) { state.SkipWithError("no \"device\""); }
BENCHMARK(fails);
BENCHMARK_MAIN();
"""


def test_the_real_google_benchmark(tmp_path):
    (tmp_path / "suite.cpp").write_text(GOOGLE_SUITE)
    subprocess.run(["c++", "suite.cpp", "-lbenchmark", "-pthread"], cwd=tmp_path, check=True)
    for flags, samples in (
        ([], 0),
        (["--benchmark_repetitions=3"], 3),
        (["--benchmark_repetitions=3", "--benchmark_report_aggregates_only"], 0),
    ):
        command = [tmp_path / "a.out", "--benchmark_format=json", *flags]
        text = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        two, four, fails = show("-", input=text)["benchmarks"]
        assert two["name"] == "copy_mean/n:2/iterations:5/manual_time"
        assert [two["value"], four["value"]] == pytest.approx([2000, 4000])
        assert (two["params"], two["metrics"]["flops"]) == ({"n": "2"}, 7)
        assert len(two["samples"]) == samples
        assert (fails["status"], fails["reason"]) == ("failed", 'no "device"')


def test_the_real_pytest_benchmark(tmp_path):
    (tmp_path / "test_sum.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('n', [10])\n"
        "def test_sum(benchmark, n):\n"
        "    benchmark.pedantic(lambda: sum(range(n)), rounds=7, iterations=3)\n"
    )
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--benchmark-json=out.json"]
    subprocess.run(command, cwd=tmp_path, check=True)
    shown = show(tmp_path / "out.json")
    (row,) = shown["benchmarks"]
    stats = json.loads((tmp_path / "out.json").read_text())["benchmarks"][0]["stats"]
    assert (row["name"], row["params"]) == ("test_sum.py::test_sum[10]", {"n": "10"})
    assert (len(row["samples"]), row["batch"]) == (7, 3)
    assert row["value"] == pytest.approx(stats["median"] * 1e9)
    assert shown["environment"]["lib.python"] == sys.version.split()[0]


def test_the_real_hyperfine(tmp_path):
    flags = "-N -i -r 2 -L n 1,2 --export-json out.json".split()
    subprocess.run(["hyperfine", *flags, "test {n} = 1"], cwd=tmp_path, check=True)
    passes, fails = show(tmp_path / "out.json")["benchmarks"]
    assert (passes["name"], len(passes["samples"])) == ("test 1 = 1 [n=1]", 2)
    assert (fails["status"], fails["reason"]) == ("failed", "the command exited with status 1")


GOOD = (SEEDS / "google-benchmark/untyped.json").read_bytes()
BAD = [
    (b"", "the file is empty"),
    (b"\xef\xbb\xbf\r\n", "the file is empty"),
    (GOOD[:50], "line 2, column 34: the JSON is cut short"),
    (b"Running\n" + GOOD[:-3] + b"\nSegmentation fault\n", "line 6, column 1: this is not valid"),
    (GOOD + GOOD, "line 5: a second result starts here"),
    (GOOD + GOOD[:50], "line 6, column 34: the JSON is cut short"),
    (GOOD.replace(b"3},", b"3}]},"), "line 2, column 64: this is not valid JSON"),
    (GOOD.decode().encode("utf-16")[:-1], "line 4: the UTF-16 text is cut short"),
    (GOOD.replace(b'"b"', b'"\xb5"'), "line 4: this is not UTF-8 text (byte 0xb5)"),
    (b"\n<html>Not Found</html>", 'no known format; line 2 starts "<html>Not Found</html>"'),
    (b'{\n  "message": "Not Found"\n}\n', 'line 1 starts "{ "message": "Not Found" }"'),
]


def test_a_bad_file_is_refused_with_its_place_and_the_formats_and_stores_nothing(server, tmp_path):
    for contents, cause in BAD:
        (tmp_path / "bad").write_bytes(contents)
        done = kernelpace("show", tmp_path / "bad", status=2)
        status, message = server.post(f"/projects/lib/runs?commit={sha(1)}", contents).error
        assert (status, done.stdout) == (400, "")
        for said in (done.stderr, message):
            assert cause in said and "The known formats are kernelpace, nvbench" in said
    assert server.get("/projects/lib/benchmarks").json["benchmarks"] == []
    assert server.get(f"/projects/lib/compare?head={sha(1)[:8]}").status == 404


def members(count):
    return ",".join(f'"k{i}":1' for i in range(count))


def own(row="", environment=""):
    return '{"kernelpace":1,"environment":{%s},"benchmarks":[{"name":"a","value":1%s}]}' % (
        environment,
        row,
    )


def states(name, count):
    listed = ",".join(['{"name":"x"}'] * count)
    return '{"benchmarks":[{"name":"%s","states":[%s]}]}' % (name, listed)


def asv(parameters):
    entry = {"result": None, "params": parameters}
    return json.dumps({"commit_hash": "a", "results": {"time_a": entry}})


def laughs():
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(30))
    return f'<!DOCTYPE Catch [<!ENTITY e0 "ha">{entities}]><Catch>&e30;</Catch>'


PAST_THE_LIMITS = {
    '"time_a"): there are more than 500000 rows': lambda: asv([list(range(100))] * 20),
    "take more than 256 MB": lambda: asv([["a" * 1900] * 700] * 2),
    "XML with a DOCTYPE": laughs,
    "XML is nested more than 64 deep": lambda: "<Catch>" + "<a>" * 1_000_000,
    "more than 256 columns": lambda: "model_type,n_prompt,n_gen,avg_ns" + ",a" * 1_000_000,
    "larger than 67108864 bytes": lambda: " " * (65 << 20),
    "nested more than 64 deep": lambda: '{"a":' + "[" * (60 << 20),
    "more than 5000000 values": lambda: '{"a":{' + '"":"",' * 11_000_000,
    "more than 100000 separate pieces": lambda: '{"a":1}\n' * 8_000_000,
    "more than 500000 rows": lambda: states("a", 2_000_000),
    "more than 67108864 bytes of names": lambda: states("a" * 4000, 400_000),
    "more than 4096 bytes in a name": lambda: states("a" * 5000, 1),
    "more than 100 parameters": lambda: own(',"params":{%s}' % members(1_000_000)),
    "more than 200 metrics": lambda: '{"benchmarks":[{"name":"a","real_time":1,%s}]}'
    % members(1_000_000),
    "more than 1000 environment keys": lambda: own(environment=members(1001)),
}


def run_capped(*args):
    """The optimised program, as ASan cannot run under a cap on memory."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [BUILD / "kernelpace", *args]
    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)


@pytest.mark.parametrize("cause", PAST_THE_LIMITS)
def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory(tmp_path, cause):
    (tmp_path / "large").write_text(PAST_THE_LIMITS[cause]())
    done = run_capped("show", tmp_path / "large")
    (tmp_path / "large").unlink()
    assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_a_file_of_64_mb_is_read_under_that_cap(tmp_path):
    row = '{"name":"blur/%%d","real_time":1,"iterations":1,"label":"%s"}' % ("x" * 370)
    text = '{"benchmarks":[%s]}' % ",".join(row % i for i in range(150_000))
    (tmp_path / "large").write_text(text.ljust(64 << 20))
    done = run_capped("show", "--json", tmp_path / "large")
    (tmp_path / "large").unlink()
    assert done.returncode == 0 and done.stdout.count('"status"') == 150_000, done.stderr
