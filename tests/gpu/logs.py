"""The folder of logs, and the one archive of it, which is never far behind."""
from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

PACK_EVERY_SECONDS = 20


def end_session(leader: subprocess.Popen[bytes]) -> None:
    """Its process group would not do: `timeout` and the runner give their children their own."""
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(entry.name)) == leader.pid:
                os.kill(int(entry.name), signal.SIGKILL)
    leader.wait()


class Logs:
    def __init__(self, folder: Path, archive: Path | None) -> None:
        self.folder = folder.resolve()
        self.archive = (archive or Path(f"{self.folder}.tar.gz")).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.transcript = open(self.folder / "transcript.log", "ab", buffering=0)
        self.pack()

    def write(self, output: bytes) -> None:
        self.transcript.write(output)
        with contextlib.suppress(OSError):  # The terminal may be gone, and the logs go on.
            os.write(sys.stdout.fileno(), output)

    def say(self, line: str) -> None:
        self.write(f"{line}\n".encode())

    def fresh_folder(self, check: str) -> Path:
        """One for each run of a check, so that a second try loses nothing of the first."""
        tries = (self.folder / f"{check}{f'-{n}' if n > 1 else ''}" for n in range(1, sys.maxsize))
        folder = next(path for path in tries if not path.exists())
        folder.mkdir()
        return folder

    def pack(self) -> None:
        """The archive is replaced in one step, so it is whole whenever we are killed."""
        partial = self.archive.with_name(f".{self.archive.name}.partial")
        with tarfile.open(partial, "w:gz", compresslevel=1) as archive:
            for path in sorted(set(self.folder.rglob("*")) - {partial, self.archive}):
                with contextlib.suppress(OSError):  # A running check may remove a file.
                    archive.add(path, self.folder.name / path.relative_to(self.folder), False)
        partial.replace(self.archive)
        self.packed_at = time.monotonic()

    def run(self, command: list[str | Path], seconds: float) -> int | None:
        """Streams the command's output, and gives its status; None if its time ran out."""
        deadline = time.monotonic() + seconds
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT, start_new_session=True)
        assert process.stdout
        try:
            while time.monotonic() < deadline:
                status = process.poll()  # Before reading, so that its last words are not missed.
                is_readable = select.select([process.stdout], [], [], 0.1)[0]
                if output := os.read(process.stdout.fileno(), 65536) if is_readable else b"":
                    self.write(output)
                elif status is not None:
                    return status
                if time.monotonic() - self.packed_at > PACK_EVERY_SECONDS:
                    self.pack()
            return None
        finally:
            end_session(process)
            process.stdout.close()
