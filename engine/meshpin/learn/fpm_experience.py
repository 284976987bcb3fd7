"""How a model looks and stands in accepted photos: linear discriminants of patches, and the poses' sizes and tilts."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from meshpin.detect.fpm.context import INSIDE, PARTS
from meshpin.detect.fpm.sightings import aimed_at
from meshpin.detect.fpm.terms import Experience
from meshpin.features.patches import DIMENSIONS
from meshpin.geometry import UpAxis
from meshpin.geometry.box import boxes_around, holds
from meshpin.geometry.views import up_vector
from meshpin.learn.fpm_samples import Samples

RIDGE = 0.3  # of the mean variance
LOG_ODDS = 3.0  # of the model's mean patch; the background's has as much against it
FEW_SIGHTINGS = 2.0  # of a part, at which its discriminant counts half


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over photos. Every patch has a last feature of 1, so the sums hold their own counts."""

    background: np.ndarray  # (dimensions + 1, dimensions + 1): second moments
    model: np.ndarray  # the same, of the model's patches
    parts: np.ndarray  # (parts, dimensions + 1)
    ups: np.ndarray
    sizes: np.ndarray

    def __add__(self, other: "Tally") -> "Tally":
        sums = self.background + other.background, self.model + other.model, self.parts + other.parts
        return Tally(*sums, np.vstack([self.ups, other.ups]), np.concatenate([self.sizes, other.sizes]))


def tally(samples: Samples) -> Tally:
    context, accepted = samples.context, samples.accepted
    assert context.windows
    features = np.pad(context.windows.features.astype(np.float32), ((0, 0), (0, 0), (0, 1)), constant_values=1)
    rows = aimed_at(context.bank, accepted.rotations, accepted.positions)[1].trained
    grid = context.windows.in_grid(context.marks(rows, accepted.rotations, accepted.positions))
    cells, size = np.rint(grid).astype(int), features.shape[1::-1]
    x, y = np.moveaxis(cells.clip(0, np.array(size) - 1), -1, 0)
    patches = features[y, x] * ((cells >= 0) & (cells < size)).all(-1, keepdims=True)
    parts = patches[:, PARTS] * context.bank.visible[rows, :, None]
    own = np.hstack([patches[:, INSIDE], parts]).reshape(-1, DIMENSIONS + 1)
    places = np.indices(size).T.reshape(-1, 1, 2)
    outside = ~holds(boxes_around(grid) + np.array([-1, -1, 2, 2]), places).any(1) & samples.complete
    others = features.reshape(-1, DIMENSIONS + 1)[outside]
    ups, sizes = accepted.rotations @ up_vector(context.up), context.sizes(accepted.positions[:, 2])
    return Tally((others.T @ others).astype(float), (own.T @ own).astype(float), parts.sum(0, dtype=float), ups, sizes)


def experience_of(total: Tally, up: UpAxis) -> Experience | None:
    """The model against the background, and each part against the rest of the model. None if there is no pose."""
    if not len(total.ups):
        return None
    (usual, spread), (own, own_spread) = _gaussian(total.background), _gaussian(total.model)
    counts = total.parts[:, -1:]
    leads = np.vstack([own - usual, (total.parts[:, :-1] - counts * own) / np.maximum(counts, 1)])
    covariance = (spread + own_spread) / 2
    covariance += np.eye(DIMENSIONS) * (RIDGE * covariance.trace() / DIMENSIONS + 1e-9)
    directions = solve(covariance, leads.T, assume_a="pos")
    directions /= np.maximum((directions * leads.T).sum(0), 1e-9)  # so that a lead scores 1
    directions *= np.concatenate([[2 * LOG_ODDS], (counts / (counts + FEW_SIGHTINGS)).ravel()])
    biases = -own @ directions
    biases[0] += LOG_ODDS
    return Experience(np.vstack([directions, biases]).astype(np.float32), up_vector(up), total.ups, total.sizes)


def _gaussian(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moments = moments / max(moments[-1, -1], 1)
    return moments[-1, :-1], moments[:-1, :-1] - np.outer(moments[-1, :-1], moments[-1, :-1])
