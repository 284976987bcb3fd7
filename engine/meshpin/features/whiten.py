"""Whitening by matrix-free, preconditioned conjugate gradients (Choy et al. 2015, sections 4.3 and 4.4)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from meshpin.compute import Array, Device, device_of, fourier
from meshpin.features.background import Background

RIDGE = 0.15
TOLERANCE = 1e-3  # the residual's norm, over the right-hand side's
MAX_STEPS = 60
PRECONDITIONER_PADDING = 2  # cells: with none, opposite borders touch and it takes half as many steps again


def whiten(
    cells: Array, mask: Array, background: Background, *, ridge: float = RIDGE, tolerance: float = TOLERANCE
) -> Array:
    """Solve (covariance + ridge) w = cells - mean over the cells in `mask` (eq. 5), for a batch of templates.

    `cells` is (templates, rows, columns, channels) and `mask` is (templates, rows, columns). Other cells get zero
    weight, so clutter round the object does not move the score. The covariance is never formed: it is stationary, so
    a product with it is one convolution. The preconditioner is its exact inverse on a grid that wraps round.
    """
    device = device_of(cells)
    xp = device.xp
    covariance, preconditioner = _operators(background, cells.shape[1:3], ridge, device)
    keep = xp.ascontiguousarray(xp.broadcast_to(mask[..., None], cells.shape), np.float32).reshape(len(cells), -1)
    residual = (cells - device.put(background.mean)).reshape(keep.shape) * keep

    def times(operator: _Convolution, vectors: Array) -> Array:
        product = operator.apply(vectors.reshape(cells.shape))
        product *= keep
        return product

    def dot(a: Array, b: Array) -> Array:
        return (a[:, None] @ b[..., None])[:, 0] + np.float32(1e-30)

    # A template that has converged stops there, so that it comes out the same in any batch.
    enough = dot(residual, residual) * np.float32(tolerance**2) + np.float32(2e-30)
    weights = xp.zeros_like(residual)
    direction = times(preconditioner, residual)
    agreement = dot(residual, direction)
    unfinished = xp.ones_like(enough)
    for _ in range(MAX_STEPS):
        pushed = times(covariance, direction)
        length = unfinished * agreement / dot(direction, pushed)
        weights += length * direction
        residual -= length * pushed
        unfinished = dot(residual, residual) > enough
        if not unfinished.any():
            break
        eased = times(preconditioner, residual)
        previous, agreement = agreement, dot(residual, eased)
        direction *= unfinished * agreement / previous
        direction += eased
    return weights.reshape(cells.shape)


@dataclass(frozen=True, eq=False)
class _Convolution:
    period: fourier.Size
    spectrum: Array  # (frequencies down, frequencies across, channels in, channels out) complex64

    def apply(self, values: Array) -> Array:
        """Convolve (templates, rows, columns, channels), padded with zeros to the period, into (templates, -1)."""
        # With templates next to channels, each frequency is one matrix product over the whole batch.
        spectra = fourier.forward(values.transpose(1, 2, 0, 3), self.period) @ self.spectrum
        product = fourier.inverse(spectra, self.period, values.shape[1:3]).transpose(2, 0, 1, 3)
        return device_of(values).xp.ascontiguousarray(product).reshape(len(values), -1)


@lru_cache(maxsize=48)
def _operators(
    background: Background, cells: fourier.Size, ridge: float, device: Device
) -> tuple[_Convolution, _Convolution]:
    """The covariance of a grid of cells plus the ridge, and a preconditioner for it."""
    offsets, channels = np.arange(-background.reach, background.reach + 1), len(background.mean)

    def spectrum(padding: int) -> tuple[fourier.Size, np.ndarray]:
        period = cells[0] + padding, cells[1] + padding
        wrapped = np.zeros((*period, channels, channels), np.float32)
        for y, x in np.ndindex(len(offsets), len(offsets)):
            wrapped[offsets[y] % period[0], offsets[x] % period[1]] += background.autocovariance[y, x].T
        wrapped[0, 0] += ridge * np.eye(channels)
        return period, fourier.forward(wrapped, period)

    (padded, exact), (tight, periodic) = spectrum(background.reach), spectrum(PRECONDITIONER_PADDING)
    return (
        _Convolution(padded, device.put(exact, np.complex64)),
        _Convolution(tight, device.put(np.linalg.inv(periodic), np.complex64)),
    )
