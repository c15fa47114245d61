"""Times the overview and a report's first page for a usual project and a broad one.

Usage: breadth.py BUILD
"""
import statistics
import sys
import time
from pathlib import Path

from support import Server, sha
from traffic import Client, encoded, results, served, upload_path

# Benchmarks and testbeds.
SIZES = {"usual": (1000, 3), "broad": (10000, 30)}
COMMITS, TURNS = 5, 21
PAGES = [
    "verdicts?limit=5",
    "compare?head=main&limit=50",
    "trends?since=365d&limit=6",
    "change-points?since=365d&limit=5",
]


def upload(client: Client, project: str, commit: int) -> None:
    benchmarks, testbeds = SIZES[project]
    body = encoded(results(benchmarks, 0))
    for testbed in range(testbeds):
        path = upload_path(project, sha(commit), sha(commit - 1))
        client.call(f"{path}&testbed=card{testbed}&time={commit * 3600}", body)


def show(client: Client, title: str, turns: int) -> None:
    print(title)
    for page in PAGES:
        usual, broad = (
            1000 * statistics.median(client.seconds(f"/projects/{p}/{page}") for _ in range(turns))
            for p in SIZES
        )
        print(f"  {page:36} {usual:8.1f} ms {broad:8.1f} ms  x{broad / usual:.1f}", flush=True)


def wait_until_idle(server: Server) -> None:
    """Prints how long the server went on judging ahead, and then writes something else."""

    def ticks() -> int:
        fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return int(fields[11]) + int(fields[12])

    start = last_busy = time.monotonic()
    # It rests for as long as it has worked.
    while time.monotonic() - last_busy < 3 + (last_busy - start):
        before = ticks()
        time.sleep(0.25)
        if ticks() - before > 5:
            last_busy = time.monotonic()
    print(f"The server was busy for {last_busy - start:.1f} s more")
    # After any write the server checks each kept answer again, as it must on a server in use.
    server.add_project(f"other{time.monotonic_ns()}")


def main(build: Path) -> None:
    with served(build) as server:
        client = Client(server)
        for project in SIZES:
            server.add_project(project)
            for commit in range(1, COMMITS + 1):
                upload(client, project, commit)
        wait_until_idle(server)
        show(Client(server), "The first time", 1)
        for waits in (True, False):
            client = Client(server)
            for project in SIZES:
                upload(client, project, COMMITS + 2 - waits)
            if waits:
                wait_until_idle(server)
            show(Client(server), f"After another commit, {'later' if waits else 'at once'}", 1)
        show(Client(server), "Again", TURNS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
