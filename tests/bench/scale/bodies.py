"""The server's peak memory with one large upload and with several at once, for docs/evidence.md.

Usage: bodies.py BUILD
"""
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import sha
from traffic import Client, encoded, judged, memory_mb, results, served, upload_path

AT_ONCE, MOST_RATIO = 6, 1.5


def peak_mb(build: Path, body: bytes, count: int) -> float:
    with served(build, lib=(8, 1)) as server, ThreadPoolExecutor(count) as pool:
        paths = [upload_path("lib", sha(i + 1), sha(0)) for i in range(count)]
        list(pool.map(lambda path: Client(server).call(path, body), paths))
        return memory_mb(server, "VmHWM")


def compare(build: Path, rows: int) -> bool:
    body = encoded(results(rows, 100))
    one, several = (peak_mb(build, body, count) for count in (1, AT_ONCE))
    ratio = several / one
    print(
        f"{rows} rows, {len(body) / 1e6:.0f} MB: a peak of {one:.0f} MB alone and {several:.0f} MB "
        f"with {AT_ONCE} at once, a ratio of {ratio:.2f} ({judged(ratio, MOST_RATIO)})",
        flush=True,
    )
    return ratio <= MOST_RATIO


if __name__ == "__main__":
    # The second is near the limit of five million values.
    sys.exit(0 if all([compare(Path(sys.argv[1]), rows) for rows in (20000, 44000)]) else 1)
