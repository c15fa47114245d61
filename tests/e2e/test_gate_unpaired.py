"""Files and uploads mean what they say. Each folder of cases/ has the shape of a public report."""
import itertools
import json
import resource
import subprocess
from pathlib import Path

import pytest

from support import BUILD, kernelpace, result_file, rows, sha, statuses, warnings
from test_diff import diff  # noqa: F401
from test_uploads import grow_main

CASES = Path(__file__).parent / "cases"


def diff_case(name, *flags, status=1):
    files = [next((CASES / name).glob(f"{side}.*")) for side in ("base", "head")]
    text = kernelpace("diff", *files, *flags, status=status).stdout
    return json.loads(text) if "--json" in flags else text


def test_rates_and_speedups_that_halve_are_regressions():
    assert list(statuses(diff_case("direction", "--json")).values()) == ["regression"] * 4


def test_allocations_that_leave_zero_are_a_regression():
    assert statuses(diff_case("zero", "--json")) == dict(
        grows="regression", stays="untouched", time="untouched"
    )


def test_two_nvbench_states_with_one_name_are_two_rows():
    changes = [row["change"] for row in diff_case("nvbench-same-name", "--json")["benchmarks"]]
    assert changes == pytest.approx([-0.5, 0], abs=0.01)


def test_a_gpus_index_is_no_part_of_a_benchmark():
    report = diff_case("nvbench-device-index", "--json")
    assert report["counts"]["regression"] == 1 and report["counts"]["new"] == 0


def test_a_state_with_only_a_batch_time_is_judged_by_it():
    [row] = diff_case("nvbench-batch-only", "--json")["benchmarks"]
    assert (row["status"], row["instrument"]) == ("regression", "gpu_batch_time")


def test_a_changed_batch_time_is_shown_beside_an_unchanged_time(diff):  # noqa: F811
    base, head = (
        result_file(a={"value": 5000, "metrics": {"batch_time_ns": ns}}) for ns in (2000, 4000)
    )
    assert "batch time 2.00 µs → 4.00 µs" in diff(base, head)


def test_changed_work_is_judged_by_its_rate_and_the_report_says_so():
    [row] = diff_case("work-changed", "--json", status=0)["benchmarks"]
    assert (row["status"], row["change"]) == ("improvement", pytest.approx(0.25))
    assert row["head"] / row["base"] == pytest.approx(1.25)
    assert "so the rate is judged" in diff_case("work-changed", status=0)


def test_a_rounded_cpu_time_is_no_changed_work(diff):  # noqa: F811
    base, head = (
        "Benchmark    Time    CPU   Iterations UserCounters...\n"
        "-----------------------------------------------------\n"
        f"Io   2.12 ms   {cpu} ms   50 bytes_per_second=1.4672G/s\n".encode()
        for cpu in ("0.003", "0.002")
    )
    assert statuses(diff(base, head, "--json")) == {"Io": "untouched"}


def test_a_threshold_of_100_percent_is_twice_the_time(diff):  # noqa: F811
    base, head = result_file(a=1, b=1), result_file(a=1000, b=1.9)
    report = diff(base, head, "--threshold", "100%", "--json", status=1)
    assert statuses(report) == {"a": "regression", "b": "untouched"}


def test_three_samples_do_not_hide_a_factor_of_five(diff):  # noqa: F811
    base, head = (
        result_file(same=1, **{f"row{i}": [85 * k, 100 * k, 112 * k] for i in range(99)})
        for k in (1, 5)
    )
    assert diff(base, head, "--json", status=1)["counts"]["regression"] == 99


def test_our_own_format_takes_the_direction_from_the_unit(diff):  # noqa: F811
    def sides(**fields):
        return (result_file(a={"value": value, **fields}) for value in (1000, 100))

    assert statuses(diff(*sides(unit="GB/s"), "--json", status=1)) == {"a": "regression"}
    assert "must be lower or higher" in diff(*sides(unit="GB/s", better="hihger"), status=2)
    assert diff(*sides(unit="wombats"), "--json", status=3)["cause_code"] == "unknown_direction"
    diff(*sides(unit="wombats"), "--better", "higher", status=1)
    diff(*sides(unit="wombats"), "--better", "lower", status=0)


def test_running_out_of_memory_is_an_error_and_no_crash(tmp_path):
    path = tmp_path / "large.json"
    path.write_text(json.dumps(result_file(**{f"row{i}": [1] * 40 for i in range(50000)})))
    done = subprocess.run(
        [BUILD / "kernelpace", "diff", path, path],  # A sanitizer cannot start under the limit.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (30 << 20, 30 << 20)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (3, "") and "out of memory" in done.stderr


@pytest.mark.parametrize(
    "history, head",
    [
        ([1000] * 9 + [100], 1000),
        ([1000] * 3 + [300] * 4 + [100] * 3, 500),
        ([400, 415, 392, 200, 207, 196, 204, 100, 104, 98], 500),
        ([100] * 8 + [1000, 100], 10000),
        ([100] * 7, 190),
    ],
)
def test_a_step_that_stayed_is_not_noise(server, history, head):
    others = {f"row{i}": 100 for i in range(49)}
    for number, value in enumerate(history, 1):
        results = result_file(a=value * (1 + number % 3 / 500), **others)
        server.upload(number, results, parent=number - 1)
    server.upload(50, result_file(a=head, **others), branch="change", parent=len(history))
    assert server.own_report(50)["conclusion"] == "fail"


@pytest.mark.parametrize(
    "key, before, after, head, conclusion",
    [
        ("os.kernel", "6.8.0-41", "6.8.1-45", 10000, "fail"),
        ("os.kernel", "6.8.0-41", "6.8.1-45", 130, "fail"),
        ("gpu.driver", "570.1", "580.1", 10000, "fail"),
        ("gpu.name", "A", "B", 10000, "incomplete"),
        ("gpu.name", "A", "B", 100, "neutral"),
    ],
)
def test_another_environment_excuses_only_what_it_could_cause(
    server, key, before, after, head, conclusion
):
    grow_main(server, environment={key: before}, a=100)
    server.upload(50, result_file({key: after}, a=head), branch="change", parent=10)
    assert server.own_report(50)["conclusion"] == conclusion


def test_one_lucky_base_is_no_step(server):
    grow_main(server, a=100)
    server.upload(11, result_file(a=60), parent=10)
    server.upload(50, result_file(a=100), branch="change", parent=11)
    assert server.own_report(50)["conclusion"] == "neutral"


def test_the_last_upload_of_a_commit_counts_even_if_it_came_before(server):
    grow_main(server, a=1000)
    for value in (10000, 1000, 10000):
        server.upload(50, result_file(a=value), branch="change", parent=10)
        assert rows(server.own_report(50))["a"]["head"] == value


def test_a_row_that_one_shard_lacks_is_not_judged_and_blocks_nothing(server):
    grow_main(server, a=100, b=100)
    server.upload(50, result_file(a=100), branch="change", parent=10)
    report = server.own_report(50)
    assert (report["conclusion"], report["cause_code"]) == ("neutral", "missing")


@pytest.mark.parametrize("orders", itertools.product([1, -1], repeat=2), ids=str)
def test_matrix_jobs_are_judged_apart_in_any_order(server, orders):
    def upload(commit, jobs, order, **where):
        for job in jobs[::order]:
            contents = (CASES / "matrix" / job / "output.json").read_bytes()
            server.upload(commit, contents, file="output.json", **where)

    upload(1, ["py311", "py313"], orders[0])
    upload(2, ["py311", "py313"], orders[1], branch="same", parent=1)
    upload(3, ["py311-slow", "py313"], orders[1], branch="slow", parent=1)
    same, slow = server.own_report(2), server.own_report(3)
    assert (same["conclusion"], same["counts"]["untouched"], warnings(same)) == ("pass", 2, {})
    assert (slow["conclusion"], slow["counts"]["untouched"]) == ("fail", 1)
    assert "3.11" in slow["benchmarks"][0]["testbed"] and slow["base"]["commit"] == sha(1)


def cell(python, value, numpy="2.1"):
    return result_file({"lib.python": python, "lib.numpy": numpy}, a=value)


def test_a_matrix_job_that_never_arrives_is_no_pass(server):
    for python in ("3.11", "3.13"):
        server.upload(1, cell(python, 100))
    server.upload(2, cell("3.13", 100), branch="change", parent=1)
    assert server.own_report(2)["cause_code"] == "matrix_job_missing"
    server.upload(2, cell("3.11", 100), branch="change", parent=1)
    assert server.own_report(2)["conclusion"] == "pass"


@pytest.mark.parametrize("order", [1, -1])
def test_a_new_version_in_one_matrix_job_hides_no_slowdown(server, order):
    for python in ("3.11", "3.13"):
        server.upload(1, cell(python, 100))
    for results in [cell("3.11", 100), cell("3.13", 10000, numpy="2.2")][::order]:
        server.upload(2, results, branch="change", parent=1)
    report = server.own_report(2)
    assert (report["conclusion"], report["counts"]["untouched"]) == ("fail", 1)


def test_a_history_carries_on_when_a_matrix_begins(server):
    grow_main(server, environment=cell("3.11", 0)["environment"], a=100)
    for python in ("3.11", "3.13"):
        server.upload(11, cell(python, 100), parent=10)
    server.upload(50, cell("3.11", 130), branch="change", parent=11)
    assert server.own_report(50)["conclusion"] == "fail"
