"""A model's outline and creases in a photo, with hidden lines removed."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from meshpin.caching import while_it_lives
from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.simplify import distinct_faces, simplified, weld
from meshpin.render.rasterise import NEAR, rasterise
from meshpin.render.shape import shape_of

DRAWN_FACES = 20_000
CREASE_COSINE = np.cos(np.radians(40))
DEPTH_SIDE = 400  # pixels across the depth image that hides lines
PIECE = 2.0  # the length, in its pixels, of the pieces that are shown or hidden
DEPTH_SLACK = 0.002  # diameters


@dataclass(frozen=True, eq=False)
class _Edges:
    ends: np.ndarray  # (edges, 2, 3)
    planes: np.ndarray  # (2, edges, 4): of the two faces beside each edge, oriented alike, about the mesh's centre
    creases: np.ndarray  # (edges,) bool: sharp, or the border of a surface


@dataclass(frozen=True, eq=False)
class VisibleEdges:
    segments: np.ndarray  # (segments, 2 ends, 2) in photo pixels
    is_outline: np.ndarray  # (segments,) bool: the surface turns away here; the others are creases
    middles: np.ndarray  # (segments, 2): where a pinhole would show them
    depths: np.ndarray  # (segments,) of the middles, in the mesh's unit
    _nearness: np.ndarray  # the model's depth image as 1 / depth, with an empty border
    _placing: tuple[np.ndarray, float]  # that image's first pixel in the photo, and its scale

    def hides(self, middles: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Whether the model is in front of each of the points that another's `middles` and `depths` give."""
        first, scale = self._placing
        x, y = np.rint((middles - first) * scale).clip(0, np.subtract(self._nearness.shape[::-1], 1)).astype(int).T
        return depths * self._nearness[y, x] > 1


def visible_edges(
    mesh: Mesh, camera_from_model: Pose, camera: Camera, within: Box | None = None, side: int = DEPTH_SIDE
) -> VisibleEdges:
    """The lines of a model that the model itself does not hide, as the lens shows them.

    They reach at least to the borders of `within`, by default half a photo beyond the photo. The smaller that is, and
    the greater `side`, the more exactly a line ends where it goes out of sight.
    """
    mesh = simplified(mesh, DRAWN_FACES)
    edges, pinhole = _edges(mesh), camera.pinhole
    sides = edges.planes @ np.append(camera_from_model.inverse().translation - mesh.centre, 1)
    outline = sides[0] * sides[1] <= 0
    drawn = np.flatnonzero(outline | edges.creases)
    frustum = _frustum(camera, within)
    ends, kept = _in_view(camera_from_model.apply(edges.ends[drawn]), frustum, NEAR * mesh.diameter)
    covered = [pinhole.project(ends).reshape(-1, 2)]
    if within:  # where no line of its own is in view, the model may still hide those of another
        extremes = camera_from_model.apply(mesh.extremes)
        extremes = extremes[extremes[:, 2] > NEAR * mesh.diameter]
        low, high = [-frustum[1, 2], -frustum[3, 2], 1], [frustum[2, 2], frustum[4, 2], 1]
        covered.append(pinhole.project((extremes / extremes[:, 2:]).clip(low, high)))
    if not any(map(len, covered)):
        none = np.empty((0, 2, 2)), np.empty(0, bool), np.empty((0, 2)), np.empty(0)
        return VisibleEdges(*none, np.zeros((1, 1)), (np.zeros(2), 1))
    box = Box.around(np.vstack(covered))
    scale = side / max(box.width, box.height, 1e-6)
    size = int(box.width * scale) + 5, int(box.height * scale) + 5
    small = pinhole.window(box.x - 2 / scale, box.y - 2 / scale, scale, *size)
    pose = camera_from_model.rotation[None], camera_from_model.translation[None]
    [nearness] = rasterise(shape_of(mesh), *pose, small.matrix, size).inverse_depth / np.float32(mesh.diameter)
    furthest = cv2.erode(nearness, np.ones((3, 3), np.uint8))
    furthest[[0, -1]] = furthest[:, [0, -1]] = 0

    pixels, inverse_depths = small.project(ends), 1 / ends[..., 2]
    counts = 1 + (np.linalg.norm(pixels[:, 1] - pixels[:, 0], axis=1) / PIECE).astype(int)
    edge = np.repeat(np.arange(len(ends)), counts)
    along = (np.arange(len(edge)) - np.repeat(np.cumsum(counts) - counts, counts))[:, None] + np.array([0, 0.5, 1])
    along /= counts[edge, None]
    points = pixels[edge, :1] + along[..., None] * (pixels[edge, 1:] - pixels[edge, :1])
    depths = 1 / (inverse_depths[edge, 0] + along[:, 1] * (inverse_depths[edge, 1] - inverse_depths[edge, 0]))
    x, y = np.rint(points[:, 1]).astype(int).T
    seen = (depths - DEPTH_SLACK * mesh.diameter) * furthest[y, x] <= 1
    first = np.array([box.x, box.y]) - 1.5 / scale
    points = first + points[seen] / scale
    is_outline = outline[drawn[kept][edge[seen]]]
    return VisibleEdges(
        camera.distorted(points[:, ::2]), is_outline, points[:, 1], depths[seen], furthest, (first, scale)
    )


@while_it_lives
def corners_of(mesh: Mesh) -> np.ndarray:
    """(corners, 3): where creases meet, or bend sharply."""
    edges = _edges(mesh)
    ends = edges.ends[edges.creases]
    along = (ends[:, ::-1] - ends).reshape(-1, 3)
    points, indices, counts = np.unique(ends.reshape(-1, 3), axis=0, return_inverse=True, return_counts=True)
    bends = np.zeros_like(points)
    np.add.at(bends, indices, along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-300))
    return points[(counts > 2) | ((counts == 2) & (np.linalg.norm(bends, axis=1) > 0.6))]


@lru_cache(maxsize=64)
def _frustum(camera: Camera, within: Box | None) -> np.ndarray:
    """(5, 3) normals, pointing inwards: of the near plane, and of four sides that hold all that `within` shows."""
    box = within or Box(-camera.width / 2, -camera.height / 2, 2 * camera.width, 2 * camera.height)
    rays = camera.rays(np.linspace(box.corners, np.roll(box.corners, 1, 0), 5).reshape(-1, 2))
    (left, top, _), (right, bottom, _) = rays.min(0), rays.max(0)
    return np.array([[0, 0, 1], [1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom]])


def _in_view(ends: np.ndarray, planes: np.ndarray, near: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut (edges, 2, 3) to what lies within a `_frustum`. Also which remain."""
    a, b = np.moveaxis(ends @ planes.T - [near, 0, 0, 0, 0], 1, 0)
    crossing = a / np.where(a == b, 1, a - b)
    start, stop = np.where(a < 0, crossing, 0).max(1), np.where(b < 0, crossing, 1).min(1)
    kept = np.flatnonzero((start < stop) & ~((a < 0) & (b < 0)).any(1))
    along = np.stack([start, stop], 1)[kept, :, None]
    return ends[kept, :1] + along * (ends[kept, 1:] - ends[kept, :1]), kept


@while_it_lives
def _edges(mesh: Mesh) -> _Edges:
    vertices, faces = weld(mesh)
    faces = distinct_faces(faces).astype(np.int64)
    pairs = np.sort(np.stack([faces, np.roll(faces, -1, 1)], -1), -1).reshape(-1, 2)
    wings = np.roll(faces, -2, 1).ravel()  # each face's corner across from the edge
    keys = pairs @ [len(vertices), 1]
    order = np.argsort(keys, kind="stable")
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    first, last = order[starts], order[starts + counts - 1]
    ends = vertices[pairs[first]]
    normals = np.cross(ends[:, 1] - ends[:, 0], vertices[wings[np.stack([first, last])]] - ends[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-300)
    normals[1] *= np.where(counts == 1, 1, -1)[:, None]  # by position, since the file's winding cannot be trusted
    planes = np.concatenate([normals, -(normals * (ends[:, 0] - mesh.centre)).sum(-1, keepdims=True)], -1)
    return _Edges(ends, planes, (counts != 2) | ((normals[0] * normals[1]).sum(-1) < CREASE_COSINE))
