"""The pinhole camera of a photo."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

FocalSource = Literal["calibrated", "exif", "estimated", "guessed"]

GUESSED_FOCAL = 1.1  # times the longer side: a 40 mm lens, between a phone's and a standard one


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels of the photo as shown, and where the focal length came from."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    source: FocalSource = "calibrated"

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        if not math.isfinite(self.fx + self.fy + self.cx + self.cy) or min(self.fx, self.fy, *self.size) <= 0:
            raise ValueError("a camera needs a positive size and focal length")

    @classmethod
    def centred(cls, width: int, height: int, focal: float, source: FocalSource = "calibrated") -> Self:
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, source)

    @classmethod
    def guess(cls, width: int, height: int) -> Self:
        return cls.centred(width, height, GUESSED_FOCAL * max(width, height), "guessed")

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, width: int, height: int, source: FocalSource = "calibrated") -> Self:
        k = np.reshape(matrix, (3, 3))
        return cls(width, height, k[0, 0], k[1, 1], k[0, 2], k[1, 2], source)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def same_intrinsics(self, other: "Camera") -> bool:
        return (self.fx, self.fy, self.cx, self.cy) == (other.fx, other.fy, other.cx, other.cy)

    def with_focal(self, fx: float, source: FocalSource = "estimated") -> "Camera":
        """Another focal length, with the same pixel aspect and principal point."""
        return replace(self, fx=fx, fy=fx * (self.fy / self.fx), source=source)

    def window(self, left: float, top: float, scale: float, width: int, height: int) -> "Camera":
        """The camera of a cut-out, enlarged by `scale`, whose outer top-left corner is at (left, top) in this photo."""
        cx, cy = (self.cx - left) * scale - 0.5, (self.cy - top) * scale - 0.5
        return Camera(width, height, self.fx * scale, self.fy * scale, cx, cy, self.source)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points in camera axes to (..., 2) pixels."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """(..., 2) pixels to the (..., 3) points at depth 1 that they show."""
        plane = (np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.concatenate([plane, np.ones_like(plane[..., :1])], -1)
