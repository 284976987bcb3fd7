"""The four procedural models. Each is in metres, stands centred on z = 0 and faces -y."""

from itertools import pairwise, product

from meshpin.geometry import Pose
from meshpin.geometry.symmetry import Symmetries
from meshpin.synth.piece import Piece, Surface
from meshpin.synth.shapes import box, joined, moved, placement, post, rounded_box

SIDES = (-1, 1)


def furniture() -> list[Piece]:
    """In the order of their object ids."""
    return [bookcase(), chair(), table(), sofa()]


def bookcase() -> Piece:
    """Five shelves of unequal height over a recessed plinth. Two are divided, off centre."""
    half, front, back, board = 0.425, -0.15, 0.15, 0.024
    levels = [0.08, 0.46, 0.80, 1.12, 1.42, 1.72]
    dividers = {1: -0.14, 3: 0.14}
    parts = [box((side * half, side * (half + board)), (front, back), (0, levels[-1])) for side in SIDES]
    parts += [
        box((-0.465, 0.465), (-0.165, 0.165), (levels[-1], levels[-1] + 0.03)),
        box((-half, half), (back - 0.012, back), (levels[0], levels[-1])),
        box((-half, half), (front + 0.03, front + 0.05), (0, levels[0])),
    ]
    surfaces = []
    for index, (low, high) in enumerate(pairwise(levels)):
        depth, height = (front + 0.008, back - 0.012), (low + board, high)
        parts.append(box((-half, half), depth, (low, low + board)))
        bays = [(-half, half)]
        if x := dividers.get(index):
            parts.append(box((x - board / 2, x + board / 2), depth, height))
            bays = [(-half, x - board / 2), (x + board / 2, half)]
        surfaces += [Surface(bay, depth, height) for bay in bays]
    return Piece(joined(parts), "bookcase", surfaces=tuple(surfaces))


def chair() -> Piece:
    """A dining chair with a leaning, slatted back and a padded seat."""
    parts = []
    for side in SIDES:
        x = side * 0.195
        parts += [
            post((x, -0.215, 0), (x, -0.205, 0.43), 0.028, 0.04),
            post((x, 0.225, 0), (x, 0.17, 0.43), 0.028, 0.04),
            post((x, 0.17, 0.43), (x, 0.235, 0.90), 0.04, 0.03),
            box((x - 0.011, x + 0.011), (-0.19, 0.16), (0.37, 0.428)),
            box((x - 0.009, x + 0.009), (-0.205, 0.2), (0.16, 0.19)),
        ]
    parts += [box((-0.18, 0.18), (y - 0.011, y + 0.011), (0.37, 0.428)) for y in (-0.205, 0.172)]
    parts.append(box((-0.19, 0.19), (-0.02, 0), (0.163, 0.187)))
    back = [box((-0.185, 0.185), (-0.01, 0.01), heights) for heights in ((0.11, 0.15), (0.385, 0.465))]
    back += [box((x - 0.02, x + 0.02), (-0.006, 0.006), (0.15, 0.385)) for x in (-0.098, 0, 0.098)]
    parts.append(moved(joined(back), placement(0, 0.17, 0.43, lean=7.9)))
    seat = rounded_box((-0.225, 0.225), (-0.25, 0.15), (0.428, 0.476), 0.018)
    return Piece(joined([*parts, seat]), "chair", upholstered=len(seat.faces))


def table() -> Piece:
    """Tapered legs, an apron and an H-shaped stretcher. Half a turn leaves it the same."""
    parts = [box((-0.62, 0.62), (-0.39, 0.39), (0.71, 0.742)), box((-0.53, 0.53), (-0.02, 0.02), (0.175, 0.205))]
    parts += [post((x * 0.54, y * 0.31, 0), (x * 0.53, y * 0.3, 0.71), 0.04, 0.066) for x, y in product(SIDES, SIDES)]
    for side in SIDES:
        parts += [
            box((-0.51, 0.51), (side * 0.295, side * 0.318), (0.625, 0.71)),
            box((side * 0.525, side * 0.548), (-0.28, 0.28), (0.625, 0.71)),
            box((side * 0.524, side * 0.55), (-0.3, 0.3), (0.17, 0.21)),
        ]
    half_turn = Pose(placement(turn=180).rotation.round(), placement().translation)
    top = Surface((-0.54, 0.54), (-0.3, 0.3), (0.742, 1.3))
    return Piece(joined(parts), "table", symmetries=Symmetries((half_turn,)), surfaces=(top,))


def sofa() -> Piece:
    """Two seats with loose cushions between square arms, on a wooden frame with splayed legs."""
    frame = [box((-0.87, 0.87), (-0.39, 0.39), (0.14, 0.18))]
    frame += [post((x * 0.82, y * 0.35, 0), (x * 0.79, y * 0.32, 0.14), 0.03, 0.055) for x, y in product(SIDES, SIDES)]
    soft = [
        rounded_box((-0.76, 0.76), (-0.4, 0.36), (0.18, 0.31), 0.015),
        rounded_box((-0.76, 0.76), (0.28, 0.42), (0.18, 0.76), 0.035),
    ]
    for side in SIDES:
        seat = (side * 0.003, side * 0.738)
        back = rounded_box(seat, (-0.085, 0.085), (0, 0.43), 0.06)
        soft += [
            rounded_box((side * 0.74, side * 0.9), (-0.41, 0.41), (0.18, 0.62), 0.04),
            rounded_box(seat, (-0.42, 0.2), (0.31, 0.46), 0.045),
            moved(back, placement(0, 0.17, 0.44, lean=12)),
        ]
    seats = Surface((-0.738, 0.738), (-0.42, 0.085), (0.46, 0.9))
    return Piece(joined(frame + soft), "sofa", upholstered=sum(len(part.faces) for part in soft), surfaces=(seats,))
