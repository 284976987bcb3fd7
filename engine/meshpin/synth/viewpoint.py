"""Choosing a lens and where to stand."""

import numpy as np
from numpy.random import Generator

from meshpin.geometry import Camera, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.views import view_rotation
from meshpin.synth import room
from meshpin.synth.scene import Scene
from meshpin.synth.visibility import VisibilityMeter

FOCAL_RANGE = (0.7, 2.0)  # times the photo's width
EYE_HEIGHTS = (0.9, 2.1)  # metres
STEEPEST = 35.0  # degrees of looking down
CLEARANCE = 1.0  # metres between the camera and the nearest instance, in depth
ATTEMPTS = 8
PREVIEW_SIDE = 160  # pixels
BIN_ELEVATIONS = (50.0, 90.0)  # degrees


def choose_view(scene: Scene, meter: VisibilityMeter, width: int, height: int, rng: Generator) -> tuple[Camera, Pose]:
    """A camera and `camera_from_room`: the first try that shows half of each instance, or else the best."""
    camera = _lens(width, height, rng)
    scale = PREVIEW_SIDE / max(width, height)
    preview = camera.window(-0.5, -0.5, scale, round(width * scale), round(height * scale))
    tries = []
    for _ in range(ATTEMPTS):
        pose = _stand(scene, camera, rng)
        shown = np.array([min(entry.visib_fract, 0.5) for entry in meter.measure(preview, pose)])
        if shown.min() == 0.5:
            return camera, pose
        tries.append((shown.mean() + shown[scene.instances.index(scene.subject)], pose))
    return camera, max(tries, key=lambda scored: scored[0])[1]


def look_into(rim: np.ndarray, width: int, height: int, rng: Generator) -> tuple[Camera, Pose]:
    """A camera and `camera_from_room` above a bin, so near that its `rim`, (points, 3), about fills the frame."""
    camera = _lens(width, height, rng)
    azimuth = (90 if width >= height else 0) + 180 * rng.integers(2) + rng.normal(0, 8)  # long side along long side
    rotation = view_rotation("+z", azimuth, rng.uniform(*BIN_ELEVATIONS))
    reach = np.array(camera.size) / (2 * camera.fx) * rng.uniform(0.97, 1.1)
    seen = rim @ rotation.T
    low, high = ((side * seen[:, :2] / reach - seen[:, 2:]).max(0) for side in (-1, 1))  # the distance each edge needs
    distance = (low + high).max() / 2
    shift = reach * ((low - high) / 2 + rng.normal(0, 0.02, 2) * distance)
    return camera, Pose(rotation, np.append(shift, distance))


def _lens(width: int, height: int, rng: Generator) -> Camera:
    return Camera.centred(width, height, width * np.exp(rng.uniform(*np.log(FOCAL_RANGE))))


def _stand(scene: Scene, camera: Camera, rng: Generator) -> Pose:
    """Face the corner and step back until the subject and most of the others roughly fill the frame."""
    everything = np.concatenate([instance.extremes for instance in scene.instances])
    framed = np.concatenate([each.extremes for each in scene.instances if each is scene.subject or rng.random() < 0.8])
    azimuth, eye, roll = rng.uniform(12, 78), rng.uniform(*EYE_HEIGHTS), np.radians(rng.normal(0, 1.5))
    level = view_rotation("+z", azimuth, 0)
    seen = framed @ level.T
    target = (seen.min(0) + seen.max(0)) / 2 @ level + rng.normal(0, 0.03, 3) * np.ptp(framed, axis=0)
    reach = np.array(camera.size) / (2 * camera.fx) * rng.uniform(0.9, 1.2)
    closest = (eye - target[2]) / np.tan(np.radians(STEEPEST))
    for distance in np.geomspace(1.0, room.SIDE - 5, 80).clip(closest):
        elevation = np.degrees(np.arctan2(eye - target[2], distance))
        rotation = rotation_from_vector([0, 0, roll]) @ view_rotation("+z", azimuth, elevation)
        pose = Pose.placing(target, np.array([0, 0, np.hypot(distance, eye - target[2])]), rotation)
        points = pose.apply(framed)
        if pose.apply(everything)[:, 2].min() > CLEARANCE and (np.abs(points[:, :2]) < reach * points[:, 2:]).all():
            break
    return pose
