"""Snap: Gauss-Newton on the distances from a rendering's edges to the photo's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshpin.compute import Device, to_host
from meshpin.features.network import shipped_network
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh
from meshpin.geometry.placements import FOCAL_SPREAD, Placements
from meshpin.refine.colours import Colours
from meshpin.refine.evidence import SHIFTS, Evidence
from meshpin.refine.lines import TAPS, Lines
from meshpin.refine.renderings import Renderings

LINES = 160
INDEPENDENT = 40  # neighbouring lines err together, so all of them count as this many
STEP_SPREAD = np.array([0.2, 0.2, 0.2, 0.1, 0.1, 0.1, 0.3])  # of one round's step, as `Placements.moved` takes it
HELD = 1e9
FLOOR = 0.1  # of a likelihood whose mean is 1: no line can rule a pose out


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


def snap(photo: Photo, mesh: Mesh, placements: Placements, how: Round, device: Device, *, hold_focal: bool) -> Fit:
    """Render once, weigh every place along each line, and move the poses to where those weights agree."""
    camera = photo.camera
    seen = Renderings.of(photo, mesh, placements, how.side, device)
    colours, lines = Colours.of(seen), Lines.across(seen, placements, camera, LINES)
    evidence = Evidence.of(photo, seen, colours, lines, device)
    scores = to_host(shipped_network("edges", device)(evidence.windows(), evidence.context))
    likelihoods = np.exp(scores - scores.max(1, keepdims=True)).reshape(len(placements), LINES, -1)
    likelihoods = np.where(lines.valid[..., None], likelihoods / likelihoods.mean(-1, keepdims=True), 1) + FLOOR

    along = lines.normals * (seen.zooms[:, None] * lines.valid)[..., None]
    jacobians = (along[..., None] * placements.jacobians(camera, lines.points)).sum(2)
    focal_prior = HELD if hold_focal else FOCAL_SPREAD[camera.source] ** -2
    surprise = 0.0 if hold_focal else np.log(placements.focals / camera.fx)
    steps = np.zeros((len(placements), 7))
    for spread in how.spreads:
        pulls, stiffnesses = _pulls(likelihoods, (jacobians @ steps[..., None])[..., 0], spread)
        information = INDEPENDENT / LINES * jacobians.mT @ (jacobians * stiffnesses[..., None])
        information[:, 6, 6] += focal_prior
        slope = INDEPENDENT / LINES * (pulls[:, None] @ jacobians)[:, 0] - steps / STEP_SPREAD**2
        slope[:, 6] -= focal_prior * (surprise + steps[:, 6])
        steps += np.linalg.solve(information + np.diag(STEP_SPREAD**-2), slope[..., None])[..., 0]
    steps *= how.moves
    steps[:, 6] *= not hold_focal

    support = np.log((likelihoods * _bell(SHIFTS - (jacobians @ steps[..., None]), 1.0)).sum(-1) / 2.507 + 0.1)
    coverage = to_host(lines.profiles[..., 0])
    outer = (coverage[..., TAPS // 2 + 1] < 0.5) & lines.valid
    cues = [support.mean(1), (support > 1).mean(1), (support < -1).mean(1), outer.mean(1)]
    cues += [(support * part).sum(1) / (part.sum(1) + 10) for part in (outer, ~outer)]
    cues += [to_host(cue) for cue in (colours.separation, colours.agreement, colours.spill, colours.shading)]
    return Fit(
        placements.moved(steps), seen.zooms, np.linalg.inv(information + np.eye(7)), cues[1], np.column_stack(cues)
    )


def _pulls(likelihoods: np.ndarray, shifts: np.ndarray, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """The slope and the curvature at `shifts` of each line's log likelihood, blurred by `spread`."""
    offsets = (SHIFTS - shifts[..., None]).astype(np.float32)
    bell = _bell(offsets, spread)
    weights, beyond = (likelihoods - 1) * bell, spread * np.sqrt(2 * np.pi)  # past a line's ends, the likelihood is 1
    total = np.maximum(weights.sum(-1) + beyond, FLOOR)
    mean = (weights * offsets).sum(-1) / total
    variance = ((weights * offsets * offsets).sum(-1) + beyond * spread**2) / total - mean * mean
    return mean / spread**2, np.clip(1 - variance / spread**2, 0.1, 1) / spread**2


def _bell(offsets: np.ndarray, spread: float) -> np.ndarray:
    return np.exp(np.maximum(offsets * offsets * (-0.5 / spread**2), -30))
