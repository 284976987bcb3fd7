"""A CAD model as the engine searches for it, and the engine's answers."""

from dataclasses import dataclass

from meshpin.choices import check_choice
from meshpin.geometry.box import Box
from meshpin.geometry.camera import Camera
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.pose import Pose
from meshpin.geometry.views import UpAxis, ViewRange
from meshpin.version import VERSION


@dataclass(frozen=True)
class Model:
    """A mesh and the ways it may stand. `id` names it in proposals."""

    mesh: Mesh
    up: UpAxis = "+z"
    views: ViewRange = "any"
    id: str = "model"

    def __post_init__(self) -> None:
        check_choice("the up axis", self.up, UpAxis)
        check_choice("the view range", self.views, ViewRange)


@dataclass(frozen=True)
class Uncertainty:
    """Standard deviations, given that the pose is the right one and not another that looks like it."""

    rotation: float  # degrees, about the least certain axis
    depth: float  # as a share of the distance
    focal: float  # as a share of the focal length; 0 where that was held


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


def with_stage(method: str, stage: str) -> str:
    """A proposal's `method` once it has been through a further stage."""
    return method if method.endswith(stage) else f"{method}+{stage}".lstrip("+")
