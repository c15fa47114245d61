"""Projects, tokens, access and the server's own files."""
import json
import re

import pytest

from support import SECRET, Server, kernelpace, request


def test_the_first_start_writes_a_private_token_that_later_starts_keep(tmp_path, keep):
    server = keep(Server(tmp_path))
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d*", server.url)
    assert request(f"{server.url}/healthz").status == 200
    for name in ("admin.token", "kernelpace.db", "."):
        assert (server.data / name).stat().st_mode & 0o077 == 0
    reader = server.token("read")
    assert server.stop() == 0
    stored = b"".join(path.read_bytes() for path in server.data.glob("kernelpace.db*"))
    assert server.admin[3:].encode() not in stored and reader[3:].encode() not in stored

    again = keep(Server(tmp_path))
    assert again.admin == server.admin and again.get("/projects", token=reader).status == 200


def test_a_project_needs_only_a_name_and_keeps_its_secrets(server):
    made = server.post(
        "/projects",
        {
            "name": "new",
            "forge": {"api_url": "http://127.0.0.1:1", "repo": "a/b", "token": "forge-secret"},
        },
    )
    assert (made.status, made.json["public"]) == (201, False)
    secret = made.json["webhook_secret"]
    assert server.deliver("ping", {}, secret=secret, project="new").status == 200
    shown = made.text.replace(secret, "") + server.get("/projects").text
    assert not any(word in shown for word in (secret, SECRET, "forge-secret"))

    changed = server.call("PATCH", "/projects/new", {"public": True, "repository": "/srv/x"})
    assert changed.status == 200
    assert server.get("/projects/new", token=None).json["repository"] == "/srv/x"
    assert server.deliver("ping", {}, secret=secret, project="new").status == 200


@pytest.mark.parametrize(
    "body, status, cause",
    [
        ({"name": "LIB"}, 409, "already exists"),
        ({}, 400, '"name" is required'),
        ({"name": "../up"}, 400, "letters, digits"),
        ({"name": "a'; DROP TABLE project;--"}, 400, "letters, digits"),
        ({"name": "a", "pubic": True}, 400, 'the nearest known is "public"'),
        ({"name": "a", "public": "no"}, 400, "true or false"),
        ({"name": "a", "webhook_secret": ""}, 400, "is empty"),
        ({"name": "a", "repository": "https://me:token@example.com/r"}, 400, "no user name"),
        ({"name": "a", "forge": {"kind": "sourcehut"}}, 400, "must be github"),
        (b'{"name": "a"', 400, "line 1, column 13"),
        (b"[]", 400, "expected a JSON object"),
        (b" " * 70000, 413, "larger than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_project_is_refused_with_the_cause(server, body, status, cause):
    code, message = server.post("/projects", body).error
    assert code == status and cause in message
    assert len(server.get("/projects").json["projects"]) == 1


def test_a_private_project_looks_like_none(server):
    server.add_project("open", public=True)
    server.queue("a", "b")

    def names(token):
        return [item["name"] for item in server.get("/projects", token=token).json["projects"]]

    assert names(None) == names(server.token("runner")) == ["open"]
    assert names(server.token("read", project="open")) == ["open"]
    assert names(server.token("read")) == ["lib", "open"]
    assert (
        server.get("/projects/lib", token=None).text == server.get("/projects/no", token=None).text
    )
    assert server.get("/projects/open/jobs/1", token=None).status == 401
    assert server.get("/projects/open/jobs/1").status == 404
    assert server.post("/projects/open/jobs", {"head": "a"}, token=None).status == 401


def test_lists_are_paged(server):
    ids = [server.queue("a", str(number)) for number in range(5)]
    seen, cursor = [], 0
    while cursor is not None:
        page = server.get(f"/projects/lib/jobs?limit=2&cursor={cursor}").json
        seen.append([job["id"] for job in page["jobs"]])
        cursor = page["next"]
    assert seen == [ids[:2:-1], ids[2:0:-1], ids[:1]]
    assert server.get("/projects/lib/jobs?limit=-1").status == 400
    assert server.get("/projects/lib/jobs?state=done").json["jobs"] == []


def test_wrong_addresses_get_json_errors(server):
    assert server.get("/nothing").json["error"]["code"] == "not_found"
    refused = server.call("DELETE", "/projects")
    assert (refused.status, refused.headers["Allow"]) == (405, "GET, POST")
    assert "under /api/v1" in request(f"{server.url}/projects", "POST", {}).error[1]
    assert server.get("/projects/lib/compare").status == 400
    assert server.get("/projects/lib/compare?head=main").status == 404
    assert server.get("/projects/lib/pulls/1").status == 404


def test_administration_from_the_command_line(server, repo):
    env = {"KERNELPACE_SERVER": server.url + "/", "KERNELPACE_TOKEN": server.admin}
    added = kernelpace("project", "add", "repo/", env=env, cwd=repo.path.parent).stdout
    assert f"{server.url}/api/v1/projects/repo/webhook" in added
    secret = re.search(r"Secret +(\w+)", added)[1]
    assert server.deliver("ping", {}, secret=secret, project="repo").status == 200
    assert re.search(
        rf"^repo +false +all +{repo.path}$", kernelpace("project", "list", env=env).stdout, re.M
    )

    token = kernelpace("token", "create", "read", "--project", "repo", env=env).stdout.strip()
    assert server.get("/projects/repo", token=token).status == 200
    listed = json.loads(kernelpace("token", "list", "--json", env=env).stdout)["tokens"][-1]
    assert (listed["role"], listed["project"], "token" in listed) == ("read", "repo", False)
    kernelpace("token", "revoke", listed["id"], env=env)
    assert server.get("/projects/repo", token=token).status == 401

    assert "admin, runner" in kernelpace("token", "create", "root", env=env, status=2).stderr
    assert (
        "revoked"
        in kernelpace("token", "list", env={**env, "KERNELPACE_TOKEN": token}, status=3).stderr
    )
    server.stop()
    assert "cannot reach" in kernelpace("token", "list", env=env, status=3).stderr
