"""The operations on histograms against kornia's augmentations."""
import kornia.augmentation as K
import pytest
import torch

from ours import Operation, assert_near, noise

SHAPES = [(2, 1, 9, 9), (1, 1, 17, 15), (2, 3, 19, 35), (1, 3, 128, 128), (1, 1, 301, 530)]


def around_thresholds(*shape):
    """The floats at and next to every 255th and 256th, where a level or a bin changes."""
    edges = torch.cat([torch.arange(256) / 255, torch.arange(257) / 256])
    values = torch.cat([edges, edges.nextafter(torch.zeros(1)), edges.nextafter(torch.ones(1))])
    return values[torch.randint(len(values), shape, generator=torch.Generator().manual_seed(1))]


def lit_from_a_corner(*shape):
    """Every tile has another histogram, and a narrow one."""
    down, across = torch.linspace(0, 0.5, shape[2]), torch.linspace(0, 0.3, shape[3])
    return down[:, None] + across + 0.1 * noise(*shape)


PICTURES = {
    "noise": noise,
    "dark": lambda *shape: 0.05 + 0.4 * noise(*shape) ** 3,
    "flat": lambda *shape: torch.full(shape, 0.3),
    "thresholds": around_thresholds,
    "lit": lit_from_a_corner,
}


@pytest.fixture(params=[(name, shape) for name in PICTURES for shape in SHAPES], ids=str)
def images(request):
    name, shape = request.param
    return PICTURES[name](*shape)


def test_auto_contrast(images):
    assert_near(Operation("auto_contrast")(images), K.RandomAutoContrast(p=1)(images), 0)


def test_equalize(images):
    assert_near(Operation("equalize")(images), K.RandomEqualize(p=1)(images), 1e-7)


@pytest.mark.parametrize("clip_limit", [None, 0.0, 0.01, 2.0, 1e6])
def test_clahe(images, clip_limit):
    """kornia gives a whole batch the first image's limit, so it gets one image at a time."""
    ours, augmentation = Operation("clahe", "f"), K.RandomClahe((10, 40), p=1)
    drawn = ours.draw(images) if clip_limit is None else [(clip_limit,)] * len(images)
    theirs = []
    for image, limit in zip(images.split(1), drawn):
        params = augmentation.forward_parameters(image.shape)
        params["clip_limit_factor"] = torch.tensor(limit)
        theirs.append(augmentation.forward(image, params=params))
    assert_near(ours(images, drawn), torch.cat(theirs), 1e-6)
