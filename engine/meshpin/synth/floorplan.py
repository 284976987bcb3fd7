"""Finding places where nothing intersects.

Photos look towards the room's corner, which is at the origin. Its two walls run along +x and +y.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import Generator

from meshpin.geometry import Pose
from meshpin.synth.shapes import placement

ATTEMPTS = 60
GAP = 0.03  # metres between neighbours


class Floorplan:
    """The upright boxes that are taken."""

    def __init__(self) -> None:
        self._taken: list[tuple[np.ndarray, np.ndarray]] = []  # corners, and the box's three axes

    def claim(self, bounds: np.ndarray, suggest: Callable[[], Pose]) -> Pose | None:
        """Take the first suggested place where a box is inside the walls and clear of the rest, if one comes up."""
        box = np.array(list(product(*bounds.T)))
        for _ in range(ATTEMPTS):
            pose = suggest()
            corners, axes = pose.apply(box), pose.rotation
            if corners[:, :2].min() > -1e-6 and all(
                _apart(corners, other, np.hstack([axes, other_axes])) for other, other_axes in self._taken
            ):
                self._taken.append((corners, axes))
                return pose
        return None


def by_a_wall(rng: Generator, offset: float, reach: float = 3.6) -> Pose:
    """Facing into the room, `offset` from either wall and up to `reach` from the corner."""
    along = rng.uniform(0.2, reach)
    return placement(along, offset, turn=180) if rng.random() < 0.5 else placement(offset, along, turn=90)


def in_the_open(rng: Generator, nearest: float, furthest: float) -> Pose:
    """Turned any way, with its distance from both walls in a range."""
    x, y = rng.uniform(nearest, furthest, 2)
    return placement(x, y, turn=rng.uniform(0, 360))


def _apart(first: np.ndarray, second: np.ndarray, axes: np.ndarray) -> bool:
    """Whether one of the axes (columns) separates two sets of corners."""
    a, b = first @ axes, second @ axes
    return bool(np.maximum(a.min(0) - b.max(0), b.min(0) - a.max(0)).max() > GAP)
