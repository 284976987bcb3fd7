"""A photo without its lens's distortion, which is how the engine looks at it. Poses are the same in both."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from meshpin.caching import remembered
from meshpin.errors import MeshpinError
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera

GROWTH = 0.3  # of the photo: the most that is added on each side, to keep the corners of a wide lens
LONGEST = 20_000  # pixels a side: with `GROWTH`, that is just within the 32,766 of `cv2.remap`
STRIDE = 8  # pixels between those whose places are worked out exactly


@dataclass(frozen=True, eq=False)
class Straightened(Photo):
    original: Photo

    @property
    def digest(self) -> str:
        return self.original.digest


def straightened(photo: Photo) -> Photo:
    return _straightened(photo) if photo.camera.distortion else photo


def straight_camera(camera: Camera) -> Camera:
    """The pinhole of the same focal length that sees all that `camera` does."""
    if not camera.distortion:
        return camera
    size = np.array(camera.size)
    border = camera.undistorted(_border(Box(0, 0, *(size - 1)))).clip(-GROWTH * size, (1 + GROWTH) * size)
    (left, top), spans = np.floor(border.min(0)) - STRIDE, np.ceil(np.ptp(border, axis=0) / STRIDE) + 2
    width, height = (spans.astype(int) * STRIDE).tolist()
    return replace(camera.pinhole.window(left - 0.5, top - 0.5, 1, width, height), source="calibrated")


def straight_pixels(pixels: np.ndarray, camera: Camera) -> np.ndarray:
    return straight_camera(camera).project(camera.rays(pixels)) if camera.distortion else pixels


def straight_box(box: Box, camera: Camera) -> Box:
    """Through the middles of its sides, near which its object touches them."""
    return Box.around(straight_pixels(_border(box, 2)[1::2], camera)) if camera.distortion else box


@remembered(8, megabytes=800)
def _straightened(photo: Photo) -> Photo:
    if max(photo.camera.size) > LONGEST:
        raise MeshpinError(f"a photo with lens distortion can be searched up to {LONGEST:,} pixels a side")
    camera = straight_camera(photo.camera)
    grid = np.dstack(np.meshgrid(*(np.arange(0, side, STRIDE) for side in camera.size))) + (STRIDE - 1) / 2
    sources = cv2.resize(photo.camera.project(camera.rays(grid)).astype(np.float32), camera.size)
    pixels = cv2.remap(photo.pixels, sources, np.empty(0), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return Straightened(pixels, camera, photo)


def _border(box: Box, steps: int = 8) -> np.ndarray:
    along = np.arange(steps)[:, None] / steps
    return (box.corners[:, None] * (1 - along) + np.roll(box.corners, -1, 0)[:, None] * along).reshape(-1, 2)
