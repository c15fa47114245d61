"""Times a 1,000-row upload against cJSON's parse plus a bare insert, for docs/evidence.md.

Usage: upload.py BUILD
"""
import sys
from pathlib import Path
from subprocess import PIPE, Popen

from support import Server, sha
from traffic import Client, encoded, judged, results, served, tip_of, upload_path

ROWS, TURNS, WARM_UP, MOST_RATIO = 1000, 200, 5, 2
ANCESTORS = 1200  # More than the server ever walks.


def compare(build: Path, server: Server, samples: int) -> float:
    """By the sums, as a median would leave out the checkpoints."""
    body, client = encoded(results(ROWS, samples)), Client(server)
    file = server.data.parent / f"{samples}.json"
    file.write_bytes(body)
    command = [build / "tests/bench/scale/bench_bare_upload", file.with_suffix(".db"), file]
    turns, parent = [], tip_of(client, "lib")
    with Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0) as bare:
        for turn in range(WARM_UP + TURNS):
            commit = sha(1000 * samples + turn)
            ours = client.seconds(upload_path("lib", commit, parent), body)
            bare.stdin.write(b"\n")
            turns.append((ours, float(bare.stdout.readline())))
            parent = commit
    ours, floor = (1000 * sum(times) / TURNS for times in zip(*turns[WARM_UP:]))
    print(
        f"{ROWS} rows of {samples} samples, {len(body) / 1e6:.2f} MB: {ours:.1f} ms against "
        f"{floor:.1f} ms, a ratio of {ours / floor:.2f} ({judged(ours / floor, MOST_RATIO)})",
        flush=True,
    )
    return ours / floor


def main(build: Path) -> bool:
    with served(build, lib=(ANCESTORS, 10)) as server:
        return max(compare(build, server, samples) for samples in (100, 10, 0)) <= MOST_RATIO


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
