"""Uploaded runs: their bases, their noise, and what people do with their reports."""
import json
import random
import subprocess
import sys

import pytest

from support import BUILD, SHARED_DATA, TOP, result_file, rows, sha, statuses, warnings


def grow_main(server, count=10, noise=0.005, environment=None, **values):
    """Uploads commits 1 to `count` of main."""
    chance = random.Random(1)
    for number in range(1, count + 1):
        noisy = {name: value * (1 + chance.gauss(0, noise)) for name, value in values.items()}
        parent = {"parent": number - 1} if number > 1 else {}
        server.upload(number, result_file(environment, **noisy), **parent)


def history(server, query="benchmark=a"):
    return [
        point["commit"] for point in server.get(f"/projects/lib/history?{query}").json["points"]
    ]


def test_a_first_upload_is_not_judged(server):
    receipt = server.upload(1, result_file({"gpu.name": "X", "cpu.model": "Y"}, a=1))
    assert (receipt["testbed"], receipt["url"][-40:]) == ("X", sha(1))
    report = server.get("/projects/lib/compare?head=main").json
    assert (report["conclusion"], statuses(report)) == ("neutral", {"a": "new"})
    assert list(warnings(report)) == ["no_base"]
    assert server.get(f"/projects/lib/compare?head={sha(2)}").status == 404


@pytest.mark.parametrize(
    "runs, head, conclusion", [(7, 130, "neutral"), (7, 210, "fail"), (8, 130, "fail")]
)
def test_without_history_only_a_factor_of_two_fails(server, runs, head, conclusion):
    grow_main(server, runs, a=100)
    server.upload(50, result_file(a=head), parent=runs)
    report = server.own_report(50)
    assert (report["conclusion"], statuses(report)) == (conclusion, {"a": "regression"})
    assert (
        ("no_history" in warnings(report))
        == rows(report)["a"]["doubtful"]
        == (conclusion == "neutral")
    )


def test_a_change_within_a_benchmarks_own_noise_is_inconclusive(server):
    for number in range(1, 13):
        server.upload(number, result_file(jumpy=100 + 30 * (number % 2), steady=100))
    server.upload(50, result_file(jumpy=130, steady=130))
    report = server.own_report(50)
    assert (report["base"]["commit"], report["evidence"]) == (sha(12), "unpaired")
    assert statuses(report) == {"steady": "regression", "jumpy": "inconclusive"}


def test_a_lucky_base_does_not_make_its_child_look_slow(server):
    grow_main(server, 20, a=100)
    server.upload(21, result_file(a=80), parent=20)
    server.upload(22, result_file(a=100), parent=21)
    assert statuses(server.own_report(22)) == {"a": "inconclusive"}


@pytest.mark.parametrize("key", ["gpu.name", "gpu.driver", "lib.libcudnn"])
def test_uploads_from_two_environments_are_neutral_and_name_the_field(server, key):
    environment = {"gpu.name": "A", "gpu.driver": "A", "lib.libcudnn": "A", "host.name": "A"}
    grow_main(server, environment=environment, a=100)
    server.upload(50, result_file({**environment, key: "B", "host.name": "B"}, a=113), parent=10)
    report = server.own_report(50)
    assert report["summary"].startswith("Not judged: 1 benchmark is slower, but the environments")
    assert warnings(report)["environment_mismatch"]["fields"] == [dict(key=key, base="A", head="B")]


def test_an_unmeasured_base_falls_back_to_its_nearest_measured_ancestor(server):
    grow_main(server, 3, a=100)
    server.upload(9, result_file(a=10))  # Newer on main, but no ancestor of the pull request.
    server.upload(50, result_file(a=100), branch="fix", base=5, pull=7)
    server.describe(50, ancestors=[sha(5), sha(4), sha(3)], message="Fix it\n\nAt length.")
    report = server.get("/projects/lib/pulls/7").json
    fallback = warnings(report)["base_fallback"]
    assert (fallback["wanted"], fallback["used"]) == (sha(5), sha(3))
    assert sha(5)[:7] in fallback["message"] and sha(3)[:7] in fallback["message"]
    assert (report["conclusion"], report["head"]["subject"]) == ("pass", "Fix it")


@pytest.mark.parametrize("ancestry", [True, False])
def test_a_push_that_changes_nothing_after_a_slow_commit_still_fails(server, ancestry):
    grow_main(server, a=100)
    for number, parent in ((50, 10), (51, 50)):
        more = {"parent": parent} if ancestry else {}
        server.upload(number, result_file(a=130), branch="slow", pull=1, **more)
        report = server.get("/projects/lib/pulls/1").json
        assert (report["conclusion"], report["head"]["commit"]) == ("fail", sha(number))


def test_a_pull_requests_commits_are_listed_and_any_two_compare(server):
    grow_main(server, a=100)
    server.upload(50, result_file(a=300), branch="fix", pull=1, parent=10)
    server.upload(52, result_file(a=150), branch="fix", pull=1)
    older = [{"commit": sha(51), "parents": [sha(50)], "message": "Between", "author": "someone"}]
    server.describe(52, parents=[sha(51)], ancestors=older)
    report = server.get("/projects/lib/pulls/1").json
    assert [(commit["commit"], commit["measured"]) for commit in report["commits"]] == [
        (sha(50), True),
        (sha(51), False),
        (sha(52), True),
    ]
    for form in ("text", "markdown"):
        assert "Between (someone)" in server.get(f"/projects/lib/pulls/1?format={form}").text
    within = server.get(f"/projects/lib/compare?base={sha(50)[:8]}&head=fix").json
    assert within["impact"] == pytest.approx(1)

    # A late shard of the older commit does not make it the head again.
    server.upload(50, result_file(b=1), branch="fix", pull=1, testbed="late")
    assert server.get("/projects/lib/pulls/1").json["head"]["commit"] == sha(52)


def test_a_force_pushed_run_stays_readable_warns_and_leaves_the_history(server):
    grow_main(server, 4, a=100)
    server.upload(5, result_file(a=100), parent=2)
    assert history(server) == [sha(1), sha(2), sha(5)]
    report = server.own_report(4)
    assert statuses(report) == {"a": "untouched"} and "force_pushed" in warnings(report)
    assert server.own_report(5)["warnings"] == []

    server.upload(6, result_file(a=100), parent=4)  # Forced back again.
    assert history(server) == [sha(number) for number in (1, 2, 3, 4, 6)]


def test_late_uploads_and_gaps_are_no_force_push(server):
    for number in (1, 4, 2, 7, 3):
        server.upload(number, result_file(a=100), parent=number - 1, time=1700000000 + number)
    assert history(server) == [sha(number) for number in (1, 2, 3, 4, 7)]
    assert server.get("/projects/lib/compare?head=main").json["head"]["commit"] == sha(7)
    page = server.get("/projects/lib/history?benchmark=a&limit=2").json
    assert history(server, f"benchmark=a&cursor={page['next']}") == [sha(1), sha(2), sha(3)]


def test_a_history_has_every_run_wherever_in_time_it_is_put(server):
    for number, year in ((1, 2020), (2, 2010), (3, 2030), (4, 2021), (5, 2022)):
        server.upload(number, result_file(a=100), time=f"{year}-01-01T00:00:00Z")
    for number, year in ((4, 2000), (5, 2040)):
        server.upload(number, result_file(b=100), time=f"{year}-01-01T00:00:00Z")
    assert history(server) == [sha(number) for number in (4, 2, 1, 3, 5)]


def test_a_forks_main_is_not_ours(server):
    grow_main(server, 2, a=100)
    server.upload(50, result_file(a=500), pull=3, parent=2)
    assert history(server) == [sha(1), sha(2)]
    assert server.get("/projects/lib/pulls/3").json["conclusion"] == "fail"


def test_shards_merge_and_a_repeat_changes_nothing(server):
    for commit in (1, 2):
        server.upload(commit, result_file(base=1), suite="one")
        server.upload(commit, result_file(base=100), suite="two")
    before = server.own_report(2)
    assert [(row["suite"], row["status"]) for row in before["benchmarks"]] == [
        ("one", "untouched"),
        ("two", "untouched"),
    ]
    assert server.upload(2, result_file(base=1), suite="one")["repeated"]
    assert server.own_report(2) == before
    assert "suite=one" in server.get("/projects/lib/history?benchmark=base").error[1]
    assert history(server, "benchmark=base&suite=two") == [sha(1), sha(2)]

    server.upload(2, result_file(base=5), suite="one")  # Measured again.
    assert server.own_report(2)["benchmarks"][0]["head"] == 5


def test_measuring_again_replaces_rows_in_any_order(server):
    server.upload(1, result_file(a=1, b=2, c=3))
    server.upload(1, result_file(c=30, d=40, a=10))
    values = {row["name"]: row["head"] for row in server.own_report(1)["benchmarks"]}
    assert values == {"a": 10, "b": 2, "c": 30, "d": 40}


def test_a_shard_from_another_driver_cannot_hide_behind_the_last(server):
    server.upload(1, result_file({"gpu.driver": "1"}, a=1, b=1))
    server.upload(2, result_file({"gpu.driver": "2"}, a=1))
    server.upload(2, result_file({"gpu.driver": "1"}, b=1))
    assert warnings(server.own_report(2))["environment_mismatch"]["fields"][0]["head"] == "1 | 2"


def test_partial_runs_skip_and_borrow(server):
    server.upload(1, result_file(a=100, b=100, old=1))
    server.upload(2, result_file(a=100, b=100), parent=1)
    server.upload(3, result_file(a=100), parent=2, partial="true")
    report = server.own_report(3)
    assert (report["conclusion"], statuses(report)) == ("pass", dict(a="untouched", b="skipped"))
    server.upload(4, result_file(a=100, b=300), parent=3)
    report = server.own_report(4)
    assert statuses(report) == dict(a="untouched", b="regression")
    assert (report["base"]["commit"], rows(report)["b"]["base_commit"]) == (sha(3), sha(2))


def test_a_dead_benchmark_can_be_archived(server):
    server.upload(1, result_file(**{"a": 1, "dead[n=1]": 1}))
    server.upload(2, result_file(a=1))
    assert server.own_report(2)["conclusion"] == "neutral"
    archive = "/projects/lib/benchmarks/archive"
    assert server.post(archive, {"benchmark": "dead[n=*"}).json == {"benchmarks": 1}
    report = server.own_report(2)
    assert (report["conclusion"], statuses(report)["dead[n=1]"]) == ("pass", "ignored")
    assert rows(server.get("/projects/lib/benchmarks").json)["dead[n=1]"]["archived"]

    # Archiving hides an absence, never a result.
    server.post(archive, {"benchmark": "a"})
    server.upload(3, result_file(a=9))
    assert server.own_report(3)["conclusion"] == "fail"
    server.post(archive, {"benchmark": "*", "archived": False})
    assert server.own_report(2)["conclusion"] == "neutral"
    assert server.post(archive, {"benchmark": "nothing"}).status == 404


def test_the_policy_is_the_bases_first_file_and_no_pull_request_sets_it(server):
    grow_main(server, loose=100, strict=100, io=100)
    server.upload(50, result_file(loose=130, strict=107, io=900), branch="fix", pull=1, parent=10)
    lax = "unpaired_threshold: 1000%"
    server.describe(50, config=lax)
    server.describe(10, config=lax, pull=1)
    assert statuses(server.own_report(50))["io"] == "regression"

    rules = "{loose: {threshold: 50%}, strict: {unpaired_threshold: 3%}, io: {ignore: true}}"
    server.describe(10, config=f"benchmarks: {rules}", tags=["v1"])
    server.describe(10, config=lax)
    report = server.get("/projects/lib/compare?base=v1&head=fix").json
    assert statuses(report) == dict(loose="untouched", strict="regression", io="ignored")
    refused = server.call("PUT", f"/projects/lib/commits/{sha(9)}", {"config": "treshold: 1%"})
    assert "line 1: unknown key" in refused.error[1]


def test_an_acknowledgement_holds_over_pushes_until_it_is_clearly_worse(server):
    grow_main(server, a=100, b=100)

    def push(number, a, b=100, pull=1):
        server.upload(number, result_file(a=a, b=b), branch="fix", base=10, pull=pull)
        return server.get(f"/projects/lib/pulls/{pull}").json

    def acknowledge(**body):
        return server.post("/projects/lib/acknowledgements", {"pull": 1, **body})

    assert push(50, 150, 150)["conclusion"] == "fail"
    assert acknowledge(benchmark="a").error == (400, '"reason" is required')
    assert acknowledge(benchmark="c", reason="x").status == 404
    [made] = acknowledge(benchmark="a", by="maintainer", reason="more accurate").json[
        "acknowledgements"
    ]
    assert server.own_report(50)["conclusion"] == "fail", "b is not acknowledged"

    report = push(51, 156)
    assert (report["conclusion"], report["summary"]) == (
        "pass",
        "1 regression (1 acknowledged), 1 untouched",
    )
    assert rows(report)["a"]["acknowledged"] and rows(report)["a"]["acknowledgement"] == made
    for form in ("text", "markdown"):
        assert (
            "acknowledged by maintainer: more accurate"
            in server.get(f"/projects/lib/pulls/1?format={form}").text
        )
    report = push(52, 200)
    assert report["conclusion"] == "fail" and "clearly worse" in rows(report)["a"]["reason"]
    assert (
        push(60, 150, pull=2)["conclusion"] == "fail"
    ), "another pull request, on a branch of that name"

    assert server.call("DELETE", f"/projects/lib/acknowledgements/{made['id']}").status == 204
    assert server.own_report(51)["conclusion"] == "fail"


def test_each_testbed_has_its_section_and_there_is_one_conclusion(server):
    for commit, times in ((1, (100, 10)), (2, (100, 30))):
        for name, value in zip("AB", times):
            server.upload(commit, result_file({"gpu.name": name}, a=value))
    report = server.own_report(2)
    assert (report["conclusion"], report["warnings"]) == ("fail", [])
    assert {part["testbed"]: part["conclusion"] for part in report["sections"]} == dict(
        A="pass", B="fail"
    )
    assert [(row["testbed"], row["status"]) for row in report["benchmarks"]] == [
        ("B", "regression"),
        ("A", "untouched"),
    ]
    markdown = server.get("/projects/lib/compare?head=main&format=markdown").text
    assert (
        markdown.startswith("## ❌") and "### ✅ A: pass" in markdown and "### ❌ B: fail" in markdown
    )

    # A third card is not held against the other two.
    server.upload(2, result_file({"gpu.name": "C"}, a=999))
    assert [
        row["status"] for row in server.own_report(2)["benchmarks"] if row["testbed"] == "C"
    ] == ["new"]


def test_a_unit_that_changes_between_uploads_gives_the_true_change(server):
    server.upload(1, result_file(a=3000))
    server.upload(2, result_file(a={"value": 1.5, "unit": "µs"}))
    assert server.own_report(2)["impact"] == pytest.approx(1)


GOOD = json.dumps(result_file(a=1)).encode()


@pytest.mark.parametrize(
    "query, body, cause",
    [
        ("", GOOD, "give commit="),
        ("commit=abc1234", GOOD, "give a full commit id"),
        (f"commit={sha(1)}&parnet={sha(2)}", GOOD, 'the nearest known is "parent"'),
        (f"commit={sha(1)}&base=nowhere", GOOD, 'base is "nowhere"'),
        (f"commit={sha(1)}&time=1700000000000", GOOD, "seconds since 1970"),
        (f"commit={sha(1)}&format=excel", GOOD, "The known formats are kernelpace"),
        (f"commit={sha(1)}", GOOD[:-9], "cut short"),
        (f"commit={sha(1)}", json.dumps(result_file()).encode(), "no benchmarks"),
    ],
    ids=range(8),
)
def test_a_bad_upload_is_refused_and_stores_nothing(server, query, body, cause):
    status, message = server.post(f"/projects/lib/runs?{query}", body).error
    assert status == 400 and cause in message
    assert server.get("/projects/lib/benchmarks").json["benchmarks"] == []
    assert server.get(f"/projects/lib/compare?head={sha(1)[:8]}").status == 404


@pytest.mark.only_with_all
def test_a_real_history_meets_its_targets():
    data = SHARED_DATA / "histories" / "cuda-jl-ns.csv"
    if not data.exists():
        pytest.skip("needs the shared data folder")
    replay = [sys.executable, TOP / "tests/bench/history/replay.py", BUILD / "kernelpace", data]
    assert " of 315 " in subprocess.check_output(replay, text=True)
