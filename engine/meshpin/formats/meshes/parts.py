"""What the readers give: parts in place, and what the file says of them."""

from dataclasses import dataclass, replace

import numpy as np

from meshpin.choices import UpAxis
from meshpin.geometry.mesh import PLAIN_GREY, Mesh

MAX_TRIANGLES = 20_000_000
MAX_NODES = 500_000  # of a scene's tree, counting each copy of a branch
FURTHEST = 1e30  # from the origin, so that no product of lengths overflows


@dataclass(frozen=True, eq=False)
class Part:
    vertices: np.ndarray  # (vertices, 3)
    faces: np.ndarray  # (faces, 3)
    colours: np.ndarray | None = None  # uint8 that broadcasts to (faces, 3, RGB); it multiplies the texture
    uv: np.ndarray | None = None  # (faces, 3, 2), v upwards
    texture: np.ndarray | None = None

    def moved(self, matrix: np.ndarray) -> "Part":
        """By a 4 x 4 matrix. A mirrored part still faces outwards."""
        if np.array_equal(matrix, np.eye(4)):
            return self
        part = replace(self, vertices=self.vertices @ matrix[:3, :3].T + matrix[:3, 3])
        if np.linalg.det(matrix[:3, :3]) >= 0:
            return part
        colours = None if self.colours is None else np.broadcast_to(self.colours, (len(self.faces), 3, 3))[:, ::-1]
        uv = None if self.uv is None else self.uv[:, ::-1]
        return replace(part, faces=self.faces[:, ::-1], colours=colours, uv=uv)


@dataclass(frozen=True, eq=False)
class Contents:
    parts: list[Part]
    millimetres: float | None = None  # in one unit of the file
    up: UpAxis | None = None


def check_count(triangles: int, vertices: int = 0) -> None:
    if triangles > MAX_TRIANGLES:
        raise ValueError(f"it has over {MAX_TRIANGLES:,} triangles, which is the limit; simplify it first")
    if vertices > 3 * MAX_TRIANGLES:
        raise ValueError(f"it has over {3 * MAX_TRIANGLES:,} vertices, which is the limit; simplify it first")
    if min(triangles, vertices) < 0:
        raise ValueError("it gives a negative count")


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise ValueError(f"its scene has over {MAX_NODES:,} nodes, which is the limit, or holds itself")


def check_indices(indices: np.ndarray, count: int) -> None:
    if indices.size and (indices.min() < 0 or indices.max() >= count):
        raise ValueError("a face names a vertex that does not exist")


def as_bytes(colours: object, white: float = 1.0) -> np.ndarray:
    """Colours from 0 to `white`, as uint8."""
    return np.rint(np.nan_to_num(np.asarray(colours, float) * (255 / white)).clip(0, 255)).astype(np.uint8)


def written_colours(colours: np.ndarray) -> np.ndarray:
    """Text formats write colours up to 1 or up to 255, and do not say which."""
    return as_bytes(colours, 255 if colours.max(initial=0) > 1.5 else 1)


def joined(parts: list[Part], missing: tuple[str, ...]) -> Mesh:
    """One mesh of the vertices that faces use. Parts may share a texture, and parts in a row their vertices."""
    parts = [part for part in parts if len(part.faces)]
    if not parts:
        raise ValueError("it holds no triangles")
    check_count(sum(len(part.faces) for part in parts))
    vertices, faces = _geometry(parts)
    if not (vertices.min() > -FURTHEST and vertices.max() < FURTHEST):
        raise ValueError("a vertex is not a finite number")
    if not any(np.ptp(column) > 1 / FURTHEST for column in vertices.T):
        raise ValueError("all its vertices are one point")

    textures = {id(part.texture): part.texture for part in parts if part.texture is not None and part.uv is not None}
    numbers = {key: number for number, key in enumerate(textures)}
    colours = uv = face_textures = None
    if textures or any(part.colours is not None and (part.colours != PLAIN_GREY).any() for part in parts):
        colours = np.full((len(faces), 3, 3), PLAIN_GREY, np.uint8)
    if textures:
        uv, face_textures = np.zeros((len(faces), 3, 2), np.float32), np.full(len(faces), -1, np.int32)
    for part, end in zip(parts, np.cumsum([len(part.faces) for part in parts]), strict=True):
        rows = slice(end - len(part.faces), end)
        if colours is None:
            break
        if uv is not None and face_textures is not None and part.texture is not None and part.uv is not None:
            uv[rows] = np.nan_to_num(part.uv).clip(-1e4, 1e4)
            face_textures[rows], colours[rows] = numbers[id(part.texture)], 255
        if part.colours is not None:
            colours[rows] = part.colours
    return Mesh(vertices, faces, colours, uv, face_textures, tuple(textures.values()), missing)


def _geometry(parts: list[Part]) -> tuple[np.ndarray, np.ndarray]:
    pools: list[np.ndarray] = []
    faces, first, end = np.empty((sum(len(part.faces) for part in parts), 3), np.int32), 0, 0
    for part in parts:
        check_indices(part.faces, len(part.vertices))
        if not pools or part.vertices is not pools[-1]:
            first += len(pools[-1]) if pools else 0
            pools.append(part.vertices)
        start, end = end, end + len(part.faces)
        faces[start:end] = part.faces
        faces[start:end] += first
    check_count(0, first + len(pools[-1]))
    vertices = np.concatenate(pools, dtype=float)
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    if used.all():
        return vertices, faces
    return vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces]
