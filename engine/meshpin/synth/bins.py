"""Filling a bin at random. It stands on a bench, with its floor centred on the origin and its long side along x."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull, QhullError

from meshpin.geometry import Mesh
from meshpin.synth import textures
from meshpin.synth.heap import Heap
from meshpin.synth.piece import Piece
from meshpin.synth.scene import Instance, Scene
from meshpin.synth.shapes import joined, painted, sheet, textured
from meshpin.synth.textures import PAINTS, PALE, WOODS, pick

PART_DIAMETER = 0.55  # of the largest given model, in the scene's metres, at which a room's lights suit it
COUNTS = (5, 15)  # of parts in a bin
CROWDING = (0.75, 0.95)  # the parts' outlines over the floor's area
KEY_HEIGHTS = (4.5, 7.0)  # metres: high enough to shine in over the walls
KEY_CONE = (0.35, 0.6)  # radians
BENCH = 8.0  # metres from the middle to each edge
WALL = 0.025  # metres thick
PLASTICS = [(48, 88, 160), (168, 56, 48), (206, 168, 56), (62, 118, 84), (112, 116, 122), (62, 64, 70), (186, 150, 108)]
FINISHES = [
    (176, 180, 186),
    (128, 132, 138),
    (84, 86, 92),
    (196, 164, 92),
    (184, 118, 84),
    (226, 222, 210),
    (88, 124, 172),
    (214, 122, 56),
    (104, 146, 112),
]


def fill_bin(pieces: Sequence[Piece], subject: Piece, rng: Generator) -> tuple[Scene, np.ndarray]:
    """A bin with copies of `subject` and perhaps of one other piece, and the (points, 3) of its rim."""
    chosen = _choose(pieces, subject, rng)
    largest = max(piece.standing.diameter for piece in chosen)
    area = sum(_outline_area(piece.standing) for piece in chosen) / rng.uniform(*CROWDING)
    half_size = max(np.sqrt(area / 1.3), 1.2 * largest) / 2 * np.array([rng.uniform(1.2, 1.45), 1])

    colour, heap = pick(FINISHES, rng), Heap(half_size, largest)
    meshes = {piece: piece.standing for piece in chosen}
    meshes |= {piece: painted(mesh, colour) for piece, mesh in meshes.items() if mesh.colours is None}
    instances = [Instance(piece, meshes[piece], heap.drop(piece.standing, rng)) for piece in chosen]

    top = max(0.4 * largest, *(instance.extremes[:, 2].max() for instance in instances))
    container, rim = _container(half_size, top * rng.uniform(0.55, 0.8), rng)
    shown = instances[chosen.index(subject)]
    return Scene(instances, shown, joined([container, _bench(rng)]), None, KEY_HEIGHTS, KEY_CONE), rim


def _choose(pieces: Sequence[Piece], subject: Piece, rng: Generator) -> list[Piece]:
    """In the order in which they fall: at least three of `subject`, and either none or at least two of another."""
    count = int(rng.integers(*COUNTS, endpoint=True))
    others = [piece for piece in pieces if piece is not subject]
    chosen = []
    if others and rng.random() < 0.5:
        chosen = [others[rng.integers(len(others))]] * int(rng.integers(2, count // 2, endpoint=True))
    chosen += [subject] * (count - len(chosen))
    return [chosen[index] for index in rng.permutation(count)]


def _outline_area(mesh: Mesh) -> float:
    """The mean over all directions, for the convex hull: a quarter of its surface (Cauchy)."""
    try:
        return ConvexHull(mesh.extremes).area / 4
    except QhullError:  # it is flat
        return mesh.diameter**2 / 4


def _container(half_size: np.ndarray, depth: float, rng: Generator) -> tuple[Mesh, np.ndarray]:
    """A tub with flared walls, rounded corners and a lip, and the outer edge of that lip."""
    angles = np.radians(np.arange(4)[:, None] * 90 + np.linspace(0, 90, 5)).ravel()
    outwards = np.c_[np.cos(angles), np.sin(angles)]
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 5, axis=0) * half_size
    flare, lip = WALL + depth * rng.uniform(0.05, 0.25), rng.uniform(1.2, 3) * WALL
    profile = [
        (WALL, 0),
        (flare, depth),
        (flare + lip, depth),
        (flare + lip, depth - WALL),
        (flare + WALL, depth - WALL),
        (2 * WALL, -WALL),
    ]
    rings = np.array([np.c_[corners + out * outwards, np.full(len(angles), z)] for out, z in profile])
    closed = np.concatenate([rings, rings[:, :1]], axis=1)
    floor = sheet(np.array([rings[0, :10], rings[0, :9:-1]]))
    return textured(joined([floor, sheet(closed)]), textures.plaster(pick(PLASTICS, rng), rng)), rings[2]


def _bench(rng: Generator) -> Mesh:
    top = sheet(np.array([[(x, y, -WALL) for x in (-BENCH, BENCH)] for y in (-BENCH, BENCH)]))
    if rng.random() < 0.5:
        return textured(top, textures.wood(pick(WOODS, rng), rng), 2.0)
    return textured(top, textures.plaster(pick([*PAINTS[2:], *PALE], rng), rng))
