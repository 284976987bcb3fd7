"""Snap: Gauss-Newton on the distances from a rendering's edges to the photo's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshpin.compute import Device
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh
from meshpin.geometry.placements import FOCAL_SPREAD, Placements
from meshpin.refine.edge_fit import EdgeFit
from meshpin.refine.holding import Holding

STEP_SPREAD = np.array([0.2, 0.2, 0.2, 0.1, 0.1, 0.1, 0.3])  # of one round's step, as `Placements.moved` takes it
WIDE, NARROW = (3.0, 2.0, 1.5, 1.0), (1.5, 1.0, 0.7, 0.7)  # the spreads of a round
HELD = 1e9
MISFIT = 0.11  # fitted to errors on real photos and on furniture whose mesh is inexact


class Round(NamedTuple):
    side: float  # pixels across the model, as it is rendered
    spreads: tuple[float, ...]  # how far from the rendered edge each step looks for the photo's, in those pixels
    moves: bool = True  # or else the pose is only measured


@dataclass(frozen=True, eq=False)
class Fit:
    placements: Placements
    zooms: np.ndarray  # (poses,): rendered pixels for each of the photo's
    covariances: np.ndarray  # (poses, 7, 7), over what `Placements.moved` takes
    supported: np.ndarray  # (poses,): the share of the edges that the photo bears out
    cues: np.ndarray  # (poses, cues): how well the pose fits the photo, for ranking


def snap(
    photo: Photo,
    mesh: Mesh,
    placements: Placements,
    how: Round,
    device: Device,
    *,
    hold_focal: bool,
    holding: Holding | None = None,
) -> Fit:
    """Look once, and move each pose to where its lines agree."""
    camera, edges = photo.camera, EdgeFit.of(photo, mesh, placements, how.side, device)
    focal_prior = HELD if hold_focal else FOCAL_SPREAD[camera.source] ** -2
    surprise = 0.0 if hold_focal else np.log(placements.focals / camera.fx)
    steps = np.zeros((len(placements), 7))
    for spread in how.spreads:
        information, slope = edges.normal_equations(steps, spread)
        information[:, 6, 6] += focal_prior
        slope -= steps / STEP_SPREAD**2
        slope[:, 6] -= focal_prior * (surprise + steps[:, 6])
        damped = information + np.diag(STEP_SPREAD**-2)
        if holding:
            steps += holding.step(placements, steps, damped, slope)
        else:
            steps += np.linalg.solve(damped, slope[..., None])[..., 0]
    steps *= how.moves
    steps[:, 6] *= not hold_focal

    support = edges.support(steps)
    cues = [support.mean(1), (support > 1).mean(1), (support < -1).mean(1), edges.outer.mean(1)]
    cues += [(support * part).sum(1) / (part.sum(1) + 10) for part in (edges.outer, ~edges.outer)]
    covariances = np.linalg.inv(information + np.eye(7))
    return Fit(placements.moved(steps), edges.zooms, covariances, cues[1], np.column_stack([*cues, edges.colour_cues]))


def widening(side: float, supported: float) -> float:
    """What snap's standard deviations must be multiplied by.

    It takes the mesh to be exact. The fewer edges bear that out, the more of the error is the mesh's.
    """
    return 1 + MISFIT * side**0.5 * (1 - supported) / max(supported, 0.1)
