"""Signing in, first use, settings, tokens and the badge."""
import gzip
import re
from xml.etree import ElementTree

from browsing import AWKWARD, Page, console_errors
from support import Server, pull_event, request, result_file, wait_for

FROM_PAGE = {"X-Kernelpace-Page": "1"}


def cookie_for(server, token=True):
    header = server.post("/session", token=token).headers["Set-Cookie"]
    return {"Cookie": f"other=1; {header.split(';')[0]}"}, header


def test_a_session_has_its_tokens_rights_and_ends_with_it(server):
    made = server.post("/tokens", {"role": "read"}).json
    cookie, header = cookie_for(server, made["token"])
    assert "HttpOnly" in header and "SameSite=Strict" in header and made["token"] not in header
    assert server.get("/projects/lib", token=None, headers=cookie).status == 200
    assert server.post("/projects/lib/jobs", token=None, headers=cookie | FROM_PAGE).status == 403
    assert server.post("/session", token=None, headers=cookie | FROM_PAGE).status == 401
    assert server.post("/session", token=server.token("runner")).status == 403
    server.call("DELETE", f"/tokens/{made['id']}")
    assert server.get("/projects/lib", token=None, headers=cookie).status == 401
    assert server.get("/session", token=None, headers=cookie).json["token"] is None


def test_a_session_changes_nothing_from_another_site_and_ends_on_signing_out(server):
    cookie, _ = cookie_for(server)
    for headers, status in (
        ({}, 403),
        ({**FROM_PAGE, "Sec-Fetch-Site": "same-site"}, 403),
        ({**FROM_PAGE, "Sec-Fetch-Site": "same-origin"}, 202),
    ):
        reply = server.post(
            "/projects/lib/jobs", {"head": "a"}, token=None, headers=cookie | headers
        )
        assert reply.status == status
    assert len(server.states()) == 1
    assert "Access-Control-Allow-Origin" not in server.call("OPTIONS", "/projects").headers
    server.call("DELETE", "/session", token=None, headers=cookie | FROM_PAGE)
    assert server.get("/projects/lib", token=None, headers=cookie).status == 401


def test_behind_tls_the_cookie_is_never_sent_in_the_clear(tmp_path, keep):
    assert "Secure" in cookie_for(keep(Server(tmp_path, "--url=https://bench.example")))[1]


def test_a_private_project_shows_nothing_until_someone_signs_in(page, server):
    server.call("PATCH", "/projects/lib", {"repository": "/srv/secret-plans"})
    for path in ("/", "/projects/lib", "/projects/lib/settings", "/projects/nothing"):
        page.open(path).shows("Sign in")
        page.look("signed-out" if path == "/" else "sign-in")
        assert "secret-plans" not in page.text and not page.texts("a.crumb")
    page.open("/projects/lib/settings").type("#token", server.admin + "\n")
    page.shows("Recent deliveries")
    assert page.run("return [document.cookie, sessionStorage.length, localStorage.length]") == [
        "",
        0,
        0,
    ]
    page.click("button", "Sign out")
    page.shows("Nothing is public")

    page.open("/session?next=//127.0.0.1:1/").type("#token", server.admin + "\n")
    page.shows("secret-plans")
    assert page.address == "/"


def test_an_empty_server_leads_to_its_first_project(browser, tmp_path, keep):
    server = keep(Server(tmp_path))
    page = Page(browser, server).sign_in()
    page.shows(f"export KERNELPACE_SERVER={server.url}")
    page.look("first-use")
    page.click("button", "New project")
    page.type("[name=name]", "no spaces\n")
    page.shows("must be up to 100 letters")
    page.type("[name=name]", "blur\n")
    page.shows("It is not shown again")
    page.look("projects")
    secret = page.texts(".command pre")[1]
    assert server.deliver("ping", {}, secret=secret, project="blur").status == 200
    assert ["400" in error for error in console_errors(browser)] == [True]


def test_settings_are_saved_and_deliveries_appear(page, server):
    page.sign_in().click("main a", "lib")
    page.click("nav a", "Settings")
    page.shows("None yet")
    server.deliver("pull_request", pull_event("a" * 40, "b" * 40))
    server.deliver("pull_request", pull_event("a" * 40, "b" * 40, AWKWARD[0]))
    for _ in range(3):
        server.deliver("push", {}, secret="wrong")
    page.shows("does not match the project")
    assert [each.split()[-1] for each in page.texts(".deliveries .badge")] == [
        "refused",
        "ignored",
        "taken",
    ]
    assert not page.texts(".deliveries img")

    page.click("[name=measure] option", "Labelled")
    page.click("label", "Informational")
    page.type("[name=label]", "gpu\n")
    page.shows("Saved.")
    saved = server.get("/projects/lib").json
    assert [saved[key] for key in ("measure", "label", "informational", "public")] == [
        "labelled",
        "gpu",
        True,
        False,
    ]
    page.look("settings")

    page.click("button", "Make a new secret")
    page.confirm()
    page.shows("It is not shown again")
    assert server.deliver("ping", {}, secret=page.texts(".command pre")[1]).status == 200


def test_a_token_is_made_shown_once_and_revoked(page, server):
    page.sign_in().click("nav a", "Tokens")
    page.click("[name=role] option", "upload")
    page.click("[name=project] option", "lib")
    page.type("[name=name]", AWKWARD[0] + "\n")
    token = page.find(".command pre")[0].text
    who = server.get("/session", token=token).json["token"]
    assert (who["name"], who["role"], who["project"]) == (AWKWARD[0], "upload", "lib")
    page.look("tokens")
    page.click("button", "Revoke")
    page.confirm()
    wait_for(lambda: len(page.texts(".tokens li")) == 1)
    assert server.get("/session", token=token).status == 401


def test_the_theme_is_the_systems_until_the_reader_chooses(page):
    def background():
        return page.run("return getComputedStyle(document.body).backgroundColor")

    page.open("/").shows("Projects")
    light = background()
    page.click("button.theme")
    page.open("/").shows("Projects")
    dark = background()
    page.run("localStorage.clear()")
    page.emulate(1280, "dark")
    wait_for(lambda: page.open("/").shows("Projects") or background() == dark != light)


def test_the_badge_follows_the_default_branch_and_keeps_a_private_project_to_itself(server):
    def badge(name="lib"):
        reply = request(f"{server.url}/projects/{name}/badge.svg")
        assert reply.headers["Content-Type"] == "image/svg+xml"
        return ElementTree.fromstring(reply.text)[0].text.removeprefix("kernelpace: ")

    assert badge() == badge("nothing") == "private"
    server.call("PATCH", "/projects/lib", {"public": True})
    seen = [badge()]
    for commit, value in ((1, 100), (2, 100), (3, 400)):
        server.upload(commit, result_file(a=value), parent=commit - 1)
        seen.append(badge())
    assert seen == ["no results", "not judged", "passing", "-75.0% (×4.0 slower)"]


def test_the_bundle_is_under_100_kb_and_loads_nothing_from_elsewhere(server):
    index = request(server.url)
    policy = index.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|http|\*", policy)
    assets = re.findall(r'(?:src|href)="(.*?)"', index.text)
    assert len(assets) == 3 and all(path.startswith("/assets/") for path in assets)
    texts = [index.text, *(request(server.url + path).text for path in assets)]
    assert sum(len(gzip.compress(text.encode())) for text in texts) < 100_000
