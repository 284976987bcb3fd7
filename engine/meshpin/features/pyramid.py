"""A photo at every scale, from which features are taken through any homography."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from meshpin.compute import Array, Device, Number, device_of, elementwise, launch
from meshpin.features.hog import CELL, hog
from meshpin.formats.photo import Photo

LEVELS_PER_OCTAVE = 2
SMALLEST_SIDE = 16
ZERO, ONE, PER_LEVEL = np.float32(0), np.float32(1), np.float32(1 / 255)


@dataclass(frozen=True, eq=False)
class Pyramid:
    pixels: Array  # (pixels, RGB) uint8: every level, row by row
    levels: np.ndarray  # (levels, 3): first pixel, width and height

    def crops(self, photo_from_crop: np.ndarray, size: tuple[int, int]) -> Array:
        """Resample through homographies (crops, 3, 3) to (crops, RGB, height, width), each from the nearest level."""
        device = device_of(self.pixels)
        centre = np.array([size[0] / 2, size[1] / 2, 1])
        stride = np.abs(np.linalg.det(photo_from_crop) / (photo_from_crop[:, 2] @ centre) ** 3) ** 0.5
        chosen = np.clip(np.log2(stride) * LEVELS_PER_OCTAVE + 0.5, 0, len(self.levels) - 1).astype(int)
        shrink = self.levels[chosen, 1:] / self.levels[0, 1:]
        level_from_crop = photo_from_crop.copy()
        level_from_crop[:, :2] *= shrink[..., None]
        level_from_crop[:, :2] += (shrink[..., None] - 1) / 2 * photo_from_crop[:, 2:]
        crops = device.xp.empty((len(chosen), 3, size[1], size[0]), np.float32)
        tables = device.put(self.levels[chosen], np.int64), device.put(level_from_crop)
        launch(_resample, (len(chosen), size[1], size[0]), self.pixels, *tables, crops)
        return crops

    def hog(self, photo_from_crop: np.ndarray, cells: tuple[int, int]) -> Array:
        """(crops, rows, columns, 31)."""
        return hog(self.crops(photo_from_crop, (cells[1] * CELL, cells[0] * CELL)))

    def inside(self, photo_from_crop: np.ndarray, cells: tuple[int, int]) -> np.ndarray:
        """(crops, rows, columns, 1): whether each cell's centre is in the photo."""
        y, x = np.indices(cells).reshape(2, -1) * CELL + (CELL - 1) / 2
        u, v, w = np.moveaxis(photo_from_crop @ np.stack([x, y, np.ones_like(x)]), 1, 0)
        _, width, height = self.levels[0]
        inside = (u > -w / 2) & (u < (width - 0.5) * w) & (v > -w / 2) & (v < (height - 0.5) * w)
        return inside.reshape(-1, *cells, 1)


@lru_cache(maxsize=2)
def pyramid_of(photo: Photo, device: Device) -> Pyramid:
    images = [photo.pixels]
    while min(images[-1].shape[:2]) >= 2 * SMALLEST_SIDE:
        size = np.rint(np.array(photo.camera.size) * 2 ** (-len(images) / LEVELS_PER_OCTAVE)).astype(int)
        source = images[max(len(images) - LEVELS_PER_OCTAVE, 0)]
        images.append(cv2.resize(source, size.tolist(), interpolation=cv2.INTER_AREA))
    sizes = np.array([image.shape[1::-1] for image in images])
    pixels = device.put(np.concatenate([image.reshape(-1, 3) for image in images]), np.uint8)
    return Pyramid(pixels, np.column_stack([np.cumsum(sizes.prod(1)) - sizes.prod(1), sizes]))


@elementwise
def _resample(crop: int, y: int, x: int, pixels: Array, levels: Array, h: Array, out: Array) -> None:
    """Bilinear, with the photo's border repeated outwards."""
    first, width, height = levels[crop, 0], levels[crop, 1], levels[crop, 2]
    a, b = np.float32(x), np.float32(y)
    inverse = ONE / max(h[crop, 2, 0] * a + h[crop, 2, 1] * b + h[crop, 2, 2], np.float32(1e-9))
    u = min(max((h[crop, 0, 0] * a + h[crop, 0, 1] * b + h[crop, 0, 2]) * inverse, ZERO), np.float32(width - 1))
    v = min(max((h[crop, 1, 0] * a + h[crop, 1, 1] * b + h[crop, 1, 2]) * inverse, ZERO), np.float32(height - 1))
    left, top = int(u), int(v)
    across, down = u - np.float32(left), v - np.float32(top)
    at = first + top * width + left
    right, below = min(1, width - 1 - left), width * min(1, height - 1 - top)
    for channel in range(3):
        upper = _between(pixels, at, at + right, channel, across)
        lower = _between(pixels, at + below, at + below + right, channel, across)
        out[crop, channel, y, x] = (upper + down * (lower - upper)) * PER_LEVEL


@elementwise
def _between(pixels: Array, one: int, other: int, channel: int, share: Number) -> Number:
    a, b = np.float32(pixels[np.uint64(one), channel]), np.float32(pixels[np.uint64(other), channel])
    return a + share * (b - a)
