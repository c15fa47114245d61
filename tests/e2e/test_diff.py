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
        assert "22 regressions, 3 improvements" in text and "-99.9% (×976 slower)" in text
        assert text.count("(×5.7 faster)") == 1 and text.count("e2e.py") == 2

    report = json.loads(run("head-other-cpu.json", "--json", status=0))
    assert report["conclusion"] == "neutral" and report["counts"]["regression"] == 22
    assert warnings(report)["environment_mismatch"]["fields"] == [
        {"key": "cpu.model", "base": "Example CPU A", "head": "Example CPU B"}
    ]


def test_the_threshold_is_ten_percent_unless_given(diff):
    base, head = result_file(near=100, past=100, fast=100), result_file(near=111, past=112, fast=90)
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
