"""Which face of a mesh each pixel sees, and how far away, for a batch of views."""

import math
from dataclasses import dataclass

import numpy as np

from meshpin.compute import Array, device_of, elementwise, keep_max, launch
from meshpin.render.shape import Shape

NEAR = 0.01  # diameters: nearer parts of a face are clipped away
FRONT_BIAS = 1 + 2e-6  # where a file holds both sides of a face, each with its colour, the side turned to us wins

Vertex = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Raster:
    shape: Shape
    projected: Array  # (views, vertices, 6): x w, y w and w, then x, y and 1 / w, with depth w in diameters
    keys: Array  # (views, height, width) int64: the bits of float32 1 / w above the face's index plus one; 0 for none

    @property
    def face_ids(self) -> Array:
        """(views, height, width), -1 where there is no face."""
        return self.keys.view(np.int32)[..., ::2] - 1

    @property
    def inverse_depth(self) -> Array:
        """(views, height, width) in 1 / diameters, 0 where there is no face."""
        return self.keys.view(np.float32)[..., 1::2]

    @property
    def depth(self) -> Array:
        """(views, height, width) in the mesh's unit, 0 where there is no face."""
        depth = device_of(self.keys).xp.empty(self.keys.shape, np.float32)
        launch(_depth, depth.shape, self.keys.view(np.float32), np.float32(self.shape.diameter), depth)
        return depth


def rasterise(
    shape: Shape, rotations: np.ndarray, translations: np.ndarray, intrinsics: np.ndarray, size: tuple[int, int]
) -> Raster:
    """Draw both sides of every face at the poses (views, 3, 3) and (views, 3), into images of `size` (width, height).

    `intrinsics`, (3, 3) or (views, 3, 3), takes camera axes to homogeneous pixels. It may include a homography.
    """
    device = device_of(shape.vertices)
    centres = (rotations @ shape.centre + translations) / shape.diameter
    projections = device.put(intrinsics @ np.concatenate([rotations, centres[..., None]], -1), np.float64)
    projected = device.xp.empty((len(rotations), len(shape.vertices), 6), np.float32)
    keys = device.xp.zeros((len(rotations), size[1], size[0]), np.int64)
    launch(_project, (1, *projected.shape[:2]), shape.vertices, projections, projected)
    launch(_draw_face, (len(rotations), device.lanes, len(shape.faces)), device.lanes, shape.faces, projected, keys)
    return Raster(shape, projected, keys)


@elementwise
def _depth(view: int, y: int, x: int, halves: Array, diameter: float, out: Array) -> None:
    inverse = halves[view, y, 2 * x + 1]
    out[view, y, x] = diameter / inverse if inverse > 0 else np.float32(0)


@elementwise
def _project(_: int, view: int, vertex: int, vertices: Array, p: Array, out: Array) -> None:
    a, b, c = vertices[vertex, 0], vertices[vertex, 1], vertices[vertex, 2]
    x = p[view, 0, 0] * a + p[view, 0, 1] * b + p[view, 0, 2] * c + p[view, 0, 3]
    y = p[view, 1, 0] * a + p[view, 1, 1] * b + p[view, 1, 2] * c + p[view, 1, 3]
    w = p[view, 2, 0] * a + p[view, 2, 1] * b + p[view, 2, 2] * c + p[view, 2, 3]
    inverse = 1 / w if w >= NEAR else 0.0
    out[view, vertex, 0], out[view, vertex, 1], out[view, vertex, 2] = x, y, w
    out[view, vertex, 3], out[view, vertex, 4], out[view, vertex, 5] = x * inverse, y * inverse, inverse


@elementwise
def _draw_face(view: int, lane: int, face: int, lanes: int, faces: Array, projected: Array, keys: Array) -> None:
    """Draw every `lanes`-th row of a face. A face that crosses the near plane becomes one or two triangles."""
    i, j, k = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    a, b, c = _read(projected, view, i, 3), _read(projected, view, j, 3), _read(projected, view, k, 3)
    d, triangles = c, 1
    if min(a[2], b[2], c[2]) == 0:
        ahead = int(a[2] > 0) + int(b[2] > 0) + int(c[2] > 0)
        if ahead == 0:
            return
        alone = ahead == 1  # turn the corners until the one on its own side of the plane is first
        if (b[2] > 0) == alone:
            i, j, k, a, b, c = j, k, i, b, c, a
        elif (c[2] > 0) == alone:
            i, j, k, a, b, c = k, i, j, c, a, b
        if alone:
            b, c = _clip(projected, view, i, j), _clip(projected, view, i, k)
        else:
            a, d, triangles = _clip(projected, view, j, i), _clip(projected, view, k, i), 2
    for _ in range(triangles):
        _fill(a, b, c, face, view, lane, lanes, keys)
        b, c = c, d


@elementwise
def _read(projected: Array, view: int, vertex: np.uint32, first: int) -> Vertex:
    x, y, z = projected[view, vertex, first], projected[view, vertex, first + 1], projected[view, vertex, first + 2]
    return np.float64(x), np.float64(y), np.float64(z)


@elementwise
def _clip(projected: Array, view: int, ahead: np.uint32, behind: np.uint32) -> Vertex:
    """Where an edge meets the near plane."""
    a, b = _read(projected, view, ahead, 0), _read(projected, view, behind, 0)
    along = (a[2] - NEAR) / max(a[2] - b[2], 1e-30)
    return (a[0] + along * (b[0] - a[0])) / NEAR, (a[1] + along * (b[1] - a[1])) / NEAR, 1 / NEAR


@elementwise
def _fill(a: Vertex, b: Vertex, c: Vertex, face: int, view: int, lane: int, lanes: int, keys: Array) -> None:
    """Scan a triangle of (x, y, 1 / w) row by row.

    A pixel whose centre lies on a top or left edge is inside. Each edge is followed from its upper end, so two faces
    that share it agree on where it is, and no pixel falls between them.
    """
    height, width = float(keys.shape[1]), float(keys.shape[2])
    first = _ceil_within(min(a[1], b[1], c[1]), height)
    last = _ceil_within(max(a[1], b[1], c[1]), height)
    if first == last or _ceil_within(min(a[0], b[0], c[0]), width) == _ceil_within(max(a[0], b[0], c[0]), width):
        return
    area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    if area == 0:
        return
    bias = FRONT_BIAS if area < 0 else 1.0
    per_x = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) * (bias / area)
    per_y = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) * (bias / area)
    origin = a[2] * bias - per_x * a[0] - per_y * a[1]
    a, b = (b, a) if b[1] < a[1] else (a, b)
    b, c = (c, b) if c[1] < b[1] else (b, c)
    a, b = (b, a) if b[1] < a[1] else (a, b)
    long, upper, lower = _slope(a, c), _slope(a, b), _slope(b, c)
    y = first + lane
    while y < last:
        one = a[0] + (y - a[1]) * long
        other = a[0] + (y - a[1]) * upper if y < b[1] else b[0] + (y - b[1]) * lower
        row = origin + per_y * y
        x, end = _ceil_within(min(one, other), width), _ceil_within(max(one, other), width)
        while x < end:
            bits = np.float32(row + per_x * x).view(np.int32)
            keep_max(keys, (np.uint32(view), np.uint32(y), np.uint32(x)), (np.int64(bits) << 32) | (face + 1))
            x += 1
        y += lanes


@elementwise
def _slope(top: Vertex, bottom: Vertex) -> float:
    return (bottom[0] - top[0]) / max(bottom[1] - top[1], 1e-30)


@elementwise
def _ceil_within(value: float, limit: float) -> int:
    return int(math.ceil(min(max(value, 0.0), limit)))  # noqa: RUF046 (a float on CUDA)
