"""Lighter copies of a mesh, for the engine's own use."""

import threading

import fast_simplification
import numpy as np
from scipy.spatial import KDTree

from meshpin.caching import while_it_lives
from meshpin.geometry.mesh import Mesh

WELD_STEPS = 2**20  # across the diameter: vertices in one step of this grid are the same vertex
PIECE = 60_000  # faces that are simplified in one call, which holds the interpreter's lock, and so the window
STAGE = 250_000  # faces in the copy of a larger mesh from which all lighter ones are made

_simplifier = threading.Lock()  # it keeps its mesh in global variables


def weld(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The vertices without duplicates, and the same faces over them. CAD files often repeat a vertex for each face."""
    grid = np.rint((mesh.vertices - mesh.bounds[0]) * (WELD_STEPS / mesh.diameter)).astype(np.int64)
    _, kept, inverse = np.unique(grid @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True)
    return mesh.vertices[kept], inverse[mesh.faces].astype(np.int32)


def distinct_faces(faces: np.ndarray) -> np.ndarray:
    """The faces that have three different corners, each once. Double-sided CAD models hold every face twice."""
    ordered = np.sort(faces, axis=1)
    order = np.lexsort(ordered.T)
    first = np.r_[True, np.diff(ordered[order], axis=0).any(1)]
    return faces[np.sort(order[first & np.diff(ordered[order], axis=1).all(1)])]


def simplified(mesh: Mesh, faces: int) -> Mesh:
    """The mesh with about this many faces, in the same frame, its textures sampled into colours.

    A mesh with under twice as many is returned as it is. One that would lose its shape keeps more.
    """
    return mesh if len(mesh.faces) < 2 * faces else _lighter(mesh, faces)


@while_it_lives
def _lighter(mesh: Mesh, faces: int) -> Mesh:
    unit, welded = _collapsed(*_staged(mesh), faces)
    vertices = unit * mesh.diameter + mesh.centre
    colours = None
    if mesh.colours is not None:
        step = max(1, len(mesh.faces) // (20 * faces))
        tree = KDTree(_inside_corners(mesh.vertices[mesh.faces[::step]]).reshape(-1, 3), balanced_tree=False)
        colours = mesh.painted_corners()[::step].reshape(-1, 3)[tree.query(_inside_corners(vertices[welded]))[1]]
    return Mesh(vertices, welded.astype(np.int32), colours)


@while_it_lives
def _staged(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Welded, centred and of diameter 1. A large mesh is brought down to about `STAGE` faces, a piece at a time."""
    vertices, faces = weld(mesh)
    vertices, faces = (vertices - mesh.centre) / mesh.diameter, distinct_faces(faces)
    if len(faces) < 1.5 * STAGE:
        return vertices, faces
    pieces, waiting = [], [faces]
    while waiting:
        piece = waiting.pop()
        if len(piece) > PIECE:
            axis = np.ptp(vertices[piece[:: len(piece) // 2000 + 1, 0]], axis=0).argmax()
            waiting += np.array_split(piece.take(np.argpartition(vertices[piece[:, 0], axis], len(piece) // 2), 0), 2)
        else:
            used, corners = np.unique(piece, return_inverse=True)
            share = max(STAGE / len(faces), 0.04)  # the borders stay as they are, and need some faces themselves
            pieces.append(_collapsed(vertices[used], corners.reshape(-1, 3), int(share * len(piece)), borders=True))
    firsts = np.cumsum([0, *(len(points) for points, _ in pieces)])
    faces = np.concatenate([corners + first for (_, corners), first in zip(pieces, firsts, strict=False)])
    return weld(Mesh(np.concatenate([points for points, _ in pieces]), faces))


def _collapsed(
    vertices: np.ndarray, faces: np.ndarray, count: int, *, borders: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """By quadric edge collapse. With `borders`, the open edges are kept, so that pieces still join.

    Where small parts hold it above `count`, the collapse eats the large ones. It is then tried again with more room.
    """
    while count < len(faces):
        with _simplifier:
            light = fast_simplification.simplify(vertices, faces, target_count=count, agg=5, preserve_border=borders)
        if len(light[1]) <= 1.05 * count:
            return light
        count = 2 * len(light[1])
    return vertices, faces


def _inside_corners(triangles: np.ndarray) -> np.ndarray:
    """A point near each corner but within its face, so that colours do not cross a border between materials."""
    return 0.8 * triangles + 0.2 * triangles.mean(1, keepdims=True)
