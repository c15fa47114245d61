"""The list of benchmarks, a benchmark's history, and a branch's trend."""
import pytest

from support import result_file, rows, sha

DAY_S = 86400
START_S = 1760000000


def upload(server, commit, environment=None, where=None, **values):
    results = result_file(environment, **values)
    query = {"time": START_S + commit * DAY_S, "testbed": "big", **(where or {})}
    server.upload(commit, results, **query)


def get(server, rest):
    reply = server.get(f"/projects/lib/{rest}")
    assert reply.status == 200, reply.text
    return reply.json


def names(benchmarks):
    return [benchmark["name"] for benchmark in benchmarks]


def test_the_trend_follows_speed_and_not_the_set_of_benchmarks(server):
    assert get(server, "trends")["points"] == []
    for commit in range(10):
        extra = {"gone": 1e9 if commit < 2 else 1e3} if commit < 4 else {"come": 5}
        rate = {"value": 50 + commit % 2 * 5, "unit": "GB/s", "better": "higher"}
        upload(server, commit, slowed=100 if commit < 6 else 800, rate=rate, **extra)
    upload(server, 20, where={"testbed": "small"}, slowed=1)
    upload(server, 21, where={"branch": "change"}, slowed=1)
    trends = get(server, "trends")
    assert (trends["testbed"], trends["testbeds"]) == ("big", ["big", "small"])
    assert [point["commit"] for point in trends["points"]] == list(map(sha, range(10)))
    index = [point["index"] for point in trends["points"]]
    assert [index[i] for i in (0, 1, 2)] == pytest.approx([1, 1.1 ** (1 / 3), 100])
    assert index[4] / index[3] == pytest.approx(1.1 ** (-1 / 2))
    assert index[6] / index[4] == pytest.approx(0.5)
    [mover], [noisy] = trends["movers"], trends["noisiest"]
    assert (mover["name"], mover["commit"]) == ("slowed", sha(6))
    assert mover["change"] == pytest.approx(-0.875)
    assert (noisy["name"], noisy["noise"]) == ("rate", pytest.approx(0.1))
    server.post("/projects/lib/benchmarks/archive", {"id": mover["id"]})
    assert get(server, "trends")["movers"] == []
    for route in "trends", "history/sources?benchmark=rate":
        assert server.get(f"/projects/lib/{route}", token=None).status == 401


def test_the_list_is_searched_and_paged_with_recent_values(server):
    upload(server, 1, **{"Blur[3]": {"value": 7, "unit": "B"}, "blur*": 2, "100%": 3})
    upload(server, 2, **{"Blur[3]": 4, "blur*": 5})
    first = get(server, "benchmarks?limit=2")
    assert first["total"] == 3
    assert [each["recent"] for each in first["benchmarks"]] == [[None, 4], [2, 5]]
    last = get(server, f"benchmarks?cursor={first['next']}")
    assert (rows(last)["100%"]["recent"], last["next"]) == ([3, None], None)
    for search, found in ("bLUR", ["Blur[3]", "blur*"]), ("3]+blur", ["Blur[3]"]), ("%25", ["100%"]):
        assert names(get(server, f"benchmarks?search={search}")["benchmarks"]) == found

    server.add_project("other")
    one = {"id": rows(first)["blur*"]["id"]}
    assert server.post("/projects/other/benchmarks/archive", one).status == 404
    assert server.post("/projects/lib/benchmarks/archive", one).json == {"benchmarks": 1}
    assert names(get(server, "benchmarks?archived=true")["benchmarks"]) == ["blur*"]
    assert get(server, "benchmarks?archived=false")["total"] == 2
    assert server.get("/projects/lib/benchmarks?archived=maybe").status == 400


def test_history_names_changes_of_environment_even_between_pages(server):
    for commit in range(4):
        environment = {"gpu.driver": 550 + commit // 2, "state.temperature": commit}
        upload(server, commit, environment, a={"value": 10, "low": 9, "high": 12})
    upload(server, 3, where={"suite": "other"}, a=1)
    upload(server, 9, where={"branch": "change", "testbed": "small"}, a=1)
    newer = get(server, "history?benchmark=a&suite=&limit=2")
    older = get(server, f"history?benchmark=a&suite=&cursor={newer['next']}")
    assert [(point["low"], point["high"]) for point in newer["points"]] == [(9, 12)] * 2
    assert newer["environment_changes"] == [
        {"commit": sha(2), "fields": [{"key": "gpu.driver", "base": "550", "head": "551"}]}
    ]
    assert (len(older["points"]), older["environment_changes"]) == (2, [])
    sources = get(server, "history/sources?benchmark=a")["sources"]
    assert [(each["branch"], each["testbed"], each["suite"]) for each in sources] == [
        ("main", "big", ""),
        ("main", "big", "other"),
        ("change", "small", ""),
    ]
