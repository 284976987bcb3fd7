"""The five ways of making a template in table 1 of Choy et al. 2015, and Aubry et al.'s calibration of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.linalg

import harness  # noqa: F401

from dense import dense_covariance
from meshpin.detect.templates import NON_ZERO, TOLERANCE
from meshpin.features.background import Background
from meshpin.features.whiten import RIDGE, whiten

FALSE_POSITIVES = 1e-4  # the share of ordinary windows that a calibrated template scores above 0


class Rendering(NamedTuple):
    features: np.ndarray  # (rows, columns, channels), as `background` has them
    window: np.ndarray  # (rows, columns): the rectangle round the silhouette
    non_zero: np.ndarray
    background: Background

    @classmethod
    def of(cls, cells: np.ndarray, features: np.ndarray, background: Background) -> "Rendering":
        non_zero = cells.sum(-1) > NON_ZERO
        rows, columns = np.nonzero(non_zero)
        window = np.zeros_like(non_zero)
        window[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = True
        return cls(features, window, non_zero, background)


def by_cholesky(rendering: Rendering) -> np.ndarray:
    features, window, _, background = rendering
    factor = scipy.linalg.cho_factor(dense_covariance(background, window, RIDGE, np.float32), overwrite_a=True)
    weights = np.zeros_like(features)
    weights[window] = scipy.linalg.cho_solve(factor, (features[window] - background.mean).ravel()).reshape(
        -1, features.shape[-1]
    )
    return weights


def by_gradients(rendering: Rendering, mask: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    return whiten(rendering.features[None], mask[None], rendering.background, tolerance=tolerance)[0]


def residual(rendering: Rendering, mask: np.ndarray, weights: np.ndarray) -> float:
    """Of eq. 5, over the norm of its right-hand side, in double precision."""
    wanted = (rendering.features[mask] - rendering.background.mean).ravel().astype(float)
    matrix = dense_covariance(rendering.background, mask, RIDGE, np.float32)
    given = np.concatenate([rows @ weights[mask].ravel().astype(float) for rows in np.array_split(matrix, 32)])
    return float(np.linalg.norm(given - wanted) / np.linalg.norm(wanted))


def variants(offset: np.ndarray) -> dict[str, Callable[[Rendering], np.ndarray]]:
    """`offset` is what was taken from HOG to centre it."""

    def scaled(rendering: Rendering) -> np.ndarray:
        weights = by_gradients(rendering, rendering.non_zero)
        return weights / np.sqrt((weights * rendering.features).sum())

    return {
        "HOG": lambda rendering: (rendering.features + offset) * rendering.window[..., None],
        "WHO": by_cholesky,
        "WHO-CG": lambda rendering: by_gradients(rendering, rendering.window),
        "WHO-CG-Z": lambda rendering: by_gradients(rendering, rendering.window) * rendering.non_zero[..., None],
        "NZ-WHO": lambda rendering: by_gradients(rendering, rendering.non_zero),
        "NZ-WHO, centred and scaled": scaled,
    }


def calibration(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (windows, templates) in ordinary photos: factors and terms that put the mean at -1, and the rare at 0."""
    mean, rare = scores.mean(0), np.quantile(scores, 1 - FALSE_POSITIVES, axis=0)
    return 1 / (rare - mean), -rare / (rare - mean)
