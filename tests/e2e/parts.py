"""Repositories with submodules and LFS files."""
from support import Repository, scripted

BIG = "weights " * 500


def project(build="true", config=""):
    return scripted(f"build: {build}\n{config}", a=1)


def pin(parent, files=(), **submodules):
    """Commits submodules, each given as (url, commit), without cloning them."""
    lines = [f'[submodule "{n}"]\n\tpath = {n}\n\turl = {u}\n' for n, (u, _) in submodules.items()]
    parent.write({".gitmodules": "".join(lines), **dict(files)})
    for line in parent.git("ls-files", "-s").splitlines():
        if line.startswith("160000"):
            parent.git("update-index", "--force-remove", line.split("\t")[1])
            (parent.path / line.split("\t")[1]).rmdir()
    parent.git("add", "-A")
    for name, (_, commit) in submodules.items():
        (parent.path / name).mkdir()
        parent.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{name}")
    parent.git("commit", "-q", "--allow-empty", "-m", "Pin")
    return parent.git("rev-parse", "HEAD")


def use_lfs(repository):
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "*.bin")


def failure(server, job_id):
    job = server.ended(job_id)
    assert job["state"] == "failed"
    return job["reason"]


def make_library(path):
    made = Repository(path)
    made.first = made.commit({"same.h": "same", "version.h": "1"})
    made.second = made.commit({"version.h": "2"})
    return made
