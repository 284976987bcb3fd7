"""Non-maximum suppression, among boxes and among poses. Inputs come best first."""

from collections.abc import Callable

import numpy as np

from meshpin.geometry import Mesh, Proposal
from meshpin.geometry.box import overlap
from meshpin.geometry.find_symmetry import turns_of
from meshpin.geometry.refit import carry
from meshpin.geometry.symmetry import Symmetries

SAME_BOX = 0.5  # intersection over union
SAME_POSE = 0.2  # diameters
SAME_SIZE = 1.4  # a ratio of distances


def distinct_boxes(boxes: np.ndarray, count: int, limit: float = SAME_BOX) -> list[int]:
    """The indices of up to `count` of the (boxes, 4) that overlap no better one by more than `limit`."""
    return suppress(len(boxes), count, lambda kept: overlap(boxes, boxes[kept]) > limit)


def distinct_poses(
    rotations: np.ndarray, positions: np.ndarray, mesh: Mesh, count: int, symmetries: Symmetries | None = None
) -> list[int]:
    """The same for poses: their rotations, and the positions of the model's centre in diameters.

    Two are alike when they are in about the same place and, at the nearest of the model's `symmetries` (None has them
    found in the mesh), no point of the model is turned far between them.
    """
    points = (mesh.extremes[:: 1 + len(mesh.extremes) // 16] - mesh.centre) / mesh.diameter
    turns = turns_of(mesh, symmetries)
    equivalents = (points - turns.pivot) @ turns.rotations.mT + turns.pivot
    turned, distances = points @ rotations.mT, np.linalg.norm(positions, axis=1)

    def alike(kept: int) -> np.ndarray:
        ratio, theirs = distances[kept] / distances, equivalents @ rotations[kept].T
        nearest = (rotations.reshape(-1, 9) @ (rotations[kept] @ turns.rotations).reshape(-1, 9).T).argmax(1)
        shifts = positions * ratio[:, None] - positions[kept]
        first = turned[:, 0] - theirs[nearest, 0] + shifts  # one point rules out nearly all
        near = ((first * first).sum(1) < SAME_POSE**2) & (np.abs(np.log(ratio)) < np.log(SAME_SIZE))
        near[near] = ((turned[near] - theirs[nearest[near]] + shifts[near, None]) ** 2).sum(-1).max(-1) < SAME_POSE**2
        return near

    return suppress(len(rotations), count, alike)


def distinct_proposals(proposals: list[Proposal], mesh: Mesh, symmetries: Symmetries | None = None) -> list[Proposal]:
    """Proposals of one model in any order, whatever their focal lengths: best first, without near duplicates."""
    if not proposals:
        return []
    ranked = sorted(proposals, key=lambda proposal: -proposal.score)
    poses = [carry(p.camera_from_model, p.camera, ranked[0].camera, mesh.centre) for p in ranked]
    rotations = np.array([pose.rotation for pose in poses])
    positions = np.array([pose.apply(mesh.centre) for pose in poses]) / mesh.diameter
    return [ranked[index] for index in distinct_poses(rotations, positions, mesh, len(poses), symmetries)]


def suppress(total: int, count: int, alike: Callable[[int], np.ndarray]) -> list[int]:
    """The indices of up to `count` of `total` items. `alike(index)` says which items that one makes needless."""
    kept: list[int] = []
    left = np.ones(total, bool)
    while left.any() and len(kept) < count:
        kept.append(int(left.argmax()))
        left &= ~alike(kept[-1])
        left[kept[-1]] = False
    return kept
