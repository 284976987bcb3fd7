"""Which face of a mesh each pixel sees, and how far away, for a batch of views."""

import math
from dataclasses import dataclass

import numpy as np

from meshpin.compute import Array, device_of, elementwise, keep_max, launch
from meshpin.render.shape import Shape

NEAR = 0.01  # diameters: nearer parts of a face are clipped away
FAR = 1e60
FRONT_BIAS = 1e-6  # where a file holds both sides of a face, each with its colour, the side turned to us wins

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
    """Draw poses, (views, 3, 3) and (views, 3), into images of `size` (width, height). Faces may be wound any way.

    `intrinsics`, (3, 3) or (views, 3, 3), takes camera axes to homogeneous pixels. It may include a homography.
    """
    device = device_of(shape.vertices)
    centres = (rotations @ shape.centre + translations) / shape.diameter
    projections = intrinsics @ np.concatenate([rotations, centres[..., None]], -1)
    outside = device.put(projections[:, 2, 3] > 1, bool)  # the whole model is well in front of the camera
    projected = device.xp.empty((len(rotations), len(shape.vertices), 6), np.float32)
    keys = device.xp.zeros((len(rotations), size[1], size[0]), np.int64)
    launch(_project, (1, *projected.shape[:2]), shape.vertices, device.put(projections, np.float64), projected)
    grid = (len(rotations), device.lanes, len(shape.faces))
    launch(_draw_face, grid, device.lanes, shape.faces, shape.solid, outside, projected, keys)
    return Raster(shape, projected, keys)


def supersampled(intrinsics: np.ndarray, samples: int) -> np.ndarray:
    """The intrinsics of the same image with `samples` x `samples` pixels in place of each."""
    shift = (samples - 1) / 2
    return np.array([[samples, 0, shift], [0, samples, shift], [0, 0, 1]]) @ intrinsics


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
def _draw_face(
    view: int,
    lane: int,
    face: int,
    lanes: int,
    faces: Array,
    solid: Array,
    outside: Array,
    projected: Array,
    keys: Array,
) -> None:
    """Draw every `lanes`-th row of a face. A face that crosses the near plane becomes one or two triangles."""
    i, j, k = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    a, b, c = _read(projected, view, i, 3), _read(projected, view, j, 3), _read(projected, view, k, 3)
    if solid[face] and outside[view] and (b[0] - a[0]) * (c[1] - a[1]) >= (c[0] - a[0]) * (b[1] - a[1]):
        return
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
    """Scan a triangle of (x, y, 1 / w) row by row. A pixel whose centre lies on a top or left edge is inside.

    Most triangles cover a pixel or two, so what costs is branches that the processor cannot foresee. There are few.
    """
    height, width = float(keys.shape[1]), float(keys.shape[2])
    first, last = _ceil_within(min(a[1], b[1], c[1]), height), _ceil_within(max(a[1], b[1], c[1]), height)
    columns = _ceil_within(max(a[0], b[0], c[0]), width) - _ceil_within(min(a[0], b[0], c[0]), width)
    area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    if (last - first) * columns * area == 0:
        return
    side = math.copysign(1.0, area)
    bias = 1 - side * FRONT_BIAS
    per_x = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) * (bias / area)
    per_y = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) * (bias / area)
    origin = a[2] * bias - per_x * a[0] - per_y * a[1]
    ab, bc, ca = _edge(a, b, side), _edge(b, c, side), _edge(c, a, side)
    y = first + lane
    while y < last:
        one, two, three = ab[0] + ab[1] * y, bc[0] + bc[1] * y, ca[0] + ca[1] * y
        x = _ceil_within(max(min(one, ab[2]), min(two, bc[2]), min(three, ca[2])), width)
        end = _ceil_within(min(max(one, ab[3]), max(two, bc[3]), max(three, ca[3])), width)
        row = origin + per_y * y
        while x < end:
            bits = np.float32(row + per_x * x).view(np.int32)
            keep_max(keys, (np.uint32(view), np.uint32(y), np.uint32(x)), (np.int64(bits) << 32) | (face + 1))
            x += 1
        y += lanes


@elementwise
def _edge(a: Vertex, b: Vertex, side: float) -> tuple[float, float, float, float]:
    """An edge's x at y = 0 and its slope; then a cap and a floor on x that leave it bounding only its own side.

    Swapping the ends changes no bit of the first two, so no pixel falls between two faces that share the edge.
    """
    rise = b[1] - a[1]
    inverse = rise / (rise * rise + 1e-60)
    towards = -side * rise * FAR
    return (a[0] * b[1] - b[0] * a[1]) * inverse, (b[0] - a[0]) * inverse, towards - 1, towards + 1e9


@elementwise
def _ceil_within(value: float, limit: float) -> int:
    return int(math.ceil(min(max(value, 0.0), limit)))  # noqa: RUF046 (on CUDA, ceil gives a float)
