"""A model made ready to be placed in a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from meshpin.geometry import Mesh, Pose, UpAxis
from meshpin.geometry.symmetry import Symmetries
from meshpin.geometry.views import up_vector
from meshpin.synth.shapes import Span, bounds, moved

Kind = Literal["bookcase", "chair", "table", "sofa", "nut", "bushing", "tee", "bracket", "given"]

USUAL_DIAMETER = 1.5  # metres
LIFE_SIZE_DIAMETERS = (0.8, 2.6)  # metres: what a room suits without being scaled


class Surface(NamedTuple):
    """The free space over a shelf, a table top or a seat."""

    x: Span
    y: Span
    z: Span


@dataclass(frozen=True, eq=False)
class Piece:
    model: Mesh  # in its file's own origin, axes and unit
    kind: Kind = "given"
    up: UpAxis = "+z"
    scale: float = 1.0  # the room's metres in one unit of the model
    millimetres: float | None = 1000.0  # the true length of that unit, if known
    symmetries: Symmetries = field(default_factory=Symmetries)
    upholstered: int = 0  # how many faces, at the end of the list, are covered in fabric
    surfaces: tuple[Surface, ...] = ()  # in the frame of `standing`

    @cached_property
    def standing(self) -> Mesh:
        """The model in the room's metres with z up, centred over the origin and resting on z = 0."""
        return replace(self.model, vertices=self._upright.apply(self.model.vertices) * self.scale)

    def camera_from_model(self, camera_from_standing: Pose) -> Pose:
        """The pose of the model itself, in millimetres, or in its own unit where that is unknown."""
        pose = Pose(camera_from_standing.rotation, camera_from_standing.translation / self.scale) @ self._upright
        return Pose(pose.rotation, pose.translation * (self.millimetres or 1.0))

    @cached_property
    def _upright(self) -> Pose:
        top = up_vector(self.up)
        side = np.roll(np.abs(top), 1)
        rotation = np.array([side, np.cross(top, side), top])
        low, high = bounds(moved(self.model, Pose(rotation, np.zeros(3))))
        return Pose(rotation, -np.append((low + high)[:2] / 2, low[2]))


def given_pieces(
    models: Sequence[Mesh], up: UpAxis, millimetres: float | None, diameter: float | None = None
) -> list[Piece]:
    """Models of a known unit keep their relative sizes. Others may each have their own unit, so each gets a scale.

    `diameter` is that of the largest in the scene's metres. The default suits a room.
    """
    if millimetres is None:
        scales = [(diameter or USUAL_DIAMETER) / model.diameter for model in models]
    else:
        largest = max(model.diameter for model in models)
        diameter = diameter or float(np.clip(largest * millimetres / 1000, *LIFE_SIZE_DIAMETERS))
        scales = [diameter / largest] * len(models)
    return [Piece(model, "given", up, scale, millimetres) for model, scale in zip(models, scales, strict=True)]
