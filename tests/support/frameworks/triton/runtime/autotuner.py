import json
import os
import random
from pathlib import Path

from triton import testing


class Config:
    pre_hook = None

    def __init__(self, kwargs):
        self.kwargs = kwargs

    def __str__(self):
        return ", ".join(f"{name}: {value}" for name, value in self.kwargs.items())


class Autotuner:
    """All configurations are as fast, so noise chooses."""

    def __init__(self, fn, configs):
        self.fn, self.configs, self.cache = fn, configs, {}

    def choose(self, key, times):
        self.configs_timings = dict(zip(self.configs, times))
        self.cache[key] = min(self.configs, key=self.configs_timings.get)

    def check_disk_cache(self, tuning_key, configs, bench_fn):
        folder = Path(os.environ["TRITON_CACHE_DIR"], f"{self.fn.cache_key}-{tuning_key[0]}")
        path = folder / f"{self.fn.__name__}.autotune.json"
        if path.exists():
            self.choose(tuning_key, json.loads(path.read_text()))
            return True
        bench_fn()
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(list(self.configs_timings.values())))
        return False

    def run(self, *args):
        key = (args[-1],)

        def benchmark():
            self.bench_time = testing.do_bench(lambda: self.fn.run(*args))
            self.choose(key, [[random.random()] * 3 for _ in self.configs])

        if key not in self.cache and os.environ.get("TRITON_CACHE_AUTOTUNING") == "1":
            self.check_disk_cache(key, self.configs, benchmark)
        elif key not in self.cache:
            benchmark()
        self.best_config = self.cache[key]
        self.fn.run(*args)

    def __getitem__(self, grid):
        return self.run
