"""The other poses that fit a set of pins."""

from collections.abc import Sequence

import numpy as np

from meshpin.geometry.camera import Camera
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.pin_fitting import RIGID, Pin, PinProblem
from meshpin.geometry.pins import ANOTHER, AS_GOOD
from meshpin.geometry.pose import Pose, angle_between


def rival_poses(pins: Sequence[Pin], mesh: Mesh, camera: Camera) -> list[Pose]:
    """Every distinct pose that fits three or more pins about as well as the best does, in an order that is repeatable.

    Three pins have up to four, and pins on a small flat face two. The focal length is held.
    """
    problem = PinProblem.of(pins, mesh, camera)
    poses = problem.fit(problem.all_round(camera.fx), RIGID, 1.0)
    costs = problem.costs(poses, max(problem.noise(poses, len(RIGID)), problem.least_noise))
    kept: list[int] = []
    for index in np.argsort(costs, kind="stable"):
        is_new = (angle_between(poses.aspects[kept], poses.aspects[index]) > ANOTHER).all()
        if is_new and costs[index] < costs.min() + 3 * AS_GOOD:  # wider than what `solve_pins` calls a doubt
            kept.append(index)
    return poses[np.array(kept)].as_poses(camera.pinhole, mesh)
