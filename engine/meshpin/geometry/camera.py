"""The camera of a photo."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry.lens import MOST_COEFFICIENTS, Distortion, distort, undistort

FocalSource = Literal["calibrated", "exif", "estimated", "guessed"]

GUESSED_FOCAL = 1.1  # times the longer side: a 40 mm lens, between a phone's and a standard one


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels of the photo as shown, and where the focal length came from.

    `project` and `rays` go through the lens. `matrix` does not, and nor does whatever is rendered with it.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    source: FocalSource = "calibrated"
    distortion: Distortion = ()

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        if not math.isfinite(self.fx + self.fy + self.cx + self.cy) or min(self.fx, self.fy, *self.size) <= 0:
            raise ValueError("a camera needs a positive size and focal length")
        if self.distortion != ():
            object.__setattr__(self, "distortion", tuple(np.trim_zeros(np.ravel(self.distortion) * 1.0, "b").tolist()))
            if len(self.distortion) > MOST_COEFFICIENTS or not math.isfinite(sum(self.distortion)):
                raise ValueError("lens distortion is up to 8 numbers: k1, k2, p1, p2, k3, k4, k5 and k6")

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

    @property
    def is_known(self) -> bool:
        """Whether no fit may change the focal length. Distortion means nothing under another."""
        return self.source == "calibrated" or bool(self.distortion)

    @property
    def pinhole(self) -> "Camera":
        """The same, without the lens's distortion."""
        return replace(self, distortion=()) if self.distortion else self

    def same_intrinsics(self, other: "Camera") -> bool:
        return replace(self, width=other.width, height=other.height, source=other.source) == other

    def with_focal(self, fx: float, source: FocalSource = "estimated") -> "Camera":
        """Another focal length, with the same pixel aspect and principal point."""
        return replace(self, fx=fx, fy=fx * (self.fy / self.fx), source=source)

    def window(self, left: float, top: float, scale: float, width: int, height: int) -> "Camera":
        """The camera of a cut-out, enlarged by `scale`, whose outer top-left corner is at (left, top) in this photo."""
        cx, cy = (self.cx - left) * scale - 0.5, (self.cy - top) * scale - 0.5
        return Camera(width, height, self.fx * scale, self.fy * scale, cx, cy, self.source, self.distortion)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points in camera axes to (..., 2) pixels."""
        return distort(points[..., :2] / points[..., 2:], self.distortion) * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """(..., 2) pixels to the (..., 3) points at depth 1 that they show."""
        plane = undistort((np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy), self.distortion)
        return np.concatenate([plane, np.ones_like(plane[..., :1])], -1)

    def distorted(self, pixels: np.ndarray) -> np.ndarray:
        """Where the photo shows what `pinhole` shows at (..., 2) pixels."""
        return self.project(self.pinhole.rays(pixels)) if self.distortion else pixels

    def undistorted(self, pixels: np.ndarray) -> np.ndarray:
        """The reverse of `distorted`."""
        return self.pinhole.project(self.rays(pixels)) if self.distortion else pixels
