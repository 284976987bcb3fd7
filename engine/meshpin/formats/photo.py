"""Reading photos: upright, 8-bit RGB, with what EXIF says of the camera."""

import hashlib
import io
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from meshpin.errors import MeshpinError, naming
from meshpin.formats.exif import UPRIGHTING, camera_of, orientation_of
from meshpin.formats.native import converted
from meshpin.geometry import Camera

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif"})
PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")  # whatever a file is called, no other reader sees it
TEXTURE_FORMATS = (*PHOTO_FORMATS, "GIF", "DDS", "TGA")
MAX_PIXELS = 200_000_000
MAX_TEXTURE_SIDE = 2048
STRIP = 1 << 18  # pixels

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")  # of damaged metadata, and of sizes that are refused here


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
        found = camera_of(image)
        if camera and camera.size != found.size:
            raise MeshpinError(
                f"{path}: the photo is {found.width} x {found.height}, "
                f"but its camera is for {camera.width} x {camera.height}"
            )
        return Photo(_pixels(_upright_rgb(image)), camera or found)


def read_camera(path: Path) -> Camera:
    """The size and focal length of a photo, from its header."""
    with _opened(path, header_only=True) as image:
        return camera_of(image)


def read_orientation(path: Path) -> int:
    """EXIF's code, from 1 to 8, for how the stored pixels are turned to be shown."""
    with _opened(path, header_only=True) as image:
        return orientation_of(image)


def read_thumbnail(path: Path, side: int) -> np.ndarray:
    """The photo shrunk to fit a square, without decoding all of a JPEG."""
    with _opened(path) as image:
        image.draft("RGB", (side, side))
        shown = _upright_rgb(image)
        width, height = (max(1, round(length * side / max(shown.size))) for length in shown.size)
        return np.array(shown.resize((width, height)))


def plain_copy(path: Path) -> tuple[bytes, str]:
    """A file's content and suffix that show this photo the same whether or not their reader honours EXIF."""
    with _opened(path) as image:
        if image.format in ("JPEG", "MPO", "PNG") and image.mode == "RGB" and orientation_of(image) == 1:
            if image.format != "PNG":  # whose tags were sought to its end
                image.draft("RGB", (8, 8))
                image.load()  # a copy would pass on a file that is cut short
            return path.read_bytes(), ".png" if image.format == "PNG" else ".jpg"
        buffer = io.BytesIO()
        _upright_rgb(image).save(buffer, "PNG", compress_level=1)
        return buffer.getvalue(), ".png"


def read_texture(source: Path | BinaryIO) -> np.ndarray:
    """A mesh's image as RGB, shrunk if it is large. It is never turned, and its transparency is dropped."""
    with _opened(source, TEXTURE_FORMATS) as image:
        image.draft("RGB", (MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
        shown = _eight_bit(image).convert("RGB")
        shown.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE), Image.Resampling.BOX)
        return np.asarray(shown)


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"it is {width} x {height}, and the limit is {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def _opened(
    source: Path | BinaryIO, formats: tuple[str, ...] = PHOTO_FORMATS, *, header_only: bool = False
) -> Iterator[Image.Image]:
    with naming(source if isinstance(source, Path) else Path("image"), "cannot be read as a photo"):
        try:
            image: Image.Image = Image.open(source, formats=formats)
        except Image.UnidentifiedImageError:
            image = _heic(source, header_only)
        except Image.DecompressionBombError:
            raise ValueError(f"it is far larger than the limit of {MAX_PIXELS // 10**6} megapixels") from None
        with image:
            check_pixels(*image.size)
            yield image


def _heic(source: Path | BinaryIO, header_only: bool) -> Image.Image:
    """Phones' photos, which often keep the name of a JPEG."""
    with source.open("rb") if isinstance(source, Path) else source as file:
        if (start := file.read(12))[4:8] != b"ftyp" or not start[8:].startswith((b"hei", b"hev", b"mif", b"msf")):
            raise ValueError("it is not a JPEG, HEIC, PNG, TIFF, WebP or BMP image")
        content = start + file.read()
    with (
        converted("heic.py", content, ".heic", str(0 if header_only else MAX_PIXELS)) as result,
        result.open("rb") as file,
    ):
        said, pixels = json.loads(file.readline()), file.read()
    check_pixels(*said["size"])
    image = Image.new(said["mode"], said["size"], None)
    if not header_only:
        image.frombytes(pixels, "raw", said["mode"], said["stride"])
    image.info["exif"] = bytes.fromhex(said["exif"])
    return image


def _upright_rgb(image: Image.Image) -> Image.Image:
    image.load()  # which turns a TIFF, and takes its tag away
    turn = UPRIGHTING.get(orientation_of(image))
    image = _eight_bit(image)
    if image.has_transparency_data:
        seen_through = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(seen_through, mask=seen_through)
    image = image if turn is None else image.transpose(turn)
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Deep grey, which `convert` would clip. Industrial cameras fill only the low 10 or 12 of 16 bits."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    top = float(values.max())
    white = 1 if image.mode == "F" and top <= 1 else next((2**n for n in (8, 10, 12, 16) if top < 2**n), top)
    return Image.fromarray((values * (256 / white)).clip(0, 255).astype(np.uint8))


def _pixels(image: Image.Image) -> np.ndarray:
    """Copied a strip at a time. `np.array` would hold two more copies of the whole on the way."""
    pixels, rows = np.empty((image.height, image.width, 3), np.uint8), 1 + STRIP // image.width
    for top in range(0, image.height, rows):
        pixels[top : top + rows] = np.asarray(image.crop((0, top, image.width, min(top + rows, image.height))))
    return pixels
