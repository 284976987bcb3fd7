"""HOG boiled down to the few components that matching a rendering to a photo can use."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from meshpin.compute import Array, Device, device_of
from meshpin.features.background import Background, shipped_background
from meshpin.features.hog import CELL, CHANNELS, SIGNED, UNSIGNED
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo
from meshpin.geometry.crop import Crops

COMPONENTS = 12


@dataclass(frozen=True, eq=False)
class Components:
    """The principal components, on ordinary photos, of the part of HOG that ignores an edge's sign.

    Which side of an edge is the brighter depends on the light and on what lies behind, so a rendering cannot know it.
    Of what remains, twelve components hold 98% of the variance, and whiten and correlate three times as fast as 31.
    """

    basis: np.ndarray  # (31, components), orthonormal
    offset: np.ndarray  # (components,): those of the mean
    background: Background  # of the components; its mean is zero


@cache
def components() -> Components:
    full = shipped_background()
    signless = np.eye(CHANNELS)
    signless[:SIGNED, :SIGNED] = (np.eye(SIGNED) + np.roll(np.eye(SIGNED), UNSIGNED, 0)) / 2
    _, vectors = np.linalg.eigh(signless @ full.autocovariance[full.reach, full.reach] @ signless)
    basis = vectors[:, : -COMPONENTS - 1 : -1]
    basis = (basis * np.sign(np.sqrt(np.arange(CHANNELS)) @ basis)).astype(np.float32)  # LAPACKs differ in the sign
    background = Background(np.zeros(COMPONENTS, np.float32), basis.T @ full.autocovariance @ basis)
    return Components(basis, full.mean @ basis, background)


def centred_components(cells: Array) -> Array:
    """HOG (..., 31) less its mean on ordinary photos, as (..., components)."""
    basis, offset = _on(device_of(cells))
    return (cells.reshape(-1, CHANNELS) @ basis - offset).reshape(*cells.shape[:-1], -1)


def orientation_weights(weights: np.ndarray) -> np.ndarray:
    """A template's (..., components) as (..., 9): what an edge is worth, by the direction of its gradient."""
    channels = weights @ components().basis.T
    return channels[..., :UNSIGNED] + channels[..., SIGNED : SIGNED + UNSIGNED]


def photo_features(photo: Photo, crops: Crops, device: Device) -> Array:
    """(crops, rows, columns, components), to match templates with. Cells outside the photo say nothing: zero."""
    pyramid, photo_from_crop = pyramid_of(photo, device), crops.photo_from_crop(photo.camera)
    cells = crops.size[1] // CELL, crops.size[0] // CELL
    return centred_components(pyramid.hog(photo_from_crop, cells)) * device.put(pyramid.inside(photo_from_crop, cells))


@cache
def _on(device: Device) -> tuple[Array, Array]:
    return device.put(components().basis), device.put(components().offset)
