"""How far away an instance is, found by sliding it along its line of sight until other views agree."""

from collections.abc import Generator, Sequence

import numpy as np

from meshpin.compute import Device
from meshpin.refine.scene import Standing, View
from meshpin.refine.scorer import Scorer

STEP = 0.15  # diameters that an instance moves in a photo between two tries
MOST_TRIES = 80  # in one view
CHANCE = 2.0  # a template's score on clutter
TOGETHER = 16
NEARBY = np.exp(np.linspace(-0.1, 0.1, 81))  # factors, for a distance that one photo gave
BASELINES = np.geomspace(0.2, 500, 4000)  # distances, in lengths of the step to the other views


def any_scale(standing: Standing, eye: np.ndarray, views: Sequence[View]) -> np.ndarray:
    """The factors worth trying when the scene's unit is unknown."""
    baseline = np.median([np.linalg.norm(view.eye - eye) for view in views])
    return BASELINES * max(baseline / np.linalg.norm(standing.position - eye), 1e-12)


def slide(
    standing: Sequence[Standing], eye: np.ndarray, views: Sequence[View], factors: np.ndarray, device: Device
) -> Generator[None, None, tuple[float, float]]:
    """The one of `factors` by which the instances are best `scaled` about `eye`, and the templates' score there."""
    totals = -1e-3 * np.abs(np.log(factors))
    for each in standing:
        for view in views:
            totals += yield from _scores(each, eye, view, factors, device)
    return float(factors[totals.argmax()]), float(totals.max())


def _scores(
    standing: Standing, eye: np.ndarray, view: View, factors: np.ndarray, device: Device
) -> Generator[None, None, np.ndarray]:
    poses = standing.scalings(factors, eye, view)
    shown = standing.shows_in(view, poses)
    if not shown.any():
        return np.zeros(len(factors))
    poses = poses[shown]
    travelled = np.append(0, np.linalg.norm(poses[:-1].steps_to(poses[1:]), axis=1).cumsum())
    count = min(int(travelled[-1] / STEP) + 1, MOST_TRIES)
    chosen = np.unique(np.searchsorted(travelled, (np.arange(count) + 0.5) * travelled[-1] / count))
    scores, tried = [], poses[chosen]
    at_once = int(TOGETHER * device.widening)
    for first in range(0, len(tried), at_once):
        yield
        some = tried[first : first + at_once]
        scores.append(Scorer(view.photo, standing.model.mesh, some, device, shifts=2)(some, np.arange(len(some)))[0])
    gains = np.zeros(len(factors))
    gains[shown] = np.interp(travelled, travelled[chosen], np.maximum(np.concatenate(scores) - CHANCE, 0))
    return gains
