"""Snapping several poses that depend on the same few numbers: a focal length, or one object's place in a scene."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from meshpin.compute import Device
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh
from meshpin.geometry.pin_fitting import PinProblem
from meshpin.geometry.placements import Placements
from meshpin.refine.edge_fit import EdgeFit
from meshpin.refine.renderings import apparent_sizes
from meshpin.refine.snap import NARROW, WIDE, Round, widening

FROM_AFAR = Round(56, WIDE), Round(56, NARROW), Round(112, WIDE)
FROM_NEAR = Round(112, NARROW), Round(224, WIDE), Round(224, NARROW), Round(448, NARROW), Round(448, NARROW)
ALWAYS = 224  # the side up to which rounds are run however small the instances are
NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Sighting:
    """A model in a photo."""

    photo: Photo
    mesh: Mesh
    pins: PinProblem | None = None
    stiffness: float = 1.0  # how many times surer the pins are than clicks


@dataclass(frozen=True, eq=False)
class Unknowns:
    place: Callable[[np.ndarray], list[Placements]]  # from the numbers to one pose for each sighting
    strides: np.ndarray  # how far each number may move in a round
    spreads: np.ndarray  # how far from 0 it is likely to be


@dataclass(frozen=True, eq=False)
class JointFit:
    numbers: np.ndarray
    covariance: np.ndarray
    supported: np.ndarray  # (sightings,): the share of each one's edges that its photo bears out


def snap_together(
    sightings: Sequence[Sighting], unknowns: Unknowns, numbers: np.ndarray, rounds: Sequence[Round], device: Device
) -> Generator[None, None, JointFit]:
    """Yields whenever it can be stopped. A sighting that is hidden, or unlike its mesh, has little say."""
    damping, prior = unknowns.strides**-2.0, unknowns.spreads**-2.0
    seen = zip(sightings, unknowns.place(numbers), strict=True)
    largest = max(apparent_sizes(sighting.photo.camera, sighting.mesh, pose)[0] for sighting, pose in seen)
    for how in (how for how in rounds if how.side <= max(ALWAYS, 1.6 * largest)):
        poses = unknowns.place(numbers)
        nudged = [unknowns.place(numbers + step) for step in NUDGE * np.eye(len(numbers))]
        chains = [np.vstack([pose.steps_to(each[n]) for each in nudged]).T / NUDGE for n, pose in enumerate(poses)]
        looks, sides = [], []
        for sighting, pose in zip(sightings, poses, strict=True):
            yield
            sides.append(min(how.side, 2 * apparent_sizes(sighting.photo.camera, sighting.mesh, pose)[0]))
            looks.append(EdgeFit.of(sighting.photo, sighting.mesh, pose, max(sides[-1], 8), device))
        moves = np.zeros(len(numbers))
        for spread in how.spreads:
            information, slope, supported = np.diag(prior), -prior * (numbers + moves) - damping * moves, []
            for sighting, pose, chain, look, side in zip(sightings, poses, chains, looks, sides, strict=True):
                steps = (chain @ moves)[None]
                supported.append(float((look.support(steps) > 1).mean()))
                own, pull = (part / widening(side, supported[-1]) ** 2 for part in look.normal_equations(steps, spread))
                if pins := sighting.pins:
                    held, tug = pins.normal_equations(pose.moved(steps), pins.least_noise / sighting.stiffness)
                    own, pull = own + held, pull + tug
                information, slope = information + chain.T @ own[0] @ chain, slope + pull[0] @ chain
            moves += np.linalg.solve(information + np.diag(damping), slope)
        numbers = numbers + moves
    return JointFit(numbers, np.linalg.inv(information), np.array(supported))
