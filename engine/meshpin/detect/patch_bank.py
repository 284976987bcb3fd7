"""A model's patches from every side, each lifted to its point on the surface (after FoundPose, Örnek et al. 2024)."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from meshpin.compute import Array, Device, device_of, to_host
from meshpin.features.dino import PATCH, Dino
from meshpin.features.patches import FILL, PIXELS_FROM_PATCHES, SIDE, describe
from meshpin.formats.arrays import read_cached, write_cached
from meshpin.geometry import Mesh, Model
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.simplify import simplified
from meshpin.geometry.views import view_rotations
from meshpin.render.rasterise import rasterise, supersampled
from meshpin.render.shade import surfaces
from meshpin.render.shape import shape_of

STEPS = {"upright": 24.0, "any": 30.0}  # degrees between views
ROLLS = {"upright": 1, "any": 4}  # patches bear a roll of 45 degrees
DISTANCE = 3.5  # diameters
FACES = 10_000
COVERED = 0.25  # the share of a patch that the model must cover
LAMP, BACKDROP = (-0.1, -0.3, -0.385), 0.45
AT_ONCE = 4  # views between chances to cancel


@dataclass(frozen=True, eq=False)
class PatchBank:
    rotations: np.ndarray  # (views, 3, 3), of a camera that looks at the model's centre
    extents: np.ndarray  # (views, 2): width and height, over the longer of the two
    views: np.ndarray  # (patches,): each one's view, in order
    places: np.ndarray  # (patches, 2): from the middle of its view, over the longer side
    points: np.ndarray  # (patches, 3): on the model, centred and in diameters
    colours: np.ndarray  # (patches, RGB)
    features: Array  # (patches, dimensions)
    lessons: int  # how many accepted poses have shaped the features

    @cached_property
    def starts(self) -> np.ndarray:
        """(views + 1,): where each view's patches begin."""
        return np.searchsorted(self.views, np.arange(len(self.rotations) + 1))

    @cached_property
    def members(self) -> tuple[np.ndarray, np.ndarray]:
        """(views, most patches): each view's patches, padded; and their shares of it, 0 for the padding."""
        counts = np.diff(self.starts)
        ranks = np.arange(counts.max())
        shares = (ranks < counts[:, None]) / counts[:, None]
        return np.minimum(self.starts[:-1, None] + ranks, len(self.views) - 1), shares


def load_patch_bank(model: Model, dino: Dino, device: Device, cache: Path | None) -> Generator[float, None, PatchBank]:
    """Read a bank from the folder `cache`, or else make it and keep it there, yielding the fraction done."""
    mesh, rolls = model.mesh, ROLLS[model.views]
    turns = rotation_from_vector(np.outer(np.arange(rolls) * 2 * np.pi / rolls, [0, 0, 1]))
    rotations = (turns[:, None] @ view_rotations(model.up, model.views, STEPS[model.views])).reshape(-1, 3, 3)
    in_view = (mesh.extremes - mesh.centre) / mesh.diameter @ rotations.mT + [0, 0, DISTANCE]
    plane = in_view[..., :2] / in_view[..., 2:]
    extents = np.ptp(plane, axis=1)
    focals = FILL * SIDE * PATCH / extents.max(1)
    intrinsics = np.eye(3) * focals[:, None, None]
    intrinsics[:, :2, 2] = (SIDE * PATCH - 1) / 2 - (plane.min(1) + extents / 2) * focals[:, None]
    intrinsics[:, 2, 2] = 1

    def make(views: np.ndarray) -> dict[str, np.ndarray]:
        """The features are in half precision, as they are stored, so that a cache changes no result."""
        positions = np.tile([0, 0, DISTANCE], (len(views), 1))
        seen = render_views(mesh, rotations[views], positions, intrinsics[views], device)
        light = 0.55 + device.xp.maximum(seen[..., 1:4] @ device.put(LAMP), 0)[..., None]
        images = seen[..., 4:7] * light + BACKDROP * (1 - seen[..., :1])
        features = to_host(describe(dino, images.transpose(0, 3, 1, 2))).astype(np.float16)
        kept, points, colours = lift(seen, rotations[views], positions, intrinsics[views])
        view, row, column = np.nonzero(kept)
        places = (np.column_stack([column, row]) - (SIDE - 1) / 2) / (FILL * SIDE)
        return {
            "views": views[view],
            "places": places,
            "points": points[kept],
            "colours": colours[kept],
            "features": features[kept],
        }

    def make_many(views: np.ndarray) -> list[dict[str, np.ndarray]]:
        return device.in_batches(lambda batch: make(views[batch]), len(views), 1)

    key = hashlib.sha256(repr((mesh.digest, model.up, model.views, len(rotations))).encode()).hexdigest()[:24]
    path = cache and cache / "banks" / f"patches-{key}.npz"
    arrays = read_cached(path)
    # Making one view again shows whether the cached ones were made as this release makes them.
    if not (arrays and _begins_with(arrays, make_many(np.arange(1))[0])):
        parts, at_once = [], max(1, int(AT_ONCE * device.widening))
        for first in range(0, len(rotations), at_once):
            yield first / len(rotations)
            parts += make_many(np.arange(first, min(first + at_once, len(rotations))))
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        write_cached(path, **arrays)
    arrays["features"] = device.put(arrays["features"])
    return PatchBank(rotations, extents / extents.max(1, keepdims=True), lessons=0, **arrays)


def render_views(
    mesh: Mesh, rotations: np.ndarray, positions: np.ndarray, intrinsics: np.ndarray, device: Device
) -> Array:
    """`surfaces` in crops of `SIDE` patches. `positions` are those of the model's centre, in diameters."""
    finer = supersampled(intrinsics, 2)
    translations = positions * mesh.diameter - rotations @ mesh.centre
    raster = rasterise(
        shape_of(simplified(mesh, FACES), device), rotations, translations, finer, (2 * SIDE * PATCH,) * 2
    )
    return surfaces(raster, rotations, 2)


def lift(seen: Array, rotations: np.ndarray, positions: np.ndarray, intrinsics: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each patch of `render_views`: whether it is the model's, its point on the model, and its colour."""
    xp = device_of(seen).xp
    sums = to_host(xp.ascontiguousarray(seen).reshape(-1, SIDE, PATCH, SIDE * PATCH * 8).sum(2))
    sums = sums.reshape(-1, SIDE, SIDE, PATCH, 8).sum(3) + np.float32(1e-9)
    coverage = sums[..., 0]
    kept = coverage >= np.minimum(COVERED * PATCH**2, coverage.max((1, 2), keepdims=True) / 2)  # wire has patches too
    grid = np.dstack([*np.indices((SIDE, SIDE))[::-1], np.ones((SIDE, SIDE))])
    rays = grid @ (np.linalg.inv(intrinsics) @ PIXELS_FROM_PATCHES).mT[:, None]
    points = (rays * (coverage / sums[..., 7])[..., None] - positions[:, None, None]) @ rotations[:, None]
    return kept, points.astype(np.float32), sums[..., 4:7] / coverage[..., None]


def _begins_with(arrays: dict[str, np.ndarray], first: dict[str, np.ndarray]) -> bool:
    beginnings = {name: values[: len(first["views"])] for name, values in arrays.items()}
    return beginnings.keys() == first.keys() and all(
        beginnings[name].shape == values.shape and np.allclose(beginnings[name], values, atol=5e-3)
        for name, values in first.items()
    )
