"""The filters against kornia's augmentations."""
import kornia.augmentation as K
import pytest
import torch

from ours import Operation, assert_near, noise

SHAPES = [(2, 1, 3, 3), (3, 3, 19, 35), (2, 3, 64, 41)]
TOLERANCE = 1e-6


def apply(augmentation, images, **given):
    params = augmentation.forward_parameters(images.shape)
    params.update({name: torch.tensor(values) for name, values in given.items()})
    return augmentation.forward(images, params=params)


@pytest.mark.parametrize("shape", SHAPES + [(1, 1, 2, 2)])
def test_box_blur(shape):
    images = noise(*shape)
    assert_near(Operation("box_blur")(images), K.RandomBoxBlur(p=1)(images), TOLERANCE)


@pytest.mark.parametrize("shape", SHAPES + [(1, 1, 1, 1), (1, 3, 1, 9)])
def test_median_blur(shape):
    images = noise(*shape)
    assert_near(Operation("median_blur")(images), K.RandomMedianBlur(p=1)(images), 0)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sigma", [None, 0.01, 0.5, 100.0])
def test_gaussian_blur(shape, sigma):
    ours, images = Operation("gaussian_blur", "f"), noise(*shape)
    drawn = ours.draw(images) if sigma is None else [(sigma,)] * len(images)
    theirs = apply(K.RandomGaussianBlur(3, (1.6, 1.7), p=1), images, sigma=[s for s, in drawn])
    assert_near(ours(images, drawn), theirs, TOLERANCE)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("factor", [None, 0.0, 1.0, 2.5])
def test_sharpness(shape, factor):
    ours, images = Operation("sharpness", "f"), noise(*shape)
    drawn = ours.draw(images) if factor is None else [(factor,)] * len(images)
    theirs = apply(K.RandomSharpness(p=1), images, sharpness=[f for f, in drawn])
    assert_near(ours(images, drawn), theirs, TOLERANCE)


def check_motion_blur(images, parameters):
    angles, directions = zip(*parameters)
    theirs = apply(K.RandomMotionBlur((3, 3), 45.0, 5.5, p=1), images,
                   angle_factor=angles, direction_factor=directions)
    assert_near(Operation("motion_blur", "2f")(images, parameters), theirs, TOLERANCE)


@pytest.mark.parametrize("shape", SHAPES + [(50, 1, 1, 4)])
def test_motion_blur(shape):
    images = noise(*shape)
    check_motion_blur(images, Operation("motion_blur", "2f").draw(images))


@pytest.mark.parametrize("direction", [-5.5, -1.0, 0.0, 0.3, 1.0])
def test_motion_blur_at_every_angle(direction):
    """That includes both sides of each angle at which a neighbour joins or leaves."""
    angles = [degrees + 0.5 for degrees in range(-360, 360)] + list(range(-360, 361, 45))
    angles += [
        quarter + jump + side
        for quarter in range(-360, 360, 90)
        for jump in (24.29519, 30, 60, 65.70481)
        for side in (-1e-3, 1e-3)
    ]
    check_motion_blur(noise(len(angles), 1, 4, 5), [(angle, direction) for angle in angles])
