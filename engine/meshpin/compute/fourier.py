"""Two-dimensional Fourier transforms of many small arrays at once.

Templates and tiles are a few dozen cells across, much of it padding on the way in and cut off on the way out. At that
size two matrix products, which skip both, take a fraction of an FFT library's time, and suit a GPU as well.
"""

from functools import lru_cache

import numpy as np

from meshpin.compute.device import Array, Device, device_of

Size = tuple[int, int]  # rows and columns


def forward(values: Array, period: Size) -> Array:
    """Real (rows, columns, ...), padded with zeros to `period`, to complex (period[0] // 2 + 1, period[1], ...)."""
    device, (rows, columns, *rest) = device_of(values), values.shape
    down, across = _waves(device, rows, period[0], half=True), _waves(device, columns, period[1], half=False)
    half = down @ values.astype(np.complex64, order="C").reshape(rows, -1)
    return (across @ half.reshape(len(down), columns, -1)).reshape(len(down), period[1], *rest)


def inverse(spectra: Array, period: Size, size: Size) -> Array:
    """Undo `forward`, for the first `size` rows and columns only."""
    device, (frequencies, _, *rest) = device_of(spectra), spectra.shape
    across = _unwaves(device, size[1], period[1], half=False)
    down = _unwaves(device, size[0], period[0], half=True)
    half = across @ spectra.reshape(frequencies, period[1], -1)
    return (down @ half.reshape(frequencies, -1)).real.reshape(*size, *rest)


def _exponentials(samples: int, period: int, half: bool) -> np.ndarray:
    return np.exp(-2j * np.pi / period * np.outer(np.arange(period // 2 + 1 if half else period), np.arange(samples)))


@lru_cache(maxsize=512)
def _waves(device: Device, samples: int, period: int, *, half: bool) -> Array:
    return device.put(_exponentials(samples, period, half), np.complex64)


@lru_cache(maxsize=512)
def _unwaves(device: Device, samples: int, period: int, *, half: bool) -> Array:
    waves = _exponentials(samples, period, half).conj() / period
    if half:
        waves[1 : (period + 1) // 2] *= 2  # each also stands for its mirror frequency
    return device.put(waves.T, np.complex64)
