"""Writes a bare git repository, since a GPU host may have no git."""
from __future__ import annotations

import hashlib
import zlib
from pathlib import Path
from typing import Mapping, Union

Files = Mapping[str, Union[str, bytes]]


def store(repository: Path, kind: bytes, body: bytes) -> str:
    data = b"%s %d\0" % (kind, len(body)) + body
    name = hashlib.sha1(data).hexdigest()
    path = repository / "objects" / name[:2] / name[2:]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zlib.compress(data))
    return name


def store_tree(repository: Path, files: Files) -> str:
    """Git sorts a folder as if its name ended with a slash."""
    entries = b""
    for name in sorted({"".join(path.partition("/")[:2]) for path in files}):
        if name.endswith("/"):
            inside = {path[len(name):]: files[path] for path in files if path.startswith(name)}
            mode, stored = b"40000", store_tree(repository, inside)
        else:
            contents = files[name]
            contents = contents.encode() if isinstance(contents, str) else contents
            mode, stored = b"100644", store(repository, b"blob", contents)
        entries += b"%s %s\0" % (mode, name.rstrip("/").encode()) + bytes.fromhex(stored)
    return store(repository, b"tree", entries)


def make_repository(repository: Path, branches: Mapping[str, Files]) -> None:
    """Each branch is one commit with just its files. The first is the parent of the others."""
    who = "kernelpace <kernelpace@localhost> 0 +0000"
    parent = ""
    (repository / "refs/heads").mkdir(parents=True)
    for branch, files in branches.items():
        text = f"tree {store_tree(repository, files)}\n{parent}author {who}\ncommitter {who}\n\n"
        commit = store(repository, b"commit", f"{text}{branch}\n".encode())
        (repository / "refs/heads" / branch).write_text(f"{commit}\n")
        parent = parent or f"parent {commit}\n"
    (repository / "HEAD").write_text(f"ref: refs/heads/{next(iter(branches))}\n")
    (repository / "config").write_text("[core]\nbare = true\n")
