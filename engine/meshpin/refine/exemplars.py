"""Several CAD models of one category, and how a pose of one becomes a pose of another (Choy et al. 2015, eq. 10)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from meshpin.caching import while_it_lives
from meshpin.geometry import Camera, Mesh, Model, Proposal, UpAxis
from meshpin.geometry.placements import Placements
from meshpin.geometry.surface import Surface
from meshpin.geometry.views import view_rotation

SAMPLES = 1500  # points on a surface
CLEARLY = 0.85  # of the distance between two shapes as their files have them: what a turn must bring it under


@dataclass(frozen=True, eq=False)
class Exemplars:
    """A batch of poses comes with `kinds`, the index of each one's model."""

    models: tuple[Model, ...]
    model_from_first: np.ndarray  # (models, 3, 3): each stands and faces as the first does

    @classmethod
    def of(cls, models: Sequence[Model]) -> Self:
        first, *others = models
        return cls(tuple(models), np.array([np.eye(3), *(_facing(m.mesh, m.up, first.mesh, first.up) for m in others)]))

    def kinds(self, proposals: Sequence[Proposal]) -> np.ndarray:
        ids = [model.id for model in self.models]
        return np.array([ids.index(proposal.model) if len(ids) > 1 else 0 for proposal in proposals])

    def groups(self, kinds: np.ndarray) -> Iterator[tuple[Mesh, np.ndarray]]:
        """Each mesh, with the indices of its poses."""
        return ((self.models[kind].mesh, np.flatnonzero(kinds == kind)) for kind in np.unique(kinds))

    def boxes(self, placements: Placements, kinds: np.ndarray, camera: Camera) -> np.ndarray:
        boxes = np.empty((len(kinds), 4))
        for mesh, chosen in self.groups(kinds):
            boxes[chosen] = placements[chosen].boxes(camera, mesh)
        return boxes

    def exchanged(self, placements: Placements, old: np.ndarray, new: np.ndarray, camera: Camera) -> Placements:
        """Poses of the `new` models, seen from the same side, and with outlines of the same place and size."""
        before = self.boxes(placements, old, camera)
        turns = self.model_from_first[old] @ self.model_from_first[new].mT
        turned = replace(placements, aspects=placements.aspects @ turns)
        after = self.boxes(turned, new, camera)
        growth = np.hypot(*before[:, 2:].T) / np.hypot(*after[:, 2:].T)
        offsets = (placements.pixels - after[:, :2] - after[:, 2:] / 2) * growth[:, None]
        return replace(turned, pixels=before[:, :2] + before[:, 2:] / 2 + offsets, sizes=placements.sizes * growth)


def of_a_kind(model: Model, models: Sequence[Model]) -> list[Model]:
    """A model, and then the others of its category."""
    return [model, *(m for m in models if m.id != model.id and m.category and m.category == model.category)]


def _facing(mesh: Mesh, up: UpAxis, first: Mesh, first_up: UpAxis) -> np.ndarray:
    """The up axes are matched. Files do not say which way is the front, so the four quarter turns are tried."""
    turns = np.array([view_rotation(up, azimuth, 0).T @ view_rotation(first_up, 0, 0) for azimuth in (0, 90, 180, 270)])
    ours, theirs = _points(mesh), _points(first)
    distances = [
        KDTree(ours).query(turned)[0].mean() + KDTree(turned).query(ours)[0].mean() for turned in theirs @ turns.mT
    ]
    return turns[np.argmin(np.multiply(distances, [CLEARLY if up == first_up else 1, 1, 1, 1]))]


@while_it_lives
def _points(mesh: Mesh) -> np.ndarray:
    return Surface.of(mesh).sampled(SAMPLES)[0]
