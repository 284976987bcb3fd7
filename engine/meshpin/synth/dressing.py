"""What makes a piece differ from its CAD file: its finish, and the things left on it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from meshpin.geometry import Mesh
from meshpin.synth import props, textures
from meshpin.synth.piece import Piece, Surface
from meshpin.synth.shapes import bounds, joined, moved, placement, textured
from meshpin.synth.textures import FABRICS, PAINTS, WOODS, pick

KEEPS_OWN_LOOK = 0.5  # the chance that a model with colours or textures shows them


def finished(piece: Piece, rng: Generator) -> Mesh:
    """The piece's `standing` mesh in wood, paint or fabric."""
    mesh = piece.standing
    if mesh.colours is not None and rng.random() < KEEPS_OWN_LOOK:
        return mesh
    wood = textures.wood(pick(WOODS, rng), rng)
    paint = textures.plaster(pick(PAINTS, rng), rng)
    cloth = textures.fabric(pick(FABRICS, rng), rng)
    if piece.kind == "given":
        return textured(mesh, [wood, paint, cloth][rng.integers(3)], 0.8)
    hard, soft = np.split(mesh.faces, [len(mesh.faces) - piece.upholstered])
    frame = textured(replace(mesh, faces=hard), wood if rng.random() < 0.75 else paint, 0.7, grain=True)
    return joined([frame, textured(replace(mesh, faces=soft), cloth, 0.8)]) if len(soft) else frame


def belongings(piece: Piece, rng: Generator) -> list[Mesh]:
    """Books, crockery or cushions, in the frame of the piece's `standing` mesh."""
    fill = {"bookcase": _on_shelf, "table": _on_table, "sofa": _on_seats}
    return [thing for surface in piece.surfaces for thing in fill[piece.kind](surface, rng)]


def _on_shelf(shelf: Surface, rng: Generator) -> list[Mesh]:
    """Rows of books and ornaments from left to right, with gaps, leaving out what does not fit."""
    things, x = [], shelf.x[0] + rng.choice([0.003, 0.08])
    headroom = shelf.z[1] - shelf.z[0]
    while x < shelf.x[1]:
        if rng.random() < 0.6:
            sizes = rng.uniform((0.018, 0.15, 0.58 * headroom), (0.042, 0.2, 0.82 * headroom), (rng.integers(4, 10), 3))
            group = [props.book(thickness, depth, height, rng) for thickness, depth, height in sizes]
        else:
            group = [[props.vase, props.book_pile, props.storage_box, props.small_plant][rng.integers(4)](rng)]
        for thing in group:
            low, high = bounds(thing)
            if x + high[0] - low[0] < shelf.x[1] and high[2] < headroom:
                y = shelf.y[0] + rng.uniform(0.02, 0.035)
                things.append(moved(thing, placement(x - low[0], y - low[1], shelf.z[0])))
            x += high[0] - low[0] + 0.001
        x += rng.uniform(0.04, 0.2)
    return things


def _on_table(top: Surface, rng: Generator) -> list[Mesh]:
    makers = [props.fruit_bowl, props.vase, props.mug, props.book_pile, props.small_plant]
    places = rng.permutation(np.linspace(top.x[0] + 0.14, top.x[1] - 0.14, 3))[: rng.integers(2, 4)]
    return [
        moved(makers[index](rng), placement(x, rng.uniform(*top.y) * 0.6, top.z[0], turn=rng.uniform(0, 360)))
        for x, index in zip(places, rng.permutation(len(makers)), strict=False)
    ]


def _on_seats(seats: Surface, rng: Generator) -> list[Mesh]:
    corners = [
        placement(x - np.sign(x) * 0.22, seats.y[1] - 0.14, seats.z[0], turn=-np.sign(x) * rng.uniform(5, 25), lean=24)
        for x in seats.x
    ]
    return [moved(props.cushion(rng), corner) for corner in corners if rng.random() < 0.8]
