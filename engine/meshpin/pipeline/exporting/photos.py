"""Writing photos upright, and as another camera would have taken them where a format cannot hold their own."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from meshpin.errors import naming
from meshpin.formats.photo import plain_copy, read_orientation, read_photo
from meshpin.geometry import Camera, Pose
from meshpin.pipeline.exporting.cameras import NO_TURN, moved, sources
from meshpin.pipeline.exporting.destination import write_file
from meshpin.pipeline.exporting.outgoing import Labelled
from meshpin.pipeline.side_file import PhotoOrigin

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
        x, y = (plane[place] for plane in sources(self.photo.camera, self.camera, self.turn))
        return (x >= -0.5) & (y >= -0.5) & (x < self.photo.camera.width - 0.5) & (y < self.photo.camera.height - 0.5)

    def origin(self, root: Path) -> PhotoOrigin:
        record, instances = self.photo.record, self.photo.instances
        ignore = (moved(polygon, self.photo.camera, self.camera, self.turn) for polygon in record.ignore)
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
            tuple(ignore) if self.is_converted else record.ignore,
        )


def write_photo(photo: Labelled, stem: Path, camera: Camera, jpeg: bool, turn: Pose = NO_TURN) -> Written:
    """Copy a file that any reader shows rightly. Others become PNG, or JPEG if that is asked for."""
    written = Written(photo, stem, camera, turn)
    content, suffix = (None if written.is_converted else _copy(photo.path, jpeg)) or _redrawn(written, jpeg)
    write_file(path := stem.with_name(stem.name + suffix), content)
    return replace(written, path=path)


def _copy(path: Path, jpeg: bool) -> tuple[bytes, str] | None:
    is_upright_jpeg = path.suffix.lower() in JPEG_SUFFIXES and read_orientation(path) == 1
    if not is_upright_jpeg and (jpeg or path.suffix.lower() != ".png"):
        return None
    content, suffix = plain_copy(path)
    return None if jpeg and suffix != ".jpg" else (content, suffix)


def _redrawn(written: Written, jpeg: bool) -> tuple[bytes, str]:
    photo, suffix = written.photo, ".jpg" if jpeg else ".png"
    pixels = read_photo(photo.path, photo.camera).pixels
    with naming(photo.path, "cannot be converted"):
        if written.is_converted:
            places = sources(photo.camera, written.camera, written.turn)
            pixels = cv2.remap(pixels, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            pixels = cv2.copyTo(pixels, written.pictured(np.s_[:, :]).view(np.uint8))
        return photo_bytes(pixels, suffix), suffix


def photo_bytes(pixels: np.ndarray, suffix: str) -> bytes:
    settings = JPEG_SETTINGS if suffix == ".jpg" else ()
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), settings)[1].tobytes()
