"""The motions that leave a model looking the same."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry.pose import Pose

Point = tuple[float, float, float]

PARALLEL = np.cos(np.radians(3))


def as_point(coordinates: ArrayLike) -> Point:
    x, y, z = np.asarray(coordinates, float).tolist()
    return x, y, z


@dataclass(frozen=True)
class SymmetryAxis:
    """Any turn about the line through `offset` along `axis`."""

    axis: Point
    offset: Point


@dataclass(frozen=True)
class Symmetries:
    """In the mesh file's own frame. The identity is left out."""

    discrete: tuple[Pose, ...] = ()
    continuous: tuple[SymmetryAxis, ...] = ()

    def pivot(self, near: np.ndarray) -> np.ndarray:
        """Of the points that every one of them leaves in place, the nearest to `near`."""
        rows, moves = [np.zeros((3, 3))], [np.zeros(3)]
        for pose in self.discrete:
            rows.append(np.eye(3) - pose.rotation)
            moves.append(pose.apply(near) - near)
        for line in self.continuous:
            rows.append(np.eye(3) - np.outer(line.axis, line.axis) / np.dot(line.axis, line.axis))
            moves.append(rows[-1] @ (line.offset - near))
        return near + np.linalg.lstsq(np.vstack(rows), np.concatenate(moves), rcond=0.05)[0]

    def axes(self) -> list[tuple[np.ndarray, int | None]]:
        """Each axis's direction, and how many equal turns go round it (None for any turn), the most first."""
        found: list[tuple[np.ndarray, int | None]] = [
            (np.array(line.axis) / np.linalg.norm(line.axis), None) for line in self.continuous
        ]
        for pose in self.discrete:
            axis = np.linalg.svd(pose.rotation - np.eye(3))[2][2]
            known = next((n for n, (other, _) in enumerate(found) if abs(other @ axis) > PARALLEL), None)
            if known is None:
                found.append((axis, 2))
            elif (fold := found[known][1]) is not None:
                found[known] = axis, fold + 1
        return sorted(found, key=lambda pair: -(pair[1] or np.inf))
