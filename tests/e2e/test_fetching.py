"""Private repositories over HTTP, HTTPS and SSH, from a real Gitea."""
import http.client
import http.server
import shutil
import ssl
import subprocess
import threading

import pytest

from gitea import make_key
from parts import BIG, failure, make_library, pin, project, use_lfs
from support import Server, kernelpace

with_gitea = pytest.mark.only_with_all


def secret_file(path, text):
    path.write_text(text)
    path.chmod(0o600)
    return path


@pytest.mark.parametrize(
    "text, mode, reason",
    [
        ("https://me:hush@host\n", 0o644, "run chmod 600"),
        ("# Ours\n\nhttps://hush@host\n", 0o600, "line 3: expected https://USER:TOKEN@HOST"),
        ("https://me:hush@host/team/lib\n", 0o600, "with no path"),
        ("https://me:hush@host\r\n", 0o600, "carriage return"),
        ("ssh://host hush\n", 0o600, "only key=FILE and known_hosts=FILE"),
        ("ssh://host key=absent\n", 0o600, "absent: No such file"),
    ],
)
def test_bad_credentials_stop_the_runner(tmp_path, text, mode, reason):
    secret_file(tmp_path / "credentials", text).chmod(mode)
    flags = ["--server", "http://127.0.0.1:0", "--credentials", tmp_path / "credentials"]
    done = kernelpace("runner", *flags, status=2, env={"KERNELPACE_TOKEN": "t"})
    assert reason in done.stderr and "hush" not in done.stderr


def test_a_build_cannot_read_the_credentials_in_a_mount(repo, server, start_runner, tmp_path):
    shown = tmp_path / "shown"
    shown.mkdir()
    (shown / "open").write_text("for all\n")
    secret_file(shown / "key", "hush")
    file = secret_file(shown / "credentials", "https://me:hush@host\nssh://host key=key\n")
    repo.commit(project(f"cat {shown}/*; true"))
    start_runner(server, "--credentials", file, "--mount", shown)
    job_id = server.queue("main", "main")
    server.report(job_id)
    assert "for all" in server.job_log(job_id) and "hush" not in server.job_log(job_id)


class Front(http.server.BaseHTTPRequestHandler):
    """A reverse proxy for Gitea. Its server's `answer` may give a reply of its own."""

    def do_GET(self):
        self.server.seen.append(self.headers.get("Authorization"))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self.server.answer(self) or self.forward(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def forward(self, body):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.gitea.port)
        connection.request(self.command, self.path, body, dict(self.headers))
        reply = connection.getresponse()
        names = ("Content-Type", "WWW-Authenticate")
        kept = {name: reply.headers[name] for name in names if name in reply.headers}
        body = reply.read()
        # The addresses of LFS objects.
        if "json" in kept.get("Content-Type", ""):
            body = body.replace(self.server.gitea.url.encode(), self.server.url.encode())
        connection.close()
        return reply.status, kept, body

    def log_message(self, *args):
        pass


@pytest.fixture
def start_front(gitea, tmp_path):
    """Starts a Front that speaks only TLS 1.3, with tmp_path/cert.pem."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{command} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    fronts = []

    def start():
        front = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Front)
        front.socket = context.wrap_socket(front.socket, server_side=True)
        front.url = f"https://127.0.0.1:{front.server_port}"
        front.gitea, front.seen, front.answer = gitea, [], lambda request: None
        threading.Thread(target=front.serve_forever, args=(0.02,)).start()
        fronts.append(front)
        return front

    yield start
    for front in fronts:
        front.shutdown()
        front.server_close()


def publish(gitea, repository, **settings):
    name = gitea.make_repository(bot="read", **settings)
    repository.git("push", "-q", gitea.push_url(name), "main")
    return name


@pytest.fixture
def hosted(gitea, repo, tmp_path):
    """The name of a private repository with a private submodule. Both have an LFS file."""
    library = make_library(tmp_path / "library")
    use_lfs(library)
    commit = library.commit({"inner.bin": "inner " + BIG})
    url = f"../{publish(gitea, library).split('/')[1]}.git"
    use_lfs(repo)
    pin(repo, {**project("env; git config -l; true"), "w.bin": BIG}, library=(url, commit))
    return publish(gitea, repo)


def point_at(server, url):
    assert server.call("PATCH", "/projects/lib", {"repository": url}).status == 200


def check_whole(server, folder):
    job_id = server.queue("main", "main")
    server.report(job_id)
    assert (folder / "head/source/w.bin").read_text() == BIG
    assert (folder / "base/source/library/inner.bin").read_text() == "inner " + BIG
    return job_id


@with_gitea
def test_a_token_opens_a_private_repository_and_is_left_nowhere(
    gitea, hosted, repo, keep, tmp_path, monkeypatch
):
    (tmp_path / ".gitconfig").write_text("[credential]\nhelper = store\n")
    monkeypatch.setenv("GIT_TRACE_CURL", str(tmp_path / "trace"))
    file = secret_file(tmp_path / "it's secret", "https://bot:unused@elsewhere.invalid\n")
    server = keep(Server(tmp_path, "--runner", "--credentials", file, "--work", tmp_path / "work"))
    server.add_project(repository=gitea.clone_url(hosted))
    assert "there is none for its host" in failure(server, server.queue("main", "main"))

    def log_in(token):
        return secret_file(file, gitea.url.replace("//", f"//bot:{token}@") + "\n").read_text()

    line = log_in("wrong")
    assert "the host refuses the token" in failure(server, server.queue("main", "main"))
    assert file.read_text() == line
    log_in(gitea.tokens["stranger"])
    assert "may not read it" in failure(server, server.queue("main", "main"))

    token = gitea.tokens["bot"]
    log_in(token)
    log = server.job_log(check_whole(server, tmp_path / "work/lib"))
    assert "KERNELPACE_CACHE=" in log and token not in log
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if token.encode() in path.read_bytes()] == [file]
    assert not (tmp_path / "trace").exists()

    # What a fetch that was killed leaves.
    (tmp_path / "work/lib/mirror.git/refs/heads/main.lock").touch()
    monkeypatch.delenv("GIT_TRACE_CURL")
    repo.commit({"lost.bin": "never uploaded"})
    repo.git("push", "-q", "--no-verify", gitea.push_url(hosted), "main")
    said = failure(server, server.queue("main~", "main"))
    assert said.startswith("lost.bin: cannot fetch LFS files from http")


@with_gitea
def test_https_is_verified_and_a_token_stays_with_its_host(
    gitea, hosted, repo, start_front, server, start_runner, tmp_path
):
    front, other = start_front(), start_front()
    token = gitea.tokens["bot"]
    file = secret_file(tmp_path / "credentials", front.url.replace("//", f"//bot:{token}@"))
    repo.commit({".lfsconfig": f"[lfs]\nurl = {other.url}/lfs\n"})
    repo.git("push", "-q", "--no-verify", gitea.push_url(hosted), "main")
    point_at(server, f"{front.url}/{hosted}")
    start_runner(server, "--credentials", file)
    assert "certificate is not trusted" in failure(server, server.queue("main", "main"))
    assert front.seen == []

    def add_suffix(request):
        if ".git/" not in request.path:
            return 301, {"Location": request.path.replace("/info/", ".git/info/")}, b""

    (tmp_path / ".gitconfig").write_text(f"[http]\nsslCAInfo = {tmp_path}/cert.pem\n")
    front.answer = add_suffix
    check_whole(server, tmp_path / "runner/lib")
    assert other.seen == []

    def move(request):
        return 301, {"Location": other.url + request.path}, b""

    for front.answer in (lambda r: "Authorization" in r.headers and move(r), move):
        assert "it has moved" in failure(server, server.queue("main", "main"))
    gitea.api("maintainer", "PATCH", f"/repos/{hosted}", {"private": False})
    server.report(server.queue("main", "main"))
    assert set(other.seen) == {None}

    front.answer = lambda request: (500, {"Content-Type": "text/plain"}, f"bad {token}".encode())
    said = failure(server, server.queue("main", "main"))
    assert "bad ****" in said and token not in said


@with_gitea
def test_ssh_checks_both_keys(gitea, hosted, server, start_runner, tmp_path):
    keys = tmp_path / "the keys"
    keys.mkdir()
    public = make_key(keys / "id")
    host = f"127.0.0.1:{gitea.ssh_port}"
    file = secret_file(keys / "credentials", f"ssh://{host} key=id known_hosts=hosts\n")

    def know(key):
        (keys / "hosts").write_text(key and f"[127.0.0.1]:{gitea.ssh_port} {key}\n")

    know("")
    point_at(server, gitea.ssh_url(hosted))
    start_runner(server, "--credentials", file)
    for key in ("", public):
        know(key)
        assert "not the one in known_hosts" in failure(server, server.queue("main", "main"))
    know(gitea.host_key)
    assert "refuses the SSH key" in failure(server, server.queue("main", "main"))
    gitea.api("bot", "POST", "/user/keys", {"title": hosted, "key": public})
    check_whole(server, tmp_path / "runner/lib")


@with_gitea
def test_a_remote_repository_names_no_path(gitea, repo, server, start_runner, tmp_path):
    library = make_library(tmp_path / "library")
    start_runner(server)
    base = repo.commit(project())
    repo.git("checkout", "-q", "-b", "change")
    heads = [pin(repo, x=(f"{start}{library.path}", library.first)) for start in ("", "file://")]
    name = publish(gitea, repo, private=False)
    repo.git("push", "-q", gitea.push_url(name), "change")
    point_at(server, gitea.clone_url(name))
    for head in heads:
        assert "is a path on the runner" in failure(server, server.queue(base, head))


@with_gitea
def test_a_public_repository_needs_no_git(gitea, repo, server, start_runner, tmp_path, monkeypatch):
    repo.commit(project())
    point_at(server, gitea.clone_url(publish(gitea, repo, private=False)))
    (tmp_path / "bin").mkdir()
    for name in ("sh", "grep"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    start_runner(server, "--no-sandbox")
    assert server.report(server.queue("main", "main"))["head"]["commit"]
