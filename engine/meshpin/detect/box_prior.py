"""How well a pose agrees with the box it was searched in."""

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry import Box

SLACK = 0.08  # of the box's size: how far a side of a quickly drawn box may be off
WEIGHT = 0.75
LOOSE_MARGIN, LOOSE_SLACK = 0.1, 0.2  # the same shares, of what a loose box leaves free on each side
CUT_SLACKS = SLACK, SLACK, 0.15, 1.0  # of how far an object reaches past a truncated box, on its sides in rising order
AT_BORDER = 0.02
ROUGH = 1.0  # what it costs to take a box for loose or truncated


def box_penalty(outline_boxes: np.ndarray, drawn: ArrayLike) -> np.ndarray:
    """What to take from the scores of poses whose outlines have these (..., 4) boxes.

    It grows only logarithmically for each side, so a box round the visible part of a hidden object still serves.
    """
    return _cost(_overhangs(outline_boxes, drawn) / SLACK)


def rough_penalty(outline_boxes: np.ndarray, given: Box, size: tuple[int, int]) -> np.ndarray:
    """The same, if the box is too large all round, or else cuts its object off on a side or two.

    Where the box ends at the border of a photo of that `size`, the object may go on at no cost.
    """
    at_border = _overhangs(np.array([0, 0, *size]), given) < AT_BORDER
    past = _overhangs(outline_boxes, given)
    past = np.sort(np.where(at_border, np.minimum(past, 0), past), -1)
    loose = np.where(past < 0, (past + LOOSE_MARGIN) / LOOSE_SLACK, LOOSE_MARGIN / LOOSE_SLACK + past / SLACK)
    return ROUGH + np.minimum(_cost(loose), _cost(past / np.where(past < 0, SLACK, CUT_SLACKS)))


def _overhangs(outline_boxes: np.ndarray, given: ArrayLike) -> np.ndarray:
    """(..., 4): how far the outlines reach past each side, as shares of the box's size."""
    box = np.asarray(given)
    near = box[..., :2] - outline_boxes[..., :2]
    far = outline_boxes[..., 2:] - box[..., 2:] - near
    return np.concatenate([near / box[..., 2:], far / box[..., 2:]], -1)


def _cost(misses: np.ndarray) -> np.ndarray:
    return WEIGHT * np.log1p(misses**2).sum(-1)
