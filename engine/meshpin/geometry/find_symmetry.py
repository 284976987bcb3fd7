"""Finding the turns that leave a mesh looking the same."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from meshpin.caching import while_it_lives
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.pose import Pose, angle_between, rotation_from_vector
from meshpin.geometry.simplify import simplified
from meshpin.geometry.surface import Surface
from meshpin.geometry.symmetry import Symmetries, SymmetryAxis, as_point

TOLERANCE = 0.012  # diameters
DENSITY, MOST_SAMPLES = 35_000, 300_000  # points for each square diameter: a gap of `TOLERANCE` is then very rare
COLOUR_WEIGHT = 0.04  # diameters that black is from white
FOLDS = (72, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2)  # the first stands for any turn
MOST_TURNS = 144
SEARCHED_FACES = 250_000


@dataclass(frozen=True, eq=False)
class Turns:
    pivot: np.ndarray  # from the mesh's centre, in diameters
    rotations: np.ndarray  # (turns, 3, 3) about it, the identity first
    free_axis: np.ndarray | None  # about which any turn will do

    def apply(self, points: np.ndarray) -> np.ndarray:
        """(points, 3), measured as `pivot` is, to (turns, points, 3)."""
        return (points - self.pivot) @ self.rotations.mT + self.pivot


@while_it_lives
def find_turns(mesh: Mesh) -> Turns:
    """Tries the file's axes and the surface's principal ones, and half turns across whichever has most folds."""
    if (searched := simplified(mesh, SEARCHED_FACES)) is not mesh and len(searched.faces) < 2 * SEARCHED_FACES:
        light = find_turns(searched)
        return replace(light, pivot=(searched.centre + light.pivot * searched.diameter - mesh.centre) / mesh.diameter)
    surface = Surface.of(mesh)
    areas, pivot = surface.areas, surface.centroid
    triangles = surface.triangles - pivot
    corners = np.concatenate([triangles, triangles.sum(1, keepdims=True)], 1) * np.sqrt(areas)[:, None, None]
    principal = np.linalg.eigh(corners.reshape(-1, 3).T @ corners.reshape(-1, 3))[1].T

    count = int(np.clip(DENSITY * areas.sum(), 5000, MOST_SAMPLES))
    points = surface.sampled(count)[0] - pivot
    colours = surface.sampled(count, mesh.painted_corners())[0] * (COLOUR_WEIGHT / 255 / 3**0.5)
    tree = KDTree(np.hstack([points, colours]), balanced_tree=False)

    def fits(rotations: np.ndarray) -> np.ndarray:
        left = np.arange(len(rotations))
        for tried in (16, 200, 4000):  # most fail at once
            moved = np.dstack(
                [points[:tried] @ rotations[left].mT, np.broadcast_to(colours[:tried], (len(left), tried, 3))]
            )
            left = left[np.isfinite(tree.query(moved, distance_upper_bound=TOLERANCE)[0]).all(1)]
        return np.isin(np.arange(len(rotations)), left)

    def folds(axis: np.ndarray) -> int:
        """A step of a fine fold moves nothing far, so a turn of about a third of the way round is tried too."""
        steps = (np.array([1, max(1, fold // 3 + 1 if fold > 12 else fold // 2)]) * 2 * np.pi / fold for fold in FOLDS)
        return next(
            (
                fold
                for fold, angles in zip(FOLDS, steps, strict=True)
                if fits(rotation_from_vector(np.outer(angles, axis))).all()
            ),
            1,
        )

    found = sorted(((folds(axis), axis) for axis in (*np.eye(3), *principal)), key=lambda pair: -pair[0])
    fold, axis = found[0]
    turns = _steps(axis, fold)
    across = np.linalg.svd(axis[None])[2][1] @ rotation_from_vector(np.outer(np.radians(np.arange(180)), axis))
    flips = rotation_from_vector(
        np.pi * np.vstack([[other for n, other in found if n % 2 == 0 and abs(other @ axis) < 0.01] or across])
    )
    generators = [
        rotation_from_vector(other * 2 * np.pi / n) for n, other in found[1:] if n > 2 and abs(other @ axis) < 0.9
    ]
    generators += list(flips[fits(flips)][:1]) if fold > 1 else []
    return Turns(pivot, _closed(turns, generators), axis if fold == FOLDS[0] else None)


@while_it_lives
def turns_of(mesh: Mesh, symmetries: Symmetries | None) -> Turns:
    """The given symmetries, or without any given, those found in the mesh."""
    if symmetries is None:
        return find_turns(mesh)
    rotations = np.array([np.eye(3), *(pose.rotation for pose in symmetries.discrete)])
    axes = [np.array(line.axis) / np.linalg.norm(line.axis) for line in symmetries.continuous]
    for axis, steps in zip(axes, [FOLDS[0]] if len(axes) == 1 else [12, 12], strict=False):  # two axes give every turn
        rotations = (_steps(axis, steps) @ rotations[:, None]).reshape(-1, 3, 3)
    return Turns((symmetries.pivot(mesh.centre) - mesh.centre) / mesh.diameter, rotations, axes[0] if axes else None)


@while_it_lives
def suggest_symmetries(mesh: Mesh) -> Symmetries:
    """What `find_turns` finds, in the mesh file's frame. Turns about a free axis are not listed one by one."""
    searched = simplified(mesh, SEARCHED_FACES)
    turns = find_turns(searched)
    pivot, axis = searched.centre + turns.pivot * searched.diameter, turns.free_axis
    if axis is None:
        rotations, axes = _exact(turns.rotations[1:], (searched.vertices - pivot) / searched.diameter), []
    elif _is_plain_ball(searched, pivot):
        rotations, axes = [], list(np.eye(3))
    else:
        rotations, axes = list(turns.rotations[turns.rotations @ axis @ axis < -0.9][:1]), [axis]
    return _about(pivot, rotations, axes)


def symmetry_about(mesh: Mesh, axis: np.ndarray, fold: int | None) -> Symmetries:
    """`fold` equal turns, or with None any turn, about a unit `axis` through the middle of the surface."""
    searched = simplified(mesh, SEARCHED_FACES)
    pivot = searched.centre + Surface.of(searched).centroid * searched.diameter
    return _about(pivot, [], [axis]) if fold is None else _about(pivot, list(_steps(axis, fold)[1:]), [])


def _about(pivot: np.ndarray, rotations: list[np.ndarray], axes: list[np.ndarray]) -> Symmetries:
    return Symmetries(
        tuple(Pose.placing(pivot, pivot, rotation.round(12) + 0.0) for rotation in rotations),
        tuple(SymmetryAxis(as_point(axis.round(12) + 0.0), as_point(pivot)) for axis in axes),
    )


def _is_plain_ball(mesh: Mesh, centre: np.ndarray) -> bool:
    radii = np.linalg.norm(np.vstack([mesh.vertices, mesh.vertices[mesh.faces].mean(1)]) - centre, axis=1)
    return np.ptp(radii) < TOLERANCE * mesh.diameter and not np.ptp(mesh.painted_corners(), axis=(0, 1)).any()


def _exact(rotations: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    """The search is good to about a degree. Where a turn takes vertices to vertices, they give it exactly."""
    tree, tried, exact = KDTree(points, balanced_tree=False), points[:: 1 + len(points) // 500], []
    for rotation in rotations:
        targets = points[tree.query(tried @ rotation.T)[1]]
        left, _, right = np.linalg.svd(targets.T @ tried)
        fitted = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        is_exact = np.abs(tried @ fitted.T - targets).max() < 1e-4 and angle_between(fitted, rotation) < 4
        exact.append(fitted if is_exact else rotation)
    return exact


def _steps(axis: np.ndarray, fold: int) -> np.ndarray:
    return rotation_from_vector(np.outer(np.arange(fold) * 2 * np.pi / fold, axis))


def _closed(turns: np.ndarray, generators: list[np.ndarray]) -> np.ndarray:
    """`turns`, which are a group, with all that they and the `generators` make."""
    group, waiting = turns, list(generators)
    while waiting and len(group) < MOST_TURNS:
        turn = waiting.pop()
        if angle_between(group, turn).min() > 4:
            group = np.concatenate([group, turn @ turns])
            waiting += [other @ member for other in generators for member in turn @ turns[:12]]
            waiting += list(turns[1:2] @ turn)
    return group
