"""Objectness: a linear SVM on the deep features of selective-search windows, which a pose looks up by overlap."""

from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from meshpin.compute import Array, Device, elementwise, launch, to_host
from meshpin.detect.fpm.windows import Windows
from meshpin.features.patches import unit

CORE, SURROUND = 0.6, 1.5  # the sides of two further boxes round a window's middle, over its own


def describe_windows(windows: Windows, boxes: np.ndarray) -> np.ndarray:
    """(boxes, inputs): the mean features in each box and round it, and how those and its core's agree."""
    totals = np.pad(windows.features.astype(np.float32).cumsum(0).cumsum(1), ((1, 0), (1, 0), (0, 0)))
    middles, sides = (
        windows.in_grid(boxes[:, :2] + boxes[:, 2:] / 2) + 0.5,
        boxes[:, 2:] * windows.grid_from_photo.diagonal(),
    )
    (core, core_area), (whole, area), (wide, wide_area) = (
        _sums(totals, middles, sides * k) for k in (CORE, 1, SURROUND)
    )
    means = [core / core_area, (whole - core) / (area - core_area + 1e-3), (wide - whole) / (wide_area - area + 1e-3)]
    lengths, (core, rim, ring) = [np.linalg.norm(mean, axis=1) for mean in means], map(unit, means)
    agreements = [(a * b).sum(1) for a, b in ((core, rim), (rim, ring), (core, ring))]
    return np.column_stack([unit(whole), ring, *agreements, *lengths])


@lru_cache(maxsize=4)
def objectness(windows: Windows) -> np.ndarray:
    """(windows,): over 0 where a window more likely frames an object than not."""
    weights, bias = _shipped()
    return describe_windows(windows, windows.boxes) @ weights + bias


def best_windows(windows: Windows, boxes: np.ndarray, device: Device) -> tuple[np.ndarray, np.ndarray]:
    """For each of (boxes, 4): the index of the window that it overlaps most, and that intersection over union."""
    out = device.xp.empty((len(boxes), 2), np.float32)
    launch(_best_window, (1, 1, len(boxes)), device.put(windows.boxes.T), device.put(boxes), out)
    indices, overlaps = to_host(out).T
    return indices.astype(int), overlaps


def _sums(totals: np.ndarray, middles: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the features in boxes, from their integral image, and the boxes' areas. Patches count in part."""
    size = np.array(totals.shape[1::-1]) - 1
    low, high = np.clip(middles - sides / 2, 0, size), np.clip(middles + sides / 2, 0, size)

    def at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        column, row = np.minimum(x.astype(int), size[0] - 1), np.minimum(y.astype(int), size[1] - 1)
        right, lower = (x - column).astype(np.float32)[:, None], (y - row).astype(np.float32)[:, None]
        above, below = (totals[r, column] * (1 - right) + totals[r, column + 1] * right for r in (row, row + 1))
        return above * (1 - lower) + below * lower

    sums = at(*high.T) - at(low[:, 0], high[:, 1]) - at(high[:, 0], low[:, 1]) + at(*low.T)
    return sums, (high - low).prod(1, keepdims=True).astype(np.float32) + 1e-3


@cache
def _shipped() -> tuple[np.ndarray, float]:
    with (files("meshpin_resources") / "objectness.npz").open("rb") as file, np.load(file) as arrays:
        return arrays["weights"], float(arrays["bias"])


@elementwise
def _best_window(_: int, __: int, box: int, windows: Array, boxes: Array, out: Array) -> None:
    x, y, width, height = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
    best, nothing = np.int32(0), np.float32(0)
    for index in range(windows.shape[1]):
        across = min(x + width, windows[0, index] + windows[2, index]) - max(x, windows[0, index])
        down = min(y + height, windows[1, index] + windows[3, index]) - max(y, windows[1, index])
        shared = max(across, nothing) * max(down, nothing)
        overlap = shared / (width * height + windows[2, index] * windows[3, index] - shared)
        # The overlap above the index in one integer, since a plain maximum vectorises.
        best = max(best, np.int32(np.int32(overlap * np.float32(0x3FFF)) << 16 | index))
    out[box, 0], out[box, 1] = best & 0xFFFF, np.float32(best >> 16) / np.float32(0x3FFF)
