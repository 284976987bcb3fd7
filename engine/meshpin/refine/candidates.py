"""Poses on their way to becoming proposals, and the places that they were found in."""

from dataclasses import dataclass, field, replace

import numpy as np

from meshpin.compute import Array, elementwise, launch
from meshpin.detect.patch_match import PatchMatch
from meshpin.detect.suppress import suppress
from meshpin.geometry import Box, Camera, Model, Proposal, Uncertainty
from meshpin.geometry.find_symmetry import turns_of
from meshpin.geometry.model import with_stage
from meshpin.geometry.placements import FOCAL_SPREAD, Placements
from meshpin.refine.snap import widening

SAME_PIXELS = 8 / 640  # of the photo's longer side
SAME_SHARE = 0.1  # of a diameter


@dataclass(frozen=True, eq=False)
class Place:
    """Where one instance may be."""

    box: Box
    drawn: bool = False  # so the box is evidence
    guessed: bool = False  # so it may well hold nothing
    lead: float = 1.0  # how likely it looked to a scan, against the likeliest
    match: PatchMatch | None = None
    click: Box | None = None  # which the instance must be under

    @classmethod
    def of(cls, pose: Placements, camera: Camera, model: Model) -> "Place":
        """Round the part of one pose that is in the photo."""
        outline = pose.outlines(camera, model.mesh)[0].clip(0, camera.size)
        return cls(Box.around(np.vstack([outline, outline + 8])))


@dataclass(frozen=True, eq=False)
class Candidate:
    place: Place
    placement: Placements  # of one pose
    method: str
    score: float = -np.inf  # the logarithm of the odds that it is right, against nothing here being right
    judged: float = -np.inf  # that as the ranker gave it
    backing: float = 0.0  # what the detectors make of the pose
    side: float = 0.0  # the size at which it was last snapped
    supported: float = 0.0  # the share of its edges that the photo bore out then
    covariance: np.ndarray = field(default_factory=lambda: np.eye(7))  # over what `Placements.moved` takes

    @property
    def widened(self) -> np.ndarray:
        """The covariance, allowing for a mesh that is unlike its object."""
        return widening(self.side, self.supported) ** 2 * self.covariance

    def through(self, stage: str) -> "Candidate":
        return replace(self, method=with_stage(self.method, stage))

    def pinned(self, information: np.ndarray) -> "Candidate":
        """As certain as pins with this (7, 7) information make it. They owe nothing to the edges' misfit."""
        joint = np.linalg.inv(np.linalg.inv(self.widened) + information)
        return replace(self, covariance=joint / widening(self.side, self.supported) ** 2)

    def proposal(self, model: Model, camera: Camera, *, hold_focal: bool) -> Proposal:
        [pose] = self.placement.as_poses(camera, model.mesh)
        fitted = camera if hold_focal else camera.with_focal(self.placement.focals[0])
        uncertainty = self._uncertainty(camera, hold_focal) if self.side else None
        return Proposal(model.id, pose, fitted, self.score, None, self.method, uncertainty=uncertainty)

    def _uncertainty(self, camera: Camera, hold_focal: bool) -> Uncertainty:
        found = Uncertainty.of(self.widened)
        return replace(found, focal=0.0 if hold_focal else min(found.focal, FOCAL_SPREAD[camera.source]))


def chance(log_odds: float) -> float:
    return float(1 / (1 + np.exp(-np.clip(log_odds, -30, 30))))


def joined(candidates: list[Candidate]) -> Placements:
    return Placements.joined([candidate.placement for candidate in candidates])


def apart(placements: Placements, others: Placements, model: Model) -> np.ndarray:
    """(placements, others): the pixels between two poses' furthest points, at the nearest symmetry."""
    mesh, turns = model.mesh, turns_of(model.mesh, model.symmetries)
    points = mesh.landmarks(24)

    def seen(poses: Placements, points: np.ndarray) -> np.ndarray:
        turned = points @ poses.aspects.mT
        nearness = 1 / np.maximum(1 + turned[..., 2:] * (poses.sizes / poses.focals)[:, None, None], 0.1)
        return poses.pixels[:, None] + turned[..., :2] * nearness * poses.sizes[:, None, None]

    twins = turns.apply(points).reshape(-1, 3)
    theirs = seen(others, twins).reshape(len(others), -1, len(points), 2)
    distances = np.empty((len(placements), len(others)))
    launch(_least_greatest, (1, *distances.shape), seen(placements, points), theirs, distances)
    return distances


def distinct(
    candidates: list[Candidate], model: Model, camera: Camera, count: int | None = None, reach: float = 1.0
) -> list[Candidate]:
    """Up to `count`, without those that are the same pose as an earlier one, or up to `reach` times as far from it."""
    if not candidates:
        return []
    poses = joined(candidates)
    alike = apart(poses, poses, model) <= reach * np.minimum(SAME_PIXELS * max(camera.size), SAME_SHARE * poses.sizes)
    kept = suppress(len(poses), len(poses) if count is None else count, lambda index: alike[:, index])
    return [candidates[index] for index in kept]


@elementwise
def _least_greatest(_: int, pose: int, other: int, ours: Array, theirs: Array, out: Array) -> None:
    least = 1e30
    for twin in theirs[other]:
        greatest = 0.0
        for point in range(len(twin)):
            across, down = ours[pose, point, 0] - twin[point, 0], ours[pose, point, 1] - twin[point, 1]
            greatest = max(greatest, across * across + down * down)
            if greatest >= least:
                break
        least = min(least, greatest)
    out[pose, other] = least**0.5
