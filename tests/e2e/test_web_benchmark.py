"""The list of benchmarks, a benchmark's history, and a branch's trend."""
import csv
import itertools
from urllib.parse import urlencode

import pytest
from selenium.webdriver import ActionChains, Keys

from browsing import AWKWARD
from support import SHARED_DATA, result_file, rows, sha, wait_for

pytestmark = pytest.mark.usefixtures("optimised")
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
    searches = {"bLUR": ["Blur[3]", "blur*"], "3]+blur": ["Blur[3]"], "%25": ["100%"]}
    for search, found in searches.items():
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


def readout(page, text, chart=0):
    wait_for(lambda: text in "".join(page.texts(".chart-readout")[chart:chart + 1]), text)


def test_the_list_is_searched_and_an_administrator_archives_from_it(server, page):
    page.sign_in().open("/projects/lib/benchmarks").shows("No benchmarks yet")
    for commit in 1, 2:
        values = {name: 1500 * commit for name in [*AWKWARD, *(f"n{i}" for i in range(100))]}
        upload(server, commit, **values)
    page.open("/projects/lib/benchmarks").shows("103 benchmarks")
    assert page.texts(".benchmark-list .name")[:3] == AWKWARD
    assert set(page.texts(".benchmark-list b")) == {"3.00 µs"}
    page.click("a", "Next page")
    page.shows("3 of 103")
    page.type("[type=search]", "ONERROR img")
    wait_for(lambda: page.texts(".benchmark-list .name") == AWKWARD[:1])
    assert page.address.endswith("?search=ONERROR+img")
    page.click("button", "Archive")
    page.shows("No benchmark fits")
    page.click("a", "Archived")
    page.click(".benchmark-link")
    page.shows("2 commits")
    page.click("button", "Restore")
    wait_for(lambda: get(server, "benchmarks?archived=true")["total"] == 0)

    server.call("PATCH", "/projects/lib", {"public": True})
    page.browser.delete_all_cookies()
    page.open("/projects/lib/benchmarks").shows("103 benchmarks")
    assert page.texts(".benchmark-list button") == []
    page.open("/projects/lib/history?benchmark=unheard").shows("No history")


def test_history_zooms_pages_and_leads_to_a_commits_report(server, page):
    for commit in range(12):
        value = 100 + commit + 50 * (commit >= 8)
        spread = {"value": value, "low": value - 4, "high": value + 6}
        upload(server, commit, {"gpu.driver": 550 + (commit >= 8)}, a=spread)
    server.describe(8, message=AWKWARD[0])
    upload(server, 20, where={"branch": "change", "testbed": "small"}, a=7)
    page.sign_in().open("/projects/lib/history?benchmark=a&limit=8")
    page.shows("gpu.driver: 550 → 551")
    readout(page, "157 ns to 167 ns")
    page.click("button", "Load older")
    page.shows("12 commits")
    page.look("history")

    over = page.find(".u-over")[0]
    drag = ActionChains(page.browser, duration=0).move_to_element_with_offset(over, -200, 0)
    drag.click_and_hold().move_by_offset(200, 0).move_by_offset(200, 0).release().perform()
    page.shows("6 of 12 commits")
    assert page.address.endswith(f"from={sha(3)[:12]}&to={sha(8)[:12]}")
    page.open(page.address).shows("6 of 12 commits")  # Its start is on the second page.
    page.click("button", "Table")
    values = [f"{value} ns" for value in (103, 104, 105, 106, 107, 158)]
    wait_for(lambda: page.texts(".chart-table td.number") == values)
    readout(page, AWKWARD[0])
    page.find(".chart-frame")[0].send_keys(Keys.ESCAPE, Keys.HOME, Keys.ARROW_RIGHT)
    readout(page, "101 ns")
    page.find(".chart-frame")[0].send_keys(Keys.ENTER)
    wait_for(lambda: page.address == f"/projects/lib/compare?head={sha(1)}")

    page.open("/projects/lib/history?benchmark=a").click("[name=Branch] option", "change")
    readout(page, "7.00 ns")
    assert "testbed=small" in page.address
    page.click(".u-over")
    wait_for(lambda: page.address == f"/projects/lib/compare?head={sha(20)}")


def test_a_group_is_plotted_along_any_of_its_parameters(server, page):
    sizes = {"2^20": 2**20, "1K": 1000, "128x128": 2**14, "262144": 2**18}
    values = {}
    for size, (kind, cost), border in itertools.product(
        sizes, {"u8": 1, "f16": 2, "f32": 4}.items(), ("zero", "wrap")
    ):
        values[f"blur[size={size},type={kind},border={border}]"] = {
            "value": sizes[size] * cost * (3 if border == "wrap" else 1),
            "group": "blur",
            "params": {"size": size, "type": kind, "border": border},
        }
    upload(server, 1, **values)
    own = urlencode({"benchmark": "blur[size=1K,type=u8,border=zero]"})
    page.sign_in().open(f"/projects/lib/history?{own}").click("[aria-label^=Across] button")
    wait_for(lambda: page.texts(".chart-table tbody th"))
    assert page.texts(".chart-table tbody th") == [
        f"size = {size}" for size in sorted(sizes, key=sizes.get)
    ]
    assert page.texts(".chart-table td.number")[:3] == ["1.00 µs", "2.00 µs", "4.00 µs"]
    assert page.find("[name=axislog]")[0].is_selected()
    page.look("along-size")
    page.click("[name=border] option", "wrap")
    readout(page, "12.0 µs", chart=1)
    page.click("[name=Along] option", "type")
    page.click("[name='Split by'] option", "border")
    wait_for(lambda: page.texts(".chart-table td.number")[-2:] == ["4.00 µs", "12.0 µs"])
    assert not page.find("[name=axislog]")[0].is_selected()
    page.look("along-type")


def test_a_real_historys_trend_leads_to_its_noisiest_benchmark(server, page):
    data = SHARED_DATA / "histories" / "cuda-jl-ns.csv"
    if not data.exists():
        pytest.skip("needs the shared data folder")
    page.sign_in().open("/projects/lib/trends").shows("No trend yet")
    with open(data, newline="") as file:
        runs = list(csv.DictReader(file))[-40:]
    for number, run in enumerate(runs):
        where = {"time": int(run.pop("run_date_ms")) // 1000}
        del run["commit"]
        upload(server, number, where=where, **{k: float(v) for k, v in run.items() if v})
    page.open("/projects/lib/trends").shows("over 40 commits")
    page.look("trends")
    page.click("[aria-label^=Noisiest] .benchmark-link")
    page.shows("40 commits; lower is better")
    assert page.texts("h1")[0].strip() == get(server, "trends")["noisiest"][0]["name"]
    page.look("real-history")
    page.open("/projects/lib/benchmarks?search=array/r").look("benchmarks")
