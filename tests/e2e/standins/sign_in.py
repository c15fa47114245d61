"""GitHub and GitLab with an OAuth application: the web flow with PKCE, and people's own tokens."""
import base64
import hashlib
import re
import urllib.parse
import uuid

from .base import USERS, Answer, refuse
from .github import PERMISSIONS, GitHub
from .gitlab import GitLab

CLIENT = {"client_id": "the-client", "client_secret": "the-client-secret"}


class SignIn:
    """`visitor` is whoever is at the browser, and consents at once. `outsiders` see nothing."""

    def __init__(self):
        super().__init__()
        self.visitor, self.outsiders = "developer", {"stranger"}
        self.codes, self.people, self.refresh_tokens = {}, {}, {}

    @property
    def application(self):
        return {"kind": self.KIND, "url": self.url, **CLIENT}

    def route(self, call):
        if call.path == self.AUTHORIZE:
            return self.authorize(call.query)
        if call.path == self.TOKEN:
            return self.grant(dict(urllib.parse.parse_qsl(call.body.decode())))
        token = call.headers.get("PRIVATE-TOKEN") or call.headers["Authorization"].split()[-1]
        if token == self.token:
            return super().route(call)
        name = self.people.get(token) or refuse(401, "Bad credentials")
        if call.path == f"{self.PREFIX}/user":
            return {"id": USERS[name], "login": name, "username": name}
        if name in self.outsiders:
            refuse(404, "Not Found")
        return [] if call.path.endswith("/branches") else self.rights(call, name)

    def authorize(self, asked):
        assert asked["client_id"] == CLIENT["client_id"] and asked["scope"] == self.SCOPE
        code = uuid.uuid4().hex
        self.codes[code] = self.visitor, asked["code_challenge"], asked["redirect_uri"]
        query = urllib.parse.urlencode({"code": code, "state": asked["state"]})
        return Answer(303, b"", {"Location": f"{asked['redirect_uri']}?{query}"})

    def grant(self, form):
        if form["grant_type"] == "refresh_token":
            name = self.refresh_tokens.pop(form["refresh_token"], None)
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            proof = base64.urlsafe_b64encode(digest).decode().rstrip("="), form["redirect_uri"]
            name, *expected = self.codes.pop(form["code"], [None])
            name = name if tuple(expected) == proof else None
        if not name or not form.items() >= CLIENT.items():
            return Answer(self.REFUSED, {"error": "invalid_grant"})
        access, refresh = f"access-{uuid.uuid4().hex}", uuid.uuid4().hex
        self.people[access] = self.refresh_tokens[refresh] = name
        return Answer(200, {"access_token": access, "refresh_token": refresh})


class GitHubSignIn(SignIn, GitHub):
    AUTHORIZE, TOKEN = "/login/oauth/authorize", "/login/oauth/access_token"
    SCOPE, REFUSED = "repo", 200

    def rights(self, call, name):
        assert call.path == f"/repos/{self.repo}"
        return {"permissions": {"pull": True, "push": name in PERMISSIONS}}


class GitLabSignIn(SignIn, GitLab):
    AUTHORIZE, TOKEN, SCOPE, REFUSED = "/oauth/authorize", "/oauth/token", "read_api", 400

    def rights(self, call, name):
        return self.get_member(call, re.fullmatch(r".*/members/all/(\d+)", call.path)[1])
