"""Normals for shading."""

import numpy as np
from scipy.sparse import csr_array

from meshpin.geometry import Mesh

CREASE_ANGLE = 40.0  # degrees: faces that meet more sharply are not smoothed together


def face_areas(mesh: Mesh) -> np.ndarray:
    """(faces, 3) normals, each as long as twice its face's area."""
    a, b, c = mesh.vertices[mesh.faces.T]
    return np.cross(b - a, c - a)


def corner_normals(mesh: Mesh) -> np.ndarray:
    """(faces, 3 corners, 3) unit normals: smooth over curves, sharp at creases, whichever way neighbours are wound."""
    areas = face_areas(mesh)
    count = mesh.faces.size
    vertex_of_corner = csr_array((np.ones(count, bool), (np.arange(count), mesh.faces.ravel())))
    corner, neighbour = (vertex_of_corner @ vertex_of_corner.T).nonzero()
    directions = _unit(areas).astype(np.float32)
    cosine = np.einsum("ij,ij->i", directions[corner // 3], directions[neighbour // 3])
    weight = np.sign(cosine) * (np.abs(cosine) > np.cos(np.radians(CREASE_ANGLE)))
    sums = csr_array((weight, (corner, neighbour // 3)), shape=(count, len(areas))) @ areas
    return _unit(sums).reshape(-1, 3, 3)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(float).tiny)
