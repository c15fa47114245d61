"""The noises and masks against kornia, which is given our random numbers where it can be."""
import functools
import itertools
import math

import kornia.augmentation as K
import numpy as np
import pytest
import torch
from kornia.augmentation._2d.intensity import plasma
from kornia.contrib import diamond_square

from ours import Operation, assert_near, noise
from test_pointwise import augment, cases


def random_bits(key, counters):
    """As in kernels/noise/random.h."""
    key = np.uint32(key % 2**32)
    bits = np.array(counters, np.uint32, ndmin=1) * np.uint32(0x9e3779b9) + key
    bits = (bits ^ bits >> 16) * np.uint32(0x85ebca6b)
    bits = (bits ^ bits >> 13 ^ key) * np.uint32(0xc2b2ae35)
    return bits ^ bits >> 16


def random_units(key, *shape):
    bits = random_bits(key, np.arange(math.prod(shape)))
    return torch.from_numpy((bits >> 8).astype(np.float32) / 2**24).view(shape)


def assert_uncorrelated(first, second):
    correlation = np.corrcoef(first.flatten(), second.flatten())[0, 1]
    assert abs(correlation) < 4.5 / first.numel() ** 0.5


def assert_white(planes):
    """No plane resembles another, or itself moved by a pixel or two."""
    for first, second in itertools.combinations(planes, 2):
        assert_uncorrelated(first, second)
    for plane, shift in itertools.product(planes, [(0, 1), (0, 2), (1, 0), (1, 1)]):
        assert_uncorrelated(plane, plane.roll(shift, (0, 1)))


def test_gaussian_noise():
    torch.manual_seed(1)
    images = noise(2, 3, 256, 511)
    added = Operation("gaussian_noise", "I2f")(images, [(0, 0.5, 3), (1, 0.5, 3)]) - images
    theirs = K.RandomGaussianNoise(0.5, 3, p=1)(images) - images
    # Kolmogorov and Smirnov's test for two samples, at a level of about 1e-7.
    ours, theirs = added.flatten().sort().values, theirs.flatten().sort().values
    gap = (torch.searchsorted(theirs, ours) - torch.arange(len(ours))).abs().max()
    assert gap < 4 * len(ours) ** 0.5
    assert (ours - 0.5).abs().max() > 4 * 3
    assert_white(added.flatten(0, 1))
    assert_white((added.flatten(0, 1) - 0.5) ** 2)


@pytest.mark.parametrize("amount, salt", [(0.05, 0.4), (0.5, 0.9), (1, 0.5), (0.2, 1), (0, 0.5)])
def test_salt_and_pepper_noise(amount, salt):
    torch.manual_seed(1)
    images = 0.25 + noise(2, 3, 256, 511) / 2
    ours = Operation("salt_and_pepper_noise", "I2f")(images, [(0, amount, salt), (1, amount, salt)])
    augmentation = K.RandomSaltAndPepperNoise(float(amount), float(salt), p=1)
    theirs = augmentation(images)
    for grain in (0, 1):
        share, expected = ((result == grain).float().mean() for result in (ours, theirs))
        assert abs(share - expected) <= 5 * (2 * expected / images[:, 0].numel()) ** 0.5
    white, black = ((ours[:, :1] == grain).expand_as(images) for grain in (1, 0))
    assert_near(ours, augment(augmentation, images, mask_salt=white, mask_pepper=black), 0)
    if amount:
        assert_white(ours[:, 0] == 1)


def test_erasing():
    operation = Operation("erasing", "4if")
    for images, parameters in cases(operation, (1, 3), [(0, 0, 1, 1, 0.5), (1, 2, 99, 99, 1)]):
        params = dict(zip(["xs", "ys", "widths", "heights", "values"], torch.tensor(parameters).T))
        expected = augment(K.RandomErasing(p=1), images, **params)
        assert_near(operation(images, parameters), expected, 0)


def check_rain(images, parameters):
    seeds, drops, heights, widths = torch.tensor(parameters).T
    places = torch.stack([random_units(int(seed), int(drops.max()), 2) for seed in seeds])
    expected = augment(K.RandomRain(p=1), images, number_of_drops_factor=drops,
                       coordinates_factor=places, drop_height_factor=heights,
                       drop_width_factor=widths)
    assert_near(Operation("rain", "I3i")(images, parameters), expected, 0)


@pytest.mark.parametrize("shape", [(1, 2, 2), (3, 7, 5), (3, 139, 271)])
def test_rain(shape):
    images = noise(4, *shape)
    check_rain(images, Operation("rain", "I3i").draw(images))


def test_rain_at_every_slant():
    slants = list(itertools.product(range(1, 21), range(-8, 9)))
    check_rain(noise(len(slants), 1, 40, 31), [(i, 3, *slant) for i, slant in enumerate(slants)])


def plasma_numbers(seeds, maps):
    """A random_fn for diamond_square, which asks twice for the strip and once for each level."""
    keys = [int(key) for seed in seeds for key in random_bits(seed, range(maps))]
    calls = itertools.count(-1)

    def of_level(level, rows, columns):
        planes = [random_units(key + level * 0x632be5ab, rows, columns) for key in keys]
        return torch.stack(planes)[:, None]

    def random_fn(shape, **_):
        level, (rows, columns) = next(calls), shape[2:]
        if level == 0:
            return of_level(0, 3, 2 * columns - 1)[..., ::2, ::2]
        return of_level(max(level, 0), rows, columns)

    return random_fn


@pytest.mark.parametrize("size", [(4, 4), (5, 40), (139, 9), (33, 33), (34, 65), (128, 300)])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name, augmentation, tolerance", [
    ("plasma_brightness", K.RandomPlasmaBrightness, 2e-6),
    ("plasma_contrast", K.RandomPlasmaContrast, 2e-6),
    ("plasma_shadow", K.RandomPlasmaShadow, 0),
])
def test_plasma(monkeypatch, name, augmentation, tolerance, channels, size):
    operation = Operation(name, "I3f")
    images = noise(6, channels, *size)
    parameters = operation.draw(images[:4], size[1]) + [(7, 0, -0.3, 0.3), (8, 1, -0.2, 0.5)]
    seeds, *settings = zip(*parameters)
    roughness, intensity, quantity = torch.tensor(settings)
    numbers = plasma_numbers(seeds, 1 if name == "plasma_shadow" else channels)
    monkeypatch.setattr(plasma, "diamond_square",
                        functools.partial(diamond_square, random_fn=numbers))
    expected = augment(augmentation(p=1), images, roughness=roughness, intensity=intensity,
                       shade_intensity=intensity, shade_quantity=quantity)
    assert_near(operation(images, parameters), expected, tolerance)
