"""The pointwise references against kornia's augmentations, given the same parameters."""
import itertools
import sys

import kornia
import kornia.augmentation as K
import pytest
import torch

from ours import Operation, assert_near, noise

SIZES = [(1, 1), (2, 2), (1, 9), (7, 1), (19, 35), (64, 48)]

# Name: kornia's class, the keys of its params, the channels, extreme parameters, the tolerance.
PLAIN = {
    "brightness": (K.RandomBrightness, ["brightness_factor"], (1, 3), [(0,), (1.3,), (2,)], 0),
    "contrast": (K.RandomContrast, ["contrast_factor"], (1, 3), [(0,), (1,), (9,)], 0),
    "gamma": (K.RandomGamma, ["gamma_factor", "gain_factor"], (1, 3),
              [(0, 0.7), (1e-6, 1), (2.2, 3), (30, 1)], 5e-7),
    "solarize": (K.RandomSolarize, ["thresholds", "additions"], (1, 3),
                 [(0, -0.49), (1, 0.49), (0.25, 0)], 0),
    "hue": (K.RandomHue, ["hue_factor"], (3,), [(-0.5,), (-0.2,), (0,), (0.5,)], 3e-6),
    "saturation": (K.RandomSaturation, ["saturation_factor"], (3,), [(0,), (1,), (50,)], 3e-6),
    "snow": (K.RandomSnow, ["snow_coefficient", "brightness"], (3,),
             [(0, 2), (1, 1), (1, 1.2), (0.3, 9)], 3e-6),
    "rgb_shift": (K.RandomRGBShift, ["r_shift", "g_shift", "b_shift"], (3,), [(-1, 0, 1)], 0),
}


def cases(operation, channels, extremes=()):
    """Batches, each with drawn parameters for its first four images and `extremes` for the rest."""
    for seed, (count, size) in enumerate(itertools.product(channels, SIZES)):
        images = noise(4 + len(extremes), count, *size, seed=seed)
        yield images, operation.draw(images[:4], seed) + list(extremes)


def augment(augmentation, images, **params):
    params["batch_prob"] = torch.ones(len(images))
    return augmentation.forward(images.clone(), params)  # A call would ask for Pillow.


@pytest.mark.parametrize("name", PLAIN)
def test_plain(name):
    augmentation, keys, channels, extremes, tolerance = PLAIN[name]
    operation = Operation(name, f"{len(keys)}f")
    for images, parameters in cases(operation, channels, extremes):
        params = dict(zip(keys, torch.tensor(parameters).T))
        expected = augment(augmentation(p=1), images, **params)
        assert_near(operation(images, parameters), expected, tolerance)


def test_posterize():
    operation = Operation("posterize", "i")
    every = [(bits,) for bits in range(9)]
    levels = (torch.arange(256) / 255).expand(9, 1, 1, 256)
    edges = torch.cat([levels, levels.nextafter(torch.zeros(1))], dim=2)
    for images, parameters in [(edges, every), *cases(operation, (1, 3), every)]:
        bits = torch.tensor(parameters)[:, 0]
        expected = augment(K.RandomPosterize(p=1), images, bits_factor=bits)
        assert_near(operation(images, parameters), expected, 1e-7)


@pytest.mark.parametrize("name, layout, channels, extreme, make, tolerance", [
    ("invert", "f", (1, 3), (255,), lambda given, _: K.RandomInvert(given[0], p=1), 0),
    ("grayscale", "3f", (3,), (0.1, 0.2, 0.7), lambda given, _: K.RandomGrayscale(given, p=1), 0),
    ("normalize", "6f", (1, 3), (0.485, 0.456, 0.406, 0.229, 0.224, 0.225),
     lambda given, count: K.Normalize(given[:count], given[3:3 + count]), 1e-6),
    ("denormalize", "6f", (1, 3), (0.485, 0.456, 0.406, 0.229, 0.224, 0.225),
     lambda given, count: K.Denormalize(given[:count], given[3:3 + count]), 1e-7),
])
def test_those_that_take_settings(name, layout, channels, extreme, make, tolerance):
    operation = Operation(name, layout)
    for images, parameters in cases(operation, channels, [extreme]):
        expected = [make(torch.tensor(given).float(), len(image))(image)
                    for image, given in zip(images, parameters)]
        assert_near(operation(images, parameters), torch.cat(expected), tolerance)


def test_grayscale_to_rgb():
    for size in SIZES:
        images = noise(2, 1, *size)
        assert_near(Operation("grayscale_to_rgb")(images), kornia.color.grayscale_to_rgb(images), 0)


def test_channel_shuffle():
    operation = Operation("channel_shuffle", "3i")
    orders = set(itertools.permutations(range(3)))
    assert set(operation.draw(noise(99, 3, 1, 1))) == orders
    for images, parameters in [*cases(operation, (3,), orders), *cases(operation, (1,))]:
        channels = torch.tensor(parameters)[:, :images.shape[1]]
        expected = augment(K.RandomChannelShuffle(p=1), images, channels=channels)
        assert_near(operation(images, parameters), expected, 0)


def test_planckian_jitter():
    augmentation = K.RandomPlanckianJitter(p=1)
    images = noise(len(augmentation.pl), 3, 19, 35)
    expected = augment(augmentation, images, idx=torch.arange(len(images)))
    assert_near(Operation("planckian_jitter", "2f")(images, augmentation.pl.tolist()), expected, 0)


def test_drawn_planckian_gains_are_near_kornias():
    drawn = Operation("planckian_jitter", "2f").draw(noise(500, 3, 1, 1))
    error = (torch.tensor(sorted(set(drawn), reverse=True)) - K.RandomPlanckianJitter().pl).abs()
    assert error[:, 0].max() < 0.08
    assert error[2:, 1].max() < 0.08  # In kornia's table, blue dives to nothing below 4,000 K.


def illuminate(monkeypatch, augmentation, images, draws):
    """Runs kornia's own generator of the pattern, with `draws` in place of its random numbers."""
    generator = sys.modules[type(augmentation._param_generator).__module__]
    pending = list(draws)
    monkeypatch.setattr(generator, "_adapted_rsampling",
                        lambda shape, *_: pending.pop(0).clone().view(shape))
    result = augmentation(images.clone())
    assert not pending
    return result


@pytest.mark.parametrize("name, augmentation", [
    ("linear_illumination", K.RandomLinearIllumination),
    ("linear_corner_illumination", K.RandomLinearCornerIllumination),
])
def test_linear_illuminations(monkeypatch, name, augmentation):
    operation = Operation(name, "fi")
    for images, parameters in cases(operation, (1, 3), list(itertools.product((1, -1), range(4)))):
        gain, direction = torch.tensor(parameters).T
        expected = illuminate(monkeypatch, augmentation(p=1), images, [gain.abs(), gain, direction])
        assert_near(operation(images, parameters), expected, 5e-7)


def test_gaussian_illumination(monkeypatch):
    operation = Operation("gaussian_illumination", "5f")
    extremes = [(1, 1, 0, 0.2, 1), (-1, 1, 0.5, 1, 0.5), (1, 0.1, 1, 0.1, 0)]
    large = noise(2, 1, 2048, 2047)  # Here kornia's epsilon outweighs the pattern's range.
    for images, parameters in [*cases(operation, (1, 3), extremes), (large, operation.draw(large))]:
        gain, *bell = torch.tensor(parameters).T
        expected = illuminate(monkeypatch, K.RandomGaussianIllumination(p=1), images,
                              [gain.abs(), *bell, gain])
        assert_near(operation(images, parameters), expected, 5e-6)
