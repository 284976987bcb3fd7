"""A CAD model as the engine searches for it, and the engine's answers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.choices import check_choice
from meshpin.geometry.box import Box
from meshpin.geometry.camera import Camera
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.pose import Pose
from meshpin.geometry.symmetry import Symmetries
from meshpin.geometry.views import UpAxis, ViewRange
from meshpin.version import VERSION


@dataclass(frozen=True)
class Model:
    """A mesh and the ways it may stand. `id` names it in proposals."""

    mesh: Mesh
    up: UpAxis = "+z"
    views: ViewRange = "any"
    id: str = "model"
    symmetries: Symmetries | None = None  # None has the engine find them in the mesh
    category: str = ""  # models that share one are exemplars of one kind of object, such as "car"

    def __post_init__(self) -> None:
        check_choice("the up axis", self.up, UpAxis)
        check_choice("the view range", self.views, ViewRange)


@dataclass(frozen=True)
class Uncertainty:
    """Standard deviations, given that the pose is the right one and not another that looks like it."""

    rotation: float  # degrees, about the least certain axis
    depth: float  # as a share of the distance
    focal: float  # as a share of the focal length; 0 where that was held

    @classmethod
    def of(cls, covariance: np.ndarray) -> Self:
        """From a covariance over what `Placements.moved` takes."""
        depth = np.array([0, 0, 0, 0, 0, -1, 1])
        return cls(
            min(float(np.degrees(np.linalg.eigvalsh(covariance[:3, :3])[-1] ** 0.5)), 90.0),
            min(float(depth @ covariance @ depth) ** 0.5, 1.0),
            float(covariance[6, 6]) ** 0.5,
        )


@dataclass(frozen=True)
class Proposal:
    """A pose from the engine, with the intrinsics it was fitted under."""

    model: str
    camera_from_model: Pose
    camera: Camera
    score: float = 0.0  # higher is better
    box: Box | None = None  # the box it was searched in
    method: str = ""
    version: str = VERSION
    confidence: float | None = None  # the chance that it is right; None where the method gives none
    uncertainty: Uncertainty | None = None
    box_score: float | None = None  # what the outside detector that gave `box` scored it
    viewpoint_unknown: bool = False  # the box stands, but this pose in it is too doubtful to give a viewpoint


def with_stage(method: str, stage: str) -> str:
    """A proposal's `method` once it has been through a further stage."""
    return method if method.endswith(stage) else f"{method}+{stage}".lstrip("+")
