"""Where a model may be: every view of a bank, at several sizes, slid over the photo's patches."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from meshpin.compute import Array, device_of, elementwise, launch, to_host
from meshpin.detect.patch_bank import PatchBank
from meshpin.features.patches import Patches
from meshpin.geometry.crop import transform

SIZES = np.array([5, 6.3, 8, 10, 12.6])  # patches along a view's longer side
LARGENESS = 0.4  # the power of its size by which a match is favoured: small ones happen by chance
VIEWS_TOGETHER = 4
PEAKS = 80  # for each size of each level


@dataclass(frozen=True, eq=False)
class Sightings:
    """Best first."""

    views: np.ndarray
    boxes: np.ndarray  # (sightings, 4)
    scores: np.ndarray

    def __getitem__(self, chosen: np.ndarray | list[int]) -> "Sightings":
        return Sightings(self.views[chosen], self.boxes[chosen], self.scores[chosen])

    def pixels(self, bank: PatchBank) -> np.ndarray:
        """(sightings, patches, 2): where in the photo each puts the patches of `bank.members`."""
        places = bank.places[bank.members[0][self.views]]
        return (self.boxes[:, :2] + self.boxes[:, 2:] / 2)[:, None] + places * self.boxes[:, 2:].max(1)[:, None, None]


def scan(bank: PatchBank, levels: Sequence[Patches]) -> Sightings:
    parts = [part for level in levels for part in _peaks(bank, level)]
    found = Sightings(*map(np.concatenate, zip(*parts, strict=True)))
    return found[np.argsort(-found.scores, kind="stable")]


def _peaks(bank: PatchBank, level: Patches) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """A patch counts by the square of how much better it matches here than on the whole photo."""
    device, (rows, columns, _) = device_of(bank.features), level.features.shape
    xp, features = device.xp, level.features.reshape(rows * columns, -1)
    centred = xp.ascontiguousarray((features - features.mean(0)).T)

    def slide(views: slice) -> Array:
        starts = bank.starts[views.start : views.stop + 1]
        members = slice(int(starts[0]), int(starts[-1]))
        matches = (bank.features[members] @ centred).reshape(-1, rows, columns)
        xp.maximum(matches, 0, out=matches)
        matches *= matches
        offsets = device.put(np.rint(SIZES[:, None, None] * bank.places[members]), np.int64)
        sums = xp.zeros((len(starts) - 1, len(SIZES), rows, columns), np.float32)
        launch(_slide_row, sums.shape[:3], device.put(starts - starts[0], np.int64), offsets, matches, sums)
        return sums

    sums = xp.concatenate(device.in_batches(slide, len(bank.rotations), VIEWS_TOGETHER))
    parts = []
    for size, scores, views in zip(SIZES, to_host(sums.max(0)), to_host(sums.argmax(0)), strict=True):
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        y, x = np.nonzero(scores >= cv2.dilate(scores, cross))
        kept = np.argsort(-scores[y, x], kind="stable")[:PEAKS]
        y, x = y[kept], x[kept]
        sides = bank.extents[views[y, x]] * size * level.photo_from_grid[0, 0]
        centres = transform(level.photo_from_grid, np.column_stack([x, y]))
        parts.append((views[y, x], np.hstack([centres - sides / 2, sides]), scores[y, x] * size**LARGENESS))
    return parts


@elementwise
def _slide_row(view: int, size: int, y: int, starts: Array, offsets: Array, matches: Array, out: Array) -> None:
    share, (_, rows, columns) = np.float32(1 / (starts[view + 1] - starts[view])), matches.shape
    for patch in range(starts[view], starts[view + 1]):
        dx, row = offsets[size, patch, 0], y + offsets[size, patch, 1]
        if 0 <= row < rows:
            for x in range(max(0, -dx), min(columns, columns - dx)):
                out[view, size, y, np.uint64(x)] += share * matches[patch, row, np.uint64(x + dx)]
