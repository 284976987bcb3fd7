"""The pixels that models cover in a photo, and which of those show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.render.pictures import picture_and_nearness
from meshpin.render.rasterise import NEAR, rasterise
from meshpin.render.shape import shape_of


@dataclass(frozen=True, eq=False)
class Patch:
    """A rectangle of a photo's pixels."""

    left: int
    top: int
    values: np.ndarray  # (rows, columns), 0 where there is nothing

    @property
    def place(self) -> tuple[slice, slice]:
        """Its index in an array of the whole photo."""
        rows, columns = self.values.shape
        return slice(self.top, self.top + rows), slice(self.left, self.left + columns)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.values))

    @property
    def box(self) -> Box | None:
        """Through the centres of the outermost pixels."""
        if not self.values.any():
            return None
        x, y, width, height = cv2.boundingRect((self.values > 0).view(np.uint8))
        return Box(self.left + x, self.top + y, width - 1, height - 1)

    def where(self, kept: np.ndarray) -> "Patch":
        """A mask of its pixels that are also in `kept`, which has the same shape."""
        return Patch(self.left, self.top, (self.values > 0) & kept)


def silhouette(mesh: Mesh, camera_from_model: Pose, camera: Camera, scale: float = 1.0) -> Patch:
    """1 / depth of the model by itself, within the photo, as the lens shows it. Depths are times `scale`."""
    patch = _drawn(mesh, camera_from_model, camera, _bounds(mesh, camera_from_model, camera), (0, 0))
    return Patch(patch.left, patch.top, patch.values / np.float32(scale))


def whole_extent(mesh: Mesh, camera_from_model: Pose, camera: Camera, inside: Patch) -> tuple[Box | None, int]:
    """The box and pixel count of a `silhouette`, with what lies up to one photo's size beyond each edge."""
    bounds, corners, count = _bounds(mesh, camera_from_model, camera), [], 0
    for tile in product((-1, 0, 1), repeat=2):
        patch = inside if tile == (0, 0) else _drawn(mesh, camera_from_model, camera, bounds, tile)
        if box := patch.box:
            corners.append(box.corners)
            count += patch.count
    return Box(*map(round, Box.around(np.vstack(corners)))) if corners else None, count


def nearest(silhouettes: Sequence[Patch], camera: Camera) -> np.ndarray:
    """(height, width): 1 / depth of whichever is in front."""
    front = np.zeros((camera.height, camera.width), np.float32)
    for patch in silhouettes:
        np.maximum(front[patch.place], patch.values, out=front[patch.place])
    return front


def visible_part(patch: Patch, front: np.ndarray) -> Patch:
    return patch.where(patch.values >= front[patch.place])


def _bounds(mesh: Mesh, pose: Pose, camera: Camera) -> np.ndarray:
    """The least and the greatest pixel that the model may cover."""
    points, size = pose.apply(mesh.vertices), np.array(camera.size)
    if points[:, 2].min() <= NEAR * mesh.diameter:
        return np.array([-size, 2 * size if points[:, 2].max() > 0 else -size])
    corners = Box.around(camera.pinhole.project(points)).corners
    rim = camera.distorted(np.linspace(corners, np.roll(corners, 1, 0), 33).reshape(-1, 2))
    return np.clip([np.floor(rim.min(0)) - 1, np.ceil(rim.max(0)) + 2], -size, 2 * size).astype(int)


def _drawn(mesh: Mesh, pose: Pose, camera: Camera, bounds: np.ndarray, tile: tuple[int, ...]) -> Patch:
    """The part within `bounds` of the photo, or of a rectangle of its size next to it."""
    origin = np.multiply(tile, camera.size)
    low, high = bounds.clip(origin, origin + camera.size)
    (left, top), (width, height) = low.tolist(), (high - low).tolist()
    if width * height == 0:
        return Patch(0, 0, np.zeros((0, 0), np.float32))
    window = camera.window(left - 0.5, top - 0.5, 1, width, height)
    if camera.distortion:
        return Patch(left, top, picture_and_nearness(mesh, pose, window)[1])
    raster = rasterise(shape_of(mesh), pose.rotation[None], pose.translation[None], window.matrix, window.size)
    return Patch(left, top, raster.inverse_depth[0] / np.float32(mesh.diameter))
