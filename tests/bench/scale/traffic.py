"""What the scale benchmarks share. They need tests/e2e on their path."""
import contextlib
import http.client
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator, Optional

from support import PATIENCE_S, Server

TESTBED = "NVIDIA H100 80GB HBM3"


@contextlib.contextmanager
def served(build: Path, **projects: tuple[int, int]) -> Iterator[Server]:
    """Each project is given as its commits and benchmarks; years.h describes its past.
    The folder is under `build`, since /tmp may be in memory."""
    with tempfile.TemporaryDirectory(prefix="scale-", dir=build) as scratch:
        database = Path(scratch) / "data" / "kernelpace.db"
        database.parent.mkdir()
        for name, size in projects.items():
            fill = build / "tests/bench/scale/bench_fill"
            subprocess.run([fill, database, name, *map(str, size)], check=True)
        server = Server(Path(scratch), program=build / "kernelpace")
        try:
            yield server
        finally:
            server.stop()


class Client:
    """One connection, kept alive."""

    def __init__(self, server: Server, token: Optional[str] = None):
        self.link = http.client.HTTPConnection(server.url[len("http://"):], timeout=PATIENCE_S)
        self.headers = {"Authorization": f"Bearer {token or server.admin}"}

    def call(self, path: str, body: Optional[bytes] = None) -> bytes:
        """A POST if there is a body. Any reply but a 2xx is an error."""
        self.link.request("GET" if body is None else "POST", f"/api/v1{path}", body, self.headers)
        reply = self.link.getresponse()
        text = reply.read()
        if reply.status // 100 != 2:
            raise RuntimeError(f"{path}: {reply.status} {text[:200]!r}")
        return text

    def seconds(self, path: str, body: Optional[bytes] = None) -> float:
        start = time.perf_counter()
        self.call(path, body)
        return time.perf_counter() - start


def results(rows: int, samples: int) -> dict:
    """Of the benchmarks in years.c. Times have the seven digits that a float32 holds."""
    noise = random.Random(1)

    def row(index: int) -> dict:
        times = [round(noise.gauss(10000, 100), 2) for _ in range(samples or 1)]
        return {
            "name": f"kernel{index // 10}[size={index % 10}]",
            "group": f"kernel{index // 10}",
            "params": {"size": str(index % 10)},
            "instrument": "gpu_time",
            "device": "gpu",
            "unit": "ns",
            **({"samples": times} if samples else {"value": times[0]}),
            "metrics": {"bytes": 4147200, "max_error": 0},
            "output_hash": "9f2c41d07be3a655",
        }

    benchmarks = [row(index) for index in range(rows)]
    return {"kernelpace": 1, "environment": {"gpu.name": TESTBED}, "benchmarks": benchmarks}


def encoded(value: dict) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def tip_of(client: Client, project: str) -> str:
    return json.loads(client.call(f"/projects/{project}/refs?prefix=main"))["refs"]["main"]


def upload_path(project: str, commit: str, parent: str) -> str:
    return f"/projects/{project}/runs?commit={commit}&parent={parent}&branch=main&file=results.json"


def judged(figure: float, most: float) -> str:
    return f"{'meets' if figure <= most else 'MISSES'} {most:g}"


def memory_mb(server: Server, field: str) -> float:
    """VmRSS is what is resident now, and VmHWM the most that has been."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6
