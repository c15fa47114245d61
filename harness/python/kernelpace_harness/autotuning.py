"""Triton's autotuning choices."""
from __future__ import annotations

import copy
import sys
from typing import Any, Callable


def without_line_numbers(kernel: Any) -> Any:
    """A copy of a Triton kernel whose hash stays the same when it, or a function that it calls,
    moves within its file."""
    owner: Any = next(base for base in type(kernel).__mro__ if "cache_key" in vars(base))
    usual_key = vars(owner)["cache_key"]
    copies: dict[int, Any] = {}

    def key_of_copy(function: Any) -> Any:
        if id(function) not in copies:
            moved = copies[id(function)] = copy.copy(function)
            moved.hash, moved.starting_line_number = None, 0
        return usual_key.fget(copies[id(function)])

    # Hashing the original collects its callees' constants, which then enter the copy's hash.
    usual_key.fget(kernel)
    owner.cache_key = property(key_of_copy)
    try:
        key_of_copy(kernel)
    finally:
        owner.cache_key = usual_key
    return copies[id(kernel)]


class TritonChoices:
    """Has Triton store each choice of its autotuner under a name that is the same on both sides for
    the same kernel, so that runner/measure/tuning.c can share it. Notes the choices in use."""

    def __init__(self) -> None:
        self.used: dict[str, str] = {}

    def watch(self, module: Any) -> None:
        check_disk_cache: Any = getattr(module.Autotuner, "check_disk_cache", None)
        if not check_disk_cache:
            return

        def watched(tuner: Any, key: Any, configs: list[Any], tune: Callable[[], None]) -> Any:
            wrapped = kernel = tuner.fn
            while not isinstance(kernel, sys.modules["triton.runtime.jit"].JITFunction):
                kernel = kernel.fn

            def tune_the_original() -> None:
                tuner.fn = wrapped
                tune()

            tuner.fn = without_line_numbers(kernel)
            try:
                was_stored = check_disk_cache(tuner, key, configs, tune_the_original)
            finally:
                tuner.fn = wrapped
            lasts = key and not any(config.pre_hook for config in configs)
            if lasts:
                name = f"{kernel.__module__}.{kernel.__name__}({', '.join(map(str, key))})"
                self.used[f"tuning.{name[:200]}"] = str(tuner.cache[key])
            return was_stored

        module.Autotuner.check_disk_cache = watched
