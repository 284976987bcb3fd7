"""The mean and autocovariance of HOG on ordinary photos (Hariharan et al. 2012; Choy et al. 2015, eq. 1 to 3)."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import scipy.fft

from meshpin.compute import CPU
from meshpin.features.hog import CELL, CHANNELS
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo

REACH = 8  # cells: the greatest offset at which two cells are taken to be correlated
TILE = 40  # cells
SCALES = (1.4, 0.9, 0.55)  # of a photo 640 pixels long
ROLLS = (-0.3, 0.0, 0.0, 0.3)  # radians, in turn: crops are mostly, but not always, level


@dataclass(frozen=True, eq=False)
class Background:
    mean: np.ndarray  # (31,)
    # [reach + dy, reach + dx, a, b] = cov(channel a at (y + dy, x + dx), channel b at (y, x))
    autocovariance: np.ndarray

    @property
    def reach(self) -> int:
        return len(self.autocovariance) // 2

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, mean=self.mean, autocovariance=self.autocovariance)
        return buffer.getvalue()


@cache
def shipped_background() -> Background:
    with (files("meshpin_resources") / "background.npz").open("rb") as file, np.load(file) as arrays:
        return Background(arrays["mean"], arrays["autocovariance"])


def estimate_background(photos: Iterable[Photo], reach: int = REACH) -> Background:
    """Sum the cross-spectra of tiles of the photos and their mirror images.

    Offsets keep their sign, and are tapered to zero past `reach` by a triangle. The sum and the taper are both
    positive semidefinite, so every covariance matrix built from the result is too.
    """
    size = TILE + reach
    cross = np.zeros((size, size // 2 + 1, CHANNELS + 1, CHANNELS + 1), np.complex128)
    for index, photo in enumerate(photos):
        tiles = np.array(list(_tiles(photo, ROLLS[index % len(ROLLS)])))
        # A last channel that is 1 inside the photo lets the mean, not yet known, be taken out afterwards.
        pyramid = pyramid_of(photo, CPU)
        inside = pyramid.inside(tiles, (TILE, TILE))
        cells = pyramid.hog(tiles, (TILE, TILE)) * inside
        spectra = scipy.fft.rfft2(np.concatenate([cells, inside], -1), (size, size), axes=(1, 2)).transpose(1, 2, 3, 0)
        cross += spectra @ spectra.conj().swapaxes(-1, -2)
    offsets = np.arange(-reach, reach + 1)
    moments = scipy.fft.irfft2(cross, (size, size), axes=(0, 1))[offsets][:, offsets]
    moments /= moments[reach, reach, -1, -1]
    mean = moments[reach, reach, :-1, -1]
    centring = np.column_stack([np.eye(CHANNELS), -mean])
    taper = 1 - np.abs(offsets) / (reach + 1)
    autocovariance = centring @ moments @ centring.T * np.outer(taper, taper)[..., None, None]
    return Background(mean.astype(np.float32), autocovariance.astype(np.float32))


def _tiles(photo: Photo, roll: float) -> Iterator[np.ndarray]:
    """Homographies `photo_from_crop` of tiles that cover the photo at each scale."""
    side, size = TILE * CELL, np.array(photo.camera.size)
    for scale in SCALES:
        stride = size.max() / 640 / scale
        counts = np.maximum(np.rint(size / (side * stride)), 1).astype(int)
        for place in np.ndindex(*counts):
            for mirror in (1, -1):
                turn = stride * np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]]) * [mirror, 1]
                corner = (np.array(place) + 0.5) / counts * size - turn @ [side / 2, side / 2]
                yield np.block([[turn, corner[:, None]], [np.array([0, 0, 1])]])
