"""A triangle mesh with its colours and textures."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshpin.geometry.views import sphere_points

PLAIN_GREY = 180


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
        centred = np.ascontiguousarray((self.vertices - self.centre).T)
        furthest = [(directions @ centred).argmax(1) for directions in np.split(sphere_points(400), 50)]
        return self.vertices[np.unique(furthest)]

    @cached_property
    def diameter(self) -> float:
        """The greatest distance between two vertices: climbed to from the most distant of the extremes."""
        spans = np.linalg.norm(self.extremes[:, None] - self.extremes, axis=-1).max(1)
        longest = 0.0
        for end in self.extremes[np.argsort(-spans)[:6]]:
            for _ in range(3):
                distances = np.linalg.norm(self.vertices - end, axis=1)
                end, longest = self.vertices[distances.argmax()], max(longest, float(distances.max()))
        return longest

    @cached_property
    def digest(self) -> str:
        """A hash of everything that shows in a rendering, for caches."""
        digest = hashlib.sha256()
        for array in (self.vertices, self.faces, self.colours, self.uv, self.face_textures, *self.textures):
            digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()
