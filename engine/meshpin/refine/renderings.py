"""Poses rendered into windows of the photo, with the photo's pixels beside them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from meshpin.compute import CPU, Array, Device
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh
from meshpin.geometry.placements import Placements
from meshpin.geometry.simplify import simplified
from meshpin.render.rasterise import rasterise, supersampled
from meshpin.render.shade import surfaces
from meshpin.render.shape import shape_of

FEW_FACES, FACES = 4000, 10_000  # for renderings of up to `SMALL` pixels a side, and for larger ones
SMALL = 128
SAMPLES = 2  # a side, for each pixel
MARGIN = 8  # pixels round the model
LONGEST = 1.6  # a window's longer side, at most, over that of a square one
GREATEST_ZOOM = 2.0
COLOUR_SIDE = 56  # about this many pixels a side are kept of the photo: enough to learn its colours from


@dataclass(frozen=True, eq=False)
class Renderings:
    painted: bool  # whether the mesh has colours
    zooms: np.ndarray  # (poses,): pixels here for each of the photo's
    photo_from_window: np.ndarray  # (poses, 3, 3)
    bounds: np.ndarray  # (poses, 4): left, top, right and bottom of what is both near the model and in the photo
    surfaces: Array  # (poses, height, width, 8), as `render.shade.surfaces` gives them
    sparse: Array  # (poses, samples, 8): the same at every few pixels
    colours: Array  # (poses, samples, RGB): the photo there
    within: Array  # (poses, samples): 1 within `bounds`, else 0

    @classmethod
    def of(cls, photo: Photo, mesh: Mesh, placements: Placements, side: float, device: Device) -> Self:
        """Each pose is scaled so that the part of it in the photo is about `side` pixels across."""
        camera, count = photo.camera, len(placements)
        low, extents = _extents(camera, mesh, placements)
        zooms = np.minimum(side / _across(extents), GREATEST_ZOOM)
        stride = max(1, round(side / COLOUR_SIDE))
        width, height = (
            (np.ceil(((extents * zooms[:, None]).max(0) + 2 * MARGIN) / stride) * stride).astype(int).tolist()
        )
        photo_from_window = np.eye(3) / zooms[:, None, None]
        photo_from_window[:, :2, 2], photo_from_window[:, 2, 2] = low - MARGIN / zooms[:, None], 1
        edges = (np.array([[-0.5, -0.5], np.array(camera.size) - 0.5]) - low[:, None]) * zooms[:, None, None] + MARGIN
        bounds = np.hstack([np.maximum(edges[:, 0], 0), np.minimum(edges[:, 1], extents * zooms[:, None] + 2 * MARGIN)])

        rotations, positions = placements.poses(camera)
        translations = positions * mesh.diameter - rotations @ mesh.centre
        intrinsics = supersampled(np.linalg.inv(photo_from_window), SAMPLES) @ placements.intrinsics(camera)
        shape = shape_of(simplified(mesh, FEW_FACES if side <= SMALL else FACES), device)
        raster = rasterise(shape, rotations, translations, intrinsics, (width * SAMPLES, height * SAMPLES))
        seen = surfaces(raster, rotations, SAMPLES)

        sparse_size = width // stride, height // stride
        colours = pyramid_of(photo, device).crops(photo_from_window * [stride, stride, 1], sparse_size)
        x, y = (np.arange(0, length, stride) for length in (width, height))
        across, down = (x >= bounds[:, :1]) & (x <= bounds[:, 2:3]), (y >= bounds[:, 1:2]) & (y <= bounds[:, 3:])
        within = device.put((down[:, :, None] & across[:, None]).reshape(count, -1))
        sparse = seen[:, ::stride, ::stride].reshape(count, -1, 8)
        return cls(
            mesh.colours is not None,
            zooms,
            photo_from_window,
            bounds,
            seen,
            sparse,
            colours.reshape(count, 3, -1).transpose(0, 2, 1),
            within,
        )


def apparent_sizes(camera: Camera, mesh: Mesh, placements: Placements) -> np.ndarray:
    """The `side` at which each pose would be rendered at the photo's own scale."""
    return _across(_extents(camera, mesh, placements)[1])


@lru_cache(maxsize=1024)
def coverage(mesh: Mesh, placement: Placements, camera: Camera, window: Box, side: int) -> np.ndarray:
    """Which pixels one pose covers, in a window of the photo that is `side` of them along."""
    scale = side / max(window[2:])
    size = int(np.ceil(window.width * scale)), int(np.ceil(window.height * scale))
    small = camera.with_focal(placement.focals[0]).window(window.x, window.y, scale, *size)
    rotations, positions = placement.poses(camera)
    translations = positions * mesh.diameter - rotations @ mesh.centre
    return (
        rasterise(shape_of(simplified(mesh, FEW_FACES), CPU), rotations, translations, small.matrix, size).keys[0] > 0
    )


def _extents(camera: Camera, mesh: Mesh, placements: Placements) -> tuple[np.ndarray, np.ndarray]:
    outlines = np.clip(placements.outlines(camera, mesh), 0, np.array(camera.size) - 1)
    return outlines.min(1), np.ptp(outlines, axis=1) + 1


def _across(extents: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(extents.prod(1)), extents.max(1) / LONGEST)
