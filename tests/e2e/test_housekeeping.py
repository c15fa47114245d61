"""Renaming, deleting, exporting, importing and giving space back."""
import json
import random

import pytest

from measured import finish_job, paired
from support import SECRET, Server, kernelpace, opened, result_file, sha, wait_for

LIB = "/projects/lib"


def project(server, *args, **options):
    env = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin}
    return kernelpace("project", *args, env=env, **options)


def values(server, name, root=LIB):
    points = server.get(f"{root}/history?benchmark={name}").json["points"]
    return [point["value"] for point in points]


@pytest.fixture
def filled(server):
    for number in range(1, 5):
        results = result_file({"gpu.name": "G"}, blur=[100 * number] * 3, old=5)
        server.upload(number, results, parent=number - 1, time=number * 1000)
    server.describe(2, message="Tune ✓", tags=["v1"])
    return server


def test_a_renamed_project_keeps_its_results_tokens_and_webhook(filled):
    token = filled.token("admin", project="lib")
    filled.add_project("taken")
    assert filled.call("PATCH", LIB, {"name": "new"}, token=token).status == 403
    assert filled.call("PATCH", LIB, {"name": "TAKEN"}).status == 409
    project(filled, "rename", "lib", "new")
    assert filled.get(LIB).status == 404
    assert filled.get("/projects/new", token=token).status == 200
    assert values(filled, "blur", "/projects/new") == [100, 200, 300, 400]
    assert filled.deliver("ping", {}).status == 200


def test_deleting_asks_first_and_leaves_nothing_behind(filled):
    token = filled.token("read", project="lib")
    finish_job(filled, [paired("blur", 1000, 2)], 3, 4)
    running = filled.queue(sha(1), sha(2))
    lease = filled.post("/jobs/claim", {"runner": "r"}).json
    assert "nothing was deleted" in project(filled, "delete", "lib", input="y\n", status=2).stderr
    project(filled, "delete", "lib", input="lib\n")
    assert filled.get(LIB).status == 404 and filled.get("/session", token=token).status == 401
    beat = f"/jobs/{running}/heartbeat?attempt=1"
    assert filled.post(beat, {"phase": "p"}, token=lease["token"]).status in (401, 404, 409)
    assert filled.get("/jobs").json["jobs"] == filled.get("/queue").json["jobs"] == []
    filled.add_project()
    assert filled.get(f"{LIB}/benchmarks").json["total"] == 0

    def rows_left():
        with opened(filled.data / "kernelpace.db") as database:
            tables = ("run", "result", "benchmark", "job", "project WHERE deleted")
            return [database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables]

    wait_for(lambda: not any(rows_left()), "its rows to go")


def test_a_commits_runs_are_deleted_and_no_remembered_answer_outlives_them(filled):
    filled.upload(4, result_file(blur=1), testbed="other", time=4000)
    views = ("verdicts", "trends?testbed=G", "compare?head=main&limit=9")
    paths = [f"{LIB}/{view}" for view in views]
    before = [filled.get(path).text for path in paths]
    assert before == [filled.get(path).text for path in paths]
    assert filled.call("DELETE", f"{LIB}/runs?commit={sha(4)}&tesbed=G").status == 400
    assert "1" in project(filled, "delete-runs", "lib", sha(4), "--testbed", "G", "--yes").stdout
    assert values(filled, "blur&testbed=G") == [100, 200, 300]
    assert values(filled, "blur&testbed=other") == [1]
    assert all(filled.get(path).text != text for path, text in zip(paths, before))


def test_deleting_a_bases_runs_keeps_the_verdict_on_the_head(server):
    job = finish_job(server, [paired("blur", 1000, 2)])
    assert server.call("DELETE", f"{LIB}/runs?commit={sha(1)}").status == 200
    assert server.report(job)["conclusion"] == "fail"
    assert server.call("DELETE", f"{LIB}/runs?commit={sha(2)}").json["deleted"] == 1
    assert server.job(job)["state"] == "cancelled"


def test_a_renamed_benchmark_joins_the_history_of_its_new_name(filled):
    filled.upload(5, result_file({"gpu.name": "G"}, smooth=500, old=5), parent=4, time=5000)
    assert filled.own_report(5)["counts"]["removed"] == 1
    project(filled, "rename-benchmark", "lib", "blur", "smooth")
    assert values(filled, "smooth") == [100, 200, 300, 400, 500]
    assert filled.own_report(5)["counts"]["removed"] == 0
    clash = {"benchmark": "old", "new_name": "smooth"}
    assert filled.post(f"{LIB}/benchmarks/rename", clash).status == 409
    assert values(filled, "old") == [5] * 5


def test_an_export_has_no_secret_and_gives_the_same_answers_elsewhere(filled, tmp_path, keep):
    job = finish_job(filled, [paired("warp", 1000, 2)], 8, 9)
    filled.post(f"{LIB}/acknowledgements", {"job": job, "reason": "It is right."})
    filled.post(f"{LIB}/benchmarks/archive", {"benchmark": "old"})
    filled.call("PATCH", LIB, {"notify_url": "http://127.0.0.1:1/hidden"})
    path = tmp_path / "lib.jsonl"
    project(filled, "export", "lib", path)
    assert not any(word in path.read_text() for word in (SECRET, "hidden", "kp_"))

    (tmp_path / "second").mkdir()
    second = keep(Server(tmp_path / "second"))
    assert "added: 5;" in project(second, "import", "lib", path).stdout
    assert "added: 0;" in project(second, "import", "lib", path).stdout
    for asked in (
        "history?benchmark=blur",
        "refs",
        "compare?head=v1&benchmark=blur",
        f"compare?base={sha(8)}&head={sha(9)}&benchmark=warp",
    ):
        one, other = (each.get(f"{LIB}/{asked}") for each in (filled, second))
        assert one.status == 200
        one = json.loads(one.text.replace(filled.url, ""))
        other = json.loads(other.text.replace(second.url, ""))
        for row in one.get("benchmarks", []) + other.get("benchmarks", []):
            row.get("acknowledgement", {}).pop("id", None)
        assert {**one, "fingerprint": ""} == {**other, "fingerprint": ""}, asked
    assert second.get(f"{LIB}/benchmarks?archived=true").json["total"] == 1

    path.write_text(path.read_text()[:-200])
    assert "no whole page" in project(second, "import", "lib", path, status=2).stderr


def test_freed_space_goes_back_to_the_disk_while_the_server_runs(server):
    noise = random.Random(1)
    results = result_file(**{f"b{n}": [noise.random() for _ in range(100)] for n in range(2000)})
    for number in (1, 2):
        server.upload(number, results)
    full = server.post("/compact").json["database_bytes"]
    for number in (1, 2):
        server.call("DELETE", f"{LIB}/runs?commit={sha(number)}")
    kernelpace("compact", env={"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin})
    database = server.data / "kernelpace.db"
    wait_for(lambda: database.stat().st_size < full / 2, "the file to shrink")


def test_the_pages_do_the_same(page, filled, tmp_path):
    behaviour = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page.sign_in().open(f"{LIB}/history?benchmark=blur").click("button", "Rename")
    page.type("[name=new_name]", "smooth\n")
    wait_for(lambda: page.texts("h1") == ["smooth"])
    page.open(f"{LIB}/settings").click("button", "Export")
    wait_for((tmp_path / "lib.jsonl").exists)
    page.type("[name=commit]", "v1\n")
    page.confirm()
    page.shows("Deleted 1 run.")
    page.find("[name=export]")[0].send_keys(str(tmp_path / "lib.jsonl"))
    page.click("button", "Import")
    page.shows("added: 1; there already: 3")
    assert values(filled, "smooth") == [100, 200, 300, 400]

    page.type("[name=new_name]", "new\n")
    page.shows("type new")
    page.type("[name=doomed]", "lib\n")
    assert filled.get("/projects/new").status == 200
    page.type("[name=doomed]", "new\n")
    page.shows("Add your first project")
    page.allow_late_polls("/deliveries?", 404)
    page.click("nav a", "Server")
    page.click("button", "Give space back")
    page.shows("The database takes")
