"""Poses, cameras, lengths and confidence in plain words, and numbers as they are typed."""

import math
import re
from collections.abc import Mapping

import numpy as np

from meshpin.formats.exif import FULL_FRAME_DIAGONAL
from meshpin.geometry import Camera, FocalSource, Uncertainty
from meshpin.project import ModelRecord

OPEN_DISTANCE = 0.75  # a margin this wide says nothing as a number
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
    distance = f" and {_roughly(100 * uncertainty.depth)}% in distance"
    text = f"Within about {_roughly(uncertainty.rotation)}°"
    text += distance if uncertainty.depth < OPEN_DISTANCE else ", but the distance is open"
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


def lengths_in_words(lengths: np.ndarray | float, model: ModelRecord) -> str:
    """Of one or more lengths in the file's unit."""
    values = np.atleast_1d(lengths) * (model.millimetres or 1)
    numbers = (
        np.format_float_positional(value, 3 if value < 999.5 else 4, fractional=False, trim="-") for value in values
    )
    return " \N{MULTIPLICATION SIGN} ".join(numbers) + (" mm" if model.millimetres else " units")


def typed_number(text: str) -> float:
    """As people type and paste them. NaN, which lies in no range, if it is none."""
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").rstrip("° "))
    except ValueError:
        return math.nan
