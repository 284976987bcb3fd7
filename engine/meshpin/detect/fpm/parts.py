"""A model's 3D parts: at its joints, and between joints that are far apart (section 3.1, "Obtaining parts")."""

from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from meshpin.caching import while_it_lives
from meshpin.geometry import Mesh
from meshpin.geometry.surface import Surface

FEWEST, MOST_JOINTS, MOST = 10, 20, 30
SAMPLES, TRIED = 20_000, 4000  # points of the surface, and those of them that may become parts
# Lengths are in diameters.
REACH = 0.06  # over which the normals round a point are compared
SPACING = 0.18  # the least between two joints
FAR = 0.4  # between two joints, past which a part is put between them
BARE = 0.25  # from the nearest part, past which the surface gets a further one
JOINT = 0.08  # the least cornerness of a joint; a cube's corner has 0.33


@while_it_lives
def find_parts(mesh: Mesh) -> np.ndarray:
    """(parts, 3) points on the surface, from the mesh's centre and in diameters.

    It looks only at points sampled from the surface, so how that is cut into triangles does not matter. A scan has
    its joints where it curves most. What they leave bare, such as all of a ball, gets parts spread evenly.
    """
    whole = Surface.of(mesh)
    points, faces = whole.sampled(SAMPLES)
    surface, tried = KDTree(points), points[:TRIED]
    parts = _joints(tried, _cornerness(tried, surface, whole.normals[faces]))
    for a, b in sorted(combinations(parts, 2), key=lambda ends: -np.linalg.norm(ends[0] - ends[1])):
        if len(parts) < MOST and np.linalg.norm(a - b) > FAR and _are_adjacent(a, b, parts, surface):
            parts.append(points[surface.query((a + b) / 2)[1]])
    while len(parts) < MOST:
        distances = KDTree(parts).query(tried)[0] if parts else np.linalg.norm(tried, axis=1)
        if len(parts) >= FEWEST and distances.max() < BARE:
            break
        parts.append(tried[distances.argmax()])
    return np.array(parts)


def _cornerness(points: np.ndarray, surface: KDTree, normals: np.ndarray) -> np.ndarray:
    """The geometric mean of the spread of nearby normals along three axes: 0 on a face or an edge, however wound."""
    outer = (normals[:, :, None] * normals[:, None]).reshape(-1, 9)
    near = KDTree(points).sparse_distance_matrix(surface, REACH, output_type="coo_matrix")
    near.data = 1 - near.data / REACH
    spreads = (near @ outer) / np.maximum(np.asarray(near.sum(1)).reshape(-1, 1), 1e-9)
    return np.cbrt(np.linalg.det(spreads.reshape(-1, 3, 3)))


def _joints(points: np.ndarray, cornerness: np.ndarray) -> list[np.ndarray]:
    """Sharp corners first, and of those the ones that are furthest from the rest."""
    joints: list[np.ndarray] = []
    distances = np.linalg.norm(points, axis=1) + SPACING
    while len(joints) < MOST_JOINTS and (free := (cornerness > JOINT) & (distances >= SPACING)).any():
        joints.append(points[(free * cornerness * distances).argmax()])
        distances = np.minimum(distances, np.linalg.norm(points - joints[-1], axis=1))
    return joints


def _are_adjacent(a: np.ndarray, b: np.ndarray, parts: list[np.ndarray], surface: KDTree) -> bool:
    """Whether the mesh runs all the way from one to the other, with no part near the middle."""
    if np.linalg.norm(np.array(parts) - (a + b) / 2, axis=1).min() < SPACING:
        return False
    return bool(surface.query(np.linspace(a, b, 9))[0].max() < REACH)
