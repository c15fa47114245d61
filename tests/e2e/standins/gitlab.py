"""GitLab's REST API and webhooks, as far as kernelpace uses them."""
import re
import time
import urllib.parse
import uuid

from .base import USERS, Answer, Forge, refuse, stamp

PROJECT_ID, FORK_ID = 10, 11
ACCESS_LEVELS = {"bot": 40, "maintainer": 40, "developer": 30, "reader": 20}
UNFINISHED = ("pending", "running")
HOOK_TIME, API_TIME = "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%dT%H:%M:%S.000Z"


def user(name):
    return {"id": USERS[name], "username": name}


class GitLab(Forge):
    KIND, PREFIX, DEFAULT_PAGE = "gitlab", "/api/v4", 20

    def __init__(self, repo="team/kernels/lib"):
        super().__init__(repo)
        self.has_ci = False
        self.former_paths = []
        self.pipelines = []
        self.head_pipelines = {}  # By the merge request's number: the one that gates it.
        self.merges = {}  # The parents of the commits of merged results and trains.
        self.jobs = []  # Statuses as GitLab keeps them: each is a job in a pipeline.
        self.quick_actions = []

    def limit_rate(self, pattern="", seconds=1, times=1):
        self.fail(pattern, 429, times, b"Retry later\n", {"Retry-After": seconds})

    def rename(self, path):
        self.former_paths.append(self.repo)
        self.repo = path

    def add_pipeline(self, commit, ref, source, project_id=PROJECT_ID):
        pipeline = {"id": next(self.ids), "sha": commit, "ref": ref, "project_id": project_id}
        self.pipelines.append({**pipeline, "source": source})
        return self.pipelines[-1]

    def start_pipeline(self, pull, kind="head", project_id=PROJECT_ID):
        """CI's, for the kind "branch", "head", "merge" or "train". GitLab makes it some time after
        the merge request's webhook."""
        commit, is_own = pull.head, kind != "branch"
        with self.lock:
            if kind in ("merge", "train"):
                commit = f"{next(self.ids):040x}"
                self.merges[commit] = [pull.base, pull.head]
            ref = f"refs/merge-requests/{pull.number}/{kind}" if is_own else pull.branch
            source = "merge_request_event" if is_own else "push"
            pipeline = self.add_pipeline(commit, ref, source, project_id)
            self.head_pipelines[pull.number] = self.pipelines_of(pull)[0]
        event = {"object_attributes": {**pipeline, "status": "pending"}}
        event["merge_request"] = {"iid": pull.number} if is_own else None
        self.deliver("Pipeline Hook", event)
        return pipeline

    def pipelines_of(self, pull):
        own = f"refs/merge-requests/{pull.number}/"
        found = [p for p in self.pipelines if p["ref"].startswith(own) or p["ref"] == pull.branch]
        return sorted(found, key=lambda p: (p["source"] != "merge_request_event", -p["id"]))

    def ours_in(self, pipeline):
        """The state of our latest status there, or None."""
        states = [job["status"] for job in self.jobs if job["pipeline_id"] == pipeline["id"]]
        return states[-1] if states else None

    # Webhooks.

    def hook_headers(self, name, body, secret):
        return {
            "Content-Type": "application/json",
            "X-Gitlab-Event": name,
            "X-Gitlab-Token": secret,
            "Idempotency-Key": str(uuid.uuid4()),
        }

    def attributes(self, pull, time_form):
        return {
            "iid": pull.number,
            "id": 9000 + pull.number,
            "title": pull.title,
            "state": "opened" if pull.open else "closed",
            "draft": pull.draft,
            "updated_at": stamp(pull.updated, time_form),
            "source_branch": pull.branch,
            "target_branch": pull.base_branch,
            "source_project_id": FORK_ID if pull.fork else PROJECT_ID,
            "target_project_id": PROJECT_ID,
        }

    def pull_event(self, pull, former):
        action = "update" if former else "open"
        if "open" in former:
            action = "reopen" if pull.open else "close"
        attributes = self.attributes(pull, HOOK_TIME)
        attributes.update(action=action, last_commit={"id": pull.head})
        if "head" in former:
            attributes["oldrev"] = former["head"]
        labels = [{"title": name} for name in pull.labels]
        return "Merge Request Hook", {"object_attributes": attributes, "labels": labels}

    def comment_event(self, comment):
        note = {
            "id": comment.id,
            "action": "create",
            "note": comment.text,
            "noteable_type": "MergeRequest",
            "author_id": USERS[comment.author],
            "system": False,
            "created_at": stamp(comment.created, HOOK_TIME),
        }
        event = {"user": user(comment.author), "object_attributes": note}
        return "Note Hook", {**event, "merge_request": {"iid": comment.pull}}

    def push_event(self, ref, before, after):
        project = {"default_branch": "main"}
        return "Push Hook", {"ref": ref, "before": before, "after": after, "project": project}

    # The API.

    def routes(self):
        project = f"/projects/(?:{PROJECT_ID}|{re.escape(urllib.parse.quote(self.repo, safe=''))})"
        notes = rf"{project}/merge_requests/(\d+)/notes"
        return [
            ("GET", "/user", lambda call: user("bot")),
            ("GET", project, self.get_project),
            ("GET", f"{project}/repository/commits/([0-9a-f]{{40}})", self.get_commit),
            ("GET", rf"{project}/merge_requests/(\d+)/pipelines", self.list_pipelines),
            ("GET", f"{project}/repository/branches/([^/]+)", self.get_branch),
            ("GET", rf"{project}/members/all/(\d+)", self.get_member),
            ("GET", f"{project}/merge_requests", self.list_pulls),
            ("GET", rf"{project}/merge_requests/(\d+)", self.get_pull),
            ("GET", notes, self.list_notes),
            ("POST", notes, self.post_note),
            ("PUT", rf"{notes}/(\d+)", self.edit_note),
            ("GET", f"{project}/repository/commits/([0-9a-f]{{40}})/statuses", self.list_statuses),
            ("POST", f"{project}/statuses/([0-9a-f]{{40}})", self.post_status),
        ]

    def authenticate(self, call):
        bearer = call.headers.get("Authorization") == f"Bearer {self.token}"
        if not bearer and call.headers.get("PRIVATE-TOKEN") != self.token:
            refuse(401, "401 Unauthorized")

    def route(self, call):
        for path in self.former_paths:
            former = f"{self.PREFIX}/projects/{urllib.parse.quote(path, safe='')}"
            if call.path.startswith(former) and call.method != "GET":
                refuse(405, "Non GET methods are not allowed for moved projects")
            if call.path.startswith(former):
                moved = call.path.replace(former, f"{self.url}{self.PREFIX}/projects/{PROJECT_ID}")
                query = urllib.parse.urlencode(call.query)
                return Answer(301, b"", {"Location": f"{moved}?{query}"})
        return super().route(call)

    def get_project(self, call):
        builds = "enabled" if self.has_ci else "disabled"
        return {"id": PROJECT_ID, "default_branch": "main", "builds_access_level": builds}

    def get_commit(self, call, commit):
        return {"id": commit, "parent_ids": self.merges.get(commit, [])}

    def list_pipelines(self, call, number):
        return self.page(call, self.pipelines_of(self.find_pull(number)))

    def get_branch(self, call, name):
        head = self.branches.get(name) or refuse(404, "404 Branch Not Found")
        return {"name": name, "commit": {"id": head, "message": "The tip\n\nMore"}}

    def get_member(self, call, user_id):
        for name, level in ACCESS_LEVELS.items():
            if USERS[name] == int(user_id):
                return {**user(name), "state": "active", "access_level": level}
        refuse(404, "404 Not found")

    def pull_json(self, pull):
        return {**self.attributes(pull, API_TIME), "sha": pull.head, "labels": pull.labels}

    def get_pull(self, call, number):
        pull = self.find_pull(number)
        return {**self.pull_json(pull), "head_pipeline": self.head_pipelines.get(pull.number)}

    def list_pulls(self, call):
        state = {"opened": True, "closed": False, "all": "all"}[call.query.get("state", "all")]
        by_update = call.query.get("order_by") == "updated_at"
        pulls = self.sorted_pulls(state, by_update, call.query.get("sort") != "asc")
        return self.page(call, [self.pull_json(pull) for pull in pulls])

    def note_json(self, comment):
        return {
            "id": comment.id,
            "body": comment.text,
            "author": user(comment.author),
            "system": False,
            "created_at": stamp(comment.created, API_TIME),
            "updated_at": stamp(comment.updated, API_TIME),
        }

    def list_notes(self, call, number):
        notes = [self.note_json(comment) for comment in self.comments_on(number)]
        return self.page(call, notes if call.query.get("sort") == "asc" else notes[::-1])

    def text_of(self, call):
        text = call.body["body"]
        if not 0 < len(text) <= 1_000_000:
            refuse(400, "400 Bad request - Note is too long (maximum is 1000000 characters)")
        self.quick_actions += re.findall(r"^/\w+", text.replace("\r", ""), re.MULTILINE)
        return text

    def post_note(self, call, number):
        return self.note_json(self.add_comment(self.find_pull(number), "bot", self.text_of(call)))

    def edit_note(self, call, number, note_id):
        comment = self.find_comment(note_id)
        if comment.pull != int(number):
            refuse(404, "404 Not found")
        if comment.author != "bot":
            refuse(403, "403 Forbidden")
        comment.text, comment.updated = self.text_of(call), time.time()
        return self.note_json(comment)

    def list_statuses(self, call, commit):
        latest = {
            (job["pipeline_id"], job["name"]): job for job in self.jobs if job["sha"] == commit
        }
        jobs = [job for job in latest.values() if call.query.get("name") in (None, job["name"])]
        return self.page(call, jobs)

    def pipeline_for(self, commit, given):
        for pipeline in reversed(self.pipelines):
            if (
                (pipeline["sha"], pipeline["project_id"]) == (commit, PROJECT_ID)
                and given.get("ref") in (None, pipeline["ref"])
                and given.get("pipeline_id") in (None, pipeline["id"])
            ):
                return pipeline
        if "pipeline_id" in given:
            refuse(404, "404 Pipeline for pipeline_id, sha and ref Not Found")
        branches = {p.branch: p.head for p in self.pulls.values() if not p.fork} | self.branches
        ref = given.get("ref") or next((b for b, head in branches.items() if head == commit), None)
        ref = ref or refuse(404, "404 References for commit Not Found")
        return self.add_pipeline(commit, ref, "external")

    def post_status(self, call, commit):
        given = call.body
        state, name = given["state"], given.get("name", "default")
        if state not in (*UNFINISHED, "success", "failed", "canceled", "skipped"):
            refuse(400, "state does not have a valid value")
        for key in ("ref", "target_url", "description"):
            if len(given.get(key) or "") > 255:
                refuse(400, {key: ["is too long (maximum is 255 characters)"]})
        pipeline = self.pipeline_for(commit, given)
        identity = {
            "pipeline_id": pipeline["id"],
            "name": name,
            "sha": commit,
            "ref": pipeline["ref"],
        }
        found = [
            j for j in self.jobs if j.items() >= identity.items() and j["status"] in UNFINISHED
        ]
        if found and state in ("pending", found[0]["status"]):
            event = "enqueue" if state == "pending" else "run"
            refuse(400, f"Cannot transition status via :{event} from :{found[0]['status']}")
        if not found:
            found = [{"id": next(self.ids), **identity}]
            self.jobs += found
        found[0].update(status=state, description=given.get("description"))
        # As older releases do, whatever pipeline the merge request had.
        for pull in self.pulls.values():
            if (pull.branch, pull.head, pull.fork) == (pipeline["ref"], commit, False):
                self.head_pipelines[pull.number] = pipeline
        self.record_status(commit, name, state, given.get("description"), given.get("target_url"))
        return found[0]
