"""Lessons: an object's patches as a photo shows them, tied to the model by an accepted pose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from meshpin.compute import Device, device_of, to_host
from meshpin.detect.patch_bank import PatchBank, lift, render_views
from meshpin.features.dino import Dino
from meshpin.features.patches import PIXELS_FROM_PATCHES, box_patches, unit
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Mesh, Pose

POINT_REACH = 0.07  # diameters over which a lesson's patch speaks for the bank's
VIEW_REACH = 0.2  # and 1 less the cosine between their views
GAIN = 1.5  # the weight of many photos' patches, against the rendered one's
HALF_GAIN = 1.0  # how many of them get half of that


@dataclass(frozen=True, eq=False)
class Lesson:
    photo: str  # the photo's digest: a photo's proposals never use its own lessons
    mesh: str  # the mesh's digest
    direction: np.ndarray  # (3,): the line of sight, in the model's axes
    points: np.ndarray  # (patches, 3): on the model, centred and in diameters
    features: np.ndarray  # (patches, dimensions), in half precision


def take_lesson(dino: Dino, photo: Photo, mesh: Mesh, camera_from_model: Pose, device: Device) -> Lesson:
    position = camera_from_model.apply(mesh.centre) / mesh.diameter
    outline = photo.camera.project(camera_from_model.apply(mesh.extremes)).clip(0, photo.camera.size)
    [crop] = box_patches(dino, photo, [Box.around(np.vstack([outline, outline + 1]))], device)
    intrinsics = PIXELS_FROM_PATCHES @ np.linalg.inv(crop.photo_from_grid) @ photo.camera.matrix
    view = camera_from_model.rotation[None], position[None], intrinsics[None]
    [kept], [points], _ = lift(render_views(mesh, *view, device), *view)
    features = to_host(crop.features)
    kept &= features.any(-1)
    direction = position / np.linalg.norm(position) @ camera_from_model.rotation
    return Lesson(photo.digest, mesh.digest, direction, points[kept], features[kept].astype(np.float16))


@lru_cache(maxsize=16)
def taught(bank: PatchBank, lessons: Sequence[Lesson]) -> PatchBank:
    """The bank with each patch moved towards the photos' patches of the same spot, seen from a like direction."""
    device = device_of(bank.features)
    xp, points = device.xp, device.put(bank.points)
    sums, totals = xp.zeros_like(bank.features), xp.zeros((len(points), 1), np.float32)
    for lesson in (lesson for lesson in lessons if len(lesson.points)):
        theirs, features = device.put(lesson.points), device.put(lesson.features)
        squares = (points * points).sum(1)[:, None] + (theirs * theirs).sum(1) - 2 * (points @ theirs.T)
        facing = np.exp((bank.rotations[:, 2] @ lesson.direction - 1) / VIEW_REACH)[bank.views, None]
        weights = xp.exp(xp.maximum(squares * (-0.5 / POINT_REACH**2), -30)) * device.put(facing)
        sums += weights @ features
        totals += weights.sum(1, keepdims=True)
    learned = unit(sums) * (totals / (totals + HALF_GAIN))
    return replace(bank, features=unit(bank.features + GAIN * learned), lessons=len(lessons))
