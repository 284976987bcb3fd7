"""Templates of a model from every side, kept on disk."""

import contextlib
import hashlib
import io
import zipfile
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from meshpin.compute import Array, Device, to_host
from meshpin.detect.templates import make_templates, template_scale, template_shape
from meshpin.features.hog import CELL
from meshpin.files import write_atomically
from meshpin.geometry import Model
from meshpin.geometry.views import view_rotations
from meshpin.render.shape import Shape

RECIPE = 1  # raise this with any change to how templates are made, so that cached banks are not reused
OUTLINE_POINTS = 16
BATCH = 4  # templates
BATCHES_AT_ONCE = 12  # between chances to cancel


@dataclass(frozen=True)
class BankSpec:
    cells: int  # in a template
    step: float  # degrees between views
    distance: float  # from the camera to the model's centre, in diameters


@dataclass(frozen=True, eq=False)
class Bank:
    """Views without roll, which is searched by turning the photo. Each is centred in one common frame."""

    spec: BankSpec
    rotations: np.ndarray  # (views, 3, 3), of a camera that looks at the model's centre
    focals: np.ndarray  # (views,) in pixels
    centres: np.ndarray  # (views, 2): the pixel of the model's centre
    outlines: np.ndarray  # (views, points, 2): pixels on the silhouette's convex hull
    templates: Array  # (views, rows, columns, components)


def load_bank(model: Model, spec: BankSpec, device: Device, cache: Path | None) -> Generator[float, None, Bank]:
    """Read a bank from the folder `cache`, or else make it and keep it there, yielding the fraction done."""
    rotations = view_rotations(model.up, model.views, spec.step)
    mesh = model.mesh
    in_view = (mesh.extremes - mesh.centre) / mesh.diameter @ rotations.swapaxes(1, 2) + [0, 0, spec.distance]
    plane = in_view[..., :2] / in_view[..., 2:]
    extents = np.ptp(plane, axis=1)
    focals = template_scale(extents, spec.cells)
    columns, rows = (np.ceil((extents * focals[:, None]).max(0) / CELL).astype(int) + 2).tolist()
    centres = (np.array([columns, rows]) * CELL - 1) / 2 - (plane.min(1) + extents / 2) * focals[:, None]
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    furthest = (plane @ [np.cos(angles), np.sin(angles)]).argmax(1)
    outlines = np.take_along_axis(plane, furthest[..., None], 1) * focals[:, None, None] + centres[:, None]

    key = hashlib.sha256(repr((RECIPE, mesh.digest, model.up, model.views, spec)).encode()).hexdigest()[:24]
    path = cache and cache / "banks" / f"{key}.npz"
    templates = _read(path) if path else None
    if templates is None:
        shape, parts = template_shape(mesh, device), []
        translations = np.array([0, 0, spec.distance * mesh.diameter]) - rotations @ mesh.centre
        intrinsics = np.eye(3) * focals[:, None, None]
        intrinsics[:, :2, 2], intrinsics[:, 2, 2] = centres, 1
        at_once = max(1, int(BATCHES_AT_ONCE * BATCH * device.widening))
        for first in range(0, len(rotations), at_once):
            yield first / len(rotations)
            views = [values[first : first + at_once] for values in (rotations, translations, intrinsics)]
            parts += device.in_batches(partial(_make, shape, views, (rows, columns)), len(views[0]), BATCH)
        templates = np.concatenate(parts)
        if path:
            _write(path, templates)
    return Bank(spec, rotations, focals, centres, outlines, device.put(templates))


def _make(shape: Shape, views: list[np.ndarray], cells: tuple[int, int], batch: slice) -> np.ndarray:
    """In half precision, as they are stored, so that a cache changes no result."""
    rotations, translations, intrinsics = (values[batch] for values in views)
    return to_host(make_templates(shape, rotations, translations, intrinsics, cells)).astype(np.float16)


def _read(path: Path) -> np.ndarray | None:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return arrays["templates"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None  # missing or damaged: the cache is disposable


def _write(path: Path, templates: np.ndarray) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, templates=templates)
    with contextlib.suppress(OSError):  # a read-only folder costs time, nothing more
        write_atomically(path, buffer.getvalue())
