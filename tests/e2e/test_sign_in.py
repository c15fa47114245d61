"""Signing in with a forge: a real Gitea in a real browser, and stand-ins for the others."""
import math

import pytest

from browsing import Page, console_errors
from measured import finish_job, paired
from standins.sign_in import GitHubSignIn, GitLabSignIn
from support import opened, request, wait_for

LIB = "/projects/lib"


@pytest.fixture(params=[GitHubSignIn, GitLabSignIn])
def forge(request, server):
    with request.param() as started:
        settings = {"forge": {**started.settings, "token": ""}, "poll": "off"}
        assert server.call("PATCH", LIB, settings).status == 200
        assert server.post("/oauth-apps", started.application).status == 201
        yield started


def cookie_of(reply):
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def visit(server, forge, name, page="/jobs"):
    """Gives the address that the forge sends the browser back to, and the browser's cookie."""
    forge.visitor = name
    begun = server.get(f"/sign-in/1?next={page}", token=None)
    return request(begun.headers["Location"]).headers["Location"], cookie_of(begun)


def sign_in(server, forge, name):
    callback, cookie = visit(server, forge, name)
    done = request(callback, headers=cookie)
    assert done.headers["Location"] == "/jobs"
    return {"token": None, "headers": {**cookie_of(done), "X-Kernelpace-Page": "1"}}


def minutes_pass(server):
    with opened(server.data / "kernelpace.db") as database:
        database.execute("UPDATE forge_access SET checked_ms = checked_ms - 5 * 60000")


def test_reading_and_writing_follow_the_repository(server, forge):
    server.add_project("other")
    job = finish_job(server, [paired("blur", 1000, 2)])
    accept = {"job": job, "reason": "r", "by": "somebody else"}
    stranger, reader, writer = (
        sign_in(server, forge, name) for name in ("stranger", "reader", "developer")
    )
    assert server.get(LIB, **stranger).status == 404
    assert server.get("/projects", **stranger).json["projects"] == []
    assert server.get("/jobs", **stranger).json["jobs"] == []

    listed = server.get("/projects", **reader).json["projects"]
    assert [(each["name"], each["access"]) for each in listed] == [("lib", "read")]
    assert server.get(f"/jobs/{job}/report", **reader).status == 200
    assert server.post(f"{LIB}/acknowledgements", accept, **reader).status == 403
    assert server.post(f"{LIB}/jobs", {"head": "h"}, **reader).status == 403

    made = server.post(f"{LIB}/acknowledgements", accept, **writer).json["acknowledgements"]
    assert [each["by"] for each in made] == ["developer"]
    assert server.post(f"{LIB}/jobs", {"head": "h"}, **writer).status == 202
    assert server.call("PATCH", LIB, {"public": True}, **writer).status == 403
    assert server.post("/tokens", {"role": "admin"}, **writer).status == 403
    assert server.post("/jobs/claim", {"runner": "r"}, **writer).status == 403
    assert server.get("/projects/other", **writer).status == 404
    assert not any(token in server.get("/backup").text for token in forge.people)


def test_access_ends_with_the_forges_and_an_outage_grants_nothing(server, forge):
    person = sign_in(server, forge, "developer")

    def later():
        minutes_pass(server)
        return server.get(LIB, **person).status

    assert later() == 200
    forge.people.clear()
    assert later() == 200, "an expired token is renewed"
    forge.fail(times=math.inf)
    assert later() == 503
    forge.recover()
    forge.outsiders.add("developer")
    assert later() == 404
    forge.people.clear()
    forge.refresh_tokens.clear()
    assert later() == 401
    assert server.get("/session", **person).json["person"] is None


def test_a_sign_in_works_only_in_the_browser_that_began_it_and_ends_on_our_pages(server, forge):
    theirs, _ = visit(server, forge, "developer")
    ours, cookie = visit(server, forge, "reader", page="//elsewhere.example")
    for headers in ({}, cookie):
        assert "failed=expired" in request(theirs, headers=headers).headers["Location"]
    assert request(ours, headers=cookie).headers["Location"] == "/"
    assert "failed=refused" in request(ours, headers=cookie).headers["Location"]


def test_removing_the_application_signs_its_people_out(server, forge):
    person = sign_in(server, forge, "reader")
    assert server.call("DELETE", "/oauth-apps/1").status == 204
    assert server.get(LIB, **person).status == 401


@pytest.mark.only_with_all
def test_a_reviewer_follows_a_link_and_accepts_through_a_real_gitea(browser, server, gitea):
    repository = gitea.make_repository(stranger="write")
    settings = {"kind": "gitea", "api_url": f"{gitea.url}/api/v1", "repo": repository}
    server.call("PATCH", LIB, {"forge": settings})
    job = finish_job(server, [paired("blur", 1000, 2)])
    page = Page(browser, server).sign_in().open("/server")
    wanted = {"name": repository, "confidential_client": True}
    wanted["redirect_uris"] = [page.find(".command pre")[0].text]
    application = gitea.api("maintainer", "POST", "/user/applications/oauth2", wanted)
    page.click("[name=kind] option", "Gitea")
    page.type("[name=url]", gitea.url)
    page.type("[name=client_id]", application["client_id"])
    page.type("[name=client_secret]", application["client_secret"] + "\n")
    page.shows("Remove")
    page.look("server")

    page = Page(browser, server).open(f"{LIB}/jobs/{job}")
    page.shows("Sign in with Gitea")
    page.look("sign-in-forge")
    page.click("a", "Sign in with Gitea")
    page.type("#user_name", "stranger")
    page.type("#password", gitea.passwords["stranger"] + "\n")
    page.click("button", "Authorize")
    page.click("button", "Acknowledge all")
    page.type("[name=reason]", "It is more accurate.\n")
    page.shows("Withdraw")
    assert page.address == f"{LIB}/jobs/{job}" and page.texts(".who") == ["stranger"]
    row = server.get(f"/jobs/{job}/report").json["benchmarks"][0]
    assert row["acknowledgement"]["by"] == "stranger"

    collaborator = f"/repos/{repository}/collaborators/stranger"
    gitea.api("maintainer", "PUT", collaborator, {"permission": "read"})
    minutes_pass(server)
    page.open(page.address).shows("blur")
    assert "Withdraw" not in page.text
    gitea.api("maintainer", "DELETE", collaborator)
    minutes_pass(server)
    page.open(page.address)
    wait_for(lambda: "No such project" in page.text)
    console_errors(browser)
