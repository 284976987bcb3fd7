"""Dropping parts on one another, with a height map in place of physics."""

from functools import lru_cache
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from meshpin.geometry import Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.synth.normals import face_areas

CELLS = 56  # of the height map, along the largest part's diameter
SAMPLES = 72  # of a part's surface, along its diameter
MOST_SAMPLES = 400_000  # before thinning
DROPS = 8  # tried for each part; the lowest is kept
NUDGES = np.geomspace(0.7, 0.03, 160)  # radians by which a part is rocked as it settles
SLIDE = 0.12  # diameters that it slides for each radian


class Heap:
    """The height of what lies on a floor that is centred on the origin, at z = 0, and walled in."""

    def __init__(self, half_size: np.ndarray, largest_diameter: float) -> None:
        self._half_size = half_size
        self._cell = largest_diameter / CELLS
        self._heights = np.zeros(np.ceil(2 * half_size / self._cell).astype(int) + 3)

    def drop(self, mesh: Mesh, rng: Generator) -> Pose:
        """Let a part fall, turned any way, then rock and slide it while that lowers it. Returns `floor_from_mesh`."""
        centre, skin = _skin(mesh)
        turns = Rotation.from_quat(rng.normal(size=(DROPS, 4))).as_matrix()
        places = rng.uniform(-0.9, 0.9, (DROPS, 2)) * self._half_size
        position, rotation = min(
            ((self._landing(turn @ skin, place), turn) for turn, place in zip(turns, places, strict=True)),
            key=lambda landed: landed[0][2],
        )
        for nudge in NUDGES:
            rocked = rotation_from_vector(rng.normal(0, nudge / 2, 3)) @ rotation
            slid = self._landing(rocked @ skin, position[:2] + rng.normal(0, nudge * SLIDE * mesh.diameter, 2))
            if slid[2] < position[2]:
                position, rotation = slid, rocked
        self._cover(rotation @ skin + position[:, None])
        return Pose.placing(centre, position, rotation)

    def _landing(self, points: np.ndarray, place: np.ndarray) -> np.ndarray:
        """Where the origin of (3, points) stops when lowered at `place`, or as near to it as the walls allow."""
        room = self._half_size - self._cell / 2
        place = np.clip(place, -room - points[:2].min(1), room - points[:2].max(1))
        return np.append(place, (self._heights[self._cells(points, place)] - points[2]).max())

    def _cover(self, points: np.ndarray) -> None:
        """Each point raises the four cells nearest to it, so that nothing slips between samples."""
        for shift in product((-self._cell / 2, self._cell / 2), repeat=2):
            np.maximum.at(self._heights, self._cells(points, np.array(shift)), points[2])

    def _cells(self, points: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(((points[:2] + (shift + self._half_size + self._cell)[:, None]) / self._cell).astype(int))


@lru_cache(maxsize=16)
def _skin(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The centre of a mesh's surface, and (3, points) about it that cover the surface evenly, corners included."""
    rng, spacing = np.random.default_rng(0), mesh.diameter / SAMPLES
    areas = np.linalg.norm(face_areas(mesh), axis=1) / 2 + np.finfo(float).tiny
    count = int(np.clip(8 * areas.sum() / spacing**2, 1000, MOST_SAMPLES))
    corners = mesh.vertices[mesh.faces[rng.choice(len(areas), count, p=areas / areas.sum())]]
    scattered = np.einsum("nc,ncx->nx", rng.dirichlet(np.ones(3), count), corners)
    points = np.concatenate([mesh.vertices, scattered])
    voxels = ((points - points.min(0)) / spacing).astype(int)
    _, kept = np.unique(np.ravel_multi_index(tuple(voxels.T), voxels.max(0) + 1), return_index=True)
    centre = scattered.mean(0)
    return centre, np.ascontiguousarray((np.concatenate([mesh.extremes, points[kept]]) - centre).T)
