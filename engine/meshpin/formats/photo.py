"""Reading photos: upright, 8-bit RGB, with what EXIF says of the camera."""

import hashlib
import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from meshpin.errors import MeshpinError, naming
from meshpin.geometry import Camera

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"})
FULL_FRAME_DIAGONAL = math.hypot(36, 24)  # mm


@dataclass(frozen=True, eq=False)
class Photo:
    """`pixels` is (height, width, RGB) uint8, as shown."""

    pixels: np.ndarray
    camera: Camera

    def __post_init__(self) -> None:
        if self.pixels.dtype != np.uint8 or self.pixels.shape != (self.camera.height, self.camera.width, 3):
            raise MeshpinError(
                f"the camera is for {self.camera.width} x {self.camera.height} RGB pixels of type uint8, "
                f"but the photo's array has shape {self.pixels.shape} and type {self.pixels.dtype}"
            )

    @cached_property
    def digest(self) -> str:
        """A hash of the pixels."""
        return hashlib.sha256(np.ascontiguousarray(self.pixels).data).hexdigest()


def read_photo(path: Path | str, camera: Camera | None = None) -> Photo:
    """Read a photo. Without `camera`, its focal length comes from EXIF or is guessed."""
    with _opened(Path(path)) as image:
        found = _camera(image)
        if camera and camera.size != found.size:
            raise MeshpinError(
                f"{path}: the photo is {found.width} x {found.height}, "
                f"but its camera is for {camera.width} x {camera.height}"
            )
        return Photo(np.array(_upright_rgb(image)), camera or found)


def read_camera(path: Path) -> Camera:
    """The size and focal length of a photo, from its header."""
    with _opened(path) as image:
        return _camera(image)


def read_thumbnail(path: Path, side: int) -> np.ndarray:
    """The photo shrunk to fit a square, without decoding all of a JPEG."""
    with _opened(path) as image:
        image.draft("RGB", (side, side))
        return np.array(ImageOps.contain(_upright_rgb(image), (side, side)))


def plain_copy(path: Path) -> tuple[bytes, str]:
    """A file's content and suffix that show this photo the same whether or not their reader honours EXIF."""
    with _opened(path) as image:
        if image.format in ("JPEG", "PNG") and image.mode == "RGB" and _orientation(image) == 1:
            return path.read_bytes(), ".jpg" if image.format == "JPEG" else ".png"
        buffer = io.BytesIO()
        _upright_rgb(image).save(buffer, "PNG", compress_level=1)
        return buffer.getvalue(), ".png"


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with naming(path, "cannot be read as a photo"), warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(path)
        except Image.UnidentifiedImageError:
            raise ValueError("it is not a JPEG, PNG, TIFF, WebP or BMP image") from None
        with image:
            yield image


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _camera(image: Image.Image) -> Camera:
    width, height = image.size
    if _orientation(image) in (5, 6, 7, 8) and image.format != "TIFF":  # Pillow reports a TIFF's size as shown
        width, height = height, width
    equivalent = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    if isinstance(equivalent, int) and equivalent > 0:
        return Camera.centred(width, height, equivalent * math.hypot(width, height) / FULL_FRAME_DIAGONAL, "exif")
    return Camera.guess(width, height)


def _upright_rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
