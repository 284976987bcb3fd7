"""Where to solve two or three pins from: they leave many poses open, but few in which the model stands as others do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from meshpin.geometry.model import Model, Proposal
from meshpin.geometry.pin_fitting import Pin, PinProblem
from meshpin.geometry.pins import solve_pins
from meshpin.geometry.placements import Placements
from meshpin.geometry.pose import Pose, angle_between, rotation_from_vector, rotation_towards
from meshpin.geometry.views import up_vector

# Each belief costs its squared surprise, up to a limit: any of them may be plain wrong.
TILT, FLOOR, TURN = (5.0, 9.0), (0.1, 5.0), (20.0, 4.0)  # degrees from upright; diameters off the floor; from the start
SLACK = 0.02  # of the pins' extent: what a slightly wrong up direction adds to their error
HEADINGS = 72


@dataclass(frozen=True, eq=False)
class Ground:
    """In camera axes."""

    up: np.ndarray
    heights: np.ndarray  # along `up` and in millimetres, of the lowest point of each instance whose size is known

    @classmethod
    def under(cls, standing: Sequence[tuple[Model, Pose, float | None]]) -> Self | None:
        """From instances, each with the millimetres in its unit. Only upright models say anything."""
        standing = [each for each in standing if each[0].views == "upright"]
        if not standing:
            return None
        up = np.median([pose.rotation @ up_vector(model.up) for model, pose, _ in standing], 0)
        up /= np.linalg.norm(up) + 1e-12
        heights = [(pose.apply(model.mesh.extremes) @ up).min() * unit for model, pose, unit in standing if unit]
        return cls(up, np.array(heights))


def likely_start(
    pins: Sequence[Pin], model: Model, start: Proposal, ground: Ground | None, millimetres: float | None
) -> Proposal:
    """The likeliest pose that fits two or three pins on an upright model, under the start's camera; else the start."""
    if ground is None or model.views != "upright" or len(pins) not in (2, 3):
        return start
    mesh, camera = model.mesh, start.camera
    problem = PinProblem.of(pins, mesh, camera)
    poses = [
        solve_pins(pins, mesh, camera, start, hold_focal=True).camera_from_model,
        *_headings(problem, model, ground),
    ]
    placed = Placements.of([Proposal("", pose, camera) for pose in poses], mesh, camera.pinhole, hold_focal=True)
    rotations = np.array([pose.rotation for pose in poses])
    costs = problem.squares(placed) / (problem.least_noise + SLACK * problem.extent) ** 2
    costs += _cost(angle_between(rotations, start.camera_from_model.rotation), TURN)
    costs += _cost(np.degrees(np.arccos((rotations @ up_vector(model.up) @ ground.up).clip(-1, 1))), TILT)
    if millimetres and len(ground.heights):
        lowest = np.array([(pose.apply(mesh.extremes) @ ground.up).min() for pose in poses])
        costs += _cost(np.abs(lowest[:, None] - ground.heights / millimetres).min(1) / mesh.diameter, FLOOR)
    return replace(start, camera_from_model=poses[costs.argmin()])


def _cost(errors: np.ndarray, belief: tuple[float, float]) -> np.ndarray:
    spread, limit = belief
    return limit * np.tanh((errors / spread) ** 2 / limit) + 1e-3 * errors / spread


def _headings(problem: PinProblem, model: Model, ground: Ground) -> list[Pose]:
    """The model upright and facing every way, each time placed to suit the pins best."""
    level = rotation_towards(ground.up + 1e-6) @ rotation_towards(up_vector(model.up) + 1e-3).T
    rotations = rotation_from_vector(np.outer(np.linspace(0, 2 * np.pi, HEADINGS, endpoint=False), ground.up)) @ level
    rays = problem.camera.rays(problem.pixels)
    across = np.eye(3)[:2] - rays[:, :2, None] * np.eye(3)[2]  # (pins, 2, 3): zero for a point on the pin's ray
    offsets = np.einsum("pij,hjk,pk->hpi", across, rotations, problem.points).reshape(HEADINGS, -1)
    positions = -offsets @ np.linalg.pinv(across.reshape(-1, 3)).T
    return [
        Pose.placing(model.mesh.centre, position * model.mesh.diameter, rotation)
        for rotation, position in zip(rotations, positions, strict=True)
        if position[2] > 0.6
    ]
