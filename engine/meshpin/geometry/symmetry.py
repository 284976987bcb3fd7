"""The motions that leave a model looking the same."""

from dataclasses import dataclass

from meshpin.geometry.pose import Pose

Point = tuple[float, float, float]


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
