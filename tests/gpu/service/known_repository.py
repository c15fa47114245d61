"""A repository with a kernel of known duration: main, unchanged, and slower by 5%."""
import hashlib
import zlib
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "harness" / "known_duration.cu"
CONFIG = """build: nvcc -arch=native -DPLAIN_ONLY -DEXTRA_PERCENT={percent} bench.cu -o bench
budget: 22s
suites:
  - {{name: known, run: ./bench, device: gpu}}
"""


def store(repository, kind, body):
    """Writes a git object, since a GPU host may have no git."""
    data = b"%s %d\0" % (kind, len(body)) + body
    name = hashlib.sha1(data).hexdigest()
    path = repository / "objects" / name[:2] / name[2:]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zlib.compress(data))
    return name


def commit(repository, branch, percent, parent=None):
    files = {
        b"bench.cu": SOURCE.read_bytes(),
        b"kernelpace.yml": CONFIG.format(percent=percent).encode(),
    }
    tree = store(
        repository,
        b"tree",
        b"".join(
            b"100644 %s\0" % name + bytes.fromhex(store(repository, b"blob", contents))
            for name, contents in sorted(files.items())
        ),
    )
    who = "kernelpace <kernelpace@localhost> 0 +0000"
    lines = [
        f"tree {tree}",
        *([f"parent {parent}"] if parent else []),
        f"author {who}",
        f"committer {who}",
        "",
        branch,
        "",
    ]
    name = store(repository, b"commit", "\n".join(lines).encode())
    (repository / "refs" / "heads").mkdir(parents=True, exist_ok=True)
    (repository / "refs" / "heads" / branch).write_text(name + "\n")
    return name


def make_repository(repository):
    main = commit(repository, "main", 0)
    commit(repository, "unchanged", 0, main)
    commit(repository, "slower", 5, main)
    (repository / "HEAD").write_text("ref: refs/heads/main\n")
    (repository / "config").write_text("[core]\nbare = true\n")
