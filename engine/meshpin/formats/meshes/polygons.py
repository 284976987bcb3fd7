"""Cutting polygons into triangles that cover just what they did."""

import numpy as np

from meshpin.formats.meshes.parts import check_count, check_indices

MOST_CONCAVE_CORNERS = 5000  # of one face: cutting it takes time as their square


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`counts[i]` whole numbers from each `starts[i]`, in one array."""
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


def triangulate(vertices: np.ndarray, indices: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`indices` lists each polygon's vertices in turn, and `sides` how many each has.

    Returns (triangles, 3) places in `indices`, so that whatever else belongs to a corner can follow, and each
    triangle's polygon. Points and lines are dropped.
    """
    check_indices(indices, len(vertices))
    if (sides == 3).all():
        return np.arange(len(indices), dtype=np.int32).reshape(-1, 3), np.arange(len(sides), dtype=np.int32)
    sides = sides.astype(np.int64)
    starts, counts = np.cumsum(sides) - sides, np.maximum(sides - 2, 0)
    check_count(int(counts.sum()))
    polygons, second = np.repeat(np.arange(len(sides)), counts), ranges(starts + 1, counts)
    corners = np.stack([starts[polygons], second, second + 1], 1)

    a, b, c = (vertices[indices[column]].astype(float) for column in corners.T)
    areas = np.cross(b - a, c - a)
    normals = np.stack([np.bincount(polygons, column, len(sides)) for column in areas.T], 1)
    backwards = (areas * normals[polygons]).sum(1) < -1e-9 * (normals * normals).sum(1)[polygons]
    concave = np.unique(polygons[backwards])  # a fan is right unless one of its triangles faces the other way
    firsts = np.cumsum(counts) - counts
    quads = concave[sides[concave] == 4]
    corners[firsts[quads]] = starts[quads, None] + [1, 2, 3]
    corners[firsts[quads] + 1] = starts[quads, None] + [1, 3, 0]
    for polygon in concave[sides[concave] > 4]:
        outline = vertices[indices[starts[polygon] : starts[polygon] + sides[polygon]]].astype(float)
        corners[firsts[polygon] : firsts[polygon] + counts[polygon]] = starts[polygon] + _ears(
            outline, normals[polygon]
        )
    return corners, polygons


def _ears(outline: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Clip a corner that holds no other, again and again. An outline may touch itself, as one joined to a hole does."""
    if len(outline) > MOST_CONCAVE_CORNERS:
        raise ValueError(f"a concave face has over {MOST_CONCAVE_CORNERS:,} corners, which is the limit")
    axis = int(np.abs(normal).argmax())
    flat = outline[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * outline[:, (axis + 2) % 3]  # anticlockwise
    flat -= flat[0]
    slack = 1e-12 * np.abs(flat).max() ** 2
    left, triangles, at, failures = list(range(len(flat))), [], 0, 0
    patience = 20 * len(flat) + 2000  # only an outline that crosses itself uses it up
    while len(left) > 2:
        at, patience = at % len(left), patience - 1
        ear = left[at - 1], left[at], left[(at + 1) % len(left)]
        a, b, c = (flat[corner] for corner in ear)
        area = _side(a, b, c)
        is_ear = abs(area) <= slack
        if area > slack:
            inside = (_side(a, b, flat) >= -slack) & (_side(b, c, flat) >= -slack) & (_side(c, a, flat) >= -slack)
            is_ear = not (inside & (flat != a) & (flat != b) & (flat != c)).any()
        if is_ear or failures > len(left) or patience < 0:
            triangles.append(ear)
            flat[left.pop(at)], failures = np.nan, 0
        else:
            at, failures = at + 1, failures + 1
    return np.array(triangles)


def _side(start: complex, end: complex, points: complex | np.ndarray) -> np.ndarray:
    """Positive to the left of the line."""
    return np.imag(np.conj(end - start) * (points - start))
