"""A photo at every scale, from which features are taken through any homography."""

from dataclasses import dataclass

import cv2
import numpy as np

from meshpin.caching import remembered
from meshpin.compute import Array, Device, Number, device_of, elementwise, launch
from meshpin.features.hog import CELL, hog
from meshpin.formats.photo import Photo

LEVELS_PER_OCTAVE = 2
SMALLEST_SIDE = 16
PER_LEVEL = np.float32(1 / (255 * 64 * 64))
ROUNDING = 0.5 + 1e-7  # a tidy homography puts places exactly halfway between steps: those always go up


@dataclass(frozen=True, eq=False)
class Pyramid:
    pixels: Array  # int32: every level, row by row, with red from bit 0, blue from bit 10 and green from bit 21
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
        tables = device.put(self.levels[chosen], np.int64), device.put(level_from_crop, np.float64)
        launch(_resample, (len(chosen), size[1], size[0]), self.pixels, *tables, crops)
        return crops

    def hog(self, photo_from_crop: np.ndarray, cells: tuple[int, int]) -> Array:
        """(crops, rows, columns, 31)."""
        return hog(self.crops(photo_from_crop, (cells[1] * CELL, cells[0] * CELL)))

    def inside(self, photo_from_crop: np.ndarray, cells: tuple[int, int], side: int = CELL) -> np.ndarray:
        """(crops, rows, columns, 1): whether each cell's centre is in the photo."""
        y, x = np.indices(cells).reshape(2, -1) * side + (side - 1) / 2
        u, v, w = np.moveaxis(photo_from_crop @ np.stack([x, y, np.ones_like(x)]), 1, 0)
        _, width, height = self.levels[0]
        inside = (u > -w / 2) & (u < (width - 0.5) * w) & (v > -w / 2) & (v < (height - 0.5) * w)
        return inside.reshape(-1, *cells, 1)


@remembered(2, megabytes=600)
def pyramid_of(photo: Photo, device: Device) -> Pyramid:
    images = [np.ascontiguousarray(photo.pixels)]
    while min(images[-1].shape[:2]) >= 2 * SMALLEST_SIDE:
        size = np.rint(np.array(photo.camera.size) * 2 ** (-len(images) / LEVELS_PER_OCTAVE)).astype(int)
        source = images[max(len(images) - LEVELS_PER_OCTAVE, 0)]
        images.append(cv2.resize(source, size.tolist(), interpolation=cv2.INTER_AREA))
    sizes = np.array([image.shape[1::-1] for image in images])
    ends = np.cumsum(sizes.prod(1))
    pixels = np.empty(ends[-1], np.int32)
    for image, packed in zip(images, np.split(pixels, ends[:-1]), strict=True):
        launch(_pack, (1, *image.shape[:2]), image, packed.reshape(image.shape[:2]))
    return Pyramid(device.put(pixels, np.int32), np.column_stack([ends - sizes.prod(1), sizes]))


@elementwise
def _pack(_: int, y: int, x: int, image: Array, out: Array) -> None:
    out[y, x] = np.int64(image[y, x, 0]) | np.int64(image[y, x, 1]) << 21 | np.int64(image[y, x, 2]) << 10


@elementwise
def _spread(pixels: Array, at: int) -> Number:
    """A packed pixel with red, green and blue 21 bits apart, so that one multiplication weights all three."""
    packed = np.int64(pixels[np.uint64(at)])
    return (packed | packed << 32) & (0xFF | 0xFF << 21 | 0xFF << 42)


@elementwise
def _resample(crop: int, y: int, x: int, pixels: Array, levels: Array, h: Array, out: Array) -> None:
    """Bilinear to a 64th of a pixel, with the photo's border repeated outwards.

    Places are in double precision. In single, devices round one in 500 to different steps, and where two colours'
    gradients are nearly equal, HOG then takes another.
    """
    first, width, height = levels[crop, 0], levels[crop, 1], levels[crop, 2]
    a, b = np.float64(x), np.float64(y)
    inverse = 64.0 / max(h[crop, 2, 0] * a + h[crop, 2, 1] * b + h[crop, 2, 2], 1e-9)
    u = int((h[crop, 0, 0] * a + h[crop, 0, 1] * b + h[crop, 0, 2]) * inverse + ROUNDING)
    v = int((h[crop, 1, 0] * a + h[crop, 1, 1] * b + h[crop, 1, 2]) * inverse + ROUNDING)
    u, v = min(max(u, 0), 64 * (width - 1)), min(max(v, 0), 64 * (height - 1))
    across, down, at = u & 63, v & 63, first + (v >> 6) * width + (u >> 6)
    right, below = min(across, 1), width * min(down, 1)
    upper = (64 - across) * _spread(pixels, at) + across * _spread(pixels, at + right)
    lower = (64 - across) * _spread(pixels, at + below) + across * _spread(pixels, at + below + right)
    mixed = (64 - down) * upper + down * lower
    for channel in range(3):
        out[crop, channel, y, x] = np.float32(mixed >> 21 * channel & 0x1FFFFF) * PER_LEVEL
