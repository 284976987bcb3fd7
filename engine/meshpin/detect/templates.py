"""NZ-WHO templates, made on the fly (Choy et al. 2015, section 4)."""

import numpy as np

from meshpin.compute import Array, Device, device_of
from meshpin.features.components import centred_components, components
from meshpin.features.hog import CELL, hog
from meshpin.features.whiten import whiten
from meshpin.geometry import Mesh
from meshpin.geometry.simplify import simplified
from meshpin.render.rasterise import rasterise, supersampled
from meshpin.render.shade import Lighting, shade
from meshpin.render.shape import Shape, shape_of

CELLS = 250  # in the box round a template's silhouette
LONGEST = 1.5  # a template's longer side, at most, over that of a square one
FACES = 4000
SAMPLES = 2  # a side, for each pixel: stepped edges would all look horizontal or vertical
NON_ZERO = 1.0  # the sum of a cell's channels above which it is part of the template
TOLERANCE = 0.02  # of whitening
RENDERED_TOGETHER, WHITENED_TOGETHER = 2, 8  # whitening is many short calls, which threads would wait on in turn
# Each colour is lit from another side. HOG takes the strongest channel, so a crease shows whichever way it runs.
LIGHTING = Lighting(0.5, ((-0.35, -0.2, -0.2), (0.35, -0.2, -0.2), (0, -0.4, -0.2)), fade=0.2)


def template_shape(mesh: Mesh, device: Device) -> Shape:
    return shape_of(simplified(mesh, FACES), device)


def template_scale(extents: np.ndarray, cells: int = CELLS) -> np.ndarray:
    """The factors that bring silhouettes of (..., 2) widths and heights to the size of a template in pixels."""
    return CELL * np.sqrt(cells) / np.maximum(np.sqrt(extents.prod(-1)), extents.max(-1) / LONGEST)


def rendered_hog(
    shape: Shape, rotations: np.ndarray, translations: np.ndarray, intrinsics: np.ndarray, cells: tuple[int, int]
) -> Array:
    """Render poses, as `rasterise` takes them, into (poses, rows, columns, 31)."""
    device, count = device_of(shape.vertices), len(rotations)
    finer = np.broadcast_to(supersampled(intrinsics, SAMPLES), (count, 3, 3))
    size = cells[1] * CELL * SAMPLES, cells[0] * CELL * SAMPLES

    def render(batch: slice) -> Array:
        raster = rasterise(shape, rotations[batch], translations[batch], finer[batch], size)
        return hog(shade(raster, rotations[batch], LIGHTING, SAMPLES))

    return device.xp.concatenate(device.in_batches(render, count, RENDERED_TOGETHER))


def make_templates(
    shape: Shape, rotations: np.ndarray, translations: np.ndarray, intrinsics: np.ndarray, cells: tuple[int, int]
) -> Array:
    """Whiten the `rendered_hog` of poses into (poses, rows, columns, components).

    Each is scaled so that its product with centred features has unit variance on ordinary photos. Scores then compare
    across templates with no calibration: a score is a count of standard deviations above the background.
    """
    device, rendered = device_of(shape.vertices), rendered_hog(shape, rotations, translations, intrinsics, cells)

    def template(batch: slice) -> Array:
        features, mask = centred_components(rendered[batch]), rendered[batch].sum(-1) > NON_ZERO
        weights = whiten(features, mask, components().background, tolerance=TOLERANCE)
        own_score = (weights * features).sum((1, 2, 3), keepdims=True)
        return weights / device.xp.sqrt(device.xp.maximum(own_score, np.float32(1e-9)))

    return device.xp.concatenate(device.in_batches(template, len(rotations), WHITENED_TOGETHER))
