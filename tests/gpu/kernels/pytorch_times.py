"""Times PyTorch on those benchmarks of a result file that it has an equivalent for.

Usage: pytorch_times.py gpu|cpu RESULT_FILE     (prints a result file)

A GPU is timed as the harness does it: a cold L2 cache, events behind a spinning kernel, and short
work in batches on copies of the input. Exit status 3: no PyTorch, or no GPU for it.
"""
from __future__ import annotations

import json
import math
import statistics
import sys
import time
from typing import Any, Callable, Optional

try:
    import torch
    from torch.nn import functional
except ImportError:
    print("PyTorch is not installed", file=sys.stderr)
    sys.exit(3)

Row = dict[str, Any]
Call = Callable[[torch.Tensor], torch.Tensor]
SAMPLES = 21
ENOUGH_NS, MOST_ITERATIONS, COPIES_BYTES = 40e3, 16, 512 << 20


def blurred(images: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
    """Separably, with the border that OpenCV calls reflect101."""
    planes = functional.pad(images.flatten(0, 1)[:, None], [len(taps) // 2] * 4, mode="reflect")
    planes = functional.conv2d(planes, taps.view(1, 1, 1, -1))
    return functional.conv2d(planes, taps.view(1, 1, -1, 1)).view_as(images)


def gaussian(sigma: float, radius: int, device: str) -> Call:
    taps = torch.softmax(-0.5 * (torch.arange(-radius, radius + 1, device=device) / sigma) ** 2, 0)
    return lambda images: blurred(images, taps)


def resizing(scale: float, mode: str, **options: bool) -> Call:
    return lambda images: functional.interpolate(images, scale_factor=scale, mode=mode, **options)


def operations(device: str) -> dict[str, Call]:
    """As one would write them in plain PyTorch, with one set of parameters for a whole batch."""
    return {
        "box_blur": lambda x: functional.avg_pool2d(functional.pad(x, [1] * 4, "reflect"), 3, 1),
        "brightness": lambda x: (x + 0.25).clamp_(0, 1),
        "contrast": lambda x: (x * 0.5).clamp_(0, 1),
        "gamma": lambda x: x.pow(1.25).mul_(0.75).clamp_(0, 1),
        "gaussian_blur": gaussian(1.625, 1, device),
        "grayscale_to_rgb": lambda x: x.repeat(1, 3, 1, 1),
        "horizontal_flip": lambda x: x.flip(-1),
        "invert": lambda x: 1 - x,
        "resize": resizing(0.5, "bilinear", align_corners=True),
        "vertical_flip": lambda x: x.flip(-2),
    }


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.split("x")]


def equivalent(row: Row, device: str) -> Optional[tuple[list[int], Call]]:
    """The input's shape, and what to do with it."""
    group, params = row["group"], row["params"]
    if group == "variance":
        dim = int(params["dim"])
        return sizes(params["shape"]), lambda values: torch.var(values, dim)
    if group == "copy":
        return [int(params["mebibytes"]) << 18], torch.clone
    if group in operations(device) and params.get("launch") != "graph":
        shape = [int(params["batch"]), int(params["channels"]), *sizes(params["size"])]
        return shape, operations(device)[group]
    if (params.get("type"), params.get("var_shape")) != ("f32", "-1"):
        return None
    count, height, width = sizes(params["shape"])
    if params.get("border") == "reflect101":
        sigma = float(params["sigma"])
        return [count, 1, height, width], gaussian(sigma, round(8 * sigma + 1) // 2, device)
    if params.get("filter") in ("linear", "cubic"):
        scale = 2 if params["direction"] == "expand" else 0.5
        return [count, 1, height, width], resizing(scale, f"bi{params['filter']}", antialias=True)
    return None


def cpu_sample_ns(call: Call, inputs: list[torch.Tensor]) -> float:
    began_ns = time.perf_counter_ns()
    for values in inputs:
        call(values)
    return (time.perf_counter_ns() - began_ns) / len(inputs)


def gpu_sample_ns(call: Call, inputs: list[torch.Tensor]) -> float:
    cache_bytes = getattr(torch.cuda.get_device_properties(0), "L2_cache_size", 128 << 20)
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    for spin_cycles in (2_000_000, 20_000_000, 200_000_000):
        # Writing the second half evicts the first, and reading that again leaves no line dirty.
        filler = torch.zeros(2 * cache_bytes // 4, dtype=torch.float32, device=inputs[0].device)
        filler[:len(filler) // 2].sum()
        torch.cuda.synchronize()
        torch.cuda._sleep(spin_cycles)
        start.record()
        outputs = [call(values) for values in inputs]  # Kept, so that each has its own memory.
        stop.record()
        queued_in_time = not start.query()
        torch.cuda.synchronize()
        del outputs
        if queued_in_time:
            return start.elapsed_time(stop) * 1e6 / len(inputs)
    raise RuntimeError("the GPU began before all was queued, so launch delays would be timed")


def median_ns(sample_ns: Callable[..., float], call: Call, values: torch.Tensor) -> float:
    copy_bytes = values.element_size() * (values.numel() + call(values).numel())
    fastest_ns = max(min(sample_ns(call, [values]) for _ in range(3)), 1)
    inputs = [values]
    # A batch shares the events' cost, and so may turn out too short and grow again.
    while len(inputs) < (wish := min(math.ceil(ENOUGH_NS / fastest_ns), MOST_ITERATIONS,
                                     COPIES_BYTES // copy_bytes + 1)):
        inputs += [values.clone() for _ in range(wish - len(inputs))]
        fastest_ns = max(min(fastest_ns, sample_ns(call, inputs)), 1)
    return statistics.median(sample_ns(call, inputs) for _ in range(SAMPLES))


def timed(rows: list[Row], on_gpu: bool) -> list[Row]:
    device, sample_ns = ("cuda", gpu_sample_ns) if on_gpu else ("cpu", cpu_sample_ns)
    results = []
    for row in rows:
        if not (found := equivalent(row, device)):
            continue
        shape, call = found
        values = torch.rand(shape, device=device)
        if row["group"] == "variance":
            values = 9999 + 2 * values
        results.append({"name": row["name"], "status": "ok", "unit": "ns", "better": "lower",
                        "device": "gpu" if on_gpu else "cpu",
                        "instrument": "gpu_time" if on_gpu else "wall_time",
                        "value": median_ns(sample_ns, call, values)})
    return results


def main(arguments: list[str]) -> None:
    if len(arguments) != 2 or arguments[0] not in ("gpu", "cpu"):
        sys.exit("usage: pytorch_times.py gpu|cpu RESULT_FILE")
    on_gpu = arguments[0] == "gpu"
    if on_gpu and not torch.cuda.is_available():
        print(f"PyTorch {torch.__version__} finds no GPU", file=sys.stderr)
        sys.exit(3)
    torch.backends.cudnn.allow_tf32 = False  # The suite's floats have all their bits.
    with open(arguments[1], encoding="utf-8") as file:
        rows = timed(json.load(file)["benchmarks"], on_gpu)
    json.dump({"kernelpace": 1, "environment": {"lib.torch": torch.__version__},
               "benchmarks": rows}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1:])
