"""A model's size, symmetries and use, for the window and the command line alike."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec.structs import replace

from meshpin.choices import Unit
from meshpin.errors import MeshpinError
from meshpin.geometry import Mesh, UpAxis
from meshpin.geometry.symmetry import PARALLEL, Symmetries
from meshpin.project.records import MILLIMETRES, ModelRecord, PhotoRecord, has_poses
from meshpin.words import counted

Dimension = Literal["height", "x", "y", "z", "diameter"]
LENGTH = re.compile(r"(\d+[.,]?\d*|[.,]\d+)\s*(mm|cm|m|in|ft|\"|)")


def measure(mesh: Mesh, up: UpAxis, dimension: Dimension) -> float:
    """In the file's unit: a side of the bounding box, or the greatest distance across."""
    if dimension == "diameter":
        return mesh.diameter
    return float(mesh.sides["xyz".index(up[1] if dimension == "height" else dimension)])


def millimetres_in(text: str) -> float:
    """Of a typed length, such as 900, 90 cm or 0,9 m."""
    found = LENGTH.fullmatch(text.strip().lower())
    if found and re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[1]):
        raise MeshpinError(f"write {found[1]} as {found[1].replace(',', '')} or as {found[1].replace(',', '.')}")
    if not found or not 0 < (number := float(found[1].replace(",", "."))) < 1e12:
        raise MeshpinError(f"{text!r} is not a length, such as 900 mm, 90 cm, 0.9 m, 35 in or 3 ft")
    units: dict[str, float | None] = {"": 1, '"': 25.4} | dict(MILLIMETRES.items())
    return number * (units[found[2]] or 1)


def scale_from(mesh: Mesh, up: UpAxis, dimension: Dimension, millimetres: float) -> float:
    """The millimetres in one unit of the file, given one real dimension."""
    if (length := measure(mesh, up, dimension)) < 1e-6 * mesh.diameter:
        raise MeshpinError(f"the model is flat, with no {dimension if len(dimension) > 1 else f'size in {dimension}'}")
    return millimetres / length


def with_scale(model: ModelRecord, millimetres: float | None) -> ModelRecord:
    """As a named unit, where it is one."""
    units: Iterable[Unit] = (u for u, mm in MILLIMETRES.items() if mm and abs((millimetres or 0) / mm - 1) < 1e-6)
    unit: Unit = next(iter(units), "unknown")
    return replace(model, unit=unit, scale=millimetres if unit == "unknown" else None)


def symmetries_in_words(symmetries: Symmetries) -> str:
    axes = symmetries.axes()
    if len(symmetries.continuous) > 1:
        return "any turn about any axis"
    if not axes:
        return "none"
    (axis, fold), others = axes[0], len(axes) - 1
    name = "XYZ"[int(np.abs(axis).argmax())] if np.abs(axis).max() > PARALLEL else "a tilted axis"
    text = f"{'any turn' if fold is None else 'a half turn' if fold == 2 else f'{fold}-fold'} about {name}"
    if fold is None and others:
        return f"{text}, and end over end"
    kind = "half turns" if all(fold == 2 for _, fold in axes[1:]) else "turns"
    return f"{text}, and {kind} about {others} more {'axis' if others == 1 else 'axes'}" if others else text


def why_needed(model_id: str, photos: Iterable[PhotoRecord]) -> str:
    """What stands in the way of removing a model, if anything."""
    photos = list(photos)
    if posed := sum(has_poses(each for each in p.instances if each.model == model_id) for p in photos):
        return f"has poses in {counted(posed, 'photo')}"
    if sought := sum(photo.candidate_models == (model_id,) for photo in photos):
        return f"is the only candidate of {counted(sought, 'photo')}"
    return ""


def without_model(model_id: str, photos: Iterable[PhotoRecord]) -> list[PhotoRecord]:
    """The photos that mention a model which is not needed, as they are once it is gone."""
    changed = []
    for photo in photos:
        instances = tuple(each for each in photo.instances if each.model != model_id)
        candidates = tuple(each for each in photo.candidate_models if each != model_id)
        if (instances, candidates) != (photo.instances, photo.candidate_models):
            changed.append(replace(photo, instances=instances, candidate_models=candidates))
    return changed
