"""The suite's executable on a CPU."""
import collections
import json
import os
import subprocess

import pytest

from launches import check_launches

SUITE = os.environ["KERNELS_EXECUTABLE"]
OPERATIONS = """affine auto_contrast box_blur brightness center_crop channel_shuffle clahe contrast
    crop denormalize elastic_transform equalize erasing fisheye gamma gaussian_blur
    gaussian_illumination gaussian_noise grayscale grayscale_to_rgb horizontal_flip hue invert
    linear_corner_illumination linear_illumination median_blur motion_blur normalize pad_to
    perspective planckian_jitter plasma_brightness plasma_contrast plasma_shadow posterize rain
    resize resized_crop rgb_shift rotation salt_and_pepper_noise saturation sharpness shear snow
    solarize thin_plate_spline translate vertical_flip""".split()
ONE_KIND_OF_IMAGE = """grayscale grayscale_to_rgb hue planckian_jitter rgb_shift saturation
    snow""".split()


def run(*command, **variables):
    environment = dict(os.environ, CUDA_VISIBLE_DEVICES="", **variables)
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def checked_rows(pattern, seed="1"):
    done = run(SUITE, "--json", "--filter", pattern, KERNELPACE_VERIFY="1", KERNELPACE_SEED=seed)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["benchmarks"]


def test_lists_every_combination():
    names = run(SUITE, "--list").stdout.splitlines()
    groups = collections.Counter(name.split("[")[0] for name in names)
    assert groups == {"gaussian": 30, "pillow_resize": 60, "variance": 10, "copy": 1,
                      **{name: 2 if name in ONE_KIND_OF_IMAGE else 4 for name in OPERATIONS}}
    assert len(OPERATIONS) == 49
    assert "hue[batch=5 channels=3 size=128x128]" in names
    assert "gaussian[type=u8 shape=1x1080x1920 var_shape=0 sigma=1.2 border=wrap]" in names


def test_a_gpu_has_each_operation_at_two_sizes_and_by_both_launches():
    on_cpu = run(SUITE, "--list", "--filter", "*size=*").stdout.splitlines()
    on_gpu = run(os.environ["KERNELS_GPU_LIST"], "--list", "--filter", "*size=*").stdout
    assert on_cpu and on_gpu.splitlines() == [
        name.replace("128x128", f"{size} launch={launch}")
        for name in on_cpu for size in ("128x128", "2048x2048") for launch in ("stream", "graph")]


@pytest.mark.skipif(os.environ["KERNELPACE_HAVE_CUDA"] != "ON", reason="needs nvcc")
def test_each_group_names_real_kernels_and_each_kernel_is_named():
    check_launches(SUITE)


@pytest.mark.parametrize("pattern, declared_bytes", [
    ("gaussian[type=f32 * var_shape=0 * border=wrap]", 2 * 4 * 1080 * 1920),
    ("pillow_resize[type=u8 * var_shape=-1 direction=expand filter=cubic]", 5 * 1080 * 1920),
    ("variance[shape=5x100000x2 dim=1]", 4 * (5 * 100000 * 2 + 5 * 2)),
    ("grayscale_to_rgb[batch=5 *", 4 * 5 * (1 + 3) * 128 * 128),
])
def test_times_and_checks_the_c_code(pattern, declared_bytes):
    [row] = checked_rows(pattern)
    assert (row["device"], row["instrument"], row["status"]) == ("cpu", "wall_time", "ok")
    assert row["metrics"]["bytes"] == declared_bytes
    # Float results that equalled their reference exactly would be compared with themselves, as
    # those of kornia's operations are.
    assert (row["metrics"]["max_error"] > 0) == ("u8" not in pattern and "batch" not in pattern)


def test_sizes_and_pixels_come_from_the_seed():
    pattern = "pillow_resize[type=u8 * var_shape=32 direction=contract filter=box]"
    first, again, other = (checked_rows(pattern, seed)[0] for seed in "112")
    assert first["output_hash"] == again["output_hash"] != other["output_hash"]
    assert first["metrics"]["bytes"] != other["metrics"]["bytes"]
