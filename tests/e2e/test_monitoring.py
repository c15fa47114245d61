"""/metrics, /healthz and the daemons' logs."""
import json
import re

from prometheus_client.parser import text_string_to_metric_families

from measured import finish_job, paired
from support import SECRET, TOP, Server, kernelpace, request, scripted, wait_for


def scrape(server, token=None):
    reply = request(f"{server.url}/metrics", headers=token and {"Authorization": f"Bearer {token}"})
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    families = list(text_string_to_metric_families(reply.text))
    assert all(family.documentation and family.type != "unknown" for family in families)
    samples = [sample for family in families for sample in family.samples]
    by_key = {(one.name, *one.labels.values()): one.value for one in samples}
    assert len(by_key) == len(samples)
    return by_key, reply.text


def test_metrics_count_what_happened_and_name_nothing_of_a_project(server):
    finish_job(server, [paired("confidential", 1000, 2)])
    for head in "abc":
        server.queue("confidential", head)
    server.post("/jobs/claim", {"runner": "confidential", "testbed": "confidential"})
    assert server.deliver("ping", {}, secret="wrong").status == 401

    def wander(numbers):
        for n in numbers:
            server.call("X" + "Y" * n, f"/confidential{n}")
            server.get(f"/projects/confidential{n}?x={n}")

    wander([1])
    reader = server.token("read")
    scrape(server, reader)
    before, _ = scrape(server, reader)
    wander(range(2, 12))
    now, text = scrape(server, reader)
    assert set(now) == set(before) and not re.search(r"confidential|\blib\b", text)

    total, took = "kernelpace_http_requests_total", "kernelpace_http_request_duration_seconds"
    assert now[total, "other", "other", "404"] == 11
    assert now[total, "GET", "/api/v1/projects/{project}", "404"] == 11
    assert now[total, "POST", "/api/v1/projects/{project}/webhook", "401"] == 1
    buckets = [value for key, value in now.items() if key[:2] == (f"{took}_bucket", "claim")]
    assert buckets == sorted(buckets) and buckets[-2:] == [2, 2]
    assert now[f"{took}_count", "claim"] == 2 and now[f"{took}_sum", "claim"] > 0
    assert [now["kernelpace_jobs", state] for state in ("held", "queued", "running")] == [0, 2, 1]
    assert now["kernelpace_jobs_ended_total", "done"] == 1
    assert (now["kernelpace_runners", "busy"], now["kernelpace_runners", "idle"]) == (1, 1)
    assert now[("kernelpace_queue_wait_seconds",)] > 0
    assert now[("kernelpace_database_bytes",)] > (server.data / "kernelpace.db").stat().st_size
    assert now[("process_resident_memory_bytes",)] > 1e6

    for token in (None, server.token("runner"), server.token("admin", project="lib")):
        names = {key[0] for key in scrape(server, token)[0]}
        assert total in names
        assert all(re.match("process_|kernelpace_(http|build)_", name) for name in names)

    manual = (TOP / "docs/monitoring.md").read_text()
    assert set(re.findall(r"# TYPE (\w+)", text)) == set(
        re.findall(r"`((?:kernelpace|process)_\w+)`", manual)
    )


def test_health_fails_when_the_database_is_gone(server):
    assert request(f"{server.url}/healthz").text == "ok\n"
    path = server.data / "kernelpace.db"
    moved = path.rename(server.data / "moved")
    status, message = request(f"{server.url}/healthz").error
    assert status == 503 and "database" in message and str(server.data) not in message
    moved.rename(path)
    assert request(f"{server.url}/healthz").status == 200


def lines_of(daemon):
    return [json.loads(line) for line in daemon.log.read_text().split("\n")[:-1]]


def test_json_logs_of_a_server_and_its_runner(tmp_path, keep, repo):
    flags = ("--log-format", "json", "--runner", "--no-sandbox", "--name", 'gpu "1"\n')
    server = keep(Server(tmp_path, *flags))
    server.add_project(repository=str(repo.path))
    job = server.queue(repo.commit(scripted(a=1)), repo.commit({}))
    server.report(job)
    wait_for(lambda: "handed in" in server.log.read_text())
    assert server.get("/tokens", token=server.token("read")).status == 403
    assert server.stop() == 0

    lines = lines_of(server)
    assert all(list(line)[:3] == ["time", "level", "message"] for line in lines)
    about_job = [line for line in lines if (line.get("project"), line.get("job")) == ("lib", job)]
    assert len(about_job) >= 2 and 'gpu "1"\n' in [line.get("runner") for line in about_job]
    requests = [line for line in lines if "status" in line and line["level"] == "info"]
    assert [(line["method"], line["route"], line["status"]) for line in requests] == [
        ("POST", "/api/v1/projects", 201),
        ("POST", "/api/v1/projects/{project}/jobs", 202),
        ("POST", "/api/v1/tokens", 201),
        ("GET", "/api/v1/tokens", 403),
    ]

    last_words = kernelpace("runner", "--log-format", "json", status=2).stderr
    assert json.loads(last_words)["level"] == "error"
    assert "text or json" in kernelpace("serve", "--log-format", "xml", status=2).stderr


def test_users_text_forges_no_line_and_secrets_stay_out(tmp_path, keep, monkeypatch):
    monkeypatch.setenv("KERNELPACE_LOG", "debug")
    for form in ("text", "json"):
        (tmp_path / form).mkdir()
        server = keep(Server(tmp_path / form, "--log-format", form))
        server.add_project()
        job = server.queue("a", "b")
        lease = server.post("/jobs/claim", {"runner": f"r {server.admin}"}).json
        reason = f"%s\nforged \x1b[2J https://me:hunter2@example.com/r {lease['token']}"
        server.post(f"/jobs/{job}/fail?attempt=1", {"reason": reason + "é" * 9000})
        cookie = server.post("/session").headers["Set-Cookie"].partition(";")[0]
        server.get("/hunter2?token=hunter2", token=None, headers={"Cookie": cookie})
        server.get("/projects/hunter2", token="hunter2")
        server.call("PATCH", "/projects/lib", {"notify_url": "hunter2"})
        server.deliver("ping", {}, secret="hunter2")
        server.stop()

        log = server.log.read_text()
        for secret in (server.admin[3:], lease["token"][4:], cookie[-40:], SECRET, "hunter2"):
            assert secret not in log
        assert "%s" in log and "https://***@example.com/r" in log and "\x1b" not in log
        assert "GET /api/v1/projects/{project}: 401" in log and len(log) < 9000
        if form == "json":
            assert any("%s\nforged \x1b[2J" in line["message"] for line in lines_of(server))
        else:
            assert all(re.match(r"\d{4}-\S+ (debug|info|warning) ", x) for x in log.splitlines())
