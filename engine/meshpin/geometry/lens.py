"""OpenCV's model of lens distortion, on the plane at depth 1."""

from functools import lru_cache

import numpy as np

Distortion = tuple[float, ...]  # k1, k2, p1, p2, k3, k4, k5, k6, without trailing zeros; none for a pinhole
MOST_COEFFICIENTS = 8
WIDEST = 4.0  # the tangent of the furthest angle off the axis that any lens here sees


def distort(plane: np.ndarray, distortion: Distortion) -> np.ndarray:
    """(..., 2) points, moved as the lens moves them.

    Far enough outside the photo the polynomial folds back, and would bring points into view again. From just before
    there, points are moved in proportion instead.
    """
    if not distortion:
        return plane
    beyond = np.maximum(np.linalg.norm(plane, axis=-1, keepdims=True) / _trusted_radius(distortion), 1)
    return _polynomial(plane / beyond, distortion) * beyond


def undistort(seen: np.ndarray, distortion: Distortion) -> np.ndarray:
    """The reverse of `distort`, by Newton's method."""
    if not distortion:
        return seen
    plane, nudge = seen.astype(float), 1e-7
    for _ in range(30):
        here = distort(plane, distortion)
        if np.abs(here - seen).max(initial=0) < 1e-11:
            break
        slopes = np.stack([distort(plane + step, distortion) - here for step in nudge * np.eye(2)], -1) / nudge
        plane = plane + np.linalg.solve(slopes, (seen - here)[..., None])[..., 0].clip(-0.5, 0.5)
    return plane


def _polynomial(plane: np.ndarray, distortion: Distortion) -> np.ndarray:
    k1, k2, p1, p2, k3, k4, k5, k6 = (*distortion, *[0.0] * (MOST_COEFFICIENTS - len(distortion)))
    x, y = plane[..., 0], plane[..., 1]
    r2 = x * x + y * y
    radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    across, down = 2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
    return np.stack([x * radial + across, y * radial + down], -1)


@lru_cache(maxsize=64)
def _trusted_radius(distortion: Distortion) -> float:
    """How far from the axis points still move steadily outwards, in every direction."""
    radii, directions = np.linspace(0, WIDEST, 801), np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    with np.errstate(all="ignore"):
        reached = (_polynomial(radii[:, None, None] * directions, distortion) * directions).sum(-1)
    steady = (np.diff(reached, axis=0) > 0.1 * radii[1]).all(1)
    return float(radii[max(int(np.append(steady, False).argmin()), 1)])
