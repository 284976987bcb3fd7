"""Whitening by matrix-free, preconditioned conjugate gradients (Choy et al. 2015, sections 4.3 and 4.4)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft

from meshpin.compute import Array, Device, device_of
from meshpin.features.background import Background
from meshpin.features.hog import CHANNELS

RIDGE = 0.15
TOLERANCE = 1e-3  # the residual's norm, over the right-hand side's
MAX_STEPS = 60


def whiten(
    cells: Array, mask: Array, background: Background, *, ridge: float = RIDGE, tolerance: float = TOLERANCE
) -> Array:
    """Solve (covariance + ridge) w = cells - mean over the cells in `mask` (eq. 5), for a batch of templates.

    `cells` is (templates, rows, columns, 31) and `mask` is (templates, rows, columns). Other cells get zero weight,
    so clutter round the object does not move the score. The covariance is never formed: it is stationary, so a
    product with it is one convolution. The circulant matrix nearest to it is the preconditioner (Chan 1988).
    """
    device = device_of(cells)
    xp = device.xp
    covariance, preconditioner = _operators(background, cells.shape[1:3], ridge, device)
    # Templates go next to channels, so that each frequency is one matrix product over the whole batch.
    keep = xp.ascontiguousarray(xp.broadcast_to(mask[..., None], cells.shape).transpose(1, 2, 0, 3), np.float32)
    residual = xp.ascontiguousarray((cells - device.put(background.mean)).transpose(1, 2, 0, 3)) * keep

    def dot(a: Array, b: Array) -> Array:
        return xp.einsum("yxtc,yxtc->t", a, b)[:, None] + np.float32(1e-30)

    enough = dot(residual, residual) * np.float32(tolerance**2) + np.float32(2e-30)
    weights = xp.zeros_like(residual)
    direction = preconditioner.apply(residual) * keep
    agreement = dot(residual, direction)
    for _ in range(MAX_STEPS):
        pushed = covariance.apply(direction) * keep
        length = agreement / dot(direction, pushed)
        weights += length * direction
        residual -= length * pushed
        if bool((dot(residual, residual) <= enough).all()):
            break
        eased = preconditioner.apply(residual) * keep
        previous, agreement = agreement, dot(residual, eased)
        direction *= agreement / previous
        direction += eased
    return xp.ascontiguousarray(weights.transpose(2, 0, 1, 3))


@dataclass(frozen=True, eq=False)
class _Convolution:
    period: tuple[int, int]
    spectrum: Array  # (period[0], period[1] // 2 + 1, 31 in, 31 out) complex64

    def apply(self, values: Array) -> Array:
        """Convolve (rows, columns, templates, 31), padded with zeros to the period."""
        fft, (rows, columns) = device_of(values).fft, values.shape[:2]
        product = fft.fft(fft.rfft(values, self.period[1], axis=1), self.period[0], axis=0) @ self.spectrum
        return fft.irfft(fft.ifft(product, axis=0, overwrite_x=True)[:rows], self.period[1], axis=1)[:, :columns]


@lru_cache(maxsize=32)
def _operators(
    background: Background, cells: tuple[int, int], ridge: float, device: Device
) -> tuple[_Convolution, _Convolution]:
    offsets = np.arange(-background.reach, background.reach + 1)

    def spectrum(period: tuple[int, int], taper: np.ndarray) -> np.ndarray:
        wrapped = np.zeros((*period, CHANNELS, CHANNELS), np.float32)
        kernel = background.autocovariance.swapaxes(2, 3) * taper[..., None, None].astype(np.float32)
        np.add.at(wrapped, np.ix_(offsets % period[0], offsets % period[1]), kernel)
        return scipy.fft.rfft2(wrapped, axes=(0, 1)) + np.float32(ridge) * np.eye(CHANNELS, dtype=np.float32)

    def fast(extra: int) -> tuple[int, int]:
        return scipy.fft.next_fast_len(cells[0] + extra, True), scipy.fft.next_fast_len(cells[1] + extra, True)

    padded, tight = fast(background.reach), fast(0)
    exact = spectrum(padded, np.outer(*(np.abs(offsets) < side for side in cells)))
    nearest = spectrum(tight, np.outer(*(np.maximum(1 - np.abs(offsets) / side, 0) for side in tight)))
    return (
        _Convolution(padded, device.put(exact, np.complex64)),
        _Convolution(tight, device.put(np.linalg.inv(nearest), np.complex64)),
    )
