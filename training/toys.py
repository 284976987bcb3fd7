"""Random lumpy, painted objects, as a 3D scanner might capture household things."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes

from meshpin.geometry import Mesh

GRID = 56
SIZE = 100.0  # millimetres for half the grid


def toy(rng: Generator) -> Mesh:
    """Rounded blocks, rods and rings, melted together, with a hollow or two. Half are mirror-symmetric."""
    points = np.stack(np.meshgrid(*[np.linspace(-1, 1, GRID)] * 3, indexing="ij"), -1)
    mirrored = rng.random() < 0.5
    if mirrored:
        points[..., 0] = np.abs(points[..., 0])
    lumps = [_lump(points, rng, 0.0, (0.2, 0.6))] + [
        _lump(points, rng, 0.45, (0.07, 0.4)) for _ in range(rng.integers(2, 7))
    ]
    field = np.min(lumps, 0)
    for _ in range(rng.integers(0, 3)):
        field = np.maximum(field, -_lump(points, rng, 0.45, (0.07, 0.3)))
    field = np.pad(gaussian_filter(np.minimum(field, 0.1), rng.uniform(0.5, 1.4)), 1, constant_values=1)
    vertices, faces, _, _ = marching_cubes(field, 0)
    cells = tuple(np.clip(np.rint(vertices - 1).astype(int), 0, GRID - 1).T)
    palette = np.array([paint(rng)] * len(lumps))
    for index in np.flatnonzero(rng.random(len(lumps)) < rng.choice([0, 0, 0.3, 0.7])):
        palette[index] = paint(rng)
    colours = palette[np.argmin(lumps, 0)[cells]]
    for _ in range(rng.choice([0, 0, 1, 3])):  # labels and markings
        colours[gaussian_filter(rng.normal(size=points.shape[:3]), 2.5)[cells] > rng.uniform(0.03, 0.07)] = paint(rng)
    return Mesh((vertices / (GRID + 1) * 2 - 1) * SIZE, faces.astype(np.int32), (255 * colours[faces]).astype(np.uint8))


def paint(rng: Generator) -> np.ndarray:
    saturation = rng.choice([0.05, 0.3, 0.7, 0.9])
    tint = rng.random(3)
    return rng.uniform(0.15, 0.95) * (1 - saturation * (tint.max() - tint) / np.ptp(tint))


def _lump(points: np.ndarray, rng: Generator, spread: float, sizes: tuple[float, float]) -> np.ndarray:
    """Roughly the distance from a solid, negative inside it."""
    turn = Rotation.random(rng=rng).as_matrix() if rng.random() < 0.4 else np.eye(3)[rng.permutation(3)]
    radii, kind = rng.uniform(*sizes, 3), rng.random()
    local = (points - rng.uniform(-spread, spread, 3)) @ turn
    if kind < 0.15 and spread:
        return np.hypot(np.hypot(local[..., 0], local[..., 1]) - radii.max(), local[..., 2]) - rng.uniform(0.05, 0.09)
    across, along = rng.choice([2, 2, 8]), rng.choice([2, 8])
    scaled = np.abs(local / radii)
    reach = (scaled[..., :2] ** across).sum(-1) ** (along / across) + scaled[..., 2] ** along
    return (reach ** (1 / along) - 1) * radii.min()
