"""Carrying a pose from one camera to another so that it looks the same in the photo."""

import cv2
import numpy as np

from meshpin.geometry.camera import Camera
from meshpin.geometry.lens import MOST_COEFFICIENTS
from meshpin.geometry.mesh import Mesh
from meshpin.geometry.pose import Pose, rotation_from_vector, rotation_towards


def carry(pose: Pose, old: Camera, new: Camera, pivot: np.ndarray) -> Pose:
    """Keep the pixel of the model point `pivot`, the size there, and the side of the model that is seen."""
    position = pose.apply(pivot)
    ray = new.rays(old.project(position))
    rotation = rotation_towards(ray) @ rotation_towards(position).T @ pose.rotation
    return Pose.placing(pivot, ray * position[2] * new.fx / old.fx, rotation)


def refit(pose: Pose, old: Camera, new: Camera, mesh: Mesh) -> tuple[Pose, float]:
    """The pose under `new` whose outline is nearest that of `pose` under `old`, and how far it moved at most (px)."""
    if old.same_intrinsics(new):
        return pose, 0.0
    seen = mesh.extremes[pose.apply(mesh.extremes)[:, 2] > 0]
    if len(seen) < 3 or pose.apply(mesh.centre)[2] <= 0:
        return pose, 0.0  # behind the camera: there is no outline to keep
    pixels = old.project(pose.apply(seen))
    start = carry(pose, old, new, mesh.centre)
    turn, position = cv2.solvePnPRefineLM(
        (seen - mesh.centre) / mesh.diameter,
        pixels,
        new.matrix,
        np.pad(np.array(new.distortion, float), (0, MOST_COEFFICIENTS - len(new.distortion))),
        cv2.Rodrigues(start.rotation)[0],
        (start.apply(mesh.centre) / mesh.diameter).reshape(3, 1),
    )
    fitted = Pose.placing(mesh.centre, position.ravel() * mesh.diameter, rotation_from_vector(turn.ravel()))
    return fitted, float(np.linalg.norm(new.project(fitted.apply(seen)) - pixels, axis=1).max())
