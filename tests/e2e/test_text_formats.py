"""What tools print as text: tables, logs and notes."""
import csv
import io
import json
import subprocess
import sys

import pytest

from support import SHARED_DATA, kernelpace, rows, statuses

RESULTS = SHARED_DATA / "results"
needs_data = pytest.mark.skipif(not RESULTS.exists(), reason="needs the shared data folder")


def read(text):
    return json.loads(kernelpace("show", "-", "--json", input=text).stdout)


def values(text):
    """A row that has no value gives its status and reason."""
    return {
        name: pytest.approx(row["value"]) if "value" in row else (row["status"], row["reason"])
        for name, row in rows(read(text)).items()
    }


def refusal(text):
    return kernelpace("show", "-", input=text, status=2).stderr


NVBENCH = """\
Benchmark,Device,Device Name,T,Skipped,Samples,CPU Time (sec),Noise,GPU Time (sec),Noise,\
N (pow2),N,Sigma,Radius,Items,Elem/s (elem/sec),Samples,CPU Time (sec),Noise
copy,0,Card,U8,No,1200,2.5e-05,0.5,2e-05,0.01,,,,,,,,,
copy,0,Card,F32,Yes,,,,,,,,,,,,,,
copy,0,Card,F64,No,,,,,,,,,,,,,,
blur,0,Card,,No,100,0.0011,0.5,0.001,0.02,2^10,1024,0.30000000000000004,3,1024,1024000,,,
blur,0,Card,,No,100,0.0021,0.5,0.002,0.02,2^10,1024,1.5,3,1024,512000,,,
parse,,,,No,,,,,,,,,,,,50,0.25,0.1
"""


def test_nvbench_csv_tells_axes_from_measurements_and_finds_each_times_noise():
    result = read(NVBENCH)
    assert statuses(result) == {
        "copy [Device=0 T=U8]": "ok",
        "copy [Device=0 T=F32]": "skipped",
        "copy [Device=0 T=F64]": "failed",
        "blur [Device=0 N=2^10 Sigma=0.3 Radius=3]": "ok",
        "blur [Device=0 N=2^10 Sigma=1.5 Radius=3]": "ok",
        "parse": "ok",
    }
    copy, *_, blur, parse = result["benchmarks"]
    assert (copy["value"], copy["instrument"]) == (pytest.approx(20000), "gpu_time")
    assert copy["high"] - copy["value"] == pytest.approx(2.6 * 200 / 1200**0.5, rel=0.01)
    assert blur["params"] == {"Device": "0", "N": "1024", "Sigma": "1.5", "Radius": "3"}
    assert blur["metrics"]["items_per_second"] == 512000
    assert (parse["value"], parse["instrument"]) == (0.25e9, "wall_time")
    assert result["environment"] == {"gpu.name": "Card"}


@pytest.mark.parametrize("separator, point", [(";", ","), (",", ","), ("\t", ".")])
@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
def test_nvbench_csv_reads_the_same_from_a_spreadsheet(separator, point, quoting):
    saved = io.StringIO()
    table = [line.replace(".", "\0").split(",") for line in NVBENCH.splitlines()]
    table = [["My run"], *[[cell.replace("\0", point) for cell in row] for row in table], [""] * 19]
    csv.writer(saved, delimiter=separator, quoting=quoting).writerows(table)
    assert values(saved.getvalue()) == values(NVBENCH)


def test_nvbench_csv_with_a_comma_in_a_value_is_mended_or_refused():
    assert "copy [Device=0 T=pair<int,int>]" in values(NVBENCH.replace("U8", "pair<int,int>"))
    assert "line 2: the cells do not fit" in refusal(NVBENCH.replace("U8", "8,8"))


def test_nvbench_states_that_round_to_one_name_stay_apart():
    assert len(values(NVBENCH.replace(",1.5,", ",0.300001,"))) == 6


@needs_data
@pytest.mark.parametrize(
    "text, whole",
    [
        ("nvbench-csv/axes.csv", "nvbench-json/v1-axes-ref.json"),
        ("nvbench-2026/plain.csv", "nvbench-2026/plain.json"),
        (
            "google-benchmark-console/gbench-1.9.5-repetitions.txt",
            "google-benchmark-json/gbench-1.9.5-repetitions.json",
        ),
    ],
)
def test_text_names_its_benchmarks_as_the_json_does(text, whole):
    def identities(path):
        found = read((RESULTS / path).read_text())["benchmarks"]
        return [(row["name"], row["instrument"], list(row["params"])) for row in found]

    assert identities(text) == identities(whole)


PYTEST = """\
gpu info: {'GPU 0': 'Card A', 'GPU 1': 'Card B'}
main deps:
    - torch-2.5.0+cu124
        - nvidia-driver: 550.1
------------------- benchmark 'blur': 2 tests -------------------
Name (time in ms)         Rounds        Median         Mean       StdDev
-----------------------------------------------------------------
test_blur[a b--1-1e-05]       10     1.5000 (1.0)   1.6000 (1.0)  0.1000 (1.0)
test_blur[c-2-0.5]             5 2,000.0000 (>1000.0) 2,100.0000 (>1000.0) 0.0000 (inf)
-----------------------------------------------------------------

------------------- benchmark 'cast': 2 tests -------------------
Name (time in us)          Mean   OPS (Kops/s)
-----------------------------------------------------------------
test_cast[non-square-1]    4.0000 (1.0)   250.0000 (1.0)
test_cast[square-1]        5.0000 (1.25)  200.0000 (0.80)
-----------------------------------------------------------------
"""


def test_pytest_tables_have_their_own_units_and_columns():
    result = read(PYTEST)
    assert [(row["value"], row["statistic"], row["params"]) for row in result["benchmarks"]] == [
        (1.5e6, "median", {"arg0": "a b", "arg1": "-1", "arg2": "1e-05"}),
        (2e9, "median", {"arg0": "c", "arg1": "2", "arg2": "0.5"}),
        (4000, "mean", {}),
        (5000, "mean", {}),
    ]
    assert result["environment"] == {
        "gpu.name": "Card A",
        "lib.torch": "2.5.0+cu124",
        "gpu.driver": "550.1",
    }
    assert read(PYTEST.replace(" ", "\xa0")) == result


def test_a_pytest_table_that_lacks_rows_and_its_end_is_refused():
    cut = "".join(PYTEST.splitlines(keepends=True)[:-2])
    assert "line 15: the table is cut short after 1 of its 2 rows" in refusal(cut)
    assert "does not say which" in refusal(PYTEST + "=== 1 failed, 4 passed in 2.0s ===\n")


def test_pytest_tests_of_one_short_name_stay_apart():
    across_groups = read(PYTEST.replace("test_cast[square-1]", "test_blur[c-2-0.5]"))
    assert [row.get("suite") for row in across_groups["benchmarks"]] == [None, "blur", None, "cast"]
    assert values(PYTEST.replace("non-", ""))["test_cast[square-1] #2"] == 5000


SUITE = """
import os
def test_good(benchmark): benchmark(int)
def test_raises(benchmark): benchmark(lambda: 1 / 0)
def test_wrong(benchmark):
    benchmark(int)
    assert not os.path.exists(".benchmarks/ran"), "wrong output"
"""


@pytest.mark.parametrize("flags", [["-v", "--benchmark-name=long"], ["-rN"], ["-q", "--tb=no"]])
@pytest.mark.only_with_all
def test_real_pytest_output_does_not_hide_failures(tmp_path, flags):
    pytest.importorskip("pytest_benchmark")

    def run(*more):
        command = [sys.executable, "-m", "pytest", "--benchmark-max-time=0.001", *flags, *more]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    (tmp_path / "test_a.py").write_text(SUITE)
    run("--benchmark-autosave", "-k", "not raises")
    (tmp_path / ".benchmarks/ran").touch()
    printed = run("--benchmark-compare")
    report = kernelpace("diff", "-", "--json", "--threshold=99999%", input=printed, status=1)
    found = {name.split("::")[-1]: row for name, row in rows(json.loads(report.stdout)).items()}
    assert {name: row["status"] for name, row in found.items()} == dict(
        test_good="untouched", test_raises="failed", test_wrong="failed"
    )
    assert found["test_wrong"]["base"] > 0 and "wrong output" in found["test_wrong"]["reason"]


GOOGLE = """\
Run on (8 X 3000 MHz CPU s)
Benchmark                  Time       CPU   Iterations UserCounters...
BM_f<unsigned int>/n:8   2.00 us   1.90 us      1000 bytes_per_second=2Gi/s hits=1.5k a label
BM_sum_mean              5.00 ms   5.00 ms       100
a line that the benchmark printed
BM_agg_mean              12.0 ns   12.0 ns         5
BM_agg_median            11.0 ns   11.0 ns         5
BM_agg_stddev            1.00 ns   1.00 ns         5
BM_agg_cv                8.33 %    8.33 %          5
BM_agg_max               20.0 ns   20.0 ns         5
BM_rep                   10.0 ns   10.0 ns       900
BM_rep                   30.0 ns   30.0 ns       900
BM_rep_mean              20.0 ns   20.0 ns         2
BM_rep_median            20.0 ns   20.0 ns         2
BM_rep_stddev            14.1 ns   14.1 ns         2
BM_rep_BigO              1.35 N    0.81 N
BM_rep_RMS                  2 %       1 %
BM_bad                ERROR OCCURRED: 'out of memory'
BM_off                SKIPPED: 'needs sm_90'
BM_sum_mean              7.00 ms   7.00 ms       100
"""


def test_google_benchmarks_table_folds_aggregates_and_keeps_failures():
    assert values(GOOGLE) == {
        "BM_f<unsigned int>/n:8": 2000,
        "BM_sum_mean": 5e6,
        "BM_agg": 11,
        "BM_rep": 20,
        "BM_bad": ("failed", "out of memory"),
        "BM_off": ("skipped", "needs sm_90"),
        "BM_sum_mean #2": 7e6,
    }
    first = read(GOOGLE)["benchmarks"][0]
    assert first["metrics"].pop("bytes_per_iteration") == pytest.approx(1900e-9 * (2 << 30))
    assert first["metrics"] == {"cpu_time_ns": 1900, "bytes_per_second": 2 << 30, "hits": 1500}
    assert "line 21: the table is cut short" in refusal(GOOGLE + "Segmentation fault\n")


def test_a_change_of_one_printed_digit_is_no_verdict(tmp_path):
    for name, time in (("base", "0.001"), ("head", "0.002")):
        (tmp_path / name).write_text(f"Benchmark Time CPU Iterations\na {time} ms {time} ms 9\n")
    assert "1 inconclusive" in kernelpace("diff", "base", "head", cwd=tmp_path).stdout


def timeit(mean, deviation="1 ns"):
    return f"{mean} ± {deviation} per loop (mean ± std. dev. of 7 runs, 1,000 loops each)\n"


@pytest.mark.parametrize(
    "note, expected",
    [
        (
            timeit("2 μs") + timeit("1min 3s", "1min 1s") + timeit("3 us").replace("±", "+-"),
            {"timeit 1": 2e3, "timeit 2": 63e9, "timeit 3": 3e3},
        ),
        (
            f"In [1]: %timeit -n 10 -r3 f(x)\nThe slowest run took 5 times longer\n{timeit('2 ms')}"
            f"In [2]: %%timeit\n   ...: g(x)\n{timeit('3 ms')}"
            f"In [3]: %timeit f(x)\n{timeit('4 ms')}"
            "In [4]: %timeit h(x)\nNameError Traceback\nNameError: no h\n"
            "%timeit k()\n100 loops, best of 3: 1.5 ms per loop\n",
            {
                "f(x)": 2e6,
                "g(x)": 3e6,
                "f(x) #2": 4e6,
                "h(x)": ("failed", "NameError: no h"),
                "k()": 1.5e6,
            },
        ),
        (
            f"x = 1\n%timeit f(x)\nx = 2\n%timeit f(x)\n{timeit('1 s')}{timeit('2 s')}",
            {"x = 1; f(x)": 1e9, "x = 2; f(x)": 2e9},
        ),
        (f"blur:\n{timeit('1 s')}cast: {timeit('2 s')}", {"blur": 1e9, "cast": 2e9}),
    ],
)
def test_timeit_results_are_named_by_what_stands_above_them(note, expected):
    assert values(note) == expected


GO = """\
pkg: a
cpu: Chip
BenchmarkCopy/size=8-4   \t 100\t 10.0 ns/op\t 800.00 MB/s\t 3 allocs/op
BenchmarkCopy/size=8-4   \t 100\t 20.0 ns/op\t 400.00 MB/s\t 3 allocs/op
BenchmarkTalks-4   \thello
     100\t 295.4 ns/op
--- FAIL: BenchmarkSub/n=2
    a_test.go:8: bad
--- FAIL: BenchmarkSub
BenchmarkRate-4   \t 100\t 5.000 frames/s
FAIL
FAIL\ta\t0.013s
pkg: b
BenchmarkOff
    b_test.go:5: no gpu
--- SKIP: BenchmarkOff
BenchmarkCrash
panic: boom
exit status 2
FAIL\tb\t0.015s
FAIL\tc [build failed]
"""


def test_go_has_samples_other_units_and_every_kind_of_failure():
    assert values(GO) == {
        "BenchmarkCopy/size=8-4": 15,
        "BenchmarkTalks-4": 295.4,
        "BenchmarkSub/n=2-4": ("failed", "a_test.go:8: bad"),
        "BenchmarkRate-4": 5,
        "BenchmarkOff-4": ("skipped", "b_test.go:5: no gpu"),
        "BenchmarkCrash-4": ("failed", "panic: boom"),
        "c": ("failed", "build failed"),
    }
    copy, _, _, rate, *_ = read(GO)["benchmarks"]
    assert (copy["suite"], copy["params"], copy["samples"]) == ("a", {"size": "8"}, [10, 20])
    assert (copy["metrics"]["bytes"], copy["metrics"]["allocs/op"]) == (8, 3)
    assert (rate["unit"], rate["better"]) == ("frames/s", "higher")
    assert values("BenchmarkWait 1 2.5 ms\n") == {"BenchmarkWait": 2.5e6}


CARGO = """\
     Running unittests src/lib.rs (target/release/deps/blur-f76f1860198bb9df)
running 3 tests
test plain ... ignored
test new   ... bench:       8,081.84 ns/iter (+/- 271.04) = 123 MB/s
test bad   ... FAILED
---- bad stdout ----
thread 'main' (7) panicked at src/lib.rs:7:69:
no memory
test result: FAILED. 0 passed; 1 failed; 1 ignored; 1 measured
error: bench failed, to rerun pass `--lib`
     Running benches/b.rs (target/release/deps/b-276a925838e80e43)
Benchmarking new: Warming up for 3.0000 s
new                     time:   [320.00 ps 323.90 ps 1.0000 ns]
                        change: [-2.0565% -0.2521% +1.6377%] (p = 0.79 > 0.05)
a rather long group name/sum/10
                        time:   [1.0000 µs 2.0000 µs 3.0000 µs]
                        thrpt:  [1.0000 GiB/s 2.0000 GiB/s 3.0000 GiB/s]
                 change:
                        time:   [-1.0000% +2.0000% +3.0000%] (p = 0.00 < 0.05)
                        thrpt:  [-3.0000% -2.0000% +1.0000%]
Benchmarking boom: Warming up for 3.0000 s
thread 'main' panicked at 'oops', benches/b.rs:8:71
error: bench failed, to rerun pass `--bench b`
"""


def test_one_cargo_log_holds_libtest_and_criterion():
    found = read(CARGO)["benchmarks"]
    assert [
        (row.get("suite"), row["name"], row.get("value") or row["reason"]) for row in found
    ] == [
        ("blur", "new", 8081.84),
        (None, "bad", "panicked at src/lib.rs:7:69: no memory"),
        ("b", "new", pytest.approx(0.3239)),
        (None, "a rather long group name/sum/10", 2000),
        (None, "boom", "panicked at 'oops', benches/b.rs:8:71"),
    ]
    assert [found[i]["metrics"]["bytes_per_second"] for i in (0, 3)] == [123e6, 2 << 30]
    assert "before the result of boom" in refusal(CARGO.partition("thread 'main' panicked")[0])
