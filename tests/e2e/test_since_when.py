"""Change points, drift against a tag, and announcements."""
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import Server, push_event, result_file, scripted, sha, times, wait_for


def upload_history(server):
    """`slower` steps at commit 13, and `rate` with the driver at 25. `flat` has one outlier."""
    noise = random.Random(1)
    for commit in range(1, 37):
        slower, rate, flat = (100 * noise.gauss(1, 0.005) for _ in range(3))
        results = result_file(
            {"gpu.name": "A", "gpu.driver": "580" if commit >= 25 else "575"},
            slower=slower * (1.25 if commit >= 13 else 1),
            rate={"value": rate * (1.1 if commit >= 25 else 1), "unit": "GB/s", "better": "higher"},
            flat=flat * (3 if commit == 20 else 1),
        )
        server.upload(commit, results, parent=commit - 1, time=f"2026-01-01T00:{commit:02}:00Z")


def test_change_points_are_on_each_history_and_listed_for_the_project(server):
    upload_history(server)
    slower, rate, flat = (
        server.get(f"/projects/lib/history?benchmark={name}").json["change_points"]
        for name in ("slower", "rate", "flat")
    )
    assert [
        (each["commit"], each["good"], each["bad"], each["environment"]) for each in slower
    ] == [(sha(13), sha(11), sha(14), [])]
    assert [slower[0]["change"], rate[0]["change"]] == pytest.approx([-0.2, 0.1], abs=0.01)
    assert rate[0]["environment"] == [{"key": "gpu.driver", "base": "575", "head": "580"}]
    assert flat == []

    first = server.get("/projects/lib/change-points?limit=1").json
    second = server.get(f"/projects/lib/change-points?cursor={first['next']}").json
    listed = first["change_points"] + second["change_points"]
    assert [each["name"] for each in listed] == ["rate", "slower"] and second["next"] is None
    assert listed[0].items() >= rate[0].items() and listed[1].items() >= slower[0].items()


@pytest.fixture
def channel():
    """Takes what Slack's incoming webhooks take, after refusing as often as `refusals` says."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            good = self.headers["Content-Type"] == "application/json" and body["text"]
            refused, http.refusals = http.refusals > 0 or not good, http.refusals - 1
            http.messages += [] if refused else [body]
            self.send_response(503 if refused else 200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.messages, http.refusals = [], 0
        http.url = f"http://127.0.0.1:{http.server_port}/services/very-secret"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def test_a_regression_on_the_default_branch_is_announced_once(server, channel):
    server.call("PATCH", "/projects/lib", {"notify_url": channel.url})
    channel.refusals = 1
    name = "<!channel> & `x`"
    server.upload(1, result_file(**{name: 100}))
    server.upload(2, result_file(**{name: 400}), parent=1, branch="topic")
    server.upload(3, result_file(**{name: 400}), parent=1)
    (message,) = wait_for(lambda: channel.messages)
    assert "`&lt;!channel&gt; &amp; 'x'` 4.00× slower" in message["text"]
    assert message["head"] == sha(3) and f"<{message['url']}|" in message["text"]

    server.upload(3, result_file(other=1), parent=1)
    server.upload(4, result_file(**{name: 400}), parent=3)
    server.upload(5, result_file(**{name: 1600}), parent=4)
    wait_for(lambda: len(channel.messages) > 1)
    assert [each["head"] for each in channel.messages] == [sha(3), sha(5)]
    assert "answered 503" in server.log.read_text()
    assert "very-secret" not in server.get("/projects/lib").text + server.log.read_text()


def test_ten_steps_of_one_percent_are_caught_against_a_tag(
    tmp_path, keep, repo, start_runner, channel
):
    server = keep(Server(tmp_path, "--lease=5s"))
    server.add_project(repository=str(repo.path), notify_url=channel.url)
    commits = [repo.commit(scripted(blur=10003))]
    repo.git("tag", "v1")
    commits += [repo.commit(times(blur=round(10003 * 1.01**step))) for step in range(1, 11)]
    start_runner(server, "--no-sandbox")
    push = server.deliver("push", push_event(*commits[-2:])).json["job"]
    assert server.report(push)["conclusion"] == "pass"

    server.call("PATCH", "/projects/lib", {"drift_tag": "v1", "drift_every": "1s"})
    (message,) = wait_for(lambda: channel.messages)
    assert message["impact"] == pytest.approx(1.01**-10 - 1, abs=1e-3)
    assert (message["base"], server.job(2)["origin"]) == (commits[0], "drift")
    assert server.get("/projects/lib/compare?head=main").json["job"] == push

    # The branch has to move for another drift job, and the same verdict is no news.
    same, slow = repo.commit({}), repo.commit(times(blur=50003), branch="next")
    server.deliver("push", push_event(commits[-1], same))
    assert wait_for(lambda: len(server.states()) == 4) and server.report(4)["conclusion"] == "fail"
    server.call("PATCH", "/projects/lib", {"drift_tag": ""})
    server.deliver("push", push_event(same, slow))
    wait_for(lambda: len(channel.messages) > 1)
    assert [each["url"].rpartition("/")[2] for each in channel.messages] == ["2", "5"]


def test_a_backfill_announces_no_old_regression(server, repo, start_runner, channel):
    server.call("PATCH", "/projects/lib", {"notify_url": channel.url})
    repo.commit(scripted(blur=100))
    slow = repo.commit(times(blur=400))
    start_runner(server, "--no-sandbox")
    server.post("/projects/lib/backfill", {})
    wait_for(lambda: server.states() == ["done"] * 3, "the backfill")
    slower = repo.commit(times(blur=1600))
    server.deliver("push", push_event(slow, slower))
    assert [each["head"] for each in wait_for(lambda: channel.messages)] == [slower]


def test_the_dashboard_marks_and_lists_change_points_and_starts_a_bisect(page, server):
    upload_history(server)
    page.sign_in().open("/projects/lib").click("a", "See all")
    page.shows("The environment changed there too gpu.driver: 575 → 580")
    page.look("change-points")
    page.click(".change-points a", "slower")
    page.shows("● Change point")
    page.look("history-with-change-point")
    page.click("button", "Bisect")
    wait_for(lambda: page.address == "/projects/lib/jobs/1")
    job = server.job(1)
    assert (job["kind"], job["base"], job["head"]) == ("bisect", sha(11), sha(14))
