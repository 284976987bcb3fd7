"""Cameras from programs that take a photo's pixels as they are stored, before its EXIF rotation."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from meshpin.errors import MeshpinError
from meshpin.formats.calibration import fitted_to
from meshpin.formats.photo import read_orientation
from meshpin.geometry import Camera, FocalSource, Pose

CLOCKWISE_QUARTERS = {1: 0, 6: 1, 3: 2, 8: 3}  # by EXIF orientation; the others mirror
QUARTER = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Framing:
    path: Path
    size: tuple[int, int]  # as shown

    @cached_property
    def orientation(self) -> int:
        """Asked for only where it matters, since a PNG has to be decoded for it."""
        return read_orientation(self.path)

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.size[1], self.size[0]) if self.orientation > 4 else self.size

    def sized(self, intrinsics: np.ndarray, source: FocalSource = "calibrated") -> Camera:
        """For the photo as shown or as stored, whichever has its middle nearer the principal point."""
        if not np.allclose(intrinsics[2], (0, 0, 1)):
            raise ValueError("it should go row by row, and end in 0 0 1")
        upright, turned = (np.abs(intrinsics[:2, 2] * 2 - size).sum() for size in (self.size, self.size[::-1]))
        return Camera.from_matrix(intrinsics, *(self.stored_size if turned < upright else self.size), source)

    def shown(self, camera: Camera, *, ignores_exif: bool) -> tuple[Camera, Pose]:
        """The camera of the photo as shown, and the turn of its axes: `shown_from_given`.

        The camera's shape says whether it is for the pixels as stored. Where it cannot, `ignores_exif` does.
        """
        stored = fitted_to(camera, self.size) is None or (ignores_exif and self.stored_size == self.size)
        fitted = fitted_to(camera, self.stored_size if stored else self.size)
        if fitted is None:
            sizes = "is {} x {}, but its camera is for {} x {}".format(*self.size, *camera.size)
            raise MeshpinError(f"{self.path}: {sizes}")
        if stored and self.orientation not in CLOCKWISE_QUARTERS:
            raise MeshpinError(f"{self.path}: its EXIF mirrors it, but its camera is for the unmirrored pixels")
        quarters = CLOCKWISE_QUARTERS[self.orientation] if stored else 0
        for _ in range(quarters):
            fitted = _turned(fitted)
        return fitted, Pose(np.linalg.matrix_power(QUARTER, quarters), np.zeros(3))


def _turned(c: Camera) -> Camera:
    """For the photo turned a quarter clockwise. The tangential terms, (p2, p1), turn as a vector does."""
    k1, k2, p1, p2 = (*c.distortion, 0.0, 0.0, 0.0, 0.0)[:4]
    distortion = (k1, k2, p2, -p1, *c.distortion[4:])
    return Camera(c.height, c.width, c.fy, c.fx, c.height - 1 - c.cy, c.cx, c.source, distortion)
