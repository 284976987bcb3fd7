"""Random furniture of boards and bars, each twice: as it was built, and as someone modelled it, a little wrongly."""

import numpy as np
import trimesh
from numpy.random import Generator

from meshpin.geometry import Mesh
from toys import paint

Block = tuple[tuple[float, float, float], tuple[float, float, float]]  # size and centre


def frame(rng: Generator) -> tuple[Mesh, Mesh]:
    sizes = rng.uniform(
        [400, 380, 300, 25, 20, 300], [rng.choice([520, 1500]), 650, 520, 60, rng.choice([40, 170]), 560]
    )
    style = rng.random(5) < [0.75, 0.35, 0.6, 0.3, 0.4]
    slats, colours = int(rng.integers(1, 5)), [paint(rng) * rng.choice([0.3, 1, 1])] * 2
    colours[1] = paint(rng) if rng.random() < 0.5 else colours[0]
    wrong = sizes * (1 + rng.uniform(0.3, 1) * rng.normal(0, [0.025, 0.025, 0.03, 0.15, 0.25, 0.04]))
    return _mesh(_blocks(sizes, style, slats), colours), _mesh(_blocks(wrong, style, slats), colours)


def _blocks(sizes: np.ndarray, style: np.ndarray, slats: int) -> list[list[Block]]:
    """The bars, and the boards."""
    (width, depth, height, bar, board, back), (has_back, arms, rails, sides, solid) = sizes, style
    x, y = (width - bar) / 2, (depth - bar) / 2
    bars = [((bar, bar, height), (i * x, j * y, height / 2)) for i in (-1, 1) for j in (-1, 1)]
    boards = [((width, depth, board), (0, 0, height - board / 2 + 5))]
    if rails:
        bars += [((bar / 2, 2 * y, bar), (i * x, 0, height / 3)) for i in (-1, 1)]
    if sides:
        boards += [((bar, 2 * y, 0.8 * height), (i * (x + 2), 0, 0.55 * height)) for i in (-1, 1)]
    if arms:
        bars += [((1.4 * bar, depth, bar), (i * x, 0, height + back / 2)) for i in (-1, 1)]
        bars += [((bar, bar, back / 2), (i * x, j * y, height + back / 4)) for i in (-1, 1) for j in (-1, 1)]
    if has_back and solid:
        boards.append(((2 * x, board, back), (0, y, height + back / 2)))
    elif has_back:
        bars += [((bar, bar / 1.5, back), (at, y, height + back / 2)) for at in np.linspace(-x, x, slats + 1)]
        bars.append(((width, bar, 2 * bar), (0, y, height + back)))
    return [bars, boards]


def _mesh(groups: list[list[Block]], colours: list[np.ndarray]) -> Mesh:
    whole = trimesh.util.concatenate(
        [trimesh.creation.box(size).apply_translation(at) for group in groups for size, at in group]
    )
    painted = np.repeat(255 * np.array(colours), [12 * len(group) for group in groups], 0).astype(np.uint8)
    return Mesh(np.array(whole.vertices), np.array(whole.faces, np.int32), np.repeat(painted[:, None], 3, 1))
