"""BOP data sets: models, and scenes of photos with cameras and poses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from meshpin.errors import MeshpinError, naming
from meshpin.files import write_atomically
from meshpin.formats.json_file import read_json, write_json
from meshpin.formats.mesh import ply_bytes
from meshpin.formats.photo import PHOTO_SUFFIXES
from meshpin.geometry import Box, FocalSource, Mesh, Pose
from meshpin.geometry.symmetry import Symmetries, SymmetryAxis

NO_SYMMETRIES = Symmetries()
NO_BOX = Box(-1, -1, -1, -1)
MODEL_FOLDERS = ("models", "models_cad", "models_eval")  # T-LESS has no `models`
LEAST_VISIBLE = 0.1  # of an instance that BOP's scoring asks for


@dataclass(frozen=True)
class Visibility:
    """An entry of `scene_gt_info.json`. Boxes are four -1s when nothing shows."""

    bbox_obj: Box
    bbox_visib: Box
    px_count_all: int
    px_count_valid: int
    px_count_visib: int
    visib_fract: float

    @property
    def is_target(self) -> bool:
        return self.visib_fract >= LEAST_VISIBLE


@dataclass(frozen=True)
class BopInstance:
    object_id: int
    camera_from_model: Pose
    visibility: Visibility | None = None  # written, never read
    barely_visible: bool = False  # read, never written: so little shows that BOP's scoring leaves it out


@dataclass(frozen=True, eq=False)
class BopImage:
    split: str  # the folder's name, such as `test` or `train_pbr`
    scene_id: int
    image_id: int
    path: Path
    intrinsics: np.ndarray | None  # 3 x 3
    instances: tuple[BopInstance, ...] | None  # None where the set has no poses for this photo
    focal_source: FocalSource = "calibrated"
    camera_from_world: Pose | None = None  # in millimetres


@dataclass(frozen=True)
class BopModel:
    object_id: int
    path: Path
    symmetries: Symmetries
    in_millimetres: bool
    name: str


class _ModelInfo(msgspec.Struct):
    symmetries_discrete: list[list[float]] = []
    symmetries_continuous: tuple[SymmetryAxis, ...] = ()
    unit: str = "mm"  # ours: "unknown" marks a model that could not be converted
    name: str = ""  # ours


class _SceneCamera(msgspec.Struct):
    cam_K: list[float]
    focal_source: FocalSource = "calibrated"  # ours, written where it is not
    cam_R_w2c: list[float] | None = None
    cam_t_w2c: list[float] | None = None


class _SceneInfo(msgspec.Struct):
    visib_fract: float = 1


class _ScenePose(msgspec.Struct):
    obj_id: int
    cam_R_m2c: list[float]
    cam_t_m2c: list[float]


def read_models(root: Path) -> list[BopModel]:
    folder = next((root / name for name in MODEL_FOLDERS if (root / name).is_dir()), root / "models")
    info_path = folder / "models_info.json"
    infos = read_json(info_path, dict[int, _ModelInfo], strict=False) if info_path.exists() else {}
    models = []
    for path in sorted(folder.glob("obj_*.ply")):
        with naming(path, "has no valid object id or symmetries"):
            object_id = int(path.stem.removeprefix("obj_"))
            info = infos.get(object_id, _ModelInfo())
            discrete = tuple(Pose(m[:3, :3], m[:3, 3]) for m in np.reshape(info.symmetries_discrete, (-1, 4, 4)))
        symmetries = Symmetries(discrete, info.symmetries_continuous)
        models.append(BopModel(object_id, path, symmetries, info.unit == "mm", info.name))
    return models


def read_images(root: Path, *, poses: bool = True, cameras: bool = True) -> list[BopImage]:
    """Every photo of every split. The tables that are not asked for are not opened."""
    scenes = sorted({path.parent for name in ("rgb", "gray") for path in root.glob(f"*/*/{name}")})
    scenes = [scene for scene in scenes if scene.name.isdecimal()]
    if not scenes:
        raise MeshpinError(f"{root}: not the root of a BOP data set (it has no <split>/<scene>/rgb folder)")
    return [image for scene in scenes for image in _read_scene(scene, poses, cameras)]


def _read_scene(scene: Path, poses: bool, cameras: bool) -> Iterator[BopImage]:
    camera_path, pose_path = scene / "scene_camera.json", scene / "scene_gt.json"
    intrinsics, sources, viewpoints, instances = {}, {}, {}, {}
    if cameras and camera_path.exists():
        with naming(camera_path, "cannot be read"):
            for image, seen in read_json(camera_path, dict[int, _SceneCamera], strict=False).items():
                intrinsics[image], sources[image] = np.reshape(seen.cam_K, (3, 3)), seen.focal_source
                if seen.cam_R_w2c and seen.cam_t_w2c:
                    viewpoints[image] = Pose(np.array(seen.cam_R_w2c), np.array(seen.cam_t_w2c))
    if poses and pose_path.exists():
        info_path = scene / "scene_gt_info.json"
        infos = read_json(info_path, dict[int, list[_SceneInfo]], strict=False) if info_path.exists() else {}
        with naming(pose_path, "cannot be read"):
            for image, rows in read_json(pose_path, dict[int, list[_ScenePose]], strict=False).items():
                hidden = {n for n, info in enumerate(infos.get(image, ())) if info.visib_fract < LEAST_VISIBLE}
                instances[image] = tuple(
                    BopInstance(row.obj_id, Pose(np.array(row.cam_R_m2c), np.array(row.cam_t_m2c)), None, n in hidden)
                    for n, row in enumerate(rows)
                )
    for path in sorted((scene / "rgb" if (scene / "rgb").is_dir() else scene / "gray").iterdir()):
        if path.suffix.lower() in PHOTO_SUFFIXES and path.stem.isdecimal():
            image = int(path.stem)
            key, source = (scene.parent.name, int(scene.name), image), sources.get(image, "calibrated")
            yield BopImage(*key, path, intrinsics.get(image), instances.get(image), source, viewpoints.get(image))


def image_path(root: Path, split: str, scene_id: int, image_id: int, suffix: str) -> Path:
    """Where a photo belongs in a data set."""
    return root / split / f"{scene_id:06d}" / "rgb" / f"{image_id:06d}{suffix}"


def write_model(
    root: Path, object_id: int, mesh: Mesh, millimetres: float | None, symmetries: Symmetries = NO_SYMMETRIES
) -> dict[str, Any]:
    """Write a mesh whose unit is `millimetres` long (None: unknown). Returns its entry for `write_models_info`."""
    scale = millimetres or 1.0
    path = root / "models" / f"obj_{object_id:06d}.ply"
    with naming(path, "cannot be written"):
        write_atomically(path, ply_bytes(mesh, scale))
    info: dict[str, Any] = {"diameter": mesh.diameter * scale}
    info |= {f"min_{axis}": value for axis, value in zip("xyz", mesh.vertices.min(0) * scale, strict=True)}
    info |= {f"size_{axis}": value for axis, value in zip("xyz", np.ptp(mesh.vertices, axis=0) * scale, strict=True)}
    if symmetries.discrete:
        info["symmetries_discrete"] = [
            Pose(s.rotation, s.translation * scale).matrix.ravel() for s in symmetries.discrete
        ]
    if symmetries.continuous:
        info["symmetries_continuous"] = [
            {"axis": s.axis, "offset": np.multiply(s.offset, scale)} for s in symmetries.continuous
        ]
    if millimetres is None:
        info["unit"] = "unknown"
    return info


def write_models_info(root: Path, infos: dict[int, dict[str, Any]]) -> None:
    write_json(root / "models" / "models_info.json", dict(sorted(infos.items())))


def write_scene_tables(images: Iterable[BopImage]) -> None:
    """Write the cameras, poses and any visibilities of photos that lie at their `image_path`."""
    tables: dict[Path, dict[int, object]] = defaultdict(dict)
    images = sorted(images, key=lambda image: image.image_id)
    measured = any(instance.visibility for image in images for instance in image.instances or ())
    for image in images:
        scene, instances = image.path.parent.parent, image.instances or ()
        if image.intrinsics is not None:
            camera: dict[str, object] = {"cam_K": image.intrinsics.ravel()}
            if image.focal_source != "calibrated":
                camera["focal_source"] = image.focal_source
            if viewpoint := image.camera_from_world:
                camera |= {"cam_R_w2c": viewpoint.rotation.ravel(), "cam_t_w2c": viewpoint.translation}
            tables[scene / "scene_camera.json"][image.image_id] = camera
        tables[scene / "scene_gt.json"][image.image_id] = [
            {
                "obj_id": instance.object_id,
                "cam_R_m2c": instance.camera_from_model.rotation.ravel(),
                "cam_t_m2c": instance.camera_from_model.translation,
            }
            for instance in instances
        ]
        if measured and all(instance.visibility for instance in instances):
            tables[scene / "scene_gt_info.json"][image.image_id] = [instance.visibility for instance in instances]
    for path, table in tables.items():
        write_json(path, table)


def write_targets(root: Path, images: Iterable[BopImage]) -> None:
    """List what BOP's scoring should look for in the test photos."""
    counts = Counter(
        (image.scene_id, image.image_id, instance.object_id)
        for image in images
        for instance in image.instances or ()
        if image.split == "test" and instance.visibility and instance.visibility.is_target
    )
    names = "scene_id", "im_id", "obj_id", "inst_count"
    if targets := [dict(zip(names, (*key, count), strict=True)) for key, count in sorted(counts.items())]:
        write_json(root / "test_targets_bop19.json", targets)
