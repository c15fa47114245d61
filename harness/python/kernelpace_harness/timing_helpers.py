"""The timing helpers that scripts call: what each is asked to time, and what it gives back."""
from __future__ import annotations

import contextlib
import functools
import inspect
import sys
import textwrap
from dataclasses import dataclass, field
from typing import Any, Callable, ContextManager, Iterator

from .imports import ImportWatcher
from .names import label_of
from .sampling import Skipped

# How many times a helper seems to have measured, where it gives them all.
REPEATS = 10
Arguments = dict[str, Any]


@dataclass
class Call:
    """One call of a helper."""

    label: str
    answer: Callable[[float], Any]  # What the helper would give for that many milliseconds.
    function: Callable[..., Any]
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    context: ContextManager[Any] = field(default_factory=contextlib.nullcontext)


def of_triton(given: Arguments) -> Call:
    function, tensors, quantiles = given["fn"], given.get("grad_to_none"), given.get("quantiles")

    def without_gradients() -> Any:
        for tensor in tensors or ():
            tensor.grad = None
        return function()

    def answer(ms: float) -> float | list[float]:
        if quantiles is not None:
            return ms if len(quantiles) == 1 else [ms] * len(quantiles)
        return [ms] * REPEATS if given.get("return_mode") == "all" else ms

    if tensors is not None:
        tensors = list(tensors)
    return Call(label_of(function), answer, without_gradients if tensors else function)


def of_flashinfer(given: Arguments) -> Call:
    repeats = given.get("repeat_iters") or REPEATS
    args, kwargs = tuple(given.get("input_args") or ()), given.get("input_kwargs") or {}
    return Call(label_of(given["fn"]), lambda ms: [ms] * repeats, given["fn"], args, kwargs)


def of_cupy(given: Arguments) -> Call:
    label, devices = given["name"] or label_of(given["func"]), given["devices"] or (0,)

    def answer(ms: float) -> Any:
        shape = 1 + len(devices), given["n_repeat"]
        seconds = sys.modules["numpy"].full(shape, ms / 1e3)
        return sys.modules["cupyx.profiler._time"]._PerfCaseResult(label, seconds, devices)

    return Call(label, answer, given["func"], given["args"], given["kwargs"])


class Statement:
    """A Timer's statement as a function. Its set-up runs before the first call, and they share
    their local variables, as under timeit."""

    def __init__(self, timer: Any) -> None:
        self.timer = timer
        self.steps: Iterator[None] = iter(())

    def start(self) -> None:
        task = self.timer._task_spec
        if self.timer._language.name != "PYTHON":
            raise Skipped("its statement is not Python")
        setup, statement = textwrap.indent(task.setup, " "), textwrap.indent(task.stmt, "  ")
        made: dict[str, Any] = {}
        source = f"def steps():\n{setup}\n while True:\n{statement}\n  yield"
        exec(source, self.timer._timer.inner.__globals__, made)
        self.steps = made["steps"]()
        next(self.steps)

    def __call__(self) -> None:
        try:
            return next(self.steps)
        except StopIteration:  # It has not started, or it has raised.
            pass
        self.start()


def of_torch(given: Arguments) -> Call:
    common, task = sys.modules["torch.utils.benchmark.utils.common"], given["self"]._task_spec
    number, repeats = given.get("number", 1), 1 if "number" in given else REPEATS

    def answer(ms: float) -> Any:
        seconds = [number * ms / 1e3] * repeats
        return common.Measurement(number_per_run=number, raw_times=seconds, task_spec=task)

    parts = [task.label or task.stmt, task.sub_label, task.description, task.env]
    parts.append(f"{task.num_threads} threads" if task.num_threads != 1 else None)
    label = ", ".join(str(part) for part in parts if part)
    threads = common.set_torch_threads(task.num_threads)
    return Call(label, answer, Statement(given["self"]), context=threads)


# By the module that defines them.
HELPERS: dict[str, tuple[str, Callable[[Arguments], Call]]] = {
    "triton.testing": ("do_bench do_bench_cudagraph", of_triton),
    "helion.autotuner.benchmarking": ("do_bench do_bench_generic", of_triton),
    "flashinfer.testing.utils": (
        "bench_gpu_time bench_gpu_time_with_cuda_event bench_gpu_time_with_cudagraph "
        "bench_gpu_time_with_cupti",
        of_flashinfer,
    ),
    "torch.utils.benchmark.utils.timer": (
        "Timer.timeit Timer.blocked_autorange Timer.adaptive_autorange",
        of_torch,
    ),
    "cupyx.profiler._time": ("benchmark", of_cupy),
    "cupyx.time": ("repeat", of_cupy),
}


def replace_helpers(is_benchmark: Callable[[], bool], take: Callable[[Call], Any]) -> None:
    """From now on `take` answers each call of a helper for which `is_benchmark` holds. A helper is
    replaced as its module loads, before anything can import it by name."""

    def stand_in(helper: Any, read: Callable[[Arguments], Call]) -> Any:
        @functools.wraps(helper)
        def replaced(*args: Any, **kwargs: Any) -> Any:
            if not is_benchmark():
                return helper(*args, **kwargs)
            given = inspect.signature(helper).bind(*args, **kwargs)
            given.apply_defaults()
            return take(read(given.arguments))

        return replaced

    def replace_in(names: str, read: Callable[[Arguments], Call], module: Any) -> None:
        for class_name, _, name in (path.rpartition(".") for path in names.split()):
            owner = getattr(module, class_name) if class_name else module
            if hasattr(owner, name):
                setattr(owner, name, stand_in(getattr(owner, name), read))

    for module_name, (names, read) in HELPERS.items():
        ImportWatcher(module_name, functools.partial(replace_in, names, read)).start()
