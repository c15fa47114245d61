"""Retention drops old samples and logs, and changes no report or history."""
import random

from measured import finish_job, paired
from support import Server, kernelpace, opened, result_file, sha, wait_for

DAY_MS = 86400_000


def age(server, days):
    """Stops the server, and has all that it holds come in that much earlier."""
    assert server.stop() == 0
    with opened(server.data / "kernelpace.db") as database:
        database.execute("UPDATE run SET samples_ms = samples_ms - ?", [days * DAY_MS])
        database.execute("UPDATE job SET finished_ms = finished_ms - ?", [days * DAY_MS])


def run_with_a_log(server, end):
    job = server.queue("a", "b")
    assert server.post("/jobs/claim", {"runner": "r"}).json["id"] == job
    server.post(f"/jobs/{job}/log?attempt=1&offset=0", b"one\n")
    server.post(f"/jobs/{job}/log?attempt=1&offset=4", b"two\n")
    if end:
        assert server.post(f"/jobs/{job}/fail?attempt=1", {"reason": "because"}).status == 204
    return job


def test_old_samples_and_logs_go_and_every_verdict_stays(server, tmp_path, keep):
    noise = random.Random(1)

    def upload(number, ns, rows=3):
        names = (f"b{row}" for row in range(rows))
        results = result_file(**{n: [noise.gauss(ns, 1) for _ in range(100)] for n in names})
        server.upload(number, results, parent=number - 1, time=number)

    def samples(commit):
        report = server.get(f"/projects/lib/compare?head={sha(commit)}&benchmark=b0").json
        return len(report["benchmarks"][0]["samples"]["head"])

    def verdicts():
        paths = [f"/jobs/{job}/report", "/projects/lib/history?benchmark=b0"]
        paths += [f"/projects/lib/compare?head={sha(number)}" for number in (11, 12, 13)]
        return [server.get(path).json for path in paths]

    job = finish_job(server, [paired("blur", 1000, 1.3), paired("resize", 1000, 1)])
    upload(11, 100, rows=600)  # More than one transaction takes.
    upload(12, 300)
    failed, running = run_with_a_log(server, True), run_with_a_log(server, False)
    age(server, 40)

    # By default nothing goes. An old commit that is uploaded now is new.
    server = keep(Server(tmp_path))
    upload(13, 300)
    before = verdicts()
    assert [before[0]["conclusion"], before[3]["conclusion"]] == ["fail", "fail"]
    assert (samples(11), server.job_log(failed)) == (100, "one\ntwo\n")
    age(server, 1)

    server = keep(Server(tmp_path, "--keep-samples", "730d", "--keep-logs", "30d"))
    wait_for(lambda: "--keep-logs" in server.job_log(failed), "the log to go")
    assert "two" not in server.job_log(failed) and server.job_log(running) == "one\ntwo\n"
    assert (server.job_log(job), server.job(failed)["reason"], samples(11)) == ("", "because", 100)
    assert server.stop() == 0

    server = keep(Server(tmp_path, "--keep-samples", "30d", "--lease", "10s"))
    wait_for(lambda: samples(12) == 0, "the samples to go")
    assert samples(13) == 100 and verdicts() == before
    head = server.get(f"/jobs/{job}/results?side=head").json["benchmarks"][0]
    assert head["value"] == 1300 and not head.get("samples")
    assert server.stop() == 0
    with opened(server.data / "kernelpace.db") as database:
        assert database.execute("SELECT count(*) FROM result_samples").fetchone() == (3,)
        assert database.execute("PRAGMA freelist_count").fetchone()[0] * 4096 > 600 * 400


def test_minutes_are_not_taken_for_months(tmp_path):
    listen = ("--listen", "127.0.0.1:0")
    for flag in ("--keep-samples", "--keep-logs"):
        done = kernelpace("serve", "--data", tmp_path / "data", flag, "6m", *listen, status=2)
        assert f"{flag} must be a duration of 1d or more" in done.stderr
