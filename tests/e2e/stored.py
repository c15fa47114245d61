"""Databases that the product filled, each with what the API answered about it at the time.

    /usr/bin/python3 -B tests/e2e/stored.py [--replace]

stores one in databases/ for the newest schema version, using build/sanitize/kernelpace. Only a
version that has not been released may be replaced.
"""
import gzip
import hashlib
import json
import math
import sys
import tempfile
import time
from pathlib import Path

from measured import paired, unaffected
from standins.sign_in import GitHubSignIn
from support import KERNELPACE, SECRET, TOP, Server, opened, request, result_file, sha, wait_for

DATABASES = Path(__file__).parent / "databases"
MIGRATIONS = sorted((TOP / "schema" / "migrations").glob("*.sql"))
LIB = "/projects/lib"
READER_ASKS = [
    "/projects",
    "/jobs",
    "/runners",
    "/jobs/1/report",
    "/jobs/1/report?benchmark=blur",
    "/jobs/1/results?side=base",
    "/jobs/1/results?side=head",
    "/jobs/1/log",
    "/jobs/2/log",
    f"{LIB}/benchmarks",
    f"{LIB}/benchmarks?archived=true",
    f"{LIB}/history?benchmark=resize",
    f"{LIB}/compare?head=v1&benchmark=resize",
    f"{LIB}/compare?head={sha(3)}",
    f"{LIB}/pulls",
    f"{LIB}/pulls/1",
    f"{LIB}/refs",
]
ADMIN_ASKS = ["/tokens", f"{LIB}/deliveries"]
# The clock moves the first, and a later version may word the others better.
MAY_CHANGE = {"seen", "message", "summary"}


def fingerprint(migration):
    return hashlib.sha256(migration.read_bytes()).hexdigest()


def upload_history(server):
    for number, ns in enumerate([100, 101, 150], 1):
        results = result_file({"gpu.name": "Scripted"}, resize=[ns, ns + 1, ns + 2], old=5)
        server.upload(number, results, parent=number - 1, file="bench.json", time=number * 1000)
    server.describe(2, message="Tune ✓", author="kernelpace", tags=["v1"], config="threshold: 3%\n")
    assert server.post(f"{LIB}/benchmarks/archive", {"benchmark": "old"}).status == 200


def claim(server, runner):
    said = {"runner": "scripted", "testbed": "Scripted", "health": {"temperature_c": 40}}
    job = server.post("/jobs/claim", said, token=runner).json["id"]
    server.post(f"/jobs/{job}/log?attempt=1&offset=0", b"==> job %d\n" % job, token=runner)
    return job


def measure_a_pull_request(server, forge, runner):
    pull = forge.open_pull(sha(3), sha(4))
    blur = paired("blur", 1000, 1.3, params={"type": "u8"}, calls=[["blur", 90, 0]])
    body = {
        "testbed": "Scripted",
        "warnings": [{"code": "throttled", "message": "It ran hot."}],
        "kernels": {"compared": 3, "changed": 0},
    }
    for side, commit in (("base", 3), ("head", 4)):
        result = {**blur[side], "samples": blur[side]["samples"][:8]}
        results = {"kernelpace": 1, "benchmarks": [result, unaffected("warp")[side]]}
        body[side] = {"commit": sha(commit), "results": results}
    reply = server.post(f"/jobs/{claim(server, runner)}/finish?attempt=1", body, token=runner)
    assert reply.status == 204, reply.text
    forge.comment(pull, "maintainer", "/kernelpace accept It is more accurate.")
    wait_for(lambda: server.get(f"{LIB}/pulls/1").json["conclusion"] == "pass", "the command")


def sign_in(server, forge):
    def cookie_of(reply):
        return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}

    server.post("/oauth-apps", forge.application)
    begun = server.get("/sign-in/1", token=None)
    callback = request(begun.headers["Location"]).headers["Location"]
    person = cookie_of(request(callback, headers=cookie_of(begun)))
    assert server.get(LIB, token=None, headers=person).status == 200


def fill(server, forge):
    """Puts something into every table, and gives the record that `check` needs."""
    server.add_project(forge=forge.settings, repository="/srv/lib.git", poll="off")
    server.add_project("open", public=True)
    forge.send_hooks_to(f"{server.url}/api/v1{LIB}/webhook", SECRET)
    tokens = {role: server.token(role, name=role) for role in ("admin", "read", "runner")}
    tokens["upload"] = server.token("upload", project="lib")
    cookie = server.post("/session", token=tokens["read"]).headers["Set-Cookie"].split(";")[0]
    upload_history(server)
    sign_in(server, forge)
    measure_a_pull_request(server, forge, tokens["runner"])

    # What follows is left undone: a job runs, a fork's is held, and their statuses are not sent.
    forge.fail(times=math.inf)
    forge.open_pull(sha(3), sha(5), branch="second")
    claim(server, tokens["runner"])
    forge.open_pull(sha(3), sha(6), fork=True)
    in_ci = {"head": {"commit": sha(8)}, "testbed": "Rented", "runner": "a job", "ci_run": "1.1"}
    lease = server.post(f"{LIB}/ci-jobs", in_ci, token=tokens["upload"]).json
    server.post(f"/jobs/{lease['id']}/fail?attempt=1", {"reason": "No GPU."}, token=lease["token"])
    answers = {path: ask(server, forge, path, tokens) for path in READER_ASKS + ADMIN_ASKS}
    return {"tokens": tokens, "cookie": cookie, "answers": answers}


def ask(server, forge, path, tokens):
    reply = server.get(path, token=tokens["admin" if path in ADMIN_ASKS else "read"])
    assert reply.status == 200, (path, reply.text)
    text = reply.text.replace(server.url, "SERVER").replace(forge.url, "FORGE")
    return json.loads(text) if reply.headers["Content-Type"] == "application/json" else text


def assert_holds(now, then, place):
    """Objects may have gained fields."""
    if isinstance(then, dict):
        for key in then.keys() - MAY_CHANGE:
            assert key in now, (place, key)
            assert_holds(now[key], then[key], f"{place} {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), (place, now, then)
        for index, pair in enumerate(zip(now, then)):
            assert_holds(*pair, f"{place} {index}")
    elif isinstance(then, float):
        assert math.isclose(now, then, rel_tol=1e-9), (place, now, then)
    else:
        assert now == then, (place, now, then)


def restore(folder, contents, forge):
    """As the manual has it. Then the database is pointed at our forge, and made to look recent."""
    database = folder / "data" / "kernelpace.db"
    database.parent.mkdir(parents=True)
    database.write_bytes(contents)
    now_ms = int(time.time() * 1000)
    with opened(database) as connection:
        connection.execute("UPDATE project SET forge_api_url = ? WHERE name = 'lib'", [forge.url])
        connection.execute("UPDATE project SET paused_ms = 0")
        connection.execute("UPDATE session SET expires_ms = ?", [now_ms + 86400_000])
        connection.execute("UPDATE runner SET seen_ms = ?", [now_ms])


def check(server, forge, record):
    """All that `fill` put in is there, and what it left undone goes on."""
    tokens = record["tokens"]
    for path, then in record["answers"].items():
        now = ask(server, forge, path, tokens)
        if path == "/tokens":
            assert now["tokens"].pop()["name"] == "admin.token"  # The new folder's.
        assert_holds(now, then, path)

    assert server.get(LIB, token=None, headers={"Cookie": record["cookie"]}).status == 200
    assert server.deliver("ping", {}).status == 200
    assert server.deliver("ping", {}, secret="another").status == 401
    wait_for(lambda: forge.states(sha(6)), "the outbox, and the forge's token")
    assert server.post("/jobs/2/heartbeat?attempt=1", {}, token=tokens["runner"]).status == 204
    query = f"/runs?commit={sha(7)}&branch=main"
    assert server.post(LIB + query, result_file(resize=1), token=tokens["upload"]).status == 201
    assert server.post(f"/projects/open{query}", token=tokens["upload"]).status == 404
    assert server.queue("v1", "main") == len(record["answers"]["/jobs"]["jobs"]) + 1


def unpacked(migration):
    return gzip.decompress((DATABASES / migration.stem).with_suffix(".db.gz").read_bytes())


def tables(connection):
    """Ours, without SQLite's own."""
    listed = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    return [name for name, in connection.execute(listed)]


def empty_tables(database):
    with opened(database) as connection:
        return [
            name
            for name in tables(connection)
            if not connection.execute(f"SELECT 1 FROM {name}").fetchone()
        ]


def store(folder, name):
    with GitHubSignIn() as forge:
        server = Server(folder)
        try:
            record = {"migration": fingerprint(MIGRATIONS[-1]), **fill(server, forge)}
            server.back_up(folder / "copy.db")
        finally:
            server.stop()
    if empty := empty_tables(folder / "copy.db"):
        sys.exit(f"fill() must also put something into: {', '.join(empty)}")
    DATABASES.mkdir(exist_ok=True)
    packed = gzip.compress((folder / "copy.db").read_bytes(), mtime=0)
    name.with_suffix(".db.gz").write_bytes(packed)
    answers = ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in record["answers"].items())
    head = json.dumps({**record, "answers": {}}).removesuffix("}}")
    name.with_suffix(".json").write_text(f"{head}\n{answers}\n}}}}\n")


def main():
    name = DATABASES / MIGRATIONS[-1].stem
    if name.with_suffix(".json").exists() and sys.argv[1:] != ["--replace"]:
        sys.exit(f"{name} is stored already. If it has never been released, give --replace.")
    if MIGRATIONS[-1].read_bytes() not in KERNELPACE.read_bytes():
        sys.exit(f"{KERNELPACE} was not built from {MIGRATIONS[-1].name} as it is now.")
    with tempfile.TemporaryDirectory() as folder:
        store(Path(folder), name)


if __name__ == "__main__":
    main()
