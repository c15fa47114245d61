"""Holds the suite's kernels to what the compiler shows, which is all there is without a GPU."""
import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

import compiled
from launches import listing

sys.path.append(str(Path(__file__).resolve().parents[1] / "gpu/kernels"))
import goals  # noqa: E402

SUITE = os.environ["KERNELS_EXECUTABLE"]
pytestmark = pytest.mark.skipif(os.environ["KERNELPACE_HAVE_CUDA"] != "ON", reason="needs nvcc")

# The kernels with a bandwidth goal: the bytes of a load, how many such loads, the bytes of a store.
# A resize also loads weights, up to 8 times 16 bytes.
ACCESSES = {
    "pointwise_tile<*": (16, 4, 16),
    "filter_tile<gaussian_blur>": (16, 4, 16),
    "gaussian_tile<f32*": (16, 4, 16),
    "gaussian_tile<u8*": (4, 15, 4),  # Arithmetic limits u8, and a thread takes four pixels.
    "resize_tile<u8*": (4, 18, 4),
    "resize_tile<f32, 1>": (16, 6, 4),  # A thread makes one column, and a warp stores 128 bytes.
    "resize_tile<f32, [234]>": (16, 12, 4),
    "sample_tile<resize_warp>": (4, 16, 4),  # It gathers.
    "variance_slab<4>": (16, 8, 4),  # Its output is tiny.
}
SOURCES = ["pointwise/pointwise_gpu.cu", "noise/noise_gpu.cu", "filters/stencil_gpu.cu",
           "filters/gaussian_gpu.cu", "resampling/resize_gpu.cu", "warps/warps_gpu.cu",
           "reductions/variance_gpu.cu"]


@pytest.fixture(scope="module")
def kernels():
    """Registers are tuned for an H100, and a build for another GPU may spill."""
    found = compiled.inspected(os.environ["KERNELPACE_EXECUTABLE"], SUITE)
    assert found
    return [kernel for kernel in found if kernel["arch"] == "sm_90"] or pytest.skip("needs sm_90")


def test_no_kernel_spills_or_has_a_stack_frame(kernels):
    assert [k["name"] for k in kernels if (k["spill_bytes"], k["stack_bytes"]) != (0, 0)] == []


def test_every_kernel_that_walks_an_image_keeps_24_warps_resident(kernels):
    # solve_maps has one thread for each image.
    assert [kernel["name"] for kernel in kernels
            if kernel["occupancy"] < 24 / 64 and not kernel["name"].startswith("solve_maps<")] == []


def test_kernels_with_a_goal_move_memory_in_wide_pieces():
    accesses = compiled.accesses(SOURCES)
    for pattern, (load_bytes, loads, store_bytes) in ACCESSES.items():
        fitting = [name for name in accesses if fnmatchcase(name, pattern)]
        assert fitting, pattern
        for name in fitting:
            assert accesses[name]["ld", load_bytes] >= loads, name
            assert accesses[name]["st", store_bytes] >= 1, name


def test_every_operation_on_the_pointwise_engine_has_its_goal():
    launches = [line for line in listing(SUITE) if line[0] == "launches"]
    assert {line[1] for line in launches if "pointwise_tile" in line[2]} == set(goals.POINTWISE)
