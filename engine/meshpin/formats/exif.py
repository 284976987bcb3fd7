"""What a photo's tags say of which way up it is, and of its focal length."""

import math
from collections.abc import Iterator
from contextlib import suppress
from numbers import Real
from typing import Any

from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngImageFile

from meshpin.geometry import Camera

FULL_FRAME_DIAGONAL = math.hypot(36, 24)  # mm
LIKELY_FOCALS = (0.2, 100)  # times the longer side
SENSOR_UNITS = {2: 25.4, 3: 10, 4: 1}  # EXIF's codes, in mm
UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
MOST_EXIF = 1 << 20  # bytes
TAGS_AS_TEXT = (b"exif", b"Raw profile type exif", b"XML:com.adobe.xmp")  # the keywords of such chunks in a PNG


def orientation_of(image: Image.Image) -> int:
    tag = _tags(image).get(ExifTags.Base.Orientation)
    return tag if isinstance(tag, int) and tag in UPRIGHTING else 1


def camera_of(image: Image.Image) -> Camera:
    width, height = image.size
    if orientation_of(image) >= 5 and image.format != "TIFF":  # Pillow reports a TIFF's size as shown
        width, height = height, width
    least, most = (share * max(width, height) for share in LIKELY_FOCALS)
    focal = next((focal for focal in _focals(_tags(image), width, height) if least < focal < most), None)
    return Camera.guess(width, height) if focal is None else Camera.centred(width, height, focal, "exif")


def _tags(image: Image.Image) -> dict[int, Any]:
    """EXIF's tags of the picture and of the exposure. A damaged block has none."""
    tags: dict[int, Any] = {}
    if isinstance(image, PngImageFile) and image.tile and "exif" not in image.info:
        _read_late_tags(image)
    with suppress(Exception):
        exif = Image.Image.getexif(image)  # a PNG's own would decode it
        tags |= exif
        tags = exif.get_ifd(ExifTags.IFD.Exif) | tags
    return tags


def _read_late_tags(image: PngImageFile) -> None:
    """A PNG's tags may follow its pixels. These are decoded only for tags that are text, or to tell of damage."""
    file = image.fp
    assert file
    file.seek(image.tile[0].offset - 8)
    while len(head := file.read(8)) == 8:
        length, kind = int.from_bytes(head[:4]), head[4:]
        following = file.tell() + length + 4
        if kind == b"IEND":
            return
        if kind == b"eXIf":
            image.info["exif"] = b"Exif\0\0" + file.read(min(length, MOST_EXIF))
        elif not kind.isalpha() or (kind.endswith(b"Xt") and file.read(32).startswith(TAGS_AS_TEXT)):
            break
        file.seek(following)
    image.load()


def _focals(tags: dict[int, Any], width: int, height: int) -> Iterator[float]:
    """In pixels: from the 35 mm equivalent, then from the lens and the sensor's pitch, allowing for a resize."""
    tag = ExifTags.Base

    def number(name: int) -> float:
        return float(tags[name]) if isinstance(tags.get(name), Real) else 0

    yield number(tag.FocalLengthIn35mmFilm) * math.hypot(width, height) / FULL_FRAME_DIAGONAL
    if taken := max(number(tag.ExifImageWidth), number(tag.ExifImageHeight)):
        unit = SENSOR_UNITS.get(tags.get(tag.FocalPlaneResolutionUnit, 2), math.inf)
        yield number(tag.FocalLength) * number(tag.FocalPlaneXResolution) / unit * max(width, height) / taken
