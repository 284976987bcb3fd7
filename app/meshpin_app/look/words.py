"""Poses, cameras and confidence in plain words."""

import math
import re
from collections.abc import Mapping

import numpy as np

from meshpin.formats.photo import FULL_FRAME_DIAGONAL
from meshpin.geometry import Camera, FocalSource, Mesh, Uncertainty
from meshpin.geometry.pose import rotation_towards
from meshpin.geometry.views import view_rotation
from meshpin.project import Instance, ModelRecord
from meshpin.project.records import MILLIMETRES, Unit

FOCAL_SOURCES: dict[FocalSource, str] = {
    "calibrated": "calibrated",
    "exif": "from EXIF",
    "estimated": "estimated",
    "guessed": "guessed",
}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def chance(confidence: float) -> str:
    """Never certain, either way."""
    return "<1%" if confidence < 0.01 else f"{min(confidence, 0.99):.0%}"


def uncertainty_in_words(uncertainty: Uncertainty, *, focal_held: bool) -> str:
    text = f"Within about {_roughly(uncertainty.rotation)}° and {_roughly(100 * uncertainty.depth)}% in distance"
    return (
        text if focal_held or not uncertainty.focal else f"{text}\nFocal length ±{_roughly(100 * uncertainty.focal)}%"
    )


def _roughly(value: float) -> str:
    return f"{max(value, 0.1):.1f}" if value < 0.95 else f"{value:.0f}"


def with_model_names(text: str, models: Mapping[str, ModelRecord]) -> str:
    """The engine knows models by their ids, and the user by their names."""
    return re.sub(r"[\w-]+", lambda word: models[word[0]].name if word[0] in models else word[0], text)


def pixels_per_mm(camera: Camera) -> float:
    """Turns a 35 mm equivalent focal length into pixels."""
    return math.hypot(*camera.size) / FULL_FRAME_DIAGONAL


def length(value: float, unit: Unit) -> str:
    scale = MILLIMETRES[unit]
    if scale is None:
        return f"{value:.4g} units"
    return f"{value * scale / 1000:.2f} m" if value * scale >= 1000 else f"{value * scale:.3g} mm"


def pose_in_words(instance: Instance, model: ModelRecord, mesh: Mesh) -> str:
    """Distance, and the angles of `view_rotation` followed by a roll about the line of sight."""
    pose = instance.camera_from_model
    position = pose.apply(mesh.centre)
    if position[2] <= 0:
        return "It is behind the camera, so it cannot be seen. Reject it, and place the model again."
    aimed_from_model = rotation_towards(position).T @ pose.rotation
    right, down, forward = view_rotation(model.up, 0, 0) @ -aimed_from_model[2]
    azimuth, elevation = np.degrees([np.arctan2(right, -forward), np.arcsin(np.clip(-down, -1, 1))])
    rolled = aimed_from_model @ view_rotation(model.up, azimuth, elevation).T
    roll = round(math.degrees(math.atan2(rolled[1, 0], rolled[0, 0])))
    tilt = f"leaning {abs(roll)}° {'right' if roll > 0 else 'left'}" if roll else "level"
    return (
        f"{length(float(np.linalg.norm(position)), model.unit)} away, "
        f"seen from {abs(elevation):.0f}° {'above' if elevation >= 0 else 'below'}\n"
        f"Turned {round(azimuth) % 360}°, {tilt}"
    )
