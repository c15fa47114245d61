"""The C code against the libraries whose operations it implements."""
import ctypes
import math
import os

import cv2
import numpy as np
import PIL.Image
import pytest

SHIM = ctypes.CDLL(os.environ["KERNELS_ORACLE_SHIM"])
SHIM.shim_gaussian.restype = SHIM.shim_resize.restype = ctypes.c_bool

# In the order of the C enumerations.
TYPES = [np.uint8, np.float32]
BORDERS = ["CONSTANT", "REPLICATE", "REFLECT", "WRAP", "REFLECT101"]
FILTERS = ["BILINEAR", "BICUBIC", "LANCZOS", "BOX", "HAMMING"]

SIZES = [(1, 1), (2, 3), (1, 9), (7, 2), (37, 53), (128, 270)]


class Image(ctypes.Structure):
    _fields_ = [("pixels", ctypes.c_void_p)] + [
        (name, ctypes.c_int) for name in ("type", "height", "width", "pitch_bytes")
    ]


def view(array):
    return Image(array.ctypes.data, TYPES.index(array.dtype), *array.shape, array.strides[0])


def noise(dtype, size):
    """Half of the pixels are black or white, so that filters overshoot."""
    pixels = np.random.default_rng(1).uniform(-0.5, 1.5, size).clip(0, 1)
    return (pixels * (255 if dtype == np.uint8 else 1)).astype(dtype)


def largest_difference(ours, theirs):
    assert ours.shape == theirs.shape
    return np.abs(ours.astype(np.float64) - theirs).max()


def our_blur(image, sigma, border):
    out = np.empty_like(image)
    assert SHIM.shim_gaussian(view(out), view(image), ctypes.c_double(sigma), BORDERS.index(border))
    return out


def opencv_blur(image, sigma, border, taps=0):
    """OpenCV's filters do not offer every border, so it pads first. 0 taps lets it choose."""
    pad = 16
    padded = cv2.copyMakeBorder(image, pad, pad, pad, pad, getattr(cv2, "BORDER_" + border))
    return cv2.GaussianBlur(padded, (taps, taps), sigma)[pad:-pad, pad:-pad]


@pytest.mark.parametrize("sigma", [0.5, 0.8, 1.2, 2.0])
@pytest.mark.parametrize("border", BORDERS)
def test_gaussian_matches_opencv(border, sigma):
    for size in SIZES:
        floats = noise(np.float32, size)
        theirs = opencv_blur(floats, sigma, border)
        assert largest_difference(our_blur(floats, sigma, border), theirs) <= 5e-7

        # OpenCV blurs u8 with weights of 8 bits. Given the same pixels as doubles, it is exact.
        levels = noise(np.uint8, size)
        ours = our_blur(levels, sigma, border)
        assert largest_difference(ours, opencv_blur(levels, sigma, border)) <= 2
        exact = opencv_blur(levels.astype(np.float64), sigma, border, round(sigma * 6 + 1) | 1)
        assert largest_difference(ours, exact) <= 0.5002


@pytest.mark.parametrize("scales", [(2, 2), (0.5, 0.5), (1, 1), (0.7, 3.3)])
@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype, tolerance", [(np.uint8, 0), (np.float32, 5e-7)])
def test_resize_matches_pillow(dtype, tolerance, name, scales):
    for size in SIZES:
        image = noise(dtype, size)
        height, width = (math.ceil(side * scale) for side, scale in zip(size, scales))
        ours = np.empty((height, width), dtype)
        assert SHIM.shim_resize(view(ours), view(image), FILTERS.index(name))
        theirs = PIL.Image.fromarray(image).resize((width, height), PIL.Image.Resampling[name])
        assert largest_difference(ours, np.asarray(theirs)) <= tolerance


@pytest.mark.parametrize("mean", [0, 1e4, -1e6])
@pytest.mark.parametrize(
    "shape, dim",
    [((100, 1), 0), ((10000, 1), 0), ((1000, 2, 10), 1), ((2, 2, 2), 1), ((100, 100, 100), 1),
     ((5, 100000, 2), 1), ((3, 7, 300), 1)],
)
def test_variance_matches_numpy(shape, dim, mean):
    values = np.random.default_rng(1).normal(mean, 1, shape).astype(np.float32)
    theirs = values.astype(np.float64).var(axis=dim, ddof=1)
    ours = np.empty(theirs.shape, np.float32)
    sizes = math.prod(shape[:dim]), shape[dim], math.prod(shape[dim + 1:])
    SHIM.shim_variance(ours.ctypes, values.ctypes, *sizes)
    np.testing.assert_allclose(ours, theirs, rtol=1e-7)
