"""Times the same requests with 100,000 stored results and with 10 million, for docs/evidence.md.

Usage: growth.py BUILD
"""
import json
import statistics
import sys
from pathlib import Path

from support import Server
from traffic import Client, judged, served

GROWTH, TURNS, MOST_RATIO = 100, 41, 1.5
# Ten runs for eight commits: 40,000 results and 60,000 at first.
WIDE, LONG = (32, 1000), (600, 80)
HISTORY = "/projects/long/history?benchmark=kernel0%5Bsize%3D7%5D"
# Each with the list in its reply, and the length that this must have.
TARGETS = {
    "report of an upload": ("/projects/wide/compare?head=main", "benchmarks", 1000),
    "report of a paired job": ("/projects/wide/pulls/{pull}", "benchmarks", 1000),
    "500-point history": (f"{HISTORY}&limit=500", "points", 500),
}
OTHERS = [
    "/projects/long/history?benchmark=recent",
    "/projects/long/history?benchmark=retired",
    "/projects/long/history/sources?benchmark=recent",
    "/projects/long/history/sources?benchmark=kernel0%5Bsize%3D7%5D",
    "/projects/long/benchmarks",
    "/projects/long/trends",
    "/projects/long/change-points",
    "/projects/long/verdicts",
    "/projects/long/pulls",
    "/projects/long/refs",
    "/projects/long/jobs",
    "/projects/long/jobs?state=failed",
    "/projects/long/jobs?pull=1",
    "/projects/long/queue",
    "/projects/long/evidence?head=main",
    "/projects/wide/verdicts",
    "/projects/wide/benchmarks",
    "/projects/wide/trends",
    "/projects/wide/change-points",
    "/projects",
    "/jobs",
]


class Side:
    def __init__(self, server: Server):
        self.client = Client(server)
        self.pull = json.loads(self.client.call("/projects/wide/pulls"))["pulls"][0]["number"]

    def seconds(self, path: str) -> float:
        return self.client.seconds(path.format(pull=self.pull))

    def length(self, path: str, key: str) -> int:
        return len(json.loads(self.client.call(path.format(pull=self.pull)))[key])


def compare(sides: list[Side], title: str, path: str) -> float:
    turns = [[side.seconds(path) for side in sides] for _ in range(TURNS)]
    small, large = (1000 * statistics.median(times) for times in zip(*turns))
    print(f"{title:64} {small:7.2f} ms {large:7.2f} ms  x{large / small:.2f}", end="")
    return large / small


def measure(servers: list[Server]) -> bool:
    for server in servers:
        print(f"The database has {(server.data / 'kernelpace.db').stat().st_size / 1e6:.0f} MB")
    sides, met = [Side(server) for server in servers], True
    for title, (path, key, length) in TARGETS.items():
        assert [side.length(path, key) for side in sides] == [length, length], title
        ratio = compare(sides, title, path)
        print(f"  {judged(ratio, MOST_RATIO)}", flush=True)
        met &= ratio <= MOST_RATIO
    for path in OTHERS:
        compare(sides, path, path)
        print(flush=True)
    return met


def main(build: Path) -> bool:
    wide, long = ((GROWTH * commits, benchmarks) for commits, benchmarks in (WIDE, LONG))
    with served(build, wide=wide, long=long) as large, served(build, wide=WIDE, long=LONG) as small:
        return measure([small, large])


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
