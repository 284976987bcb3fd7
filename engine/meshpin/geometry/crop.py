"""Virtual cameras: a photo's camera turned to look straight at something, and zoomed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry.box import Box
from meshpin.geometry.camera import Camera
from meshpin.geometry.pose import rotation_from_vector, rotation_towards


@dataclass(frozen=True, eq=False)
class Crops:
    """Cameras that share the photo's centre of projection, so that each sees it through a homography.

    What a crop is aimed at is seen without off-centre perspective, as a template is rendered.
    """

    camera_from_crop: np.ndarray  # (crops, 3, 3) rotations
    focals: np.ndarray  # (crops,) in the crop's pixels
    size: tuple[int, int]  # width and height

    @classmethod
    def aimed(cls, rays: np.ndarray, rolls: ArrayLike, focals: ArrayLike, size: tuple[int, int]) -> Self:
        """Look along `rays` (crops, 3) or (3,), turned about them by `rolls` (radians)."""
        rolls, focals = np.broadcast_arrays(np.atleast_1d(rolls), focals)
        return cls(rotation_towards(rays) @ rotation_from_vector(np.outer(rolls, [0, 0, 1])), focals, size)

    @classmethod
    def framing(cls, camera: Camera, boxes: Sequence[Box], side: int, fill: float) -> Self:
        """Square crops, each aimed at a box whose longer side takes up `fill` of it."""
        rays, spans = zip(*(head_on(camera, box) for box in boxes), strict=True)
        return cls.aimed(np.array(rays), 0, fill * side / np.max(spans, 1), (side, side))

    def __len__(self) -> int:
        return len(self.focals)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Crops":
        return Crops(self.camera_from_crop[chosen], self.focals[chosen], self.size)

    @property
    def centre(self) -> np.ndarray:
        return (np.array(self.size) - 1) / 2

    def photo_from_crop(self, camera: Camera) -> np.ndarray:
        """(crops, 3, 3) homographies between pixels."""
        rays = np.zeros((len(self), 3, 3))
        rays[:, 0, 0] = rays[:, 1, 1] = 1 / self.focals
        rays[:, :2, 2], rays[:, 2, 2] = -self.centre / self.focals[:, None], 1
        return camera.matrix @ self.camera_from_crop @ rays


def head_on(camera: Camera, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """The ray through a box's middle, and the box's width and height as seen along it, at focal length 1."""
    ray = camera.rays(box.centre)
    corners = camera.rays(box.corners) @ rotation_towards(ray)
    return ray, np.ptp(corners[:, :2] / corners[:, 2:], axis=0)


def transform(homographies: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Take (..., points, 2) pixels through (..., 3, 3) homographies, or 3D points through (..., 3, 4) projections."""
    mapped = pixels @ homographies[..., :-1].swapaxes(-1, -2) + homographies[..., None, :, -1]
    return mapped[..., :2] / np.maximum(mapped[..., 2:], 1e-9)
