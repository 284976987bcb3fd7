"""NZ-WHO templates, made on the fly (Choy et al. 2015, section 4)."""

import numpy as np

from meshpin.compute import Array, Device, device_of
from meshpin.features.background import shipped_background
from meshpin.features.hog import CELL, SIGNED, UNSIGNED, hog
from meshpin.features.whiten import whiten
from meshpin.geometry import Mesh
from meshpin.geometry.simplify import simplified
from meshpin.render.rasterise import rasterise
from meshpin.render.shade import Lighting, shade
from meshpin.render.shape import Shape, shape_of

CELLS = 250  # in the box round a template's silhouette
LONGEST = 1.5  # a template's longer side, at most, over that of a square one
FACES = 4000
SAMPLES = 2  # a side, for each pixel: stepped edges would all look horizontal or vertical
NON_ZERO = 1.5  # the sum of a cell's channels above which it is part of the template
TOLERANCE = 0.02
RIDGE = 0.15
SYM = 1.0
LIGHTING = Lighting(0.5, ((-0.35, -0.2, -0.2), (0.35, -0.2, -0.2), (0, -0.4, -0.2)), (1.0, 1.0, 1.0))


def template_shape(mesh: Mesh, device: Device) -> Shape:
    return shape_of(simplified(mesh, FACES), device)


def template_scale(extents: np.ndarray, cells: int = CELLS) -> np.ndarray:
    """The factors that bring silhouettes of (..., 2) widths and heights to the size of a template in pixels."""
    return CELL * np.sqrt(cells) / np.maximum(np.sqrt(extents.prod(-1)), extents.max(-1) / LONGEST)


def make_templates(
    shape: Shape, rotations: np.ndarray, translations: np.ndarray, intrinsics: np.ndarray, cells: tuple[int, int]
) -> Array:
    """Render poses, as `rasterise` takes them, and whiten their HOG into (poses, rows, columns, 31) templates.

    Each is scaled so that its product with centred features has unit variance on ordinary photos. Scores then compare
    across templates with no calibration: a score is a count of standard deviations above the background.
    """
    xp, background = device_of(shape.vertices).xp, shipped_background()
    shift = (SAMPLES - 1) / 2
    finer = np.array([[SAMPLES, 0, shift], [0, SAMPLES, shift], [0, 0, 1]]) @ intrinsics
    raster = rasterise(shape, rotations, translations, finer, (cells[1] * CELL * SAMPLES, cells[0] * CELL * SAMPLES))
    features = hog(shade(raster, rotations, LIGHTING, SAMPLES))
    # Which side of an edge is the brighter depends on the light and on what is behind, so both get an equal share.
    either = (features[..., :UNSIGNED] + features[..., UNSIGNED:SIGNED]) * np.float32(0.5)
    features[..., :UNSIGNED] += SYM * (either - features[..., :UNSIGNED])
    features[..., UNSIGNED:SIGNED] += SYM * (either - features[..., UNSIGNED:SIGNED])
    weights = whiten(features, features.sum(-1) > NON_ZERO, background, tolerance=TOLERANCE, ridge=RIDGE)
    own_score = (weights * (features - xp.asarray(background.mean))).sum((1, 2, 3), keepdims=True)
    return weights / xp.sqrt(xp.maximum(own_score, np.float32(1e-9)))
