"""Templates of a model from every side, kept on disk."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshpin.compute import Array, Device, to_host
from meshpin.detect.templates import make_templates, template_scale, template_shape
from meshpin.features.hog import CELL
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.geometry import Mesh, Model
from meshpin.geometry.views import view_rotations

OUTLINE_POINTS = 16
AT_ONCE = 64  # templates made between chances to cancel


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


@dataclass(frozen=True, eq=False)
class Framing:
    """Cameras in which each of a mesh's views has the size of a template, and is centred in one frame."""

    focals: np.ndarray
    centres: np.ndarray
    outlines: np.ndarray
    translations: np.ndarray
    intrinsics: np.ndarray
    cells: tuple[int, int]  # rows and columns


def frame_views(mesh: Mesh, rotations: np.ndarray, spec: BankSpec) -> Framing:
    in_view = (mesh.extremes - mesh.centre) / mesh.diameter @ rotations.swapaxes(1, 2) + [0, 0, spec.distance]
    plane = in_view[..., :2] / in_view[..., 2:]
    extents = np.ptp(plane, axis=1)
    focals = template_scale(extents, spec.cells)
    columns, rows = (np.ceil((extents * focals[:, None]).max(0) / CELL).astype(int) + 2).tolist()
    centres = (np.array([columns, rows]) * CELL - 1) / 2 - (plane.min(1) + extents / 2) * focals[:, None]
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    furthest = (plane @ [np.cos(angles), np.sin(angles)]).argmax(1)
    outlines = np.take_along_axis(plane, furthest[..., None], 1) * focals[:, None, None] + centres[:, None]

    translations = np.array([0, 0, spec.distance * mesh.diameter]) - rotations @ mesh.centre
    intrinsics = np.eye(3) * focals[:, None, None]
    intrinsics[:, :2, 2], intrinsics[:, 2, 2] = centres, 1
    return Framing(focals, centres, outlines, translations, intrinsics, (rows, columns))


def load_bank(model: Model, spec: BankSpec, device: Device, cache: Path | None) -> Generator[float, None, Bank]:
    """Read a bank from the folder `cache`, or else make it and keep it there, yielding the fraction done."""
    mesh, rotations = model.mesh, view_rotations(model.up, model.views, spec.step)
    shape, framing = template_shape(mesh, device), frame_views(mesh, rotations, spec)

    def make(views: slice) -> np.ndarray:
        """In half precision, as they are stored, so that a cache changes no result."""
        cameras = rotations[views], framing.translations[views], framing.intrinsics[views]
        return to_host(make_templates(shape, *cameras, framing.cells)).astype(np.float16)

    key = hashlib.sha256(repr((mesh.digest, model.up, model.views, spec)).encode()).hexdigest()[:24]
    path = cache and cache / "banks" / f"{key}.npz"
    templates = read_cached(path).get("templates")
    # Making one template again shows whether the cached ones were made as this release makes them.
    if templates is None or not _matches(templates, len(rotations), make(slice(1))):
        parts, at_once = [], max(1, int(AT_ONCE * device.widening))
        for first in range(0, len(rotations), at_once):
            yield first / len(rotations)
            parts.append(make(slice(first, first + at_once)))
        templates = np.concatenate(parts)
        write_cached(path, templates=templates)
    return Bank(spec, rotations, framing.focals, framing.centres, framing.outlines, device.put(templates))


def _matches(templates: np.ndarray, count: int, first: np.ndarray) -> bool:
    return templates.shape == (count, *first.shape[1:]) and np.allclose(templates[:1], first, atol=2e-3)
