"""From a template's place in a crop to a box and a pose in the photo's own camera."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.detect.bank import Bank
from meshpin.features.hog import CELL
from meshpin.geometry import Camera
from meshpin.geometry.box import boxes_around
from meshpin.geometry.crop import Crops, transform
from meshpin.geometry.pose import rotation_towards


@dataclass(frozen=True, eq=False)
class Matches:
    """Templates of a bank, each at a place in a crop."""

    bank: Bank
    views: np.ndarray  # (matches,)
    indices: np.ndarray  # (matches,): of their crops, among those searched
    crops: Crops  # one for each match
    corners: np.ndarray  # (matches, 2): the crop's pixel under the template's first
    scores: np.ndarray  # (matches,)

    @classmethod
    def best(cls, bank: Bank, crops: Crops, peaks: np.ndarray, count: int) -> Self:
        """The `count` highest of `peaks`, (3, crops, views) columns, rows and scores, in no order."""
        x, y, scores = peaks.reshape(3, -1)
        kept = np.sort(np.argpartition(-scores, min(count, len(scores) - 1))[:count])
        indices, views = np.divmod(kept, peaks.shape[2])
        return cls(bank, views, indices, crops[indices], np.column_stack([x, y])[kept] * CELL, scores[kept])

    def boxes(self, camera: Camera) -> np.ndarray:
        outlines = self.bank.outlines[self.views] + self.corners[:, None]
        return boxes_around(transform(self.crops.photo_from_crop(camera), outlines))

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Rotations `camera_from_model`, and the positions of the model's centre in diameters."""
        pixels = self.bank.centres[self.views] + self.corners - self.crops.centre
        aimed = self.crops.camera_from_crop @ rotation_towards(np.column_stack([pixels, self.crops.focals]))
        distances = self.bank.spec.distance * self.crops.focals / self.bank.focals[self.views]
        return aimed @ self.bank.rotations[self.views], aimed[..., 2] * distances[:, None]
