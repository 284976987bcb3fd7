"""PASCAL3D+ and ObjectNet3D: a MATLAB file for each photo, in which each object has a camera aimed at its origin."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import trimesh
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from meshpin.choices import Split
from meshpin.errors import naming
from meshpin.formats.matlab import read_variable, variable_bytes
from meshpin.formats.text_file import read_text
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector, rotation_towards

FLAGS = ("occluded", "truncated", "difficult")
ANGLES = ("azimuth", "elevation", "theta")
FIELDS = frozenset(
    {"filename", "objects", "class", "cad_index", "viewpoint", "distance", "focal", "viewport", "px", "py"}
    | {*FLAGS, *ANGLES, "azimuth_coarse", "elevation_coarse"}
)
SPLIT_FOLDERS = ("Image_sets", "PASCAL/VOCdevkit/VOC2012/ImageSets/Main")


@dataclass(frozen=True)
class Viewpoint:
    azimuth: float  # degrees, as are the next two
    elevation: float
    theta: float
    distance: float
    focal: float  # pixels: the file's `focal` times its `viewport`
    px: float
    py: float

    @classmethod
    def aimed(cls, camera_from_model: Pose, camera: Camera) -> Self:
        """What the camera would see of the model if it turned to look at the origin."""
        position = camera_from_model.translation
        distance = float(np.linalg.norm(position))
        angles = _angles(rotation_towards(position).T @ camera_from_model.rotation)
        return cls(*angles, distance, camera.fx, *camera.project(position).tolist())

    def fitted(self, points: np.ndarray, pixels: np.ndarray) -> "Viewpoint":
        """The nearby viewpoint, of the same focal length, that shows `points` nearest to `pixels`."""
        rotation = self.camera_from_model.rotation

        def misses(x: np.ndarray) -> np.ndarray:
            placed = points @ (rotation_from_vector(x[:3]) @ rotation).T + (0, 0, self.distance * np.exp(x[3]))
            return (placed[:, :2] / placed[:, 2:] + x[4:] - (pixels - (self.px, self.py)) / self.focal).ravel()

        x = least_squares(misses, np.zeros(6), method="lm", gtol=1e-12).x
        centre = x[4:] * self.focal + (self.px, self.py)
        angles = _angles(rotation_from_vector(x[:3]) @ rotation)
        return Viewpoint(*angles, float(self.distance * np.exp(x[3])), self.focal, *centre.tolist())

    @property
    def camera_from_model(self) -> Pose:
        rotation = Rotation.from_euler("ZXZ", [-self.theta, 90 + self.elevation, -self.azimuth], degrees=True)
        return Pose(rotation.as_matrix(), np.array([0, 0, self.distance]))

    def camera(self, size: tuple[int, int]) -> Camera:
        """These data sets assume one focal length for every photo, so it is a guess."""
        return Camera(*size, self.focal, self.focal, self.px, self.py, "guessed")


@dataclass(frozen=True)
class Object:
    category: str
    cad_index: int  # from 1; 0 for none
    viewpoint: Viewpoint | None  # None where it has no fine pose
    flags: tuple[str, ...] = ()
    box: Box | None = None  # around its pixels' centres; written, never read
    coarse: Viewpoint | None = None  # written, never read


@dataclass(frozen=True)
class Annotation:
    filename: str
    objects: Sequence[Object]


def read_annotation(path: Path) -> Annotation:
    with naming(path, "cannot be read as a PASCAL3D+ or ObjectNet3D annotation"):
        record = read_variable(path, "record", FIELDS)
        if not isinstance(record, dict) or "objects" not in record:
            raise ValueError("its record has no objects")
        objects = [record["objects"]] if isinstance(record["objects"], dict) else record["objects"]
        filename = record.get("filename")
        return Annotation(filename if isinstance(filename, str) else "", [_object(each) for each in objects])


def annotation_bytes(annotation: Annotation, size: tuple[int, int]) -> bytes:
    record = {
        "filename": annotation.filename,
        "size": {"width": size[0], "height": size[1], "depth": 3},
        "imgsize": (*size, 3),
        "objects": [_fields(each) for each in annotation.objects],
    }
    return variable_bytes("record", record)


def cad_folder(root: Path, category: str) -> Path:
    """ObjectNet3D has a level more than PASCAL3D+."""
    nested = root / "CAD" / "off" / category
    return nested if nested.is_dir() else root / "CAD" / category


def cad_name(cad_index: int) -> str:
    return f"{cad_index:02d}.off"


def off_bytes(mesh: Mesh) -> bytes:
    return trimesh.exchange.off.export_off(trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)).encode()


def read_splits(root: Path) -> dict[str, Split]:
    """By the photo's name without its suffix, from lists such as `val.txt` and `car_imagenet_val.txt`."""
    splits: dict[str, Split] = {}
    for split in get_args(Split):
        for folder in SPLIT_FOLDERS:
            for path in [*(root / folder).glob(f"{split}.txt"), *(root / folder).glob(f"*_imagenet_{split}.txt")]:
                with naming(path, "cannot be read"):
                    splits |= dict.fromkeys(map(str.strip, read_text(path).splitlines()), split)
    return splits


def _angles(rotation: np.ndarray) -> tuple[float, float, float]:
    """Theta takes up whatever the azimuth leaves, so that a view from straight above comes out right too."""
    x, y, z = -rotation[2]  # towards the camera
    azimuth = np.arctan2(x, -y)
    right = rotation @ (np.cos(azimuth), np.sin(azimuth), 0)
    a, e, t = np.degrees([azimuth, np.arctan2(z, np.hypot(x, y)), np.arctan2(-right[1], right[0])]).tolist()
    return a % 360, e, t


def _number(fields: Any, *names: str) -> float | None:
    """The first of these fields that holds one."""
    values = (np.ravel(fields.get(name, ())) for name in names) if isinstance(fields, dict) else ()
    return next((float(value[0]) for value in values if value.size), None)


def _object(fields: dict[str, Any]) -> Object:
    if not isinstance(fields, dict) or not isinstance(fields.get("class"), str):
        raise ValueError("an object has no class")
    view, viewpoint = fields.get("viewpoint"), None
    if distance := _number(view, "distance"):
        names = "azimuth", "elevation", "focal", "viewport", "px", "py"
        found = {name: _number(view, name, f"{name}_coarse") for name in names}
        n = {name: value for name, value in found.items() if value is not None and np.isfinite(value)}
        if missing := [name for name in names if name not in n]:
            raise ValueError(f"a viewpoint has no {missing[0]}")
        theta, focal = _number(view, "theta") or 0.0, n["focal"] * n["viewport"]
        viewpoint = Viewpoint(n["azimuth"], n["elevation"], theta, distance, focal, n["px"], n["py"])
    flags = tuple(flag for flag in FLAGS if _number(fields, flag))
    return Object(fields["class"], int(_number(fields, "cad_index") or 0), viewpoint, flags)


def _fields(each: Object) -> dict[str, Any]:
    assert each.viewpoint and each.coarse
    x, y, width, height = each.box or (-1, -1, 0, 0)
    viewpoint = vars(each.viewpoint) | {"focal": 1, "viewport": each.viewpoint.focal}
    return {
        "class": each.category,
        "bbox": (x + 1, y + 1, x + width + 1, y + height + 1),
        "cad_index": each.cad_index,
        "viewpoint": viewpoint | {"azimuth_coarse": each.coarse.azimuth, "elevation_coarse": each.coarse.elevation},
        **{flag: flag in each.flags for flag in FLAGS},
    }
