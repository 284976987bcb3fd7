"""Lighter copies of a mesh, for the engine's own use."""

from functools import lru_cache

import fast_simplification
import numpy as np
from scipy.spatial import KDTree

from meshpin.geometry.mesh import Mesh

WELD_STEPS = 2**20  # across the diameter: vertices in one step of this grid are the same vertex


def weld(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The vertices without duplicates, and the same faces over them. CAD files often repeat a vertex for each face."""
    grid = np.rint((mesh.vertices - mesh.vertices.min(0)) * (WELD_STEPS / mesh.diameter)).astype(np.int64)
    _, kept, inverse = np.unique(grid @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True)
    return mesh.vertices[kept], inverse[mesh.faces].astype(np.int32)


def distinct_faces(faces: np.ndarray) -> np.ndarray:
    """The faces that have three different corners, each once. Double-sided CAD models hold every face twice."""
    ordered = np.sort(faces, axis=1)
    order = np.lexsort(ordered.T)
    first = np.r_[True, np.diff(ordered[order], axis=0).any(1)]
    return faces[np.sort(order[first & np.diff(ordered[order], axis=1).all(1)])]


@lru_cache(maxsize=64)
def simplified(mesh: Mesh, faces: int) -> Mesh:
    """The mesh with about this many faces, in the same frame, its textures sampled into colours.

    A mesh with under twice as many is returned as it is.
    """
    if len(mesh.faces) < 2 * faces:
        return mesh
    vertices, welded = weld(mesh)
    unit = (vertices - mesh.centre) / mesh.diameter
    welded = distinct_faces(welded)
    if len(welded) > faces:
        unit, welded = fast_simplification.simplify(unit, welded, target_count=faces, agg=5)
    vertices = unit * mesh.diameter + mesh.centre
    colours = None
    if mesh.colours is not None:
        step = max(1, len(mesh.faces) // (20 * faces))
        tree = KDTree(_inside_corners(mesh.vertices[mesh.faces[::step]]).reshape(-1, 3), balanced_tree=False)
        colours = mesh.painted_corners()[::step].reshape(-1, 3)[tree.query(_inside_corners(vertices[welded]))[1]]
    return Mesh(vertices, welded.astype(np.int32), colours)


def _inside_corners(triangles: np.ndarray) -> np.ndarray:
    """A point near each corner but within its face, so that colours do not cross a border between materials."""
    return 0.8 * triangles + 0.2 * triangles.mean(1, keepdims=True)
