"""GitHub's REST API and webhooks, as far as kernelpace uses them."""
import base64
import calendar
import hashlib
import hmac
import json
import re
import subprocess
import time
import uuid

from .base import USERS, Forge, refuse, stamp

APP_ID, CLIENT_ID, APP_SLUG, INSTALLATION = 77, "Iv1.abc", "pace", 4242
PERMISSIONS = {"bot": "write", "maintainer": "admin", "developer": "write"}
CONCLUSIONS = "action_required cancelled failure neutral success skipped timed_out".split()


def invalid(message):
    refuse(422, "Validation Failed", errors=[{"code": "custom", "message": message}])


def unpack(part):
    if not re.fullmatch(r"[\w-]+", part):
        refuse(401, "A JSON web token could not be decoded")
    return base64.urlsafe_b64decode(part + "==")


def user(login):
    return {"login": login, "id": USERS.get(login, 900)}


class GitHub(Forge):
    KIND, PREFIX, DEFAULT_PAGE = "github", "", 30

    def __init__(self, repo="team/lib", enterprise=False):
        super().__init__(repo)
        self.PREFIX = "/api/v3" if enterprise else ""
        self.check_runs = []
        self.writes_a_minute = 80
        self.app_tokens = {}  # To when each expires.
        self.app_token_life_s = 3600

    def install_app(self, folder):
        """Gives the settings with which to post as an App."""
        self.key = folder / "app.pem"
        subprocess.run(
            ["openssl", "genrsa", "-traditional", "-out", self.key, "2048"],
            check=True,
            capture_output=True,
        )
        settings = {**self.settings, "app_id": str(APP_ID), "app_key": self.key.read_text()}
        del settings["token"]
        return settings

    def limit_rate(self, pattern="", seconds=1, times=1, secondary=False):
        headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + seconds}
        if secondary:
            headers = {"Retry-After": seconds, "X-RateLimit-Remaining": 4000}
        self.fail(pattern, 403, times, {"message": "API rate limit exceeded"}, headers)

    def queue_merge(self, pull, base, head, action="checks_requested"):
        group = {
            "head_sha": head,
            "head_ref": f"refs/heads/gh-readonly-queue/{pull.base_branch}/pr-{pull.number}-{base}",
            "base_sha": base,
            "base_ref": f"refs/heads/{pull.base_branch}",
            "head_commit": {"id": head, "message": pull.title},
        }
        self.deliver("merge_group", {"action": action, "merge_group": group})

    def rerun(self, run, whole_suite=False):
        """The buttons of the Checks tab, whose events go to the App's own webhook."""
        name = "check_suite" if whole_suite else "check_run"
        subject = {"head_sha": run["head_sha"]} if whole_suite else run
        self.deliver(name, {"action": "rerequested", name: subject})

    # Webhooks.

    def hook_headers(self, name, body, secret):
        signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return {
            "Content-Type": "application/json",
            "X-GitHub-Event": name,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": f"sha256={signature}",
        }

    def pull_json(self, pull):
        ours, theirs = {"id": 1, "full_name": self.repo}, {"id": 2, "full_name": "stranger/lib"}
        return {
            "number": pull.number,
            "title": pull.title,
            "state": "open" if pull.open else "closed",
            "draft": pull.draft,
            "labels": [{"name": name} for name in pull.labels],
            "updated_at": stamp(pull.updated),
            "head": {"sha": pull.head, "ref": pull.branch, "repo": theirs if pull.fork else ours},
            "base": {"sha": pull.base, "ref": pull.base_branch, "repo": ours},
        }

    def comment_json(self, comment):
        return {
            "id": comment.id,
            "body": comment.text,
            "user": user(comment.author),
            "created_at": stamp(comment.created),
            "updated_at": stamp(comment.updated),
        }

    def pull_event(self, pull, former):
        actions = {
            "head": "synchronize",
            "open": "reopened" if pull.open else "closed",
            "draft": "converted_to_draft" if pull.draft else "ready_for_review",
            "labels": "labeled"
            if len(pull.labels) > len(former.get("labels", []))
            else "unlabeled",
        }
        action = actions.get(next(iter(former)), "edited") if former else "opened"
        event = {"action": action, "number": pull.number, "pull_request": self.pull_json(pull)}
        if "head" in former:
            event.update(before=former["head"], after=pull.head)
        return "pull_request", event

    def comment_event(self, comment):
        issue = {"number": comment.pull, "pull_request": {"merged_at": None}}
        event = {"action": "created", "issue": issue, "comment": self.comment_json(comment)}
        return "issue_comment", event

    def push_event(self, ref, before, after):
        repository = {"default_branch": "main"}
        return "push", {"ref": ref, "before": before, "after": after, "repository": repository}

    # The API.

    def routes(self):
        repo = f"/repos/{re.escape(self.repo)}"
        return [
            ("GET", "/user", self.get_user),
            ("GET", f"{repo}/installation", self.get_installation),
            ("POST", f"/app/installations/{INSTALLATION}/access_tokens", self.grant_token),
            ("GET", repo, lambda call: {"default_branch": "main"}),
            ("GET", f"{repo}/branches/(.+)", self.get_branch),
            ("GET", f"{repo}/collaborators/([^/]+)/permission", self.get_permission),
            ("GET", f"{repo}/pulls", self.list_pulls),
            ("GET", rf"{repo}/pulls/(\d+)", lambda call, n: self.pull_json(self.find_pull(n))),
            ("GET", rf"{repo}/issues/(\d+)/comments", self.list_comments),
            ("POST", rf"{repo}/issues/(\d+)/comments", self.post_comment),
            ("PATCH", rf"{repo}/issues/comments/(\d+)", self.edit_comment),
            ("POST", f"{repo}/statuses/([0-9a-f]{{40}})", self.post_status),
            ("GET", f"{repo}/commits/([0-9a-f]{{40}})/check-runs", self.list_check_runs),
            ("POST", f"{repo}/check-runs", self.post_check_run),
            ("PATCH", rf"{repo}/check-runs/(\d+)", self.edit_check_run),
        ]

    def authenticate(self, call):
        if not call.headers.get("User-Agent"):
            refuse(403, "Please make sure your request has a User-Agent header")
        scheme, _, credential = call.headers.get("Authorization", "").partition(" ")
        if re.search("/(installation|access_tokens)$", call.path):
            return self.verify_jwt(credential if scheme == "Bearer" else "")
        call.as_app = self.app_tokens.get(credential, 0) > time.time()
        if scheme not in ("Bearer", "token") or not (call.as_app or credential == self.token):
            refuse(401, "Bad credentials")
        call.login = f"{APP_SLUG}[bot]" if call.as_app else "bot"

    def route(self, call):
        recent = [each for each in self.calls if each.time > call.time - 60]
        writes = [each for each in recent if each.method != "GET"]
        if call.method != "GET" and len(writes) > self.writes_a_minute:
            refuse(403, "You have exceeded a secondary rate limit.")
        return super().route(call)

    def verify_jwt(self, jwt):
        header, claims, signature = map(unpack, (jwt.split(".") + ["", ""])[:3])
        signature_file = self.key.with_suffix(".signature")
        signature_file.write_bytes(signature)
        verified = subprocess.run(
            ["openssl", "dgst", "-sha256", "-prverify", self.key, "-signature", signature_file],
            input=jwt.rpartition(".")[0].encode(),
            capture_output=True,
        )
        if verified.returncode or json.loads(header)["alg"] != "RS256":
            refuse(401, "A JSON web token could not be decoded")
        claims, now = json.loads(claims), time.time()
        if claims["iss"] not in (APP_ID, CLIENT_ID):
            refuse(401, "'Issuer' claim ('iss') must be an Integer")
        if not claims["iat"] <= now < claims["exp"] <= now + 600:
            refuse(401, "'Expiration time' claim ('exp') is too far in the future")

    def get_installation(self, call):
        return {"id": INSTALLATION, "app_id": APP_ID, "app_slug": APP_SLUG}

    def grant_token(self, call):
        token, expires = f"ghs_{uuid.uuid4().hex}", time.time() + self.app_token_life_s
        self.app_tokens[token] = expires
        return {"token": token, "expires_at": stamp(expires)}

    def get_user(self, call):
        return refuse(403, "Resource not accessible by integration") if call.as_app else user("bot")

    def get_branch(self, call, name):
        head = self.branches.get(name) or refuse(404, "Branch not found")
        return {"name": name, "commit": {"sha": head, "commit": {"message": "The tip\n\nMore"}}}

    def get_permission(self, call, login):
        if login not in USERS:
            refuse(404, f"{login} is not a user")
        return {"permission": PERMISSIONS.get(login, "read"), "user": user(login)}

    def list_pulls(self, call):
        state = {"open": True, "closed": False, "all": "all"}[call.query.get("state", "open")]
        by_update = call.query.get("sort") == "updated"
        direction = call.query.get("direction", "asc" if by_update else "desc")
        pulls = self.sorted_pulls(state, by_update, direction == "desc")
        return self.page(call, [self.pull_json(pull) for pull in pulls])

    def list_comments(self, call, number):
        since = call.query.get("since", stamp(0))
        since = calendar.timegm(time.strptime(since, "%Y-%m-%dT%H:%M:%SZ"))
        comments = [c for c in self.comments_on(number) if int(c.updated) > since]
        return self.page(call, [self.comment_json(comment) for comment in comments])

    def text_of(self, call):
        if not 0 < len(call.body["body"]) <= 65536:
            invalid("Body is too long (maximum is 65536 characters)")
        return call.body["body"]

    def post_comment(self, call, number):
        return self.comment_json(
            self.add_comment(self.find_pull(number), call.login, self.text_of(call))
        )

    def edit_comment(self, call, comment_id):
        # One who may write can edit anybody's comment.
        comment = self.find_comment(comment_id)
        comment.text, comment.updated = self.text_of(call), time.time()
        return self.comment_json(comment)

    def post_status(self, call, commit):
        state, description = call.body["state"], call.body.get("description") or ""
        if state not in ("error", "failure", "pending", "success"):
            invalid("state is not included in the list")
        if len(description) > 140:
            invalid("description is too long (maximum is 140 characters)")
        if any(ord(character) > 0xFFFF for character in description):
            invalid("description doesn't accept 4-byte Unicode")
        url = call.body.get("target_url")
        if url is not None and not re.match("https?://", url):
            invalid("target_url must use http(s) scheme")
        self.record_status(commit, call.body.get("context", "default"), state, description, url)
        return {"id": next(self.ids), "state": state}

    def list_check_runs(self, call, commit):
        runs = [
            run
            for run in reversed(self.check_runs)
            if run["head_sha"] == commit
            and call.query.get("check_name") in (None, run["name"])
            and call.query.get("app_id") in (None, str(run["app"]["id"]))
        ]
        return {"total_count": len(runs), "check_runs": runs}

    def post_check_run(self, call):
        if not {"name", "head_sha"} <= set(call.body):
            invalid("name and head_sha are required")
        run = {"id": next(self.ids), "app": {"id": APP_ID}, "status": "queued", "conclusion": None}
        self.check_runs.append(self.update_check_run(call, run))
        return run

    def edit_check_run(self, call, run_id):
        found = [run for run in self.check_runs if run["id"] == int(run_id)]
        run = found[0] if found else refuse(404, "Not Found")
        if run["app"]["id"] != APP_ID:
            refuse(403, "Invalid app_id")
        if run["status"] == "completed" and call.body.get("status", "completed") != "completed":
            invalid("a completed check run cannot start again")
        return self.update_check_run(call, run)

    def update_check_run(self, call, run):
        if not call.as_app:
            refuse(403, "You must authenticate via a GitHub App.")
        new = {**run, **call.body}
        if new["status"] not in ("queued", "in_progress", "completed"):
            invalid("status is not included in the list")
        if new["conclusion"] not in (CONCLUSIONS if new["status"] == "completed" else [None]):
            invalid("conclusion does not suit the status")
        output = new["output"]
        if None in (output.get("title"), output.get("summary")):
            invalid("output needs a title and a summary")
        if len(output["summary"].encode()) > 65535:
            invalid("summary exceeds a maximum bytesize of 65535")
        run.update(new)
        state = run["conclusion"] or run["status"]
        self.record_status(
            run["head_sha"], run["name"], state, output["title"], run.get("details_url")
        )
        return run
