"""One repository on a pretend forge: its people, pull requests and comments, and an HTTP server.

    with GitHub() as forge:
        server.add_project(forge=forge.settings)
        forge.send_hooks_to(f"{server.url}/api/v1/projects/lib/webhook", SECRET)
        pull = forge.open_pull(base, head)
        forge.comment(pull, "maintainer", "/kernelpace run")
        forge.states(head), forge.comments_by_us(pull), forge.refusals
"""
import hashlib
import itertools
import json
import re
import threading
import time
import urllib.parse
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import request

NO_COMMIT = "0" * 40
# Only the first three may write. A token acts as "bot".
USERS = {"bot": 1, "maintainer": 2, "developer": 3, "reader": 4, "stranger": 5}


@dataclass
class Pull:
    number: int
    base: str
    head: str
    updated: float
    title: str = "A change"
    branch: str = "change"
    base_branch: str = "main"
    fork: bool = False
    draft: bool = False
    open: bool = True
    labels: list = field(default_factory=list)


@dataclass
class Comment:
    id: int
    pull: int
    author: str
    text: str
    created: float
    updated: float


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    time: float = field(default_factory=time.time)


@dataclass
class Answer(Exception):
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Mishap:
    pattern: str
    times: float
    answer: Answer  # None: the call is carried out, and its reply is lost.


def refuse(status, message, **more):
    raise Answer(status, {"message": message, **more})


def stamp(seconds, form="%Y-%m-%dT%H:%M:%SZ"):
    return time.strftime(form, time.gmtime(seconds))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urllib.parse.urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(urllib.parse.parse_qsl(url.query))
        answer = self.server.forge.answer(Call(self.command, url.path, query, self.headers, body))
        if not answer:
            self.close_connection = True
            return
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        status, usual = answer.status, {"Date": self.date_time_string()}
        if (self.command, status) == ("GET", 200):
            usual["ETag"] = f'W/"{hashlib.sha256(body).hexdigest()}"'
            if self.headers["If-None-Match"] == usual["ETag"]:
                status, body = 304, b""
                self.server.forge.unmodified.append(url.path)
        usual["Content-Length"] = len(body)
        self.send_response_only(status)
        for name, value in {**usual, **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = serve

    def log_message(self, *args):
        pass


class Forge:
    """A subclass gives KIND, PREFIX, DEFAULT_PAGE, routes, authenticate and its webhooks."""

    def __init__(self, repo):
        self.repo, self.token = repo, "token-of-the-bot"
        self.pulls, self.comments, self.branches = {}, [], {}
        self.statuses = []  # Oldest first. Each has commit, name, state, description and url.
        self.calls = []
        self.unmodified = []  # The paths that got a 304.
        self.refusals = []  # What broke the forge's rules, as (call, answer).
        self.largest_page = 100
        self.hook, self.mishaps = None, []
        self.ids = itertools.count(3_000_000_001)
        self.lock = threading.RLock()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.forge = self
        self.url = self.public_url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.http.shutdown()
        self.http.server_close()

    @property
    def settings(self):
        return {"kind": self.KIND, "api_url": self.url, "repo": self.repo, "token": self.token}

    # What people do. Each sends its webhook, if there is one.

    def send_hooks_to(self, url, secret=None):
        """With no address, webhooks are lost."""
        self.hook = url and (url, secret)

    def deliver(self, name, event):
        if self.hook:
            body = json.dumps(event).encode()
            reply = request(self.hook[0], "POST", body, self.hook_headers(name, body, self.hook[1]))
            assert reply.status < 300, reply.text

    def open_pull(self, base, head, **more):
        with self.lock:
            pull = Pull(len(self.pulls) + 1, base, head, **{"updated": time.time(), **more})
            self.pulls[pull.number] = pull
        self.deliver(*self.pull_event(pull, {}))
        return pull

    def change(self, pull, **changes):
        """Takes fields of Pull, such as head, draft, labels or open."""
        with self.lock:
            former = {name: getattr(pull, name) for name in changes}
            vars(pull).update(changes, updated=time.time())
        self.deliver(*self.pull_event(pull, former))

    def comment(self, pull, author, text, created=None):
        comment = self.add_comment(pull, author, text, created)
        self.deliver(*self.comment_event(comment))
        return comment

    def push(self, branch, head):
        """With no head, it deletes the branch."""
        before = self.branches.pop(branch, NO_COMMIT)
        if head:
            self.branches[branch] = head
        self.deliver(*self.push_event(f"refs/heads/{branch}", before, head or NO_COMMIT))

    # What a test looks at.

    def states(self, commit):
        return [status["state"] for status in self.statuses if status["commit"] == commit]

    def comments_by_us(self, pull):
        ours = [c for c in self.comments if c.author == "bot" or c.author.endswith("[bot]")]
        return [comment for comment in ours if comment.pull == pull.number]

    def calls_like(self, pattern):
        return [call for call in self.calls if re.search(pattern, f"{call.method} {call.path}")]

    # What goes wrong. A pattern is searched for in "METHOD /path".

    def fail(self, pattern="", status=503, times=1, body=b"<h1>Down</h1>", headers=None):
        """`times` may be math.inf, until recover()."""
        self.mishaps.append(Mishap(pattern, times, Answer(status, body, headers or {})))

    def lose_reply(self, pattern):
        self.mishaps.append(Mishap(pattern, 1, None))

    def recover(self):
        self.mishaps = []

    # The API.

    def answer(self, call):
        with self.lock:
            self.calls.append(call)
            for mishap in self.mishaps:
                if mishap.times and re.search(mishap.pattern, f"{call.method} {call.path}"):
                    mishap.times -= 1
                    if not mishap.answer:
                        self.carry_out(call)
                    return mishap.answer
            return self.carry_out(call)

    def carry_out(self, call):
        try:
            result = self.route(call)
        except Answer as answer:
            if answer.status != 404:
                self.refusals.append((call, answer))
            return answer
        if isinstance(result, Answer):
            return result
        return Answer(201 if call.method == "POST" else 200, result)

    def route(self, call):
        if call.body:
            if call.headers.get("Content-Type") != "application/json":
                refuse(415, "The body is not declared as JSON")
            try:
                call.body = json.loads(call.body.decode())
            except ValueError:
                refuse(400, "Problems parsing JSON")
        for method, pattern, handle in self.routes():
            match = re.fullmatch(self.PREFIX + pattern, call.path)
            if match and method == call.method:
                self.authenticate(call)
                return handle(call, *map(urllib.parse.unquote, match.groups()))
        refuse(404, "Not Found")

    def page(self, call, items):
        size = min(int(call.query.get("per_page", self.DEFAULT_PAGE)), self.largest_page)
        number = int(call.query.get("page", 1))
        start, last = (number - 1) * size, max(1, -(-len(items) // size))
        links = {"prev": number - 1, "next": number + 1, "first": 1, "last": last}
        link = ", ".join(
            f"<{self.public_url}{call.path}?{urllib.parse.urlencode({**call.query, 'page': to})}>; "
            f'rel="{relation}"'
            for relation, to in links.items()
            if 1 <= to <= last and to != number
        )
        return Answer(200, items[start:][:size], {"Link": link} if link else {})

    def find_pull(self, number):
        return self.pulls.get(int(number)) or refuse(404, "Not Found")

    def find_comment(self, comment_id):
        found = [comment for comment in self.comments if comment.id == int(comment_id)]
        return found[0] if found else refuse(404, "Not Found")

    def add_comment(self, pull, author, text, created=None):
        with self.lock:
            created = created or time.time()
            pull.updated = max(pull.updated, created)
            self.comments.append(
                Comment(next(self.ids), pull.number, author, text, created, created)
            )
            return self.comments[-1]

    def comments_on(self, number):
        pull = self.find_pull(number)
        return [comment for comment in self.comments if comment.pull == pull.number]

    def sorted_pulls(self, state, by_update, descending):
        pulls = [pull for pull in self.pulls.values() if state in ("all", pull.open)]
        return sorted(pulls, key=lambda p: p.updated if by_update else p.number, reverse=descending)

    def record_status(self, commit, name, state, description, url):
        self.statuses.append(
            dict(commit=commit, name=name, state=state, description=description, url=url)
        )
