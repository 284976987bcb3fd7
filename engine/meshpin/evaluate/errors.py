"""How far one pose is from another, whichever of a model's symmetric twins either stands for.

Only the symmetries that a `Model` lists count. None are looked for in its mesh.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from meshpin.caching import while_it_lives
from meshpin.geometry import Camera, Model, Pose
from meshpin.geometry.pose import angle_between, rotation_from_vector
from meshpin.geometry.symmetry import PARALLEL, Symmetries
from meshpin.geometry.views import view_rotation

CORRECT = 0.2  # a pose is correct when its MSSD is under this many diameters
STEPS = 315  # that stand for a continuous symmetry, as in BOP
BATCH = 2**20  # points placed at once

Seeing = Callable[[np.ndarray], np.ndarray]  # from (..., 3) points in camera axes to where distances are measured


@dataclass(frozen=True, eq=False)
class Motions:
    """A batch of rigid transforms."""

    rotations: np.ndarray  # (motions, 3, 3)
    translations: np.ndarray  # (motions, 3)

    @classmethod
    def of(cls, poses: Sequence[Pose]) -> "Motions":
        rotations, translations = [pose.rotation for pose in poses], [pose.translation for pose in poses]
        return cls(np.reshape(rotations, (-1, 3, 3)), np.reshape(translations, (-1, 3)))

    def __len__(self) -> int:
        return len(self.rotations)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Motions":
        return Motions(self.rotations[chosen], self.translations[chosen])

    def apply(self, points: np.ndarray) -> np.ndarray:
        """(points, 3), or (motions, points, 3), to (motions, points, 3)."""
        return (self.rotations @ points.mT + self.translations[..., None]).mT

    def then(self, pose: Pose) -> "Motions":
        return Motions(pose.rotation @ self.rotations, pose.apply(self.translations))


@dataclass(frozen=True, eq=False)
class Gauge:
    """What measuring a model's poses needs."""

    twins: Motions  # its symmetries, the identity first
    hull: np.ndarray  # (points, 3): of two placings of a mesh, the vertices furthest apart are among these
    pivot: np.ndarray  # a point that no symmetry moves
    is_ball: bool  # every turn is a symmetry
    front: np.ndarray  # the rotation of a camera at azimuth 0


@while_it_lives
def gauge_of(model: Model) -> Gauge:
    mesh, symmetries = model.mesh, model.symmetries or Symmetries()
    twins = Motions.of([Pose(np.eye(3), np.zeros(3)), *symmetries.discrete])
    axes = [np.array(line.axis) / np.linalg.norm(line.axis) for line in symmetries.continuous]
    if axes:
        turns = rotation_from_vector(np.outer(np.arange(STEPS) * 2 * np.pi / STEPS, axes[0]))[:, None]
        offset = np.array(symmetries.continuous[0].offset)
        moves = (turns @ (twins.translations - offset)[..., None])[..., 0] + offset
        twins = Motions((turns @ twins.rotations).reshape(-1, 3, 3), moves.reshape(-1, 3))
    points = (mesh.vertices - mesh.centre) / mesh.diameter
    is_solid = np.linalg.eigvalsh(np.cov(points.T))[0] > 1e-12
    hull = mesh.vertices[ConvexHull(points).vertices] if is_solid else mesh.vertices
    is_ball = any(abs(axis @ axes[0]) < PARALLEL for axis in axes)
    return Gauge(twins, hull, symmetries.pivot(mesh.centre), is_ball, view_rotation(model.up, 0, 0))


def mssd(model: Model, estimate: Pose, truth: Pose) -> float:
    """BOP's maximum symmetry-aware surface distance, in diameters."""
    return float(mssd_of_many(model, Motions.of([estimate]), truth)[0])


def is_correct(model: Model, estimate: Pose, truth: Pose) -> bool:
    return mssd(model, estimate, truth) < CORRECT


def mssd_of_many(model: Model, estimates: Motions, truth: Pose, limit: float = np.inf) -> np.ndarray:
    """`mssd` for each of a batch. Those of `limit` or more, which take almost no time, are given as infinite."""
    gauge, diameter = gauge_of(model), model.mesh.diameter
    estimates, truths = _turned_like(gauge, estimates, truth), gauge.twins.then(truth)
    middle = gauge.hull.mean(0, keepdims=True)  # no point inside the hull moves further than every vertex
    there = truths.apply(middle)[:, 0]
    least = _lengths(estimates.apply(middle)[:, 0] - there[0]) - _lengths(there - there[0]).max()
    near, errors = np.flatnonzero(least < limit * diameter), np.full(len(estimates), np.inf)
    size = 1 + BATCH // max(len(gauge.hull), len(truths))
    for start in range(0, len(near), size):
        rows = near[start : start + size]
        errors[rows] = _least_greatest(gauge.hull, estimates[rows], truths, _as_is, _as_is, limit * diameter)
    return errors / diameter


def mspd(
    model: Model,
    estimate: Pose,
    truth: Pose,
    camera: Camera,
    estimate_camera: Camera | None = None,
    limit: float = np.inf,
) -> float:
    """BOP's maximum symmetry-aware projection distance, in pixels; infinite from `limit` on.

    The estimate is seen through its own camera if it has one.
    """
    gauge = gauge_of(model)
    estimates, truths = _turned_like(gauge, Motions.of([estimate]), truth), gauge.twins.then(truth)
    seeing = (estimate_camera or camera).project, camera.project
    with np.errstate(all="ignore"):  # a vertex may lie in the camera's own plane
        return float(_least_greatest(model.mesh.vertices, estimates, truths, *seeing, limit)[0])


def rotation_error(model: Model, estimate: Pose, truth: Pose) -> float:
    """The least angle between them, in degrees."""
    gauge = gauge_of(model)
    return 0.0 if gauge.is_ball else float(angle_between(estimate.rotation, gauge.twins.then(truth).rotations).min())


def azimuths(model: Model, estimate: Pose, truth: Pose) -> tuple[float, float]:
    """From where round the up axis each is seen, in degrees: of the estimate's twins, the one nearest the truth."""
    gauge = gauge_of(model)
    ours, theirs = (pose.inverse().translation - gauge.pivot for pose in (estimate, truth))
    twins = gauge.twins.rotations @ ours
    right, _, forward = gauge.front
    found, true = (
        float(np.degrees(np.arctan2(towards @ right, -towards @ forward)))
        for towards in (twins[(twins @ theirs).argmax()], theirs)
    )
    between_steps = len(twins) >= STEPS and abs((found - true + 180) % 360 - 180) < 360 / STEPS
    return true if gauge.is_ball or between_steps else found, true


def _least_greatest(
    points: np.ndarray, estimates: Motions, truths: Motions, ours: Seeing, theirs: Seeing, limit: float
) -> np.ndarray:
    """For each estimate, the least over `truths` of the greatest distance over `points`, exactly.

    Any one point gives a lower bound for every truth. The truth with the least bound is measured in full, its worst
    point raises the other bounds, and so on until the least bound is one that was measured.
    """
    bounds, measured = np.zeros((len(estimates), len(truths))), np.zeros((len(estimates), len(truths)), bool)
    rows = np.arange(len(estimates))
    while True:
        best = bounds[rows].argmin(1)
        unsettled = ~measured[rows, best] & (bounds[rows, best] < limit)
        rows, best = rows[unsettled], best[unsettled]
        if not len(rows):
            return np.where(bounds.min(1) < limit, bounds.min(1), np.inf)
        placed = ours(estimates[rows].apply(points))
        worst = _lengths(placed - theirs(truths[best].apply(points))).argmax(1)
        distances = _lengths(placed[np.arange(len(rows)), worst] - theirs(truths.apply(points[worst])))
        bounds[rows], measured[rows, best] = np.maximum(bounds[rows], distances.T), True


def _turned_like(gauge: Gauge, estimates: Motions, truth: Pose) -> Motions:
    """A ball's estimates, each turned as the truth is."""
    if not gauge.is_ball:
        return estimates
    positions = estimates.apply(gauge.pivot[None])[:, 0]
    return Motions(np.broadcast_to(truth.rotation, estimates.rotations.shape), positions - truth.rotation @ gauge.pivot)


def _as_is(points: np.ndarray) -> np.ndarray:
    return points


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(-1))
