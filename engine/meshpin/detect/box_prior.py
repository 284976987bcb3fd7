"""How well a pose agrees with the box it was searched in."""

import numpy as np
from numpy.typing import ArrayLike

SLACK = 0.08  # of the box's size: how far a side of a quickly drawn box may be off
WEIGHT = 0.75


def box_penalty(outline_boxes: np.ndarray, drawn: ArrayLike) -> np.ndarray:
    """What to take from the scores of poses whose outlines have these (..., 4) boxes.

    It grows only logarithmically for each side, so a box round the visible part of a hidden object still serves.
    """
    box = np.asarray(drawn)
    near = outline_boxes[..., :2] - box[..., :2]
    far = near + outline_boxes[..., 2:] - box[..., 2:]
    slack = SLACK * box[..., 2:]
    return WEIGHT * (np.log1p((near / slack) ** 2) + np.log1p((far / slack) ** 2)).sum(-1)
