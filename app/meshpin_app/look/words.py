"""Poses, cameras and confidence in plain words."""

import math
import re
from collections.abc import Mapping

from meshpin.formats.exif import FULL_FRAME_DIAGONAL
from meshpin.geometry import Camera, FocalSource, Uncertainty
from meshpin.project import ModelRecord

FOCAL_SOURCES: dict[FocalSource, str] = {
    "calibrated": "calibrated",
    "exif": "from EXIF",
    "estimated": "estimated",
    "guessed": "guessed",
}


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
