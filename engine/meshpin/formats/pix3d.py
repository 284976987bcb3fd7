"""Pix3D: one record for each instance, with x to the left and y up, and a focal length on a 32 mm sensor."""

from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import trimesh

from meshpin.errors import MeshpinError, naming
from meshpin.formats.json_file import read_json
from meshpin.formats.text_file import read_text
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.pose import rotation_towards

TABLE_FILE = "pix3d.json"
SENSOR_WIDTH = 32.0
FLIP = Pose(np.diag([-1.0, -1.0, 1.0]), np.zeros(3))  # between its axes and ours, either way
CORNER = 0.5  # its pixels are counted from the photo's corner, and ours from the first pixel's centre
UNSEEN = -1.0


class Record(msgspec.Struct, kw_only=True):
    img: str
    category: str = ""
    img_size: tuple[int, int]
    keypoints_2d: list[list[tuple[float, float]]] | None = msgspec.field(default=None, name="2d_keypoints")
    mask: str | None = None
    img_source: str | None = None
    model: str
    model_raw: str | None = None
    model_source: str | None = None
    keypoints_3d: str | None = msgspec.field(default=None, name="3d_keypoints")
    voxel: str | None = None
    rot_mat: list[tuple[float, float, float]]
    trans_mat: tuple[float, float, float]
    focal_length: float
    cam_position: list[float] | None = None
    inplane_rotation: float | None = None
    truncated: bool = False
    occluded: bool = False
    slightly_occluded: bool = False
    bbox: list[float] | None = None

    @classmethod
    def of(cls, img: str, model: str, camera_from_model: Pose, camera: Camera) -> Self:
        """`camera` is centred, with square pixels."""
        pose = FLIP @ camera_from_model
        position = pose.inverse().translation
        up = rotation_towards(pose.translation).T @ pose.rotation[:, 1]  # as a camera aimed at the origin sees it
        return cls(
            img=img,
            img_size=camera.size,
            model=model,
            rot_mat=pose.rotation.tolist(),
            trans_mat=tuple(pose.translation.tolist()),
            focal_length=camera.fx * SENSOR_WIDTH / camera.width,
            cam_position=position.tolist(),
            inplane_rotation=float(np.arctan2(-up[0], up[1])),
        )

    @property
    def camera(self) -> Camera:
        return Camera.centred(*self.img_size, self.focal_length * self.img_size[0] / SENSOR_WIDTH, "estimated")

    @property
    def camera_from_model(self) -> Pose:
        return FLIP @ Pose(np.array(self.rot_mat), np.array(self.trans_mat))

    def clicks(self, keypoints: int) -> np.ndarray:
        """(labellers, keypoints, 2) in our pixels, NaN where unseen."""
        if any(len(labelled) != keypoints for labelled in self.keypoints_2d or ()):
            raise ValueError(f"its 2d_keypoints are not {keypoints} for each labeller, as the model's are")
        clicks = np.reshape(self.keypoints_2d or [], (len(self.keypoints_2d or ()), keypoints, 2))
        return np.where((clicks < 0).all(-1, keepdims=True), np.nan, clicks - CORNER)


def read_records(source: Path) -> tuple[Path, list[Record]]:
    """The path of the table, and its records. `source` is that file or its folder."""
    path = source if source.is_file() else source / TABLE_FILE
    if not path.is_file():
        raise MeshpinError(f"{source}: not the root of a Pix3D data set (it has no {TABLE_FILE})")
    return path, read_json(path, list[Record], "is not a list of Pix3D records", strict=False)


def read_keypoints(path: Path) -> np.ndarray:
    """(keypoints, 3)"""
    with naming(path, "cannot be read as keypoints"):
        rows = [line.split() for line in read_text(path).splitlines() if line.strip() and not line.startswith("#")]
        if any(len(row) != 3 for row in rows) or not np.isfinite(points := np.array(rows, float)).all():
            raise ValueError("each line should hold three numbers")
        return points.reshape(-1, 3)


def keypoints_bytes(points: np.ndarray) -> bytes:
    return "".join(f"{x!r} {y!r} {z!r}\n" for x, y, z in points.tolist()).encode()


def obj_bytes(mesh: Mesh) -> bytes:
    plain = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    return trimesh.exchange.obj.export_obj(plain, include_normals=False, header=None).encode()


def click(u: float, v: float, seen: bool) -> tuple[float, float]:
    """One of `2d_keypoints`, from our pixel."""
    return (u + CORNER, v + CORNER) if seen else (UNSEEN, UNSEEN)


def corners(box: Box | None) -> list[float]:
    """A `bbox`, round the edges of the pixels whose centres `box` passes through."""
    return [box.x, box.y, box.x + box.width + 1, box.y + box.height + 1] if box else [0, 0, 0, 0]
