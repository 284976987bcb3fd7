"""Patch features of photos and renderings, in a space where ordinary photos' are white noise."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from meshpin.compute import Array, Device, device_of
from meshpin.features.dino import PATCH, WIDTH, Dino
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo
from meshpin.geometry import Box
from meshpin.geometry.crop import Crops

DIMENSIONS = 192
SIDE = 12  # patches across a crop or a view
FILL = 0.88  # the share of that which the object's longer side takes
TILE = 32  # patches across the most of a photo that the network sees at once
PIXELS_FROM_PATCHES = np.array([[PATCH, 0, (PATCH - 1) / 2], [0, PATCH, (PATCH - 1) / 2], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Patches:
    features: Array  # (rows, columns, dimensions), of unit length, or zero outside the photo
    photo_from_grid: np.ndarray  # the homography from column and row to the photo's pixels


def describe(dino: Dino, images: Array) -> Array:
    """(images, RGB, height, width) to unit features (images, rows, columns, dimensions)."""
    tokens = dino(images)
    mean, whitening = _space(device_of(images))
    return unit((tokens.reshape(-1, WIDTH) - mean) @ whitening).reshape(*tokens.shape[:3], -1)


def unit(vectors: Array) -> Array:
    return vectors / device_of(vectors).xp.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-12)


def box_patches(dino: Dino, photo: Photo, boxes: Sequence[Box], device: Device) -> list[Patches]:
    """Each box as a view of a model would be framed."""
    photo_from_crop = Crops.framing(photo.camera, boxes, SIDE * PATCH, FILL).photo_from_crop(photo.camera)
    features = _through(dino, photo, photo_from_crop, (SIDE, SIDE), device)
    return [Patches(*pair) for pair in zip(features, photo_from_crop @ PIXELS_FROM_PATCHES, strict=True)]


def window_patches(dino: Dino, photo: Photo, window: Box, count: int, device: Device) -> Generator[None, None, Patches]:
    """About `count` square patches that cover a window of the photo. Yields between tiles."""
    wanted = np.array(window[2:]) * np.sqrt(count / (window.width * window.height))
    tiles = np.ceil(np.rint(wanted).clip(1) / TILE).astype(int)
    columns, rows = np.rint(wanted / tiles).clip(1).astype(int).tolist()
    scale = (window[2:] / (tiles * (columns, rows) * PATCH)).max()
    places = np.indices(tiles[::-1].tolist()).reshape(2, -1).T[:, ::-1]
    photo_from_tile = np.tile(np.diag([scale, scale, 1]), (len(places), 1, 1))
    photo_from_tile[:, :2, 2] = window.centre + ((places - tiles / 2) * (columns, rows) * PATCH + 0.5) * scale
    parts, at_once = [], max(2, int(device.widening))
    for first in range(0, len(places), at_once):
        yield
        parts.append(_through(dino, photo, photo_from_tile[first : first + at_once], (columns, rows), device))
    features = (
        device.xp.concatenate(parts).reshape(int(tiles[1]), int(tiles[0]), rows, columns, -1).transpose(0, 2, 1, 3, 4)
    )
    return Patches(
        features.reshape(int(tiles[1]) * rows, int(tiles[0]) * columns, -1), photo_from_tile[0] @ PIXELS_FROM_PATCHES
    )


def _through(dino: Dino, photo: Photo, photo_from_crop: np.ndarray, size: tuple[int, int], device: Device) -> Array:
    pyramid, (columns, rows) = pyramid_of(photo, device), size

    def work(batch: slice) -> Array:
        features = describe(dino, pyramid.crops(photo_from_crop[batch], (columns * PATCH, rows * PATCH)))
        return features * device.put(pyramid.inside(photo_from_crop[batch], (rows, columns), PATCH))

    return device.xp.concatenate(device.in_batches(work, len(photo_from_crop), 1))


@cache
def _space(device: Device) -> tuple[Array, Array]:
    with (files("meshpin_resources") / "patch_space.npz").open("rb") as file, np.load(file) as arrays:
        return device.put(arrays["mean"]), device.put(arrays["whitening"])
