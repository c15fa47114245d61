"""Bisection, locally and as a job, and backfill."""
import json

from support import SCRIPTED_SUITE, kernelpace, launcher, push_event, scripted, times, wait_for

BUILD = "build: test ! -e broken\n"
NAME = "blur[*]"


def bisect(repo, good, bad, name, *flags, **options):
    return kernelpace(
        "bisect", good, bad, "--benchmark", name, "--repo", repo.path, *flags, **options
    )


def test_a_step_of_10_percent_is_found_among_32_commits(repo, tmp_path):
    line = [repo.commit(scripted(BUILD, **{NAME: 100, "blur[1]": 100}))]
    for number in range(1, 33):
        now = {NAME: 110 if number >= 21 else 100, "blur[1]": 100 + 10 * number}
        if number == 24:
            del now[NAME]
        files = {16: {"broken": ""}, 18: {"broken": None}}.get(number, {})
        line.append(repo.commit({**files, **times(**now)}))
    repo.write({"times.txt": "unsaved work"})
    log = tmp_path / "runs"

    done = bisect(repo, line[0], "main", NAME, "--json", env={"RUN_LOG": str(log)})
    found = json.loads(done.stdout)
    assert (found["commit"], round(found["change"], 4)) == (line[21], -0.0909)
    reasons = [step["reason"] for step in found["steps"] if step["side"] == "skipped"]
    assert "does not build" in reasons[0] and "lacks the benchmark" in reasons[1]
    last = found["steps"][-1]
    assert (last["purpose"], last["base"], last["commit"]) == ("confirm", line[20], line[21])
    # This tool cannot list, so only each side's unrecorded run has the other benchmark.
    assert log.read_text().count("blur[1]") <= 2 * len(found["steps"])
    assert repo.git("status", "--short") == "M times.txt"
    assert repo.git("rev-parse", "HEAD") == line[32]


def test_merges_ranges_and_ends_that_do_not_differ(repo):
    start = repo.commit(scripted(BUILD, a=100))
    side = repo.commit({"other": ""}, branch="side")
    faster = repo.commit(times(a=50))
    repo.commit({"more": ""}, branch="main")
    repo.git("merge", "-q", "--no-edit", "side")
    merge = repo.git("rev-parse", "HEAD")
    text = bisect(repo, start, merge, "a").stdout
    assert f"the merge {merge[:7]} made a 2.00× faster" in text
    assert json.loads(bisect(repo, side, merge, "a", "--json").stdout)["commit"] == faster

    hidden = [repo.commit({"broken": ""}), repo.commit({"broken": None, **times(a=70)})]
    found = json.loads(bisect(repo, merge, "main", "a", "--json").stdout)
    assert (found["result"], found["commit"]) == ("range", None)
    assert [commit["commit"] for commit in found["suspects"]] == hidden

    assert "do not clearly differ" in bisect(repo, start, side, "a", status=3).stderr
    assert "does not build" in bisect(repo, start, hidden[0], "a", status=3).stderr
    assert "older commit first" in bisect(repo, merge, start, "a", status=2).stderr
    assert "exactly that name" in bisect(repo, start, merge, "*", status=2).stderr


def test_a_name_in_two_suites_needs_its_suite(repo):
    second = "  - {name: twin, run: sh bench.sh, tool: command}\n"
    repo.commit({**scripted(a=100), "kernelpace.yml": SCRIPTED_SUITE + second})
    slower = repo.commit(times(a=120))
    assert 'suite "twin"' in bisect(repo, "main~", "main", "a", status=2).stderr
    found = json.loads(bisect(repo, "main~", "main", "a", "--suite", "twin", "--json").stdout)
    assert (found["commit"], found["suite"], len(found["steps"])) == (slower, "twin", 1)


def test_a_name_with_two_instruments_needs_its_instrument(repo, standin_gpu):
    suite = {"name": "s", "run": "./bench", "instruments": ["gpu_time", "wall_time"]}
    repo.commit({"kernelpace.yml": json.dumps({"suites": [suite]}), "bench": launcher(standin_gpu)})
    head = repo.commit({"bench": launcher(standin_gpu, STANDIN_SMALL_NS=4400)})
    asked = (repo, "main~", "main", "copy[size=small]")
    assert 'instrument "wall_time"' in bisect(*asked, status=2).stderr
    found = json.loads(bisect(*asked, "--instrument", "gpu_time", "--json").stdout)
    assert (found["commit"], round(found["change"], 2)) == (head, -0.09)


def test_a_bisection_as_a_job(server, repo, start_runner, page):
    line = [repo.commit(scripted(BUILD, a=100)), repo.commit({}), repo.commit({"broken": ""})]
    line.append(repo.commit({"broken": None}, message="Mend the build"))
    line.append(repo.commit(times(a=110), message="Check <b>bounds</b> in the loop"))
    asked = dict(kind="bisect", benchmark="a", suite="scripted", instrument="wall_time")
    for wrong in ({"base": None}, {"benchmark": ""}, {"filter": "a"}, {"kind": "list"}):
        body = {"base": line[0], "head": "main", **asked, **wrong}
        assert server.post("/projects/lib/jobs", body).status == 400, wrong
    job = server.queue(line[0], "main", **asked)
    start_runner(server, "--no-sandbox")

    ended = server.ended(job)
    assert ended["state"] == "done", ended["reason"]
    assert ended["outcome"]["commit"] == line[4] and line[4][:7] in ended["summary"]
    assert [step["side"] for step in ended["outcome"]["steps"]].count("skipped") == 1
    assert server.job_log(job).count("==> fetching") == 1
    assert server.get(f"/jobs/{job}/report").status == 404
    assert server.get("/projects/lib/benchmarks").json["benchmarks"] == []

    page.sign_in()
    page.open(f"/projects/lib/jobs/{job}")
    page.shows("Check <b>bounds</b> in the loop")
    page.shows("among 4 commits")
    page.look("bisection")


def test_a_backfill_gives_a_history_in_commit_order(server, repo, start_runner, monkeypatch):
    # As after a rebase, the dates do not tell the order.
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
    line = [repo.commit(times(a=100 + number)) for number in range(3)]
    line.append(repo.commit(scripted("overlay: [bench.sh]\n", a=103)))
    line += [repo.commit(times(a=100 + number)) for number in (4, 5)]
    env = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.admin}

    def backfill(*args):
        done = kernelpace("backfill", "--project", "lib", "--json", *args, env=env)
        return json.loads(done.stdout)

    def history():
        wait_for(lambda: not server.get("/projects/lib/queue").json["jobs"], "the backfill")
        points = server.get("/projects/lib/history?benchmark=a").json["points"]
        return [(line.index(point["commit"]), point["value"]) for point in points]

    backfill()
    assert backfill("--cancel") == {"cancelled": 1}
    first = backfill("--commits", 5, "--every", 2)["id"]
    push = server.deliver("push", push_event(line[4], line[5])).json["job"]
    assert [job["id"] for job in server.get("/queue").json["jobs"]] == [push, first]
    start_runner(server, "--no-sandbox")
    assert history() == [(1, 101), (3, 103), (4, 104), (5, 105)]
    assert server.job(first)["summary"].startswith("queued 2 jobs for 3 commits")

    backfill(f"{line[1]}..{line[3]}")
    backfill()
    assert history() == [(number, 100 + number) for number in range(6)]
    singles = [job for job in server.get("/jobs").json["jobs"] if job["kind"] == "single"]
    assert sorted(job["head"] for job in singles) == sorted(line[:4])
    for job in singles:
        results = server.get(f"/jobs/{job['id']}/results?side=head").json
        assert len(results["benchmarks"][0]["samples"]) == 1
        assert job["summary"] == "results added to the history: 1" and "conclusion" not in job

    assert "older commit first" in server.ended(backfill(f"main..{line[0]}")["id"])["reason"]
    assert server.post("/projects/lib/backfill", {"every": 0}).status == 400
    assert server.post("/projects/lib/backfill", {}, token=server.token("upload")).status == 403
