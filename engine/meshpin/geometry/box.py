"""Upright rectangles in a photo."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """Left, top, width and height in pixels, as in BOP and COCO."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, pixels: ArrayLike) -> Self:
        return cls(*boxes_around(np.asarray(pixels, float)).tolist())

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.x + self.width / 2, self.y + self.height / 2])

    @property
    def is_click(self) -> bool:
        """A box of no size stands for a point on an object."""
        return self.width == self.height == 0

    @property
    def corners(self) -> np.ndarray:
        return self.centre + np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]) * self[2:]


def boxes_around(pixels: np.ndarray) -> np.ndarray:
    """(..., points, 2) pixels to (..., 4) boxes."""
    low = pixels.min(-2)
    return np.concatenate([low, pixels.max(-2) - low], -1)


def overlap(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union of (..., 4) boxes, broadcast over leading axes."""
    a, b = np.asarray(first), np.asarray(second)
    shared = _shared(a, b)
    return shared / np.maximum(a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared, 1e-12)


def inside(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The share of each first box that lies in the second."""
    a, b = np.asarray(first), np.asarray(second)
    return _shared(a, b) / np.maximum(a[..., 2:].prod(-1), 1e-12)


def holds(boxes: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Whether each of (..., 4) boxes has the pixel in it."""
    return ((boxes[..., :2] <= pixel) & (pixel <= boxes[..., :2] + boxes[..., 2:])).all(-1)


def _shared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.maximum(sides, 0).prod(-1)
