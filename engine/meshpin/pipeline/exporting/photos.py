"""Writing photos upright, and as another camera would have taken them where a format cannot hold their own."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from meshpin.errors import naming
from meshpin.formats.photo import plain_copy, read_orientation, read_photo, read_thumbnail
from meshpin.geometry import Box, Camera, Pose
from meshpin.geometry.pin_fitting import Pixel
from meshpin.geometry.pose import rotation_towards
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.outgoing import Labelled
from meshpin.pipeline.side_file import PhotoOrigin

NO_TURN = Pose(np.eye(3), np.zeros(3))
SAME = 0.002  # pixels
MOST_GROWTH = 2  # of a side, when a photo is padded
JPEG_SETTINGS = cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
JPEG_SUFFIXES = (".jpg", ".jpeg")


@dataclass(frozen=True, eq=False)
class Written:
    photo: Labelled
    path: Path
    camera: Camera  # of the file as written
    turn: Pose = NO_TURN  # to that camera's axes from the photo's

    @property
    def is_converted(self) -> bool:
        return self.camera != self.photo.camera or self.turn != NO_TURN

    def pictured(self, place: tuple[slice, slice]) -> np.ndarray:
        """Which of these pixels come from the photo. The others are a converted photo's black border."""
        if not self.is_converted:
            return np.array(True)
        x, y = (plane[place] for plane in _sources(self.photo.camera, self.camera, self.turn))
        return (x >= -0.5) & (y >= -0.5) & (x < self.photo.camera.width - 0.5) & (y < self.photo.camera.height - 0.5)

    def origin(self, root: Path) -> PhotoOrigin:
        record, instances = self.photo.record, self.photo.instances
        return PhotoOrigin(
            record.id,
            record.name,
            self.photo.complete,
            tuple(instance.provenance for instance in instances),
            self.path.relative_to(root).as_posix(),
            record.path,
            record.split,
            record.scene,
            self.camera.source,
            tuple(instance.flags for instance in instances),
            tuple(map(self._moved, record.ignore)) if self.is_converted else record.ignore,
        )

    def _moved(self, polygon: tuple[Pixel, ...]) -> tuple[Pixel, ...]:
        points = _along(np.reshape(polygon, (-1, 2)), 8 if self.photo.camera.distortion else 1)
        moved = self.camera.project(self.turn.apply(self.photo.camera.rays(points)))
        return tuple((u, v) for u, v in moved.round(2).tolist())


def straightened(camera: Camera) -> Camera:
    """A pinhole of the same size that sees the whole photo."""
    if not camera.distortion:
        return camera
    seen = Box.around(camera.undistorted(_rim(camera)))
    scale = min(camera.width / seen.width, camera.height / seen.height)
    left, top = seen.centre - np.divide(camera.size, 2 * scale)
    return camera.pinhole.window(left, top, scale, *camera.size)


def centred(camera: Camera) -> Camera:
    """A pinhole with square pixels and its principal point in the middle, large enough to see the whole photo."""
    ideal, rays = Camera.centred(*camera.size, camera.fx, camera.source), camera.rays(_rim(camera))
    if np.abs(ideal.project(rays) - _rim(camera)).max() < SAME:
        return camera
    sides = 2 * np.abs(rays[:, :2]).max(0) * camera.fx
    scale = min(1, (MOST_GROWTH * np.array(camera.size) / sides).min())
    width, height = np.ceil(sides * scale - SAME).astype(int).tolist()
    return Camera.centred(width, height, camera.fx * scale, camera.source)


def aimed(camera: Camera, point: np.ndarray) -> tuple[Camera, Pose] | None:
    """A pinhole with square pixels that is turned to look at `point`, and that turn, unless it cannot see the photo."""
    turn = Pose(rotation_towards(point).T, np.zeros(3))
    rays = turn.apply(camera.rays(_rim(camera)))
    seen = Box.around(rays[:, :2] / np.maximum(rays[:, 2:], 1e-6) * camera.fx)
    if seen.width > MOST_GROWTH * camera.width or seen.height > MOST_GROWTH * camera.height:
        return None
    size = math.ceil(seen.width), math.ceil(seen.height)
    return Camera(*size, camera.fx, camera.fx, -seen.x - 0.5, -seen.y - 0.5, camera.source), turn


def write_photo(photo: Labelled, stem: Path, camera: Camera, jpeg: bool, turn: Pose = NO_TURN) -> Written:
    """Copy a file that any reader shows rightly. Others become PNG, or JPEG if that is asked for."""
    written = Written(photo, stem, camera, turn)
    content, suffix = (None if written.is_converted else _copy(photo.path, jpeg)) or _redrawn(written, jpeg)
    write_file(path := stem.with_name(stem.name + suffix), content)
    return replace(written, path=path)


def _copy(path: Path, jpeg: bool) -> tuple[bytes, str] | None:
    if path.suffix.lower() in JPEG_SUFFIXES and read_orientation(path) == 1:
        read_thumbnail(path, 8)  # a copy would pass on a file that is cut short
    elif path.suffix.lower() != ".png" or jpeg:
        return None
    content, suffix = plain_copy(path)
    return None if jpeg and suffix != ".jpg" else (content, suffix)


def _redrawn(written: Written, jpeg: bool) -> tuple[bytes, str]:
    photo, suffix = written.photo, ".jpg" if jpeg else ".png"
    pixels = read_photo(photo.path, photo.camera).pixels
    with naming(photo.path, "cannot be converted"):
        if written.is_converted:
            sources = _sources(photo.camera, written.camera, written.turn)
            pixels = cv2.remap(pixels, *sources, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            pixels = cv2.copyTo(pixels, written.pictured(np.s_[:, :]).view(np.uint8))
        return photo_bytes(pixels, suffix), suffix


def photo_bytes(pixels: np.ndarray, suffix: str) -> bytes:
    settings = JPEG_SETTINGS if suffix == ".jpg" else ()
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), settings)[1].tobytes()


def _along(corners: np.ndarray, steps: int) -> np.ndarray:
    """Points along a polygon's sides."""
    return np.linspace(corners, np.roll(corners, -1, 0), steps, endpoint=False, axis=1).reshape(-1, 2)


def _rim(camera: Camera) -> np.ndarray:
    return _along(Box(-0.5, -0.5, *camera.size).corners, 32)


@lru_cache(maxsize=2)  # photos share cameras
def _sources(camera: Camera, target: Camera, turn: Pose) -> tuple[np.ndarray, np.ndarray]:
    """The x and y under `camera` of each pixel of `target`: exact at knots, between which a lens is nearly straight."""
    step = int(np.clip(np.sqrt(target.fx) / 5, 1, 16))
    knots = np.meshgrid(*((np.arange(-1, side // step + 2) + 0.5) * step - 0.5 for side in target.size))
    places = camera.project(target.rays(np.stack(knots, -1)) @ turn.rotation).astype(np.float32)
    x, y = (cv2.resize(places[..., axis], None, fx=step, fy=step)[step:, step:] for axis in (0, 1))
    return x[: target.height, : target.width], y[: target.height, : target.width]
