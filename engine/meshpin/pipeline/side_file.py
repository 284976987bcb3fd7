"""What goes beside an exported data set: provenance, and whatever its format has no field for."""

from pathlib import Path

import msgspec

from meshpin.choices import Split, UpAxis
from meshpin.formats.json_file import read_json
from meshpin.geometry import FocalSource
from meshpin.geometry.pin_fitting import Pixel
from meshpin.project.records import Flag, Keypoint, Provenance

SIDE_FILE = "meshpin_export.json"


class PhotoOrigin(msgspec.Struct, frozen=True):
    """Lists go in the order of the photo's instances, and pixels are those of the file as written."""

    id: str
    name: str
    complete: bool
    provenance: tuple[Provenance, ...]
    file: str = ""  # under the export's folder
    source: str = ""  # the original, from the project's folder
    split: Split | None = None
    scene: str = ""
    focal_source: FocalSource = "calibrated"
    flags: tuple[tuple[Flag, ...], ...] = ()
    ignore: tuple[tuple[Pixel, ...], ...] = ()
    scene_id: int | msgspec.UnsetType = msgspec.UNSET  # BOP
    image_id: int | msgspec.UnsetType = msgspec.UNSET
    fit_errors: tuple[float, ...] | msgspec.UnsetType = msgspec.UNSET  # PASCAL3D+: pixels


class ModelOrigin(msgspec.Struct, frozen=True):
    """Axes and lengths are those of the file as written."""

    file: str
    source: str
    name: str
    category: str
    up: UpAxis
    millimetres: float | None  # in one unit
    keypoints: tuple[Keypoint, ...]
    written_from_source: tuple[float, ...]  # a 4 x 4 matrix, row by row


class SideFile(msgspec.Struct, frozen=True):
    meshpin: str = ""  # the version
    format: str = ""
    notes: tuple[str, ...] = ()
    models: tuple[ModelOrigin, ...] = ()
    photos: tuple[PhotoOrigin, ...] = ()


def read_side_file(root: Path) -> SideFile:
    """An empty one, for a data set from elsewhere."""
    return read_json(root / SIDE_FILE, SideFile, "is damaged") if (root / SIDE_FILE).exists() else SideFile()
