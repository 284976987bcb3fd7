"""A CAD model as the engine searches for it, and the engine's answers."""

from dataclasses import dataclass
from typing import get_args

from meshpin.errors import MeshpinError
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
        for name, choices in (("up", get_args(UpAxis)), ("views", get_args(ViewRange))):
            if getattr(self, name) not in choices:
                raise MeshpinError(f"a model's {name} is one of {', '.join(choices)}, not {getattr(self, name)!r}")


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
