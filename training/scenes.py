"""The synthetic scenes that the shipped networks learn from. `scenes.sh` makes them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from meshpin import Box, Camera, Mesh, Model, Photo, Pose, Proposal, read_mesh, read_photo
from meshpin.formats import bop
from meshpin.formats.photo import read_camera
from meshpin.geometry.find_symmetry import find_turns
from meshpin.geometry.symmetry import Symmetries

LEAST_VISIBLE = 0.15


@dataclass(frozen=True, eq=False)
class Truth:
    model: Model
    pose: Pose
    camera: Camera
    equivalents: np.ndarray  # (symmetries, 4, 4)
    visible: float
    whole_box: Box
    visible_box: Box

    def error(self, proposal: Proposal) -> float:
        """The furthest that a point is from where it should be, in pixels of a photo 640 wide."""
        points = self.model.mesh.extremes[::4]
        ours = proposal.camera.project(proposal.camera_from_model.apply(points))
        true = self.camera.project(
            self.pose.apply(points @ self.equivalents[:, :3, :3].mT + self.equivalents[:, None, :3, 3])
        )
        return np.linalg.norm(ours - true, axis=-1).max(1).min() * 640 / self.camera.width


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Photo
    truths: list[Truth]
    models: list[Model]  # all of its set's, in the photo or not


def scenes(root: Path) -> Iterator[Scene]:
    views = "any" if root.name.startswith("bins") else "upright"
    filed = {model.object_id: model for model in bop.read_models(root)}
    models = {number: Model(read_mesh(model.path), "+z", views, str(number)) for number, model in filed.items()}
    infos = json.loads(next(root.glob("*/*/scene_gt_info.json")).read_text())
    for image in bop.read_images(root):
        camera = Camera.from_matrix(image.intrinsics, *read_camera(image.path).size)
        truths = [
            Truth(
                models[instance.object_id],
                instance.camera_from_model,
                camera,
                _equivalents(filed[instance.object_id].symmetries, models[instance.object_id].mesh),
                info["visib_fract"],
                Box(*info["bbox_obj"]),
                Box(*info["bbox_visib"]),
            )
            for instance, info in zip(image.instances, infos[str(image.image_id)], strict=True)
            if info["visib_fract"] >= LEAST_VISIBLE
        ]
        yield Scene(read_photo(image.path, camera), truths, list(models.values()))


def _equivalents(symmetries: Symmetries, mesh: Mesh) -> np.ndarray:
    """Those that the set declares, or else those of the mesh."""
    if symmetries == Symmetries():
        found = find_turns(mesh)
        pivot = mesh.centre + found.pivot * mesh.diameter
        return np.array([Pose.placing(pivot, pivot, rotation).matrix for rotation in found.rotations])
    turns = [
        Pose.placing(
            np.array(line.offset), np.array(line.offset), Rotation.from_rotvec(angle * np.array(line.axis)).as_matrix()
        ).matrix
        for line in symmetries.continuous
        for angle in np.linspace(0, 2 * np.pi, 180, endpoint=False)
    ]
    return np.array(
        [turn @ flip for turn in turns or [np.eye(4)] for flip in [np.eye(4), *(p.matrix for p in symmetries.discrete)]]
    )
