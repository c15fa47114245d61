"""A kernel whose configurations nearly tie. Each process adds its choice to the file $CHOICES."""
import json
import os
from pathlib import Path

import triton
import triton.language as tl

from amounts import ELEMENTS
from torch_work import seconds_of, values

__all__ = ["launch", "seconds_of"]


@triton.autotune([triton.Config({"BLOCK": size}) for size in (1024, 2048, 4096)], key=["count"])
@triton.jit
def add_one(pointer, count, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = places < count
    tl.store(pointer + places, tl.load(pointer + places, mask=inside) + 1, mask=inside)


def launch():
    add_one[lambda meta: (triton.cdiv(ELEMENTS, meta["BLOCK"]),)](values, ELEMENTS)


launch()
with open(os.environ["CHOICES"], "a") as log:
    record = {
        "side": Path.cwd().parent.name,
        "tuned": hasattr(add_one, "bench_time"),
        "choice": str(add_one.best_config),
        "times": list(add_one.configs_timings.values()),
    }
    print(json.dumps(record), file=log)
