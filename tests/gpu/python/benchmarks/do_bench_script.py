"""A script as Triton's users write them, which knows nothing of kernelpace. It prints its times.
check_script.py writes amounts.py."""
import json

from triton.testing import do_bench

import triton_work
from amounts import LAUNCHES


def bench(name):
    def work():
        for _ in range(LAUNCHES[name]):
            triton_work.launch()

    median_ms, _, _ = do_bench(work, quantiles=[0.5, 0.2, 0.8])
    return median_ms


print(json.dumps({name: bench(name) for name in LAUNCHES}))
