"""What a hand does to a pose. Each move keeps whatever it does not name looking the same in the photo."""

from typing import NamedTuple, Self

import numpy as np

from meshpin.geometry import Box, Camera, Mesh, Pose, UpAxis
from meshpin.geometry.pose import rotation_from_vector, rotation_towards
from meshpin.geometry.views import view_rotation

NEAREST = 0.05  # diameters from the camera to the model's centre
FURTHEST = 10_000


class Numbers(NamedTuple):
    """A pose as a person would give it. Angles are in degrees."""

    across: float  # the pixel of the model's centre
    down: float
    distance: float  # to its centre, in the mesh's unit
    turn: float  # the azimuth and elevation of `view_rotation`
    above: float
    lean: float  # clockwise about the line of sight

    @classmethod
    def of(cls, pose: Pose, mesh: Mesh, camera: Camera, up: UpAxis) -> Self:
        """Of a pose in front of the camera."""
        position = pose.apply(mesh.centre)
        turn, above, lean = side_shown(pose, mesh, up)
        across, down = camera.project(position)
        return cls(across, down, float(np.linalg.norm(position)), turn % 360, above, lean)

    def pose(self, mesh: Mesh, camera: Camera, up: UpAxis) -> Pose:
        ray = camera.rays([self.across, self.down])
        aspect = rotation_from_vector([0, 0, np.radians(self.lean)]) @ view_rotation(up, self.turn, self.above)
        return Pose.placing(mesh.centre, ray * self.distance / np.linalg.norm(ray), rotation_towards(ray) @ aspect)


def side_shown(pose: Pose, mesh: Mesh, up: UpAxis) -> tuple[float, float, float]:
    """The azimuth and elevation of `view_rotation`, and the roll about the line of sight, in degrees."""
    position = pose.apply(mesh.centre)
    aimed_from_model = (rotation_towards(position).T if position[2] > 0 else np.eye(3)) @ pose.rotation
    right, below, forward = view_rotation(up, 0, 0) @ -aimed_from_model[2]
    turn, above = np.degrees([np.arctan2(right, -forward), np.arctan2(-below, np.hypot(right, forward))]).tolist()
    rolled = aimed_from_model @ view_rotation(up, turn, above).T
    return turn, above, float(np.degrees(np.arctan2(rolled[1, 0], rolled[0, 0])))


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


def slid(pose: Pose, mesh: Mesh, by: np.ndarray) -> Pose:
    """Move by a vector in camera axes, unless that would end behind the camera."""
    position = pose.apply(mesh.centre) + by
    allowed = NEAREST <= position[2] / mesh.diameter <= FURTHEST
    return Pose(pose.rotation, pose.translation + by) if allowed else pose


def in_place_of(pose: Pose, old: Mesh, old_up: UpAxis, new: Mesh, new_up: UpAxis) -> Pose:
    """The pose in which the mesh `new` stands as `old` does, and looks as large, whatever their units."""
    rotation = pose.rotation @ view_rotation(old_up, 0, 0).T @ view_rotation(new_up, 0, 0)
    return Pose.placing(new.centre, pose.apply(old.centre) * new.diameter / old.diameter, rotation)


def why_unseen(pose: Pose, mesh: Mesh, camera: Camera) -> str:
    """Why the photo shows nothing of a model in this pose, to follow "it is". Empty if it shows."""
    position, pixels = pose.apply(mesh.centre), footprint(pose, mesh, camera)
    if position[2] <= 0 or not len(pixels):
        return "behind the camera"
    if np.linalg.norm(position) < NEAREST * mesh.diameter * 0.99:
        return "around the camera, as if its distance were in a larger unit"
    if (pixels.min(0) > camera.size).any() or (pixels.max(0) < 0).any():
        return "outside the photo"
    if np.ptp(pixels, axis=0).max() < 2:
        return "too far away to see, as if its distance were in a smaller unit"
    return ""


def into_view(pose: Pose, mesh: Mesh, camera: Camera) -> Pose:
    """Undo the usual slips if that is enough: OpenGL's camera axes, and metres for millimetres or the reverse."""
    from_opengl = Pose(np.diag([1.0, -1, -1]), np.zeros(3))
    for turned_round in (pose, from_opengl @ pose):
        for factor in (1, 1000, 1 / 1000):
            trial = Pose(turned_round.rotation, turned_round.translation * factor)
            if not why_unseen(trial, mesh, camera) and trial.apply(mesh.extremes)[:, 2].min() > 0:
                return trial
    return filling(middle_of(Box(0, 0, *camera.size)), mesh, camera, pose.rotation)


def middle_of(view: Box) -> Box:
    """Where a model goes when nothing else says."""
    side = 0.4 * min(view.width, view.height)
    return Box.around([view.centre - side / 2, view.centre + side / 2])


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
