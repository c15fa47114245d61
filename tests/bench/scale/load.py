"""Runners, readers, uploads and webhooks at once, for docs/evidence.md.

Usage: load.py BUILD [SECONDS]
"""
import itertools
import json
import statistics
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Callable, Iterator

from support import Server, pull_event, sha
from traffic import (
    TESTBED, Client, encoded, judged, memory_mb, results, served, tip_of, upload_path,
)

RUNNERS, READERS, ROWS, SECONDS = 50, 32, 1000, 90
WEBHOOK_EVERY_S, POLL_S = 0.5, 5
MOST_WEBHOOK_S, MOST_MB, MOST_RISE = 1, 200, 1.1
PAGES = [
    "compare?head=main",
    "history?benchmark=kernel0%5Bsize%3D7%5D",
    "pulls/5",
    "benchmarks",
    "trends",
    "verdicts",
    "jobs",
    "change-points",
]


class Load:
    """Each kind of client is a generator, which yields the name of each thing that it has done."""

    def __init__(self, server: Server):
        self.server, self.ending = server, threading.Event()
        self.file = encoded(results(ROWS, 100))
        self.done: list[str] = []
        self.errors: list[str] = []
        self.webhooks_s: list[float] = []

    def reader(self, number: int) -> Iterator[str]:
        client = Client(self.server)
        for turn in itertools.count(number):
            client.call(f"/projects/lib/{PAGES[turn % len(PAGES)]}")
            yield "pages read"

    def uploader(self, _: int) -> Iterator[str]:
        client = Client(self.server)
        parent = tip_of(client, "lib")
        for turn in itertools.count():
            client.call(upload_path("lib", sha(turn), parent), self.file)
            parent = sha(turn)
            yield "uploads"

    def forge(self, _: int) -> Iterator[str]:
        """Each pull request is a job, which wakes every runner."""
        for number in itertools.count(1000):
            event, start = pull_event(sha(0), sha(-number), number=number), time.perf_counter()
            reply = self.server.deliver("pull_request", event, secret="secret")
            self.webhooks_s.append(time.perf_counter() - start)
            assert reply.status == 202, reply.text
            time.sleep(WEBHOOK_EVERY_S)
            yield "webhooks"

    def runner(self, number: int) -> Iterator[str]:
        client = Client(self.server, self.server.token("runner"))
        claim = encoded({"runner": f"gpu{number}", "testbed": TESTBED, "wait_s": POLL_S})
        while True:
            lease = client.call("/jobs/claim", claim)
            if lease:
                self.finish(client, json.loads(lease))
            yield "jobs" if lease else "polls"

    def finish(self, client: Client, lease: dict) -> None:
        base, head = (
            b'{"commit":"%s","results":%s}' % (lease[side].encode(), self.file)
            for side in ("base", "head")
        )
        body = b'{"testbed":"%s","base":%s,"head":%s}' % (TESTBED.encode(), base, head)
        client.call(f"/jobs/{lease['id']}/finish?attempt={lease['attempt']}", body)

    def play(self, client: Callable[[int], Iterator[str]], number: int) -> None:
        try:
            for what in client(number):
                self.done.append(what)
                if self.ending.is_set():
                    return
        except Exception as error:
            self.errors.append(f"{client.__name__}: {error!r}")

    def run(self, seconds: float) -> list[tuple[float, float]]:
        """Gives the memory and the size of the write-ahead log, ten times a second."""
        cast = {self.runner: RUNNERS, self.reader: READERS, self.uploader: 1, self.forge: 1}
        threads = [
            threading.Thread(target=self.play, args=(client, number))
            for client, count in cast.items()
            for number in range(count)
        ]
        for thread in threads:
            thread.start()
        readings, end = [], time.monotonic() + seconds
        try:
            while time.monotonic() < end:
                log_mb = (self.server.data / "kernelpace.db-wal").stat().st_size / 1e6
                readings.append((memory_mb(self.server, "VmRSS"), log_mb))
                time.sleep(0.1)
        finally:
            self.ending.set()
        for thread in threads:
            thread.join()
        return readings


def main(build: Path, seconds: float) -> bool:
    with served(build, lib=(104, ROWS)) as server:
        load = Load(server)
        resident_mb, log_mb = zip(*load.run(seconds))
        peak_mb = memory_mb(server, "VmHWM")
    third, slowest_s = len(resident_mb) // 3, max(load.webhooks_s)
    thirds = [statistics.median(resident_mb[i * third:(i + 1) * third]) for i in range(3)]
    rise = thirds[2] / thirds[1]
    print(f"In {seconds:g} s:", ", ".join(f"{n} {what}" for what, n in Counter(load.done).items()))
    print(f"Errors: {len(load.errors)}", *load.errors[:5], sep="\n  ")
    print(
        f"Webhooks: a median of {statistics.median(load.webhooks_s):.3f} s, the slowest "
        f"{slowest_s:.3f} s ({judged(slowest_s, MOST_WEBHOOK_S)})\n"
        f"Memory: a peak of {peak_mb:.0f} MB ({judged(peak_mb, MOST_MB)}); in each third a median "
        f"of {', '.join(f'{mb:.0f}' for mb in thirds)} MB, the last {rise:.2f} times the middle "
        f"({judged(rise, MOST_RISE)})\n"
        f"The write-ahead log: at most {max(log_mb):.0f} MB"
    )
    met = slowest_s <= MOST_WEBHOOK_S and peak_mb <= MOST_MB and rise <= MOST_RISE
    return met and not load.errors


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else SECONDS) else 1)
