"""The warps against kornia's augmentations, which run in double precision."""
import kornia.augmentation as K
import numpy as np
import pytest
import torch

from ours import Operation, assert_near, noise

SHAPES = [(3, 1, 2, 3), (3, 3, 37, 53), (2, 1, 128, 128), (1, 1, 301, 90)]
pytestmark = pytest.mark.parametrize("shape", SHAPES, ids=str)


def halved(shape):
    return tuple((side + 1) // 2 for side in shape[2:])


def doubles(values):
    return torch.from_numpy(np.array(values, dtype=np.float32)).double()


def corners(left, top, width, height):
    right, bottom = left + width - 1, top + height - 1
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def centres(shape, count):
    return doubles([[(shape[3] - 1) / 2, (shape[2] - 1) / 2]] * count)


def check(operation, shape, augmentation, named=None, extremes=(), share=4e-7):
    """
    Compares on drawn parameters, and then on `extremes`. `named` turns a row for each image into
    kornia's parameters. A place in the input may be off by `share` of the longer side.
    """
    for rows in filter(None, [operation.draw(torch.empty(shape)), extremes]):
        images = noise(len(rows), *shape[1:])
        params = augmentation.forward_parameters(images.shape)
        if named:
            given = named(rows)
            assert set(given) <= set(params)
            params.update(given)
        theirs = augmentation.forward(images.double(), params=params)
        assert_near(operation(images, rows), theirs, share * max(shape[2:]))


def test_flips(shape):
    check(Operation("horizontal_flip"), shape, K.RandomHorizontalFlip(p=1), share=0)
    check(Operation("vertical_flip"), shape, K.RandomVerticalFlip(p=1), share=0)


def test_pad_to(shape):
    check(Operation("pad_to"), shape, K.PadTo((2 * shape[2], 2 * shape[3])), share=0)


def at_least_four(shape):
    """kornia solves for a matrix even where it slices, and cannot for an output one pixel high."""
    return (*shape[:2], max(shape[2], 4), max(shape[3], 4))


def test_center_crop(shape):
    shape = at_least_four(shape)
    check(Operation("center_crop"), shape, K.CenterCrop(halved(shape)), share=0)


def test_crop(shape):
    shape = at_least_four(shape)
    height, width = halved(shape)

    def named(rows):
        return {"src": doubles([corners(*row, width, height) for row in rows])}

    check(Operation("crop", "2i"), shape, K.RandomCrop((height, width), pad_if_needed=True), named,
          [(0, 0), (shape[3] - width, shape[2] - height)], share=0)


def test_resize(shape):
    shape = at_least_four(shape)
    check(Operation("resize"), shape, K.Resize(halved(shape)))


def test_resized_crop(shape):
    shape = (*shape[:2], max(shape[2], 8), max(shape[3], 8))
    height, width = shape[2:]
    check(Operation("resized_crop", "4i"), shape, K.RandomResizedCrop(halved(shape)),
          lambda rows: {"src": doubles([corners(*row) for row in rows])},
          [(0, 0, width, height), (width - 2, height - 2, 2, 2), (1, 0, 2, height)])


def columns(*names):
    return lambda rows: dict(zip(names, doubles(rows).T))


def test_translate(shape):
    check(Operation("translate", "2f"), shape, K.RandomTranslate((-0.2, 0.2), (-0.1, 0.1), p=1),
          columns("translate_x", "translate_y"),
          [(0, 0), (1, -1), (0.5, 1.25 - shape[2]), (1e9, 0)])


def test_rotation(shape):
    check(Operation("rotation", "f"), shape, K.RandomRotation(45, p=1), columns("degrees"),
          [(0,), (90,), (-180,), (271.5,), (360,)])


def test_shear(shape):
    check(Operation("shear", "2f"), shape, K.RandomShear((-5.0, 2.0, 5.0, 10.0), p=1),
          columns("shear_x", "shear_y"), [(0, 0), (45, 0), (0, -60), (-30, 40)])


def test_affine(shape):
    def named(rows):
        rows = doubles(rows)
        return {"angle": rows[:, 0], "translations": rows[:, 1:3], "scale": rows[:, 3:5],
                "shear_x": rows[:, 5], "shear_y": rows[:, 6], "center": centres(shape, len(rows))}

    check(Operation("affine", "7f"), shape, K.RandomAffine(45, p=1), named,
          [(0, 0, 0, 1, 1, 0, 0), (170, 1.5, -0.5, 0.6, 3, 20, -35), (-90, 0, 1, 9, 0.7, -40, 10)])


def two_sets(first, second):
    def named(rows):
        points = doubles(rows).view(len(rows), 2, -1, 2)
        return {first: points[:, 0], second: points[:, 1]}

    return named


def test_perspective(shape):
    start = np.array(corners(0, 0, shape[3], shape[2]))
    pinched = np.array([[0.4, 0.1], [0.6, 0.1], [1.2, 1], [-0.2, 0.9]]) * start[2]
    pairs = [(start, start), (start, np.roll(start, 1, 0)), (start, pinched), (pinched, start)]
    check(Operation("perspective", "16f"), shape, K.RandomPerspective(0.5, p=1),
          two_sets("start_points", "end_points"), [np.ravel(pair) for pair in pairs], share=1e-6)


def test_fisheye(shape):
    centre = torch.tensor([-0.3, 0.3])
    check(Operation("fisheye", "3f"), shape,
          K.RandomFisheye(centre, centre, torch.tensor([0.9, 1]), p=1),
          columns("center_x", "center_y", "gamma"),
          [(0, 0, 0), (0, 0, 1), (-1, 1, 3), (1, 0.2, 0.3)])


def test_thin_plate_spline(shape):
    fixed = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1], [0, 0]])
    moved = fixed + [[0.4, 0.3], [-0.3, 0], [0.1, -0.4], [-0.4, -0.4], [0.4, -0.3]]
    check(Operation("thin_plate_spline", "20f"), shape, K.RandomThinPlateSpline(p=1),
          two_sets("src", "dst"), [np.ravel(pair) for pair in [(fixed, fixed), (fixed, moved),
                                                               (moved, fixed)]], share=1e-6)


def elastic_noise(seed, height, width):
    bits = np.arange(height * width, dtype=np.uint32) * np.uint32(0x9E3779B9) ^ np.uint32(seed)
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    bits ^= bits >> 16
    halves = np.stack([bits & 0xFFFF, bits >> 16]).reshape(2, height, width)
    return torch.from_numpy((halves + 0.5) / 32768 - 1)


@pytest.mark.parametrize("alpha", [(1.0, 1.0), (12.0, -3.0)], ids=str)
def test_elastic_transform(shape, alpha):
    """kornia's filter needs 63 x 63 values of memory for each pixel, so images are small."""
    shape = (*shape[:2], min(shape[2], 70), min(shape[3], 90))
    operation = Operation("elastic_transform", "I2f")
    images = noise(*shape)
    seeds = [row[0] for row in operation.draw(images)]
    fields = torch.stack([elastic_noise(seed, *shape[2:]) for seed in seeds])
    augmentation = K.RandomElasticTransform(alpha=alpha, p=1)
    params = dict(augmentation.forward_parameters(shape), noise=fields)
    assert_near(operation(images, [(seed, *alpha) for seed in seeds]),
                augmentation.forward(images.double(), params=params), 4e-7 * max(shape[2:]))


def test_elastic_noise_is_uniform_and_white(shape):
    fields = torch.cat([elastic_noise(seed + shape[3], 256, 256) for seed in (0, 1)])
    counts = torch.histc(fields, bins=8, min=-1, max=1)
    assert (counts / counts.mean() - 1).abs().max() < 0.03
    shifted = torch.cat([fields, fields.roll(1, 1), fields.roll(1, 2)]).flatten(1)
    assert (torch.corrcoef(shifted) - torch.eye(len(shifted))).abs().max() < 0.02
