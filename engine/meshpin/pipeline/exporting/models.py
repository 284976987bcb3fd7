"""Models in the origin, axes and unit that a format expects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from meshpin.geometry import Mesh, Pose, UpAxis
from meshpin.geometry.symmetry import as_point
from meshpin.geometry.views import up_vector
from meshpin.pipeline.exporting.destination import Names
from meshpin.pipeline.side_file import ModelOrigin
from meshpin.project import ModelRecord
from meshpin.project.records import Keypoint


@dataclass(frozen=True, eq=False)
class Reframed:
    """A model moved by `moved_from_source`, and then enlarged by `scale`."""

    model: ModelRecord
    source: Mesh
    up: UpAxis
    moved_from_source: Pose
    scale: float

    @classmethod
    def in_millimetres(cls, model: ModelRecord, mesh: Mesh) -> Self:
        """Or in its own unit, where that is unknown."""
        return cls(model, mesh, model.up, Pose(np.eye(3), np.zeros(3)), model.millimetres or 1.0)

    @classmethod
    def normalised(cls, model: ModelRecord, mesh: Mesh, up: UpAxis) -> Self:
        """Standing on `up`, with its box centred and of diagonal 1."""
        turn = Rotation.align_vectors(up_vector(up), up_vector(model.up))[0].as_matrix().round()
        diagonal = float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))
        return cls(model, mesh, up, Pose.placing(mesh.centre, np.zeros(3), turn), 1 / diagonal)

    @cached_property
    def mesh(self) -> Mesh:
        """Its shape alone."""
        return Mesh(self.points(self.source.vertices), self.source.faces)

    @property
    def keypoints(self) -> np.ndarray:
        return self.points(np.reshape([keypoint.point for keypoint in self.model.keypoints], (-1, 3)))

    def points(self, points: ArrayLike) -> np.ndarray:
        return self.moved_from_source.apply(points) * self.scale

    def pose(self, camera_from_source: Pose) -> Pose:
        """The pose that looks the same."""
        pose = camera_from_source @ self.moved_from_source.inverse()
        return Pose(pose.rotation, pose.translation * self.scale)

    def origin(self, file: str) -> ModelOrigin:
        model, matrix = self.model, np.diag([*[self.scale] * 3, 1]) @ self.moved_from_source.matrix
        millimetres = model.millimetres and model.millimetres / self.scale
        keypoints = tuple(Keypoint(each.name, as_point(self.points(each.point))) for each in model.keypoints)
        numbers = tuple(matrix.ravel().tolist())
        return ModelOrigin(file, model.path, model.name, model.category, self.up, millimetres, keypoints, numbers)


def category_folders(models: Sequence[ModelRecord]) -> dict[str, str]:
    """A folder's name for each model's category, by model id. A model with no category is its own."""
    names, categories = Names(), {model.id: model.category or model.name for model in models}
    folders = {category: names.take(category) for category in dict.fromkeys(categories.values())}
    return {model_id: folders[category] for model_id, category in categories.items()}
