"""A pose, and a focal length if need be, from points of a model that are tied to pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from meshpin.geometry.camera import Camera
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.model import Proposal, Uncertainty
from meshpin.geometry.pin_fitting import RIGID, SIMILAR, SLIDE, Pin, PinProblem
from meshpin.geometry.placements import Placements
from meshpin.geometry.pose import Pose, angle_between

Doubt = Literal["disagree", "line", "flip", "focal"]

DOUBTS: dict[Doubt, str] = {
    "disagree": "The pins disagree, and it is not clear which is wrong. Check them, or add another.",
    "line": "The pins are nearly in a line, so the model can turn about it. Add one to the side.",
    "flip": "Another pose fits these pins as well. Add a pin that is nearer or further than the others.",
    "focal": "Focal length and distance cannot be told apart. Add pins nearer and further, or give the focal length.",
}
ENOUGH = 4  # pins, to need no pose to start from
AS_GOOD = 4.0  # a difference in chi squared that does not tell two poses apart
ANOTHER = 15.0  # degrees from which a pose is another one, and an uncertainty too great
VAGUE_FOCAL = 0.35  # the spread of its logarithm, from which the pins have said little of it
BY_CHANCE = 0.002  # how seldom noise alone may make a pin look wrong
DISAGREE = 0.06  # of the pins' extent: a root mean square residual that careless clicks do not explain


@dataclass(frozen=True, eq=False)
class PinFit:
    camera_from_model: Pose
    camera: Camera
    residuals: np.ndarray  # (pins,): how far each model point is from its pixel, in pixels
    wrong: tuple[int, ...] = ()  # the pins that the others contradict; they are left out of the fit
    doubt: Doubt | None = None
    uncertainty: Uncertainty | None = None  # from `ENOUGH` pins


def solve_pins(
    pins: Sequence[Pin], mesh: Mesh, camera: Camera, start: Proposal | None = None, *, hold_focal: bool = False
) -> PinFit:
    """The pose that takes each pin's point to its pixel, changing `start` as little as that allows.

    One pin moves the start, two also roll and scale it, and three turn it freely. From `ENOUGH` pins no start is
    needed, and the focal length is solved for, unless it is held or `camera` is calibrated.
    """
    if len(pins) < ENOUGH and (start is None or not pins):
        raise ValueError(f"{ENOUGH} pins are needed, not {len(pins)}")
    hold_focal = hold_focal or camera.is_known
    problem = PinProblem.of(pins, mesh, camera)
    origin = Placements.of([start], mesh, camera.pinhole, hold_focal=hold_focal) if start else None
    if start and origin and len(pins) < ENOUGH:
        fitted = _from_a_few(problem, origin)
        return _fit(pins, mesh, camera if hold_focal else start.camera, fitted)

    free = RIGID if hold_focal else (*RIGID, 6)
    poses, noise = _best_first(problem, free, origin)
    wrong = _wrong_pins(problem, free, poses)
    if wrong:
        problem = problem.without(wrong)
        poses, noise = _best_first(problem, free, origin)
    covariance = problem.covariance(poses[:1], free, noise)
    uncertainty = Uncertainty.of(covariance)
    doubt = _doubt(problem, poses, noise, uncertainty)
    if not hold_focal and uncertainty.focal > VAGUE_FOCAL:  # then it stays a guess, and is shown as one
        held = replace(poses[:1], focals=np.array([camera.fx]))
        poses, hold_focal = problem.fit(held, RIGID, noise), True
    solved = camera if hold_focal else camera.with_focal(poses.focals[0])
    return replace(_fit(pins, mesh, solved, poses), wrong=wrong, doubt=doubt, uncertainty=uncertainty)


def shared_focal(groups: Sequence[tuple[Sequence[Pin], Mesh]], camera: Camera) -> Camera:
    """The camera whose focal length suits the pins of all a photo's instances. Each group has `ENOUGH`."""
    solved = []
    for pins, mesh in groups:
        alone = solve_pins(pins, mesh, camera)
        problem = PinProblem.of(pins, mesh, camera).without(alone.wrong)
        pose = Placements.of([Proposal("", alone.camera_from_model, alone.camera)], mesh, camera, hold_focal=False)
        solved.append((problem, pose, problem.noise(pose, 7)))
    low, high = np.log(0.1), np.log(20)
    for _ in range(4):  # ever finer
        logs = np.linspace(low, high, 21)
        costs = (logs / solved[0][0].focal_spread) ** 2
        for problem, pose, noise in solved:
            trials = replace(pose[np.zeros(len(logs), int)], focals=camera.fx * np.exp(logs))
            costs += problem.squares(problem.fit(trials, RIGID, noise)) / noise**2
        if high - low > 4 and (np.abs(logs - logs[costs.argmin()])[costs < costs.min() + 1] > VAGUE_FOCAL).any():
            return camera
        low, high = logs[np.clip(costs.argmin() + np.array([-1, 1]), 0, len(logs) - 1)]
    return camera.with_focal(camera.fx * np.exp((low + high) / 2))


def residuals(pins: Sequence[Pin], camera_from_model: Pose, camera: Camera) -> np.ndarray:
    """(pins,) in pixels."""
    points, pixels = np.reshape([pin.point for pin in pins], (-1, 3)), np.reshape([pin.pixel for pin in pins], (-1, 2))
    return np.linalg.norm(camera.project(camera_from_model.apply(points)) - pixels, axis=1)


def _fit(pins: Sequence[Pin], mesh: Mesh, camera: Camera, poses: Placements) -> PinFit:
    [pose] = poses[:1].as_poses(camera.pinhole, mesh)
    return PinFit(pose, camera, residuals(pins, pose, camera))


def _from_a_few(problem: PinProblem, origin: Placements) -> Placements:
    """Each freedom is used up before the next is given, so that the model turns only as far as it must."""
    poses = problem.fit(problem.aligned(origin), SLIDE if len(problem) == 1 else SIMILAR, 1.0)
    if len(problem) < 3:
        return poses
    trials = problem.fit(Placements.joined([poses, problem.all_round(poses.focals[0])]), RIGID, 1.0)
    return trials[np.argsort(problem.squares(trials) + angle_between(trials.aspects, poses.aspects) / 10)]


def _best_first(problem: PinProblem, free: tuple[int, ...], origin: Placements | None) -> tuple[Placements, float]:
    """Every pose that fits better than those near it, and the pins' noise. Of equals, the start's nearest leads."""
    starts = Placements.joined([problem.all_round(problem.camera.fx), *([problem.aligned(origin)] if origin else [])])
    poses = problem.fit(starts, RIGID, 1.0, steps=12)
    order = np.argsort(problem.squares(poses))
    alike = np.tril(angle_between(poses.aspects[order, None], poses.aspects[order]) < 5, -1).any(1)
    poses = poses[order[~alike][:6]]
    for _ in range(1 if free == RIGID else 3):  # the noise sets the weight of the focal length's prior
        poses = problem.fit(poses, free, problem.noise(poses, len(free)))
    noise = problem.noise(poses, len(free))
    costs = problem.costs(poses, noise)
    if origin:
        costs = costs + AS_GOOD * np.minimum(angle_between(poses.aspects, origin.aspects) / 90, 1)
    return poses[np.argsort(costs)], noise


def _wrong_pins(problem: PinProblem, free: tuple[int, ...], poses: Placements) -> tuple[int, ...]:
    """Leave out the worst pin, and the next, for as long as most remain. Those up to the last great gain are wrong."""
    left_out: list[int] = []
    wrong: tuple[int, ...] = ()
    while len(problem) - len(left_out) > max(ENOUGH, 0.65 * len(problem)):
        rest = problem.without(left_out)
        noise, kept = rest.noise(poses, len(free)), np.flatnonzero(rest.weights)
        before = rest.squares(poses).min()
        if before < (5 * problem.least_noise) ** 2:
            break
        weights = np.repeat(rest.weights * (np.arange(len(problem)) != kept[:, None]), len(poses), 0)
        each = replace(rest, weights=weights)
        trials = each.fit(poses[np.tile(np.arange(len(poses)), len(kept))], free, noise)
        after = each.squares(trials).reshape(len(kept), -1).min(1)
        best, second = np.argsort(after)[:2]
        left_out.append(int(kept[best]))
        spare, rests = 2 * len(kept) - len(free), after + 2 * problem.least_noise**2  # as if there were one more click
        chance = (rests[best] / before) ** (spare / 2) * math.comb(len(problem), len(left_out))  # an F test
        if chance < BY_CHANCE and rests[second] > rests[best] * (1 + 2 * AS_GOOD / spare):
            wrong = tuple(sorted(left_out))
        poses = trials[best * len(poses) : (best + 1) * len(poses)]
    return wrong


def _doubt(problem: PinProblem, poses: Placements, noise: float, uncertainty: Uncertainty) -> Doubt | None:
    if problem.squares(poses[:1])[0] > (DISAGREE * problem.extent) ** 2 * problem.weights.sum():
        return "disagree"
    if problem.thickness < 0.02:
        return "line"
    if uncertainty.focal > VAGUE_FOCAL and problem.depth_range(poses[:1]) < 0.1:
        return "focal"
    costs = problem.costs(poses, max(noise, problem.least_noise))
    if ((costs < costs[0] + AS_GOOD) & (angle_between(poses.aspects, poses.aspects[0]) > ANOTHER)).any():
        return "flip"
    return "focal" if uncertainty.focal > VAGUE_FOCAL else None
