"""The script that times PyTorch beside the suite. It is here since it needs PyTorch."""
import json
import sys
import types
from pathlib import Path

import pytest
import torch

import ours

sys.path.append(str(Path(__file__).resolve().parents[2] / "gpu/kernels"))
import goals  # noqa: E402
import pytorch_times  # noqa: E402


def row(group, **params):
    return {"name": f"{group}{params}", "group": group, "params": params}


@pytest.mark.parametrize("name, layout, parameters", [
    ("box_blur", "", ()), ("brightness", "f", (1.25,)), ("contrast", "f", (0.5,)),
    ("gamma", "2f", (1.25, 0.75)), ("gaussian_blur", "f", (1.625,)), ("grayscale_to_rgb", "", ()),
    ("horizontal_flip", "", ()), ("invert", "f", (1,)), ("resize", "", ()),
    ("vertical_flip", "", ()),
])
def test_an_equivalent_computes_what_the_suite_does(name, layout, parameters):
    images = ours.noise(2, 1, 12, 18)
    ours.assert_near(ours.Operation(name, layout)(images, [parameters] * 2),
                     pytorch_times.operations("cpu")[name](images), 1e-5)


def test_a_time_on_the_cpu_is_never_taken_for_a_gpus(tmp_path, capsys, monkeypatch):
    image = {"type": "f32", "shape": "2x16x24", "var_shape": "-1"}
    batch = {"batch": "2", "channels": "3", "size": "8x8"}
    matched = [row("variance", shape="3x4x2", dim="1"), row("copy", mebibytes="1"),
               row("invert", **batch, launch="stream"),
               row("gaussian", **image, sigma="1.2", border="reflect101"),
               row("pillow_resize", **image, direction="expand", filter="cubic"),
               row("pillow_resize", **image, direction="contract", filter="linear")]
    others = [row("invert", **batch, launch="graph"), row("clahe", **batch, launch="stream"),
              row("gaussian", **image, sigma="1.2", border="wrap")]
    path = tmp_path / "results.json"
    path.write_text(json.dumps({"benchmarks": matched + others}))

    pytorch_times.main(["cpu", str(path)])
    rows = json.loads(capsys.readouterr().out)["benchmarks"]
    assert [(one["name"], one["device"], one["instrument"]) for one in rows] == [
        (one["name"], "cpu", "wall_time") for one in matched]
    with pytest.raises(ValueError, match="has no GPU time"):
        goals.table([], rows)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="3"):
        pytorch_times.main(["gpu", str(path)])


def test_a_gpu_sample_is_repeated_until_all_was_queued_behind_the_spinner(monkeypatch):
    calls, began_early = [], [True, False, True, True, True]
    event = types.SimpleNamespace(record=lambda: calls.append("record"),
                                  query=lambda: began_early.pop(0), elapsed_time=lambda _: 0.5)
    properties = types.SimpleNamespace(L2_cache_size=8)
    for name, stand_in in {"Event": lambda enable_timing: event,
                           "get_device_properties": lambda _: properties,
                           "synchronize": lambda: calls.append("wait"),
                           "_sleep": lambda _: calls.append("spin")}.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    arguments = (lambda _: calls.append("work"), [torch.ones(1)] * 2)
    assert pytorch_times.gpu_sample_ns(*arguments) == 250_000
    assert calls == "wait spin record work work record wait".split() * 2
    with pytest.raises(RuntimeError, match="launch delays"):
        pytorch_times.gpu_sample_ns(*arguments)


def test_short_work_is_batched_as_in_the_harness():
    batches = []

    def sample_ns(_, inputs):
        batches.append(len({values.data_ptr() for values in inputs}))
        return 4000 + 4000 / len(inputs)

    assert pytorch_times.median_ns(sample_ns, torch.neg, torch.ones(4)) == 4000 + 4000 / 9
    assert batches[:5] == [1, 1, 1, 5, 9]
