"""A real Gitea on loopback, with its data in a folder that goes when it stops."""
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import urllib.error
import uuid
from pathlib import Path

from support import BUILD, request, wait_for

USERS = ("maintainer", "stranger", "bot")
SETTINGS = """
RUN_USER = {account}
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DOMAIN = 127.0.0.1
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
LFS_START_SERVER = true
START_SSH_SERVER = true
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_LISTEN_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {folder}/host_key
BUILTIN_SSH_SERVER_USER = git
SSH_CREATE_AUTHORIZED_KEYS_FILE = false
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[webhook]
ALLOWED_HOST_LIST = loopback
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


def find_program():
    """None if there is none. tests/run.sh --all installs it in build/gitea."""
    return shutil.which("gitea", path=f"{BUILD}/gitea/bin:{os.environ['PATH']}")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def make_key(path):
    """Gives the public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text().strip()


class Gitea:
    """Repositories are named "owner/name". `tokens` and `passwords` have one for each of USERS."""

    def __init__(self, program):
        # Gitea does not run as root, and another user cannot enter pytest's folders, or root's.
        self.folder = Path(tempfile.mkdtemp(prefix="gitea-"))
        self.process = None
        self.program = program
        self.port, self.ssh_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.port}"
        self.account = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")

    def start(self):
        folder, account = self.folder, self.account
        self.host_key = make_key(folder / "host_key")
        (folder / "app.ini").write_text(
            SETTINGS.format(
                account=account.pw_name, folder=folder, port=self.port, ssh_port=self.ssh_port
            )
        )
        options = {
            "cwd": folder,
            "env": {"PATH": "/usr/bin:/bin", "USER": account.pw_name, "HOME": str(folder)},
            "stdin": subprocess.DEVNULL,
        }
        if os.geteuid() == 0:
            self.program = shutil.copy(self.program, folder)
            for path in [folder, *folder.iterdir()]:
                os.chown(path, account.pw_uid, account.pw_gid)
            options.update(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        command = [self.program, "-w", folder, "-c", folder / "app.ini"]

        def run(*args):
            done = subprocess.run([*command, *args], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        run("migrate")
        self.tokens, self.passwords = {}, {}
        for user in USERS:
            said = run(
                *f"admin user create --username {user} --email {user}@example.invalid".split(),
                *"--random-password --must-change-password=false --access-token".split(),
                *"--access-token-name tests --access-token-scopes all".split(),
            )
            self.passwords[user] = said.partition("password is '")[2].splitlines()[0][:-1]
            self.tokens[user] = said.partition("Access token")[2].splitlines()[0].split()[-1]
        with open(folder / "web.log", "w") as log:
            self.process = subprocess.Popen([*command, "web"], stdout=log, stderr=log, **options)
        wait_for(self.is_up, "Gitea to start")

    def is_up(self):
        assert self.process.poll() is None, (self.folder / "web.log").read_text()
        try:
            return request(f"{self.url}/api/healthz").status == 200
        except (urllib.error.URLError, ConnectionError):
            return False

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def api(self, user, method, path, body=None):
        """The reply's JSON, or None if it is empty. `path` follows /api/v1. A refusal fails."""
        token = self.tokens[user]
        headers = {"Authorization": f"token {token}", "Content-Type": "application/json"}
        reply = request(f"{self.url}/api/v1/{path.lstrip('/')}", method, body, headers)
        assert reply.status < 300, (method, path, reply.status, reply.text)
        return reply.json if reply.text.strip() else None

    def make_repository(self, owner="maintainer", private=True, **rights):
        """An empty one, with a fresh name. Rights are given as in bot="write"."""
        settings = {"name": f"lib-{uuid.uuid4().hex[:8]}", "private": private}
        made = self.api(owner, "POST", "/user/repos", {**settings, "default_branch": "main"})
        for user, permission in rights.items():
            path = f"/repos/{made['full_name']}/collaborators/{user}"
            self.api(owner, "PUT", path, {"permission": permission})
        return made["full_name"]

    def clone_url(self, repository):
        return f"{self.url}/{repository}.git"

    def push_url(self, repository, user="maintainer"):
        return f"http://{user}:{self.tokens[user]}@127.0.0.1:{self.port}/{repository}.git"

    def ssh_url(self, repository):
        return f"ssh://git@127.0.0.1:{self.ssh_port}/{repository}.git"
