"""A triangle mesh with its colours and textures."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshpin.geometry.views import sphere_points

PLAIN_GREY = 180
MANY_VERTICES = 50_000
CELLS = 40  # along each side of the bounding box; their number fits 16 bits


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in the mesh file's own origin, axes and unit.

    Appearance is kept per corner of each face, so that faces of different materials can share a vertex.
    """

    vertices: np.ndarray  # (vertices, 3) float64
    faces: np.ndarray  # (faces, 3) int32
    colours: np.ndarray | None = None  # (faces, 3 corners, RGB) uint8; multiplies the texture where there is one
    uv: np.ndarray | None = None  # (faces, 3 corners, 2) float32, v upwards; wraps outside 0 to 1
    face_textures: np.ndarray | None = None  # (faces,) int32: an index into `textures`, or -1
    textures: tuple[np.ndarray, ...] = ()  # each (height, width, RGB) uint8
    missing: tuple[str, ...] = ()  # the textures and materials that the file names, but that could not be read

    @cached_property
    def corner_colours(self) -> np.ndarray:
        """`colours`, or plain grey for a mesh with none."""
        return np.full((len(self.faces), 3, 3), PLAIN_GREY, np.uint8) if self.colours is None else self.colours

    def painted_corners(self) -> np.ndarray:
        """`corner_colours` with the textures sampled into them."""
        painted = self.corner_colours.copy()
        if self.uv is not None:
            for index, texture in enumerate(self.textures):
                chosen = self.face_textures == index
                height, width = texture.shape[:2]
                uv = self.uv[chosen]
                uv = 0.98 * uv + 0.02 * uv.mean(1, keepdims=True)  # off the seam, where the texture wraps
                rows, columns = np.floor(-uv[..., 1] * height).astype(int), np.floor(uv[..., 0] * width).astype(int)
                painted[chosen] = painted[chosen] * (texture[rows % height, columns % width] / 255)
        return painted

    @cached_property
    def bounds(self) -> np.ndarray:
        """The least and the greatest corner of the bounding box."""
        return np.array([(column.min(), column.max()) for column in self.vertices.T]).T

    @cached_property
    def centre(self) -> np.ndarray:
        """The middle of the bounding box."""
        return (self.bounds[0] + self.bounds[1]) / 2

    @property
    def sides(self) -> np.ndarray:
        """Of the bounding box."""
        return self.bounds[1] - self.bounds[0]

    @cached_property
    def extremes(self) -> np.ndarray:
        """Up to 400 vertices of the convex hull, one furthest in each direction. They stand for the mesh in fits."""
        if len(self.vertices) > MANY_VERTICES:
            return self.vertices[np.unique(self._furthest_by_cells(sphere_points(400)))]
        centred = np.ascontiguousarray((self.vertices - self.centre).T)
        furthest = [(directions @ centred).argmax(1) for directions in np.split(sphere_points(400), 50)]
        return self.vertices[np.unique(furthest)]

    def landmarks(self, count: int) -> np.ndarray:
        """Up to `count` of the `extremes`, from the centre and in diameters: enough to compare poses by."""
        return (self.extremes[:: 1 + len(self.extremes) // count] - self.centre) / self.diameter

    @cached_property
    def diameter(self) -> float:
        """The greatest distance between two vertices: climbed to from the most distant of the extremes."""
        spans = np.linalg.norm(self.extremes[:, None] - self.extremes, axis=-1).max(1)
        centred, longest = self.vertices - self.centre, 0.0
        squares = np.einsum("ij,ij->i", centred, centred)
        far = np.sqrt(squares) + np.sqrt(squares.max()) >= 0.999 * spans.max()  # no other can end a longer span
        vertices, centred, squares = self.vertices[far], centred[far], squares[far]
        for end in self.extremes[np.argsort(-spans)[:6]]:
            for _ in range(3):
                start, end = end, vertices[(squares - centred @ (2 * (end - self.centre))).argmax()]
                longest = max(longest, float(np.sqrt(((end - start) ** 2).sum())))
        return longest

    @cached_property
    def digest(self) -> str:
        """A hash of everything that shows in a rendering, for caches."""
        digest = hashlib.sha256()
        for array in (self.vertices, self.faces, self.colours, self.uv, self.face_textures, *self.textures):
            digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _furthest_by_cells(self, directions: np.ndarray) -> list[int]:
        """The vertex furthest in each direction, sought only in the cells of a grid that reach far enough."""
        size, keys = np.maximum(self.sides, 1e-9 * self.sides.max()) * (1.0001 / CELLS), np.zeros(1, np.uint16)
        for column, low, step in zip(self.vertices.T, self.bounds[0], size, strict=True):
            keys = keys * CELLS + ((column - low) / step).astype(np.uint16)
        order, counts = np.argsort(keys, kind="stable"), np.bincount(keys)
        cells = np.flatnonzero(counts)
        members = np.split(order, np.cumsum(counts[cells])[:-1])
        middles = (np.stack(np.unravel_index(cells, (CELLS,) * 3), 1) + 0.5) * size
        samples = self.vertices[[each[0] for each in members]] - self.bounds[0]
        furthest = []
        for direction in directions:
            reaching = middles @ direction + 0.501 * size @ np.abs(direction) >= (samples @ direction).max()
            tried = np.concatenate([members[cell] for cell in np.flatnonzero(reaching)])
            furthest.append(tried[((self.vertices.take(tried, 0) - self.centre) @ direction).argmax()])
        return furthest
