"""Non-maximum suppression in pose space (section 3.3). Poses that differ by a symmetry of the model are one."""

import numpy as np

from meshpin.compute import Array, Number, elementwise, launch
from meshpin.detect.suppress import distinct_boxes
from meshpin.geometry import Model
from meshpin.geometry.find_symmetry import turns_of

SAME_POSE = 0.15  # diameters: the furthest that any point of the model moves between two poses that are one
POINTS = 12  # of the model, that are compared
RIVALRY = 1.0  # what a pose loses if a better one explains the same place


def distinct(
    model: Model, rotations: np.ndarray, positions: np.ndarray, count: int, reach: float = SAME_POSE
) -> np.ndarray:
    """The indices of up to `count` poses, given best first, that are further than `reach` from every better one.

    `positions` are of the model's centre, in diameters.
    """
    mesh, turns = model.mesh, turns_of(model.mesh, model.symmetries)
    points = mesh.landmarks(POINTS) - turns.pivot
    tables = points @ turns.rotations.mT, rotations, positions + rotations @ turns.pivot
    kept = np.full(min(count, len(rotations)), -1)
    launch(_keep, (1, 1, 1), *(np.ascontiguousarray(table, np.float32) for table in tables), reach**2, kept)
    return kept[kept >= 0]


def rivalry(boxes: np.ndarray) -> np.ndarray:
    """What each pose, given best first, loses. One instance has one pose, so the others there are only alternatives."""
    penalties = np.full(len(boxes), RIVALRY)
    penalties[distinct_boxes(boxes, len(boxes))] = 0
    return penalties


@elementwise
def _keep(_: int, __: int, ___: int, twins: Array, rotations: Array, pivots: Array, limit: Number, kept: Array) -> None:
    """One pose after another, so it is for the host alone."""
    count = 0
    for pose in range(len(rotations)):
        needed = count < len(kept)
        for index in range(count if needed else 0):
            other = np.uint64(kept[index])
            x, y, z = (
                pivots[pose, 0] - pivots[other, 0],
                pivots[pose, 1] - pivots[other, 1],
                pivots[pose, 2] - pivots[other, 2],
            )
            # No symmetry moves the pivot, and it moves no further than the furthest point.
            if x * x + y * y + z * z < limit and _is_near(twins, rotations, pose, other, (x, y, z), limit):
                needed = False
                break
        if needed:
            kept[count] = pose
            count += 1


@elementwise
def _is_near(twins: Array, rotations: Array, pose: int, other: Number, shift: tuple, limit: Number) -> bool:
    for twin in range(len(twins)):
        near = True
        for point in range(twins.shape[1]):
            squared = 0.0
            for row in range(3):
                move = shift[row]
                for axis in range(3):
                    move += rotations[pose, row, axis] * twins[0, point, axis]
                    move -= rotations[other, row, axis] * twins[twin, point, axis]
                squared += move * move
            if squared >= limit:
                near = False
                break
        if near:
            return True
    return False
