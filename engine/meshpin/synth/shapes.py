"""Simple solids, and ways to move, paint and join them. Lengths are metres and z is up."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from meshpin.geometry import Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.synth.normals import face_areas

Span = tuple[float, float]


def hull(points: ArrayLike) -> Mesh:
    """The convex solid round some points, wound outwards."""
    solid = ConvexHull(points)
    used, faces = np.unique(solid.simplices, return_inverse=True)
    mesh = Mesh(solid.points[used], faces.reshape(-1, 3).astype(np.int32))
    inward = (face_areas(mesh) * solid.equations[:, :3]).sum(1) < 0
    return replace(mesh, faces=np.where(inward[:, None], mesh.faces[:, ::-1], mesh.faces))


def box(x: Span, y: Span, z: Span) -> Mesh:
    return hull(list(product(x, y, z)))


def rounded_box(x: Span, y: Span, z: Span, radius: ArrayLike, steps: int = 3) -> Mesh:
    """A box whose edges turn in `steps` steps. `radius` is one length, or one for each axis."""
    centre, half = np.mean([x, y, z], 1), np.ptp([x, y, z], axis=1) / 2
    octant = np.array([point for point in product(range(steps + 1), repeat=3) if sum(point) == steps])
    corner = half + (octant / np.linalg.norm(octant, axis=1, keepdims=True) - 1) * radius
    return hull(centre + np.concatenate([corner * signs for signs in product((-1, 1), repeat=3)]))


def post(foot: ArrayLike, head: ArrayLike, foot_width: float, head_width: float) -> Mesh:
    """A square leg with level ends. It may lean and taper."""
    square = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0,))))
    return hull(np.concatenate([foot + square * foot_width, head + square * head_width]))


def sheet(points: np.ndarray) -> Mesh:
    """The surface through a (rows, columns, 3) grid."""
    index = np.arange(points.size // 3, dtype=np.int32).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return Mesh(points.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))


def lathe(profile: ArrayLike) -> Mesh:
    """(radius, height) points, turned about z."""
    radius, height = np.array(profile, float).T[..., None]
    angle = np.linspace(0, 2 * np.pi, 29)
    return sheet(np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height), -1))


def placement(x: float = 0, y: float = 0, z: float = 0, *, turn: float = 0, lean: float = 0) -> Pose:
    """Lean back (towards +y), turn about z, then move. Angles are in degrees."""
    turning, leaning = rotation_from_vector(np.radians([[0, 0, turn], [-lean, 0, 0]]))
    return Pose(turning @ leaning, np.array([x, y, z]))


def moved(mesh: Mesh, pose: Pose) -> Mesh:
    return replace(mesh, vertices=pose.apply(mesh.vertices))


def bounds(mesh: Mesh) -> np.ndarray:
    """The lowest and the highest corner, (2, 3)."""
    return np.array([mesh.vertices.min(0), mesh.vertices.max(0)])


def painted(mesh: Mesh, colour: ArrayLike) -> Mesh:
    """The mesh in one colour, whatever it had before."""
    return Mesh(mesh.vertices, mesh.faces, np.full((len(mesh.faces), 3, 3), np.clip(colour, 0, 255)).astype(np.uint8))


def textured(mesh: Mesh, texture: np.ndarray, size: ArrayLike = 1.0, *, grain: bool = False) -> Mesh:
    """Project a texture that repeats every `size` onto each face, along the axis nearest its normal.

    With `grain`, the texture's rows run along each face's longer side, as wood is cut.
    """
    axes = np.array([[1, 2], [0, 2], [0, 1]])[np.abs(face_areas(mesh)).argmax(1)]
    uv = np.take_along_axis((mesh.vertices - mesh.vertices.min(0))[mesh.faces], axes[:, None], 2)
    if grain:
        across = np.ptp(uv, axis=1).argmax(1) == 1
        uv[across] = uv[across, :, ::-1]
    first = np.zeros(len(mesh.faces), np.int32)
    return replace(painted(mesh, 255), uv=(uv / size).astype(np.float32), face_textures=first, textures=(texture,))


def joined(parts: Sequence[Mesh]) -> Mesh:
    first_vertices = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    vertices = np.concatenate([part.vertices for part in parts])
    faces = np.concatenate([part.faces + first for part, first in zip(parts, first_vertices, strict=True)])
    if all(part.colours is None for part in parts):
        return Mesh(vertices, faces.astype(np.int32))
    uvs, face_textures = [], []
    textures: list[np.ndarray] = []
    for part in parts:
        own = np.full(len(part.faces), -1) if part.face_textures is None else part.face_textures
        face_textures.append(np.where(own < 0, -1, own + len(textures)).astype(np.int32))
        uvs.append(np.zeros((len(part.faces), 3, 2), np.float32) if part.uv is None else part.uv)
        textures += part.textures
    colours = np.concatenate([part.corner_colours for part in parts])
    return Mesh(
        vertices, faces.astype(np.int32), colours, np.concatenate(uvs), np.concatenate(face_textures), tuple(textures)
    )
