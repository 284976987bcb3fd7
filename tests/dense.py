"""The covariance matrix that the engine never forms, for checking and timing it."""

import numpy as np


def dense_covariance(background, mask, ridge, dtype=np.float64):
    """Over the cells of a (rows, columns) mask, in row order."""
    cells, reach = np.argwhere(mask), background.reach
    offsets = cells[:, None] - cells
    dy, dx = np.moveaxis(offsets.clip(-reach, reach) + reach, -1, 0)
    blocks = background.autocovariance[dy, dx] * (np.abs(offsets) <= reach).all(-1)[..., None, None]
    matrix = blocks.transpose(0, 2, 1, 3).reshape(len(background.mean) * len(cells), -1).astype(dtype, copy=False)
    matrix[np.diag_indices_from(matrix)] += ridge
    return matrix
