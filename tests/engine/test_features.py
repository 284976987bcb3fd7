import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from dense import dense_covariance
from meshpin.compute import CPU
from meshpin.features.background import estimate_background, shipped_background
from meshpin.features.components import components, photo_features
from meshpin.features.hog import CELL, NOISE_FLOOR, hog
from meshpin.features.pyramid import pyramid_of
from meshpin.features.whiten import RIDGE, whiten
from meshpin.formats.photo import Photo
from meshpin.geometry import Camera
from meshpin.geometry.crop import Crops


def mottled(*shape, seed=0, blur=1.5):
    noise = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), blur, axes=(-2, -1))
    return (0.5 + noise).clip(0, 1).astype(np.float32)


def as_photo(planes):
    return Photo((planes.transpose(1, 2, 0) * 255).astype(np.uint8), Camera.guess(*planes.shape[:0:-1]))


def slow_hog(image):
    """The definition, one array operation a step."""
    dy, dx = np.zeros((2, *image.shape))
    dx[:, 1:-1, 1:-1], dy[:, 1:-1, 1:-1] = (
        image[:, 1:-1, 2:] - image[:, 1:-1, :-2],
        image[:, 2:, 1:-1] - image[:, :-2, 1:-1],
    )
    dx, dy = (np.take_along_axis(d, np.hypot(dx, dy).argmax(0)[None], 0)[0] for d in (dx, dy))
    away = (np.arctan2(dy, dx)[..., None] / np.pi * 9 - np.arange(18) + 9) % 18 - 9
    votes = np.hypot(dx, dy)[..., None] * np.maximum(1 - np.abs(away), 0)
    down, across = (
        np.maximum(1 - np.abs((np.arange(n) + 0.5) / CELL - 0.5 - np.arange(n // CELL)[:, None]), 0) for n in dx.shape
    )
    signed = np.einsum("ry,cx,yxo->rco", down, across, votes, optimize=True)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.pad((unsigned**2).sum(-1), 1, "edge")
    blocks = energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1] + 4 * (NOISE_FLOOR * CELL**2) ** 2
    norms = np.sqrt([blocks[1:, 1:], blocks[:-1, 1:], blocks[1:, :-1], blocks[:-1, :-1]])[..., None]
    signed, unsigned = np.minimum(signed / norms, 0.2), np.minimum(unsigned / norms, 0.2)
    return np.dstack([signed.sum(0) / 2, unsigned.sum(0) / 2, *signed.sum(-1) / np.sqrt(18)])


@pytest.mark.parametrize("size", [(36, 48), (41, 29), (6, 6)])
def test_hog_follows_its_definition(size):
    images = mottled(2, 3, *size)
    np.testing.assert_allclose(hog(images), [slow_hog(image) for image in images], atol=2e-3)


def test_hog_tells_an_edges_sign_in_18_channels_and_not_in_9():
    step = np.zeros((1, 3, 30, 30), np.float32)
    step[0, 2, :, 15:] = 1
    rising, falling = hog(step)[0, 2, 2], hog(1 - step)[0, 2, 2]
    assert (rising[:18].argmax(), falling[:18].argmax(), rising[18:27].argmax()) == (0, 9, 0)
    np.testing.assert_allclose(rising[18:], falling[18:], atol=1e-5)
    assert not hog(np.ones_like(step)).any()


@pytest.mark.parametrize("stride", [0.5, 1, 3, 4])
def test_every_level_of_the_pyramid_shows_the_same_place(stride):
    y, x = np.mgrid[:201, :250]
    photo = Photo(np.dstack([x, y, 255 * ((x + y) % 2)]).astype(np.uint8), Camera.guess(250, 201))
    photo_from_crop = np.array([[[stride, 0, 40], [0, stride, 30], [0, 0, 1.0]]])
    crop = pyramid_of(photo, CPU).crops(photo_from_crop, (20, 16))[0] * 255
    np.testing.assert_allclose(crop[:2], np.mgrid[:16, :20][::-1] * stride + [[[40]], [[30]]], atol=1.01)
    assert stride <= 1 or np.abs(crop[2] - 127.5).max() < 20  # a fine pattern is averaged, not aliased


def test_cells_outside_the_photo_say_nothing():
    photo = as_photo(mottled(3, 60, 60))
    crops = Crops.aimed(np.array([0, 0, 1.0]), 0, photo.camera.fx, (16 * CELL, 5 * CELL))
    features = photo_features(photo, crops, CPU)[0]
    assert not features[:, :3].any()
    assert features[:, 3:13].all()
    assert not features[:, 13:].any()


def test_the_components_ignore_an_edges_sign_and_keep_the_rest():
    basis, full = components().basis, shipped_background()
    cells, negative = hog(mottled(1, 3, 36, 36)), hog(1 - mottled(1, 3, 36, 36))
    np.testing.assert_allclose(cells @ basis, negative @ basis, atol=1e-4)
    variance = full.autocovariance[full.reach, full.reach]
    signed = (np.trace(variance[:18, :18]) - 2 * np.trace(variance[:9, 9:18])) / 2
    assert np.trace(basis.T @ variance @ basis) > 0.98 * (np.trace(variance) - signed)


def test_whitening_agrees_with_a_dense_solve():
    background, rng = shipped_background(), np.random.default_rng(0)
    cells = hog(mottled(3, 3, 7 * CELL, 13 * CELL))
    masks = rng.random(cells.shape[:3]) < [[[0.7]], [[1.1]], [[0]]]
    weights = whiten(cells, masks, background, tolerance=1e-5)
    for found, features, mask in zip(weights[:2], cells, masks, strict=False):
        expected = np.linalg.solve(
            dense_covariance(background, mask, RIDGE), (features[mask] - background.mean).ravel()
        )
        assert np.linalg.norm(found[mask].ravel() - expected) < 1e-4 * np.linalg.norm(expected)
    assert not weights[~masks].any()


def test_the_shipped_covariance_is_symmetric_and_positive_semidefinite():
    matrix = dense_covariance(shipped_background(), np.ones((4, 12), bool), 0)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-7)
    assert np.linalg.eigvalsh(matrix).min() > -1e-5


def test_background_statistics_keep_the_direction_of_an_offset():
    """In photos of horizontal stripes, a cell is like its neighbour to the side, and not like the one below."""
    stripes = [np.repeat(mottled(3, 300, 1, seed=seed), 400, 2) for seed in range(2)]
    background = estimate_background([as_photo(planes) for planes in stripes], reach=3)
    beside, below = np.trace(background.autocovariance[3, 5]), np.trace(background.autocovariance[5, 3])
    assert beside > below + 0.1 * np.trace(background.autocovariance[3, 3])
    assert background.mean[18:27].argmax() in (4, 5)
    np.testing.assert_allclose(background.autocovariance[2, 5], background.autocovariance[4, 1].T, atol=1e-6)
