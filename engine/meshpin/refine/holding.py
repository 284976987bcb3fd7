"""Pins that hold while a pose is snapped: they pull like any edge, and harder if they would otherwise give way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshpin.geometry import Camera, Mesh, Pin, Proposal
from meshpin.geometry.pin_fitting import PinProblem
from meshpin.geometry.pins import solve_pins
from meshpin.geometry.placements import Placements

GIVE = 0.7  # of a click's noise: how much further a pin may be from its pixel than the pins alone would leave it
STIFFNESSES = 2.0 ** np.arange(14)[:, None, None, None]


@dataclass(frozen=True, eq=False)
class Holding:
    problem: PinProblem
    allowed: np.ndarray  # (pins,): the greatest residuals, in pixels
    start: Proposal  # on the pins

    @classmethod
    def of(cls, pins: Sequence[Pin], mesh: Mesh, camera: Camera, start: Proposal, *, hold_focal: bool) -> Self:
        """A pin that the others show to be wrong holds nothing."""
        fit = solve_pins(pins, mesh, camera, start, hold_focal=hold_focal)
        problem = PinProblem.of(pins, mesh, camera).without(fit.wrong)
        holding = cls(problem, fit.residuals + GIVE * problem.least_noise, start)
        if holding.keeps(Placements.of([start], mesh, camera, hold_focal=hold_focal))[0]:
            return holding
        return replace(holding, start=replace(start, camera_from_model=fit.camera_from_model, camera=fit.camera))

    def keeps(self, poses: Placements) -> np.ndarray:
        return (np.linalg.norm(self.problem.errors(poses), axis=-1) <= self.allowed + 0.1).all(-1)

    def information(self, pose: Placements) -> np.ndarray:
        """(7, 7): what the pins say of one pose, being no better than clicks or than they fit it."""
        return self.problem.normal_equations(pose, max(self.problem.noise(pose, 7), self.problem.least_noise))[0][0]

    def step(self, poses: Placements, taken: np.ndarray, information: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Solve the normal equations of poses that have `taken` steps, with the pins as slack as still keeps them."""
        slopes, errors = self.problem.linearised(poses.moved(taken))
        errors, weights = errors[..., None], STIFFNESSES / self.problem.least_noise**2
        steps = np.linalg.solve(
            information + weights * (slopes.mT @ slopes), slope[..., None] + weights * (slopes.mT @ errors)
        )
        left = (errors - slopes @ steps).reshape(len(weights), len(poses), -1, 2)
        kept = (np.linalg.norm(left, axis=-1) <= self.allowed).all(-1)
        kept[-1] = True
        return steps[kept.argmax(0), np.arange(len(poses)), :, 0]
