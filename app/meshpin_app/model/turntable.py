"""How a model is looked at by itself: from which side, and how closely."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry import Camera, Mesh, Pose, UpAxis
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.views import view_rotation
from meshpin_app.model.moves import side_shown

DISTANCE = 3.0  # diameters
FILL = 0.94  # of the view's shorter side, by the ball round the model
CLOSEST = 40.0


@dataclass(frozen=True)
class Turntable:
    """Angles are in degrees. The roll is about the line of sight, and only a matched pose has one."""

    mesh: Mesh
    up: UpAxis
    azimuth: float
    elevation: float
    roll: float = 0.0
    zoom: float = 1.0
    aim: tuple[float, ...] = (0, 0, 0)  # the point that it turns about, from the mesh's centre

    @cached_property
    def pose(self) -> Pose:
        rotation = self._rolled(self.roll) @ view_rotation(self.up, self.azimuth, self.elevation)
        return Pose.placing(self.mesh.centre + self.aim, np.array([0, 0, DISTANCE * self.mesh.diameter]), rotation)

    def camera(self, width: int, height: int) -> Camera:
        radius = np.linalg.norm(self.mesh.extremes - self.mesh.centre, axis=1).max() / self.mesh.diameter
        return Camera.centred(width, height, self.zoom * FILL * min(width, height) / 2 * DISTANCE / radius)

    def matching(self, camera_from_model: Pose) -> Self:
        """Turned as the photo shows it."""
        azimuth, elevation, roll = side_shown(camera_from_model, self.mesh, self.up)
        return replace(self, azimuth=azimuth, elevation=elevation, roll=roll)

    def orbited(self, degrees: ArrayLike) -> Self:
        """The near side follows a drag to the right and down."""
        across, down = (self._rolled(-self.roll)[:2, :2] @ np.asarray(degrees)).tolist()
        return replace(self, azimuth=self.azimuth - across, elevation=min(max(self.elevation + down, -90), 90))

    def shifted(self, pixels: ArrayLike, camera: Camera) -> Self:
        step = np.append(pixels, 0) * DISTANCE * self.mesh.diameter / camera.fx
        return self._aimed(self.aim - self.pose.rotation.T @ step)

    def zoomed(self, factor: float, point: np.ndarray) -> Self:
        """Going in, a point of the model stays put and becomes the pivot. Going out leads back to the whole model."""
        zoom = min(max(self.zoom * factor, 1), CLOSEST)
        if factor < 1:
            return replace(self, zoom=zoom)._aimed(np.multiply(self.aim, (1 - 1 / zoom) / max(1 - 1 / self.zoom, 1e-9)))
        distance, position, nearer = DISTANCE * self.mesh.diameter, self.pose.apply(point), self.zoom / zoom
        depth = distance + (position[2] - distance) * nearer
        moved = np.append(position[:2] * nearer * depth / position[2], depth - distance)
        return replace(self, zoom=zoom)._aimed(point - self.mesh.centre - self.pose.rotation.T @ moved)

    def _aimed(self, aim: np.ndarray) -> Self:
        reach = self.mesh.diameter / 2
        return replace(self, aim=tuple(aim.clip(-reach, reach).tolist()))

    @staticmethod
    def _rolled(degrees: float) -> np.ndarray:
        return rotation_from_vector([0, 0, np.radians(degrees)])
