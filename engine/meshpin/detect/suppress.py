"""Non-maximum suppression, among boxes and among poses. Inputs come best first."""

from collections.abc import Callable

import numpy as np

from meshpin.compute import Array, elementwise, launch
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
    points = mesh.landmarks(16)
    turns = turns_of(mesh, symmetries)
    equivalents = turns.apply(points)
    kept, stacked = np.full(min(count, len(rotations)), -1), np.ascontiguousarray(rotations, float)
    launch(_keep_distinct, (1, 1, 1), stacked, np.ascontiguousarray(positions, float), points, equivalents, kept)
    return kept[kept >= 0].tolist()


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


@elementwise
def _keep_distinct(
    _i: int, _j: int, _k: int, rotations: Array, positions: Array, points: Array, equivalents: Array, kept: Array
) -> None:
    """On the host, one pose after another: most are settled by their first point."""
    count = 0
    for pose in range(len(rotations)):
        if count == len(kept):
            return
        for earlier in kept[:count]:
            if _is_alike(pose, earlier, rotations, positions, points, equivalents):
                break
        else:
            kept[count], count = pose, count + 1


@elementwise
def _is_alike(pose: int, other: int, rotations: Array, positions: Array, points: Array, equivalents: Array) -> bool:
    ratio = (_dot(positions[other], positions[other]) / _dot(positions[pose], positions[pose])) ** 0.5
    for turned in equivalents[: len(equivalents) if 1 / SAME_SIZE < ratio < SAME_SIZE else 0]:
        for point in range(len(points)):
            squared = 0.0
            for axis in range(3):
                ours = _dot(rotations[pose, axis], points[point]) + ratio * positions[pose, axis]
                squared += (ours - _dot(rotations[other, axis], turned[point]) - positions[other, axis]) ** 2
            if squared >= SAME_POSE**2:
                break
        else:
            return True
    return False


@elementwise
def _dot(a: Array, b: Array) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
