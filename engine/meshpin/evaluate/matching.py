"""Which proposal claims which truth, and the precision and recall that follow."""

from dataclasses import dataclass

import numpy as np

FALSE, EXCUSED = -1, -2  # a proposal that claims nothing; one that is on a difficult truth
RECALLS = (np.arange(200) + 0.5) / 200  # where curves are sampled


def claims(costs: np.ndarray, allowed: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each row in turn: the free counted column that it may have at the least cost, or `FALSE` or `EXCUSED`."""
    claimed, free = np.where((allowed & ~counted).any(1), EXCUSED, FALSE), counted.copy()
    for row in np.flatnonzero((allowed & counted).any(1)):
        options = np.flatnonzero(allowed[row] & free)
        if len(options):
            claimed[row] = options[costs[row, options].argmin()]
            free[claimed[row]] = False
            if not free.any():
                break
    return claimed


@dataclass(frozen=True, eq=False)
class Curve:
    area: float  # the average precision, over every step of recall, as in PASCAL VOC since 2010
    precisions: np.ndarray  # at each of `RECALLS`: the best at that recall or beyond


def curve(scores: np.ndarray, claimed: np.ndarray, truths: int, right: np.ndarray | None = None) -> Curve:
    """Precision against recall. With `right`, only those proposals add to precision, while all add to recall (AVP).

    Proposals of one score go in together, so the order of the photos does not matter.
    """
    order = np.flatnonzero(claimed != EXCUSED)
    order = order[np.argsort(-scores[order], kind="stable")]
    found = claimed[order] >= 0
    ends = np.flatnonzero(np.append(scores[order][1:] != scores[order][:-1], True))[: len(order)]
    recalls = np.cumsum(found)[ends] / truths
    precisions = np.cumsum(found if right is None else found & right[order])[ends] / (ends + 1)
    best = np.maximum.accumulate(precisions[::-1])[::-1]
    return Curve(float(np.diff(recalls, prepend=0) @ best), np.append(best, 0)[np.searchsorted(recalls, RECALLS)])


def mean_curve(curves: list[Curve]) -> Curve:
    return Curve(float(np.mean([each.area for each in curves])), np.mean([each.precisions for each in curves], 0))
