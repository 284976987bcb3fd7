"""What a hand does to a pose. Each move keeps whatever it does not name looking the same in the photo."""

import numpy as np

from meshpin.geometry import Box, Camera, Mesh, Pose
from meshpin.geometry.pose import rotation_towards

NEAREST = 0.05  # diameters from the camera to the model's centre
FURTHEST = 10_000


def shifted(pose: Pose, mesh: Mesh, camera: Camera, pixels: np.ndarray) -> Pose:
    """Slide across the photo, still seen from the same side."""
    old = pose.apply(mesh.centre)
    new = camera.rays(camera.project(old) + pixels) * old[2]
    return Pose.placing(mesh.centre, new, rotation_towards(new) @ rotation_towards(old).T @ pose.rotation)


def turned(pose: Pose, mesh: Mesh, right: float = 0, down: float = 0, clockwise: float = 0) -> Pose:
    """Turn the near side right and down, and roll about the line of sight, in radians."""
    return pose.turned(rotation_towards(pose.apply(mesh.centre)) @ [down, -right, clockwise], mesh.centre)


def enlarged(pose: Pose, mesh: Mesh, factor: float) -> Pose:
    """Come nearer along the line of sight, to look `factor` times as large."""
    position = pose.apply(mesh.centre)
    distance = np.linalg.norm(position)
    wanted = np.clip(distance / factor, NEAREST * mesh.diameter, FURTHEST * mesh.diameter)
    return Pose.placing(mesh.centre, position * wanted / distance, pose.rotation)


def filling(box: Box, mesh: Mesh, camera: Camera, view: np.ndarray) -> Pose:
    """A pose that about fills `box`, showing the side that the rotation `view` shows."""
    spans = np.ptp((mesh.extremes @ view.T)[:, :2], axis=0) * (camera.fx, camera.fy)
    position = camera.rays(box.centre) * np.linalg.norm(spans) / np.hypot(box.width, box.height)
    return Pose.placing(mesh.centre, position, rotation_towards(position) @ view)


def footprint(pose: Pose, mesh: Mesh, camera: Camera) -> np.ndarray:
    """(points, 2) pixels whose convex hull covers the model. There are none if it is behind the camera."""
    points = pose.apply(mesh.extremes)
    return camera.project(points[points[:, 2] > 0.01 * mesh.diameter])


def box_in_photo(pose: Pose, mesh: Mesh, camera: Camera) -> Box:
    pixels = footprint(pose, mesh, camera)
    return Box.around(pixels.clip(-0.5, np.subtract(camera.size, 0.5))) if len(pixels) else Box(0, 0, 0, 0)
