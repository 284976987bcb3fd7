"""The trained poses: root and part templates by exemplar LDA (eq. 3), which parts show, and each view's quality."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshpin.compute import Array, Device, device_of, to_host
from meshpin.detect.fpm.parts import find_parts
from meshpin.detect.fpm.sparselets import learn_sparselets
from meshpin.detect.templates import LIGHTING, NON_ZERO, SAMPLES, TOLERANCE, template_shape
from meshpin.features.components import centred_components, components
from meshpin.features.hog import CELL, hog
from meshpin.features.whiten import whiten
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.geometry import Mesh, Model
from meshpin.geometry.placements import NEAREST
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.views import view_rolls, view_rotations
from meshpin.render.rasterise import Raster, rasterise, supersampled
from meshpin.render.shade import shade

STEP = 18.0  # degrees between trained views, and between their rolls
DISTANCES = (1.8, 4.5)  # diameters
FRAME = 15  # cells across a root template
AREA, LONGEST = 90, 13  # cells in the box round a view's silhouette, and along it at most
PART = 6  # cells across a part's template
ZOOM = 2.0  # how much finer those cells are
SEEN = 0.08  # diameters: a part is visible if surface this near to it is
MARKS = 12  # points on a view's outline, and as many inside it
GOLDEN = (5**0.5 - 1) / 2
AT_ONCE = 32  # poses made between chances to cancel


@dataclass(frozen=True, eq=False)
class Bank:
    """One row for each trained pose: by distance, then by roll, then by view. Each is seen head-on.

    Rolls reach 45 degrees either way. Further ones are searched by turning the photo.
    """

    parts: np.ndarray  # (parts, 3): from the model's centre, in diameters
    rotations: np.ndarray  # (poses, 3, 3)
    distances: np.ndarray  # (poses,)
    focals: np.ndarray  # (poses,): of the root's frame, in pixels
    centres: np.ndarray  # (poses, 2): the pixel of the model's centre in that frame
    anchors: np.ndarray  # (poses, parts, 2): where each part lies in its template, in cells
    visible: np.ndarray  # (poses, parts)
    quality: np.ndarray  # (poses, 2): the root's norm and the count of visible faces, as shares above their means
    marks: np.ndarray  # (poses, 2 x MARKS, 3): points of the model on its outline, then spread inside that
    roots: Array  # (poses, FRAME, FRAME x components)
    templates: Array  # (poses x parts, PART, PART x components)
    sparselets: tuple[Array, Array, Array]  # the roots again, as `Sparselets` holds them

    def at_distance(self, index: int) -> slice:
        count = len(self.rotations) // len(DISTANCES)
        return slice(index * count, (index + 1) * count)

    @property
    def size(self) -> float:
        """The pixels of a root's frame that a diameter typically spans."""
        return float(np.median(self.focals / self.distances))


def load_bank(model: Model, device: Device, cache: Path | None, step: float = STEP) -> Generator[float, None, Bank]:
    """Read a bank from the folder `cache`, or else make it and keep it there, yielding the fraction done."""
    rolls = rotation_from_vector(np.outer(view_rolls("upright", step), [0, 0, 1]))
    rotations = (rolls[:, None] @ view_rotations(model.up, model.views, step)).reshape(-1, 3, 3)
    rotations, distances = np.tile(rotations, (len(DISTANCES), 1, 1)), np.repeat(DISTANCES, len(rotations))
    mesh, parts = model.mesh, find_parts(model.mesh)

    def make(poses: slice) -> dict[str, np.ndarray]:
        turned, far = rotations[poses], distances[poses]
        return _joined(
            device.in_batches(lambda some: _train(mesh, parts, turned[some], far[some], device), len(far), 4)
        )

    key = hashlib.sha256(repr((mesh.digest, model.up, model.views, step, DISTANCES)).encode()).hexdigest()[:24]
    path = cache and cache / "fpm" / f"{key}.npz"
    arrays = read_cached(path)
    # Making one pose again shows whether the cached ones were made as this release makes them.
    if not _matches(arrays, make(slice(1))):
        made, at_once = [], max(1, int(AT_ONCE * device.widening))
        for first in range(0, len(rotations), at_once):
            yield first / len(rotations)
            made.append(make(slice(first, first + at_once)))
        arrays = _joined(made)
        arrays |= vars(learn_sparselets(arrays["roots"]))
        write_cached(path, **arrays)
    return Bank(
        parts,
        rotations,
        distances,
        arrays["focals"],
        arrays["centres"],
        arrays["anchors"],
        arrays["visible"],
        arrays["quality"] / np.maximum(arrays["quality"].mean(0), 1e-9) - 1,
        arrays["marks"],
        device.put(arrays["roots"].reshape(len(rotations), FRAME, -1)),
        device.put(arrays["templates"].reshape(len(rotations) * len(parts), PART, -1)),
        (device.put(arrays["dictionary"]), device.put(arrays["slots"], np.int64), device.put(arrays["coefficients"])),
    )


def on_plane(points: np.ndarray) -> np.ndarray:
    """(..., 3) points in a camera's axes, in diameters, as it shows them at focal length 1."""
    return points[..., :2] / np.maximum(points[..., 2:], NEAREST)


def _train(
    mesh: Mesh, parts: np.ndarray, rotations: np.ndarray, distances: np.ndarray, device: Device
) -> dict[str, np.ndarray]:
    """The rows of a few poses. Templates are in half precision, as they are stored, so a cache changes no result."""
    positions, extremes = np.outer(distances, [0, 0, 1]), (mesh.extremes - mesh.centre) / mesh.diameter
    outline = on_plane(extremes @ rotations.mT + positions[:, None])
    extents = np.ptp(outline, axis=1)
    focals = CELL / np.maximum(np.sqrt(extents.prod(1) / AREA), extents.max(1) / LONGEST)
    middles = outline.min(1) + extents / 2

    def render(zoom: float, cells: int) -> tuple[Raster, Array]:
        intrinsics = np.eye(3) * zoom * focals[:, None, None]
        intrinsics[:, :2, 2], intrinsics[:, 2, 2] = (cells * CELL - 1) / 2 - middles * zoom * focals[:, None], 1
        poses = rotations, positions * mesh.diameter - rotations @ mesh.centre, supersampled(intrinsics, SAMPLES)
        raster = rasterise(template_shape(mesh, device), *poses, (cells * CELL * SAMPLES,) * 2)
        return raster, hog(shade(raster, rotations, LIGHTING, SAMPLES))

    raster, cells = render(1, FRAME)
    roots, norms = _exemplars(cells)
    surfaces = _surfaces(raster, focals, middles, rotations, positions)
    visible = np.array([(((seen[:, None] - parts) ** 2).sum(-1) < SEEN**2).any(0) for seen in surfaces])

    across = int(np.ceil(LONGEST * ZOOM)) + 2
    fine = np.pad(to_host(render(ZOOM, across)[1]), ((0, 0), (PART, PART), (PART, PART), (0, 0)))
    places = (on_plane(parts @ rotations.mT + positions[:, None]) - middles[:, None]) * (ZOOM * focals / CELL)[
        :, None, None
    ]
    places += across / 2 + PART
    corners = np.rint(places - PART / 2).astype(int)
    templates = np.zeros((*visible.shape, PART, PART, roots.shape[-1]), np.float16)
    if visible.any():
        shown = zip(visible.nonzero()[0], corners[visible], strict=True)
        templates[visible] = _exemplars(device.put([fine[n, y : y + PART, x : x + PART] for n, (x, y) in shown]))[0]

    angles = np.linspace(0, 2 * np.pi, MARKS, endpoint=False)
    rim = extremes[(outline @ [np.cos(angles), np.sin(angles)]).argmax(1)]
    inside = [seen[((np.arange(MARKS) * GOLDEN + 0.3) % 1 * len(seen)).astype(int)] for seen in surfaces]
    faces = [len(np.unique(ids)) - 1 for ids in to_host(raster.face_ids)]
    return {
        "focals": focals,
        "centres": (FRAME * CELL - 1) / 2 - middles * focals[:, None],
        "anchors": (places - corners).astype(np.float32),
        "visible": visible & templates.any((2, 3, 4)),
        "quality": np.column_stack([norms, faces]),
        "marks": np.hstack([rim, inside]).astype(np.float32),
        "roots": roots,
        "templates": templates,
    }


def _exemplars(cells: Array) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 3 over the cells that show something, scaled to unit variance on ordinary photos; and the norms unscaled."""
    xp, features = device_of(cells).xp, centred_components(cells)
    weights = whiten(features, cells.sum(-1) > NON_ZERO, components().background, tolerance=TOLERANCE)
    spreads = xp.sqrt(xp.maximum((weights * features).sum((1, 2, 3), keepdims=True), np.float32(1e-9)))
    return to_host(weights / spreads).astype(np.float16), to_host(xp.sqrt((weights * weights).sum((1, 2, 3))))


def _surfaces(
    raster: Raster, focals: np.ndarray, middles: np.ndarray, rotations: np.ndarray, positions: np.ndarray
) -> list[np.ndarray]:
    """Points of the model that each view shows, row by row. A view that shows none gives the model's centre."""
    stride, surfaces = 2 * SAMPLES, []
    for n, inverse in enumerate(to_host(raster.inverse_depth[:, ::stride, ::stride])):
        y, x = inverse.nonzero()
        plane = (np.column_stack([x, y]) * stride - (raster.keys.shape[1] - 1) / 2) / (focals[n] * SAMPLES) + middles[n]
        points = np.column_stack([plane, np.ones(len(x))]) / inverse[y, x, None]
        surfaces.append((points - positions[n]) @ rotations[n] if len(x) else np.zeros((1, 3)))
    return surfaces


def _joined(rows: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([each[name] for each in rows]) for name in rows[0]}


def _matches(kept: dict[str, np.ndarray], first: dict[str, np.ndarray]) -> bool:
    whole = "slots" in kept and all(name in kept and kept[name].shape[1:] == first[name].shape[1:] for name in first)
    return whole and all(
        np.allclose(kept[name][:1], first[name], atol=5e-3) for name in ("roots", "templates", "anchors")
    )
