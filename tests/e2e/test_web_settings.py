"""Signing in, first use, settings, tokens and the badge."""
import gzip
import re
import pytest

from xml.etree import ElementTree

from browsing import AWKWARD, Page, console_errors
from support import Server, pull_event, request, result_file, wait_for

pytestmark = pytest.mark.usefixtures("optimised")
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
    page.allow_late_polls("/deliveries?", 401)

    page.open("/session?next=//127.0.0.1:1/").type("#token", server.admin + "\n")
    page.shows("secret-plans")
    assert page.address == "/"


def test_each_new_project_shows_its_own_secret(browser, tmp_path, keep):
    server = keep(Server(tmp_path))
    page = Page(browser, server).sign_in()
    page.shows("Add your first project")
    page.look("first-use")
    page.type("[name=name]", "no spaces\n")
    page.shows("The name must be up to 100 letters")
    page.type("[name=name]", "blur\n")
    page.shows("The webhook of blur")
    page.look("projects")
    first = page.texts(".command pre")[1]
    page.click("button", "New project")
    page.type("[name=repository]", "git@gitlab.example:team/gpu/warp.git\n")
    page.shows("The webhook of warp")
    for name, secret in (("blur", first), ("warp", page.texts(".command pre")[1])):
        headers = {"X-Gitlab-Token": secret, "X-Gitlab-Event": "Other Hook"}
        gitlab = server.post(f"/projects/{name}/webhook", {}, token=None, headers=headers)
        github = server.deliver("ping", {}, secret=secret, project=name)
        assert (github if name == "blur" else gitlab).status == 200
    forge = server.get("/projects/warp").json["forge"]
    assert (forge["api_url"], forge["repo"]) == ("https://gitlab.example/api/v4", "team/gpu/warp")
    assert ["400" in error for error in console_errors(browser)] == [True]


def test_an_old_tab_saves_only_what_was_touched_and_an_empty_field_clears(page, server):
    server.call("PATCH", "/projects/lib", {"public": True, "default_branch": "trunk"})
    page.sign_in().open("/projects/lib/settings").shows("Measuring")
    server.call("PATCH", "/projects/lib", {"public": False, "label": "theirs"})
    page.type("[name=repository]", "")
    page.type("[name=default_branch]", "\n")
    page.shows("Saved.")
    saved = server.get("/projects/lib").json
    keys = ("public", "label", "repository", "default_branch")
    assert [saved[key] for key in keys] == [False, "theirs", None, None]
    page.type("[name=poll]", "often\n")
    page.shows("The time between polls must be")
    assert len(console_errors(page.browser)) == 1


def test_a_session_that_ends_or_cannot_end_says_so(page, server):
    made = server.post("/tokens", {"role": "read"}).json
    page.open("/session").type("#token", "kp_wrong\n")
    page.shows("This server knows no such token.")
    page.sign_in(made["token"]).open("/projects/lib").shows("Nothing to show")
    server.call("DELETE", f"/tokens/{made['id']}")
    wait_for(lambda: "Sign out" not in page.text and page.texts("#token"))
    page.sign_in()
    server.stop()
    page.click("button", "Sign out")
    page.shows("You are still signed in")
    page.browser.get("about:blank")  # An open page would go on asking the stopped server.
    console_errors(page.browser)


def test_the_built_in_runners_token_cannot_be_revoked(browser, tmp_path, keep):
    server = keep(Server(tmp_path, "--runner"))
    page = Page(browser, server).sign_in().open("/tokens")
    page.shows("The server's own runner uses this")
    assert "Revoke" not in page.texts("button")
    [token] = [each for each in server.get("/tokens").json["tokens"] if each["built_in"]]
    assert server.call("DELETE", f"/tokens/{token['id']}").status == 409


def test_a_mistyped_address_gets_a_page(page):
    page.sign_in().open("/projects/lib/benchmarks/?search=a").shows("No benchmark fits")
    assert page.address == "/projects/lib/benchmarks?search=a"
    page.open("/projcts").shows("There is no such page")
    assert ["404" in error for error in console_errors(page.browser)] == [True]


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
    assert seen == ["no results", "not judged", "passing", "4.00× slower"]


def test_the_bundle_is_under_100_kb_and_loads_nothing_from_elsewhere(server):
    index = request(server.url)
    policy = index.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|http|\*", policy)
    assets = re.findall(r'(?:src|href)="(.*?)"', index.text)
    assert len(assets) == 3 and all(path.startswith("/assets/") for path in assets)
    texts = [index.text, *(request(server.url + path).text for path in assets)]
    assert sum(len(gzip.compress(text.encode())) for text in texts) < 100_000
