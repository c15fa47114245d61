"""Standing in for pytest-codspeed, whose own measuring stays off."""
from __future__ import annotations

import os
import random
import time
from typing import Any, Callable

from .sampling import Sampler, Workload


def switch_off(args: list[str]) -> list[str]:
    """Gives pytest's arguments without pytest-codspeed's, each of which but one has a value."""
    os.environ.pop("CODSPEED_ENV", None)
    kept, rest = [], iter(args)
    for word in rest:
        if word.partition("=")[0] != "--codspeed" and not word.startswith("--codspeed-"):
            kept.append(word)
        elif word != "--codspeed" and "=" not in word:
            next(rest, None)
    return kept


class Fixture:
    """It has the methods of `codspeed_benchmark`. Like that, it fixes the seed of `random`, and
    switches the garbage collector off."""

    def __init__(self, measure: Callable[[Workload], Sampler]) -> None:
        self.measure = measure
        self.extra_info: dict[str, Any] = {}

    def run(self, work: Workload) -> Any:
        work.timer, work.disable_gc = time.perf_counter, True
        random.seed(0)
        return self.measure(work).result

    def __call__(self, target: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self.run(Workload(target, args, kwargs))

    def pedantic(
        self,
        target: Callable[..., Any],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        if rounds < 1 or iterations < 1 or (setup and iterations > 1):
            raise ValueError("pedantic needs a round and an iteration, and with setup only one")
        work = Workload(target, tuple(args), kwargs or {}, clean_up=teardown)
        work.batch, work.most_rounds, work.warm_up_rounds = iterations, rounds, warmup_rounds
        if setup:
            prepare = setup
            work.prepare = lambda: prepare(*work.args, **work.kwargs)
        return self.run(work)
