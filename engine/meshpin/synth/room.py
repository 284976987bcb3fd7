"""The room itself: floor, walls, and what hangs on them. A fitting has its back on y = 0 and faces -y."""

import numpy as np
from numpy.random import Generator

from meshpin.geometry import Mesh
from meshpin.synth import textures
from meshpin.synth.shapes import Span, box, joined, moved, painted, placement, sheet, textured
from meshpin.synth.textures import CHARCOAL, FABRICS, PALE, WALLS, WHITE, WOODS, pick

SIDE = 18.0  # metres: enough to step back with a long lens
HEIGHT = 2.8


def shell(rng: Generator) -> Mesh:
    """Floor, ceiling, and four walls with skirting. Some rooms have one wall in a stronger colour."""
    whole = (0.0, SIDE)
    flooring = textures.planks(rng) if rng.random() < 0.75 else textures.tiles(rng)
    floor = textured(sheet(np.array([[(x, y, 0) for x in whole] for y in whole])), flooring, 2.4)
    parts = [floor, painted(moved(floor, placement(z=HEIGHT)), WHITE)]
    colour, skirting = pick(WALLS, rng), rng.uniform(0.08, 0.14)
    strong = 0.55 * pick(FABRICS, rng) + 0.45 * colour if rng.random() < 0.55 else colour
    papers = [
        textures.plaster(colour, rng),
        (textures.wallpaper if rng.random() < 0.3 else textures.plaster)(strong, rng),
    ]
    first = rng.integers(2)
    for index, (x, y) in enumerate([(0, SIDE), (0, 0), (SIDE, 0), (SIDE, SIDE)]):
        wall = textured(sheet(np.array([[(u, 0, z) for u in whole] for z in (0, HEIGHT)])), papers[(first + index) % 2])
        boards = [box(whole, (-0.018, 0), (0, skirting)), box(whole, (-0.04, 0), (HEIGHT - 0.07, HEIGHT))]
        parts.append(moved(joined([wall, painted(joined(boards), WHITE)]), placement(x, y, turn=90 * index)))
    return joined(parts)


def window(rng: Generator) -> tuple[Mesh, Mesh]:
    """Its frame and curtains, and the view through it, which shines by itself."""
    half, low, high = rng.uniform(0.45, 0.7), 1.0, rng.uniform(2.1, 2.3)
    bar = low + 0.68 * (high - low)
    woodwork = [
        _frame((-half, half), (low, high), 0.06, 0.035),
        box((-0.022, 0.022), (-0.026, 0), (low, high)),
        box((-half, half), (-0.022, 0), (bar - 0.014, bar + 0.014)),
        box((-half - 0.08, half + 0.08), (-0.055, 0), (low - 0.075, low - 0.045)),
    ]
    parts = [painted(joined(woodwork), WHITE)]
    if rng.random() < 0.75:
        colour, top = pick([*PALE, *PALE, *FABRICS], rng), high + 0.16
        z, across = np.mgrid[0.04:top:6j, 0:1:49j]
        for side in (-1, 1):
            folds = 0.02 * np.sin(28 * across + 0.9 * np.sin(z + 7 * across + rng.uniform(0, 6)))
            parts.append(painted(sheet(np.stack([side * (half - 0.06 + 0.36 * across), folds - 0.08, z], -1)), colour))
        parts.append(painted(box((-half - 0.36, half + 0.36), (-0.09, -0.07), (top, top + 0.02)), CHARCOAL))
    return joined(parts), _panel((-half, half), (low, high), textures.garden(rng))


def door(rng: Generator) -> Mesh:
    leaf = [box((-0.41, 0.41), (-0.022, 0), (0, 2.02)), _frame((-0.41, 0.41), (-0.07, 2.02), 0.07, 0.04)]
    leaf += [_frame((-0.26, 0.26), heights, 0.025, 0.032) for heights in ((0.22, 0.82), (1.1, 1.84))]
    handle = [box((0.25, 0.37), (-0.075, -0.06), (0.97, 0.99)), box((0.335, 0.375), (-0.06, 0), (0.96, 1.0))]
    return joined([painted(joined(leaf), pick([WHITE], rng)), painted(joined(handle), CHARCOAL)])


def picture(rng: Generator) -> Mesh:
    half_width, half_height, middle = rng.uniform((0.18, 0.2, 1.5), (0.4, 0.34, 1.65))
    x, z = (-half_width, half_width), (middle - half_height, middle + half_height)
    frame = painted(_frame(x, z, 0.022, 0.028), pick([CHARCOAL, CHARCOAL, *WOODS], rng))
    return joined([frame, _panel(x, z, textures.artwork(rng))])


def _frame(x: Span, z: Span, width: float, depth: float) -> Mesh:
    """Four bars round a rectangle."""
    uprights = [(x[0] - width, x[0]), (x[1], x[1] + width)]
    rails = [(z[0] - width, z[0]), (z[1], z[1] + width)]
    return joined(
        [box(span, (-depth, 0), (z[0] - width, z[1] + width)) for span in uprights]
        + [box(x, (-depth, 0), span) for span in rails]
    )


def _panel(x: Span, z: Span, image: np.ndarray) -> Mesh:
    return textured(sheet(np.array([[(u, -0.01, v) for u in x] for v in z])), image, (x[1] - x[0], z[1] - z[0]))
