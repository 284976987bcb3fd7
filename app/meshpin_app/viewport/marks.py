"""The small shapes that are drawn over the photo. Places are in its pixels, and sizes in screen points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry import Box
from meshpin_app.viewport.view import View

WHITE = "#ffffff"
ALARM = "#ff9f1a"
CLICK_RADIUS = 10


@dataclass(frozen=True, eq=False)
class Lines:
    segments: np.ndarray  # (segments, 2 ends, 2)
    colour: str  # as #rrggbb
    width: float  # on the screen, at any zoom
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Tag:
    """A few letters on a dark plate."""

    text: str
    centre: np.ndarray  # on the screen
    colour: str = WHITE


Mark = Lines | Tag


def path(corners: ArrayLike, *, closed: bool = False) -> np.ndarray:
    """The segments between (corners, 2)."""
    corners = np.asarray(corners, float)
    segments = np.stack([corners, np.roll(corners, -1, 0)], 1)
    return segments if closed else segments[:-1]


def circle(corners: int = 32) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def ring(centre: ArrayLike, radius: float, view: View, corners: int = 32) -> np.ndarray:
    return path(np.asarray(centre) + circle(corners) * radius / view.scale, closed=True)


def ticks(centre: ArrayLike, inner: float, outer: float, view: View) -> np.ndarray:
    """A cross that leaves its middle clear."""
    return np.asarray(centre) + np.stack([inner * circle(4), outer * circle(4)], 1) / view.scale


def box_lines(box: Box, view: View) -> Lines:
    """A box, or for a click a ring with four ticks."""
    if not box.is_click:
        return Lines(path(box.corners, closed=True), WHITE, 1.2)
    parts = ring(box.centre, CLICK_RADIUS, view), ticks(box.centre, 0.5 * CLICK_RADIUS, 1.6 * CLICK_RADIUS, view)
    return Lines(np.vstack(parts), WHITE, 1.8)


def hatching(corners: np.ndarray, gap: float, view: View) -> np.ndarray:
    """Diagonal segments that fill as much of a polygon as is on the screen."""
    edges, step = path(corners, closed=True), gap * np.sqrt(2) / view.scale
    sums, seen = edges.sum(-1), view.visible.corners.sum(-1)
    low, high = max(sums.min(), seen.min()), min(sums.max(), seen.max())
    levels = (np.arange(np.floor(low / step), high / step) + 0.5) * step
    level, edge = np.nonzero((sums[:, 0] < levels[:, None]) != (sums[:, 1] < levels[:, None]))
    along = (levels[level] - sums[edge, 0]) / (sums[edge, 1] - sums[edge, 0])
    crossings = edges[edge, 0] + along[:, None] * (edges[edge, 1] - edges[edge, 0])
    return crossings[np.lexsort([crossings[:, 0], level])].reshape(-1, 2, 2)


def distances(point: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """From a point to each of (segments, 2 ends, 2)."""
    start, along = segments[:, 0], segments[:, 1] - segments[:, 0]
    share = (((point - start) * along).sum(1) / np.maximum((along * along).sum(1), 1e-12)).clip(0, 1)
    return np.linalg.norm(start + share[:, None] * along - point, axis=1)
