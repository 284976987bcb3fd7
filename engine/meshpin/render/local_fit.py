"""Where the photo bears out the lines of a model, for a person to see."""

from enum import IntEnum

import cv2
import numpy as np
from scipy.spatial import KDTree

REACH = 5  # pixels to each side of a line in which its edge is looked for
ON = 1  # pixels from an edge within which a line is on it
ALONG = 4  # pixels each way along a line that are averaged, so that only edges of its direction count
FAINTEST = 9.0  # the least step in colour, of 255, that is an edge
OUTSHONE = 0.8  # a step under this share of the strongest within reach is not the edge that was meant
NEIGHBOURS = 7  # segments that are judged together


class Fit(IntEnum):
    ON = 0  # on an edge of the photo
    OFF = 1  # an edge runs beside it
    NONE = 2  # no edge runs near: it is hidden, or like its background, or far off


def local_fit(pixels: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """A `Fit` for each of (segments, 2 ends, 2), which are short and in (height, width, RGB) `pixels`."""
    if not len(segments):
        return np.empty(0, int)
    middles, along = segments.mean(1), segments[:, 1] - segments[:, 0]
    _, near = KDTree(middles).query(middles, range(1, min(NEIGHBOURS, len(middles)) + 1))
    along = np.exp(0.5j * np.angle(((along @ [1, 1j]) ** 2)[near].sum(1)))  # a dense mesh's outline zigzags
    strip = np.arange(-ALONG, ALONG + 1, 2)[:, None] + 1j * np.arange(-REACH - 1, REACH + 2)
    places = np.multiply(along[:, None], strip[:, None], dtype=np.complex64)
    places += (middles @ [1, 1j])[:, None].astype(np.complex64)
    profiles = _sampled(pixels, places).mean(0, dtype=np.float32)
    red, green, blue = np.moveaxis(np.abs(profiles[:, 2:] - profiles[:, :-2]), -1, 0)
    steps = np.maximum(np.maximum(red, green), blue)
    agreeing = (along[near] * along[:, None].conj()).real.astype(np.float32)
    either_way = np.concatenate([steps, steps[:, ::-1]])[near + len(steps) * (agreeing < 0)]  # as the neighbour runs
    steps = (agreeing[:, None] ** 2 @ either_way)[:, 0] / near.shape[1]
    padded = np.pad(steps, ((0, 0), (1, 1)))
    peaks = steps * ((steps >= padded[:, :-2]) & (steps >= padded[:, 2:]))
    here, strongest = peaks[:, REACH - ON : REACH + ON + 1].max(1), peaks.max(1)
    fits = np.where(strongest < FAINTEST, Fit.NONE, Fit.OFF)
    fits[here >= np.maximum(FAINTEST, OUTSHONE * strongest)] = Fit.ON
    fits[((middles < 0) | (middles > np.subtract(pixels.shape[1::-1], 1))).any(1)] = Fit.NONE
    return np.eye(len(Fit))[fits[near.T]].sum(0).argmax(1)


def _sampled(pixels: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The colours at places given as x + iy. OpenCV takes neither pictures nor maps of 32,767 rows or columns."""
    height, width = pixels.shape[:2]
    x, y = places.real.clip(0, width - 1), places.imag.clip(0, height - 1)
    left, top = int(x.min()), int(y.min())
    part = pixels[top : int(y.max()) + 2, left : int(x.max()) + 2]
    maps = np.stack([x - left, y - top], -1, dtype=np.float32).reshape(-1, places.shape[-1], 2)
    chunks = [cv2.remap(part, maps[at : at + 30_000], None, cv2.INTER_LINEAR) for at in range(0, len(maps), 30_000)]
    return np.concatenate(chunks).reshape(*places.shape, 3)
