"""kernelpace diff."""
import json

import pytest

from support import SHARED_DATA, kernelpace, result_file, rows, statuses, warnings

REFERENCE = SHARED_DATA / "reference-report"


@pytest.fixture
def diff(tmp_path):
    def run(base, head, *flags, status=0):
        for name, contents in (("base.json", base), ("head.json", head)):
            data = contents if isinstance(contents, bytes) else json.dumps(contents).encode()
            (tmp_path / name).write_bytes(data)
        done = kernelpace("diff", "base.json", "head.json", *flags, cwd=tmp_path, status=status)
        return json.loads(done.stdout) if "--json" in flags else done.stdout + done.stderr

    return run


@pytest.mark.skipif(not REFERENCE.exists(), reason="needs the shared data folder")
def test_codspeeds_reference_page_is_matched():
    def run(head, *flags, status):
        return kernelpace("diff", "base.json", head, *flags, cwd=REFERENCE, status=status).stdout

    report = json.loads(run("head.json", "--json", status=1))
    assert len(report["benchmarks"]) == 25 and report["warnings"] == []
    assert (report["counts"]["regression"], report["counts"]["improvement"]) == (22, 3)
    assert report["impact"] == pytest.approx(1.9 / 1854.8 - 1)
    for flags in ([], ["--markdown"]):
        text = run("head.json", *flags, status=1)
        assert "22 regressions, 3 improvements" in text and "976× slower" in text
        assert text.count("5.65× faster") == 1 and text.count("e2e.py") == 2

    report = json.loads(run("head-other-cpu.json", "--json", status=3))
    assert report["conclusion"] == "incomplete" and report["counts"]["regression"] == 22
    assert warnings(report)["environment_mismatch"]["fields"] == [
        {"key": "cpu.model", "base": "Example CPU A", "head": "Example CPU B"}
    ]


def test_the_threshold_is_ten_percent_unless_given(diff):
    base, head = result_file(near=100, past=100, fast=100), result_file(near=110, past=111, fast=90)
    report = diff(base, head, "--json", status=1)
    assert statuses(report) == dict(near="untouched", past="regression", fast="improvement")
    assert (report["evidence"], report["base"]["file"]) == ("unpaired", "base.json")
    assert "PASS  3 untouched" in diff(base, head, "--threshold", "20%")
    assert "must be a percentage" in diff(base, head, "--threshold", "20", status=2)


def test_noise_within_a_run_is_respected_and_one_outlier_is_not_noise(diff):
    tight = [100, 101, 99, 100, 102, 98, 100]
    base = result_file(
        noisy=[60, 100, 140, 80, 120],
        compiled=[50000, *tight],
        deviation={"value": 100, "stddev": 30, "count": 5, "statistic": "mean"},
    )
    head = result_file(
        noisy=[80, 120, 160, 100, 140],
        compiled=[50000, *(1.2 * sample for sample in tight)],
        deviation={"value": 120, "stddev": 30, "count": 5, "statistic": "mean"},
    )
    report = diff(base, head, "--json", status=1)
    assert statuses(report) == dict(
        noisy="inconclusive", compiled="regression", deviation="inconclusive"
    )
    low, high = rows(report)["compiled"]["interval"]
    assert -0.25 < low < 100 / 120 - 1 < high < -0.1
    assert "compiled" in warnings(report)["skewed_samples"]["message"]


def test_faster_but_different_is_shown_beside_the_time(diff):
    def file(value, output_hash):
        changed = {"value": 1, "output_hash": output_hash}
        return result_file(quiet=1, same_speed=changed, faster={**changed, "value": value})

    report = diff(file(2, "aa"), file(1, "bb"), "--json")
    assert [row["output_changed"] for row in report["benchmarks"]] == [True, True, False]
    unfolded = diff(file(2, "aa"), file(1, "bb"), "--markdown").partition("<details>")[0]
    assert unfolded.count("output changed") == 2 and "quiet" not in unfolded


def test_it_says_when_one_sides_gpu_is_unknown(diff):
    report = diff(result_file(a=1), result_file({"gpu.name": "X"}, a=1), "--json")
    assert list(warnings(report)) == ["gpu_unknown"]


def test_a_file_may_be_standard_input(tmp_path):
    (tmp_path / "base").write_text(json.dumps(result_file(a=2)))
    done = kernelpace("diff", tmp_path / "base", "-", input=json.dumps(result_file(a=1)))
    assert "Comparing standard input with" in done.stdout and "1 improvement" in done.stdout
    assert (
        "No such file"
        in kernelpace("diff", "-", "absent", input=json.dumps(result_file(a=1)), status=2).stderr
    )


@pytest.mark.parametrize(
    "head, cause",
    [
        (b"", "head.json: the file is empty"),
        (b'{"kernelpace": 1,\n"benchmarks": [{', "head.json: line 2"),
        (result_file(), "head.json has no benchmarks"),
    ],
)
def test_a_bad_file_is_named_and_is_no_pass(diff, head, cause):
    assert cause in diff(result_file(a=1), head, status=2)


def within(contents, *flags, status=None):
    text = contents if isinstance(contents, str) else json.dumps(contents)
    done = kernelpace("diff", "-", "--json", *flags, input=text, status=status)
    return done.stderr if status == 2 else json.loads(done.stdout)


def sides(report):
    return {name: (row["base"], row["head"]) for name, row in rows(report).items()}


def grid(*benchmarks):
    return result_file(
        **{name: {"params": params, "value": value} for name, params, value in benchmarks}
    )


TYPES = grid(
    ("cast [In=U8 Out=U8 N=2^4]", dict(In="U8", Out="U8", N=16), 10),
    ("cast [In=F32 Out=U8 N=2^4]", dict(In="F32", Out="U8", N=16), 20),
    ("cast [In=U8 Out=F32 N=2^4]", dict(In="U8", Out="F32", N=16), 30),
    ("cast [In=U8 Out=F32 N=2^5]", dict(In="U8", Out="F32", N=32), 15),
    ("other", {}, 1),
)


def test_an_axis_pairs_what_differs_only_there_and_names_the_rest():
    report = within(TYPES, "--axis", "In=U8,F32", status=1)
    assert sides(report) == {"cast [In=* Out=U8 N=2^4]": (10, 20)}
    assert report["benchmarks"][0]["params"] == {"Out": "U8", "N": "16"}
    assert report["base"]["file"] == "standard input (In=U8)"
    assert report["head"]["file"] == "standard input (In=F32)"
    assert "In=F32: cast [In=U8 Out=F32 N=2^4], cast" in warnings(report)["no_partner"]["message"]
    assert sides(within(TYPES, "--axis", "N=2^4,32")) == {"cast [In=U8 Out=F32 N=*]": (30, 15)}


@pytest.mark.parametrize(
    "benchmarks, axis, name",
    [
        ([("f[1-1]", dict(b=1, c=1), 1), ("f[1-5]", dict(b=1, c=5), 2)], "c=1,5", "f[1-*]"),
        (
            [("f[s0]", dict(s="(1, 2)"), 1), ("f[s1]", dict(s="(3, 4)"), 2)],
            "s=(1, 2),(3, 4)",
            "f[s=*]",
        ),
        (
            [("sleep 1 [t=1]", dict(t=1), 1), ("sleep 2 [t=2]", dict(t=2), 2)],
            "t=1,2",
            "sleep * [t=*]",
        ),
        ([("f_eager", {}, 1), ("f_jit", {}, 2), ("f_jitter", {}, 3)], "eager,jit", "f_*"),
        ([("f/1", {}, 1), ("f/2", {}, 2), ("f/1.2", {}, 3)], "1,2", "f/*"),
    ],
)
def test_an_axis_works_however_the_name_spells_it(benchmarks, axis, name):
    report = within(grid(*benchmarks), "--axis", axis)
    assert sides(report) == {name: (1, 2)} and report["warnings"] == []


def test_a_failure_with_no_partner_is_not_left_out():
    file = result_file(f_eager=1, f_jit=1, g_jit={"status": "failed", "reason": "crash"})
    report = within(file, "--axis", "eager,jit", status=1)
    assert statuses(report) == {"g_jit": "failed", "f_*": "untouched"}


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--axis", "T=U8,F32"], 'no axis "T". Its axes are:\n  In: U8, F32\n'),
        (["--axis", "N=2^4,7"], 'N is never "7" in standard input; its values are 2^4, 2^5'),
        (["--axis", "U8,F16"], 'has the word "F16"'),
        (["--axis", "U8,F32"], "say which axis is meant"),
        (["--axis", "cast,other"], "no two benchmarks"),
        (["--axis", "In"], "must be NAME=BASE,HEAD"),
        (["--axis", "In=U8,U8"], "two different values"),
        (["--axis", "In=U8,F32", "second"], "give only one"),
        ([], "give a second file or --axis"),
    ],
)
def test_a_wrong_axis_is_refused_with_what_there_is(flags, cause):
    assert cause in within(TYPES, *flags, status=2)


LOOP = "ns ± 0 ns per loop (mean ± std. dev. of 7 runs, 10 loops each)\n"


@pytest.mark.parametrize(
    "note, name",
    [
        (f"Mine\n```\n100 {LOOP}300 {LOOP}```\nYours\n200 {LOOP}300 {LOOP}", "timeit 1"),
        (f"**After:**\n200 {LOOP}\n## Before\n100 {LOOP}", "timeit 1"),
        (f"On main:\nx = 1\n%timeit f(x)\n100 {LOOP}This PR:\n%timeit f(x)\n200 {LOOP}", "f(x)"),
        (
            f"%timeit f()\nold: 100 {LOOP}new: 200 {LOOP}%timeit g()\nold: 1 {LOOP}new: 1 {LOOP}",
            "f()",
        ),
        ("note: a\nBenchmarkF 1 100 ns/op\nnote: b\nBenchmarkF 1 200 ns/op\n", "BenchmarkF"),
    ],
)
def test_a_note_with_two_lists_is_compared_as_it_is(note, name):
    report = within(note, status=1)
    assert sides(report)[name] == (100, 200) and report["warnings"] == []


def test_nameless_lists_of_different_lengths_are_not_paired():
    note = f"Before\n100 {LOOP}300 {LOOP}After\n300 {LOOP}"
    assert "does not hold two matching lists" in within(note, status=2)


@pytest.mark.skipif(not REFERENCE.exists(), reason="needs the shared data folder")
def test_kornias_tables_and_pytorchs_note_are_compared_as_they_were_posted():
    tables = (SHARED_DATA / "results/pytest-benchmark-console/kornia-rtx3060ti.txt").read_text()
    report = within(tables, "--axis", "eager,inductor")
    assert len(report["benchmarks"]) == 197
    assert sides(report)["test_aug_2d_sharpness[1-1-128-128-cuda-float32-*]"][1] == 631911
    assert "test_aug_2d_snow[5-3" in warnings(report)["no_partner"]["message"]
    assert report["benchmarks"][0]["testbed"] == "NVIDIA GeForce RTX 3060 Ti"

    note = (SHARED_DATA / "results/timeit/variance-before-and-after.txt").read_text()
    report = within(note, status=1)
    assert (report["counts"]["regression"], report["counts"]["untouched"]) == (8, 2)
    assert report["benchmarks"][0]["name"].startswith("tensor = torch.randn(10000, 1).cuda(); ")
