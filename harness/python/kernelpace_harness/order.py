"""What the runner wants of a process. runner/tools/python_harness.c writes it."""
from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from .protocol import Benchmark

ORDER = "KERNELPACE_ORDER"  # The variable that has the file's path.


@dataclass
class Order:
    checkout: str
    scratch: Path  # It lasts for the job, and is the side's own.
    folder: Path  # It was empty when the command started.
    journal: str | None  # With none, the process serves the runner by the protocol.
    only_list: bool
    watched: bool  # Nothing is timed. The runner looks at what a few calls have the GPU do.
    profiled: bool  # And it wants to know in which functions their time goes.
    instruments: list[str]
    wanted: dict[str, Benchmark]  # With none, all are.
    batches: dict[str, int]  # The other side's; 0 if that is not known.

    @staticmethod
    def read(path: str) -> Order:
        given = json.loads(Path(path).read_text(encoding="utf-8"))
        rows = {row["name"]: row for row in given["wanted"]}
        return Order(
            given["checkout"],
            Path(given["scratch"]),
            Path(path).parent,
            given["journal"],
            given["only_list"],
            given["watched"],
            given["profiled"],
            given["instruments"],
            {name: Benchmark(name, row["group"], row["params"]) for name, row in rows.items()},
            {name: row["batch"] for name, row in rows.items()},
        )

    def wants(self, name: str) -> bool:
        return not self.wanted or name in self.wanted
