"""What a pose says of the photo's colours: which are the object's, and how it is lit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.compute import Array, device_of
from meshpin.features.hues import BINS, bins_of, likeness, smoothed
from meshpin.refine.renderings import Renderings


@dataclass(frozen=True, eq=False)
class Colours:
    """For each pose. Nothing here needs the mesh's colours to be the object's: `agreement` says whether they are."""

    chances: Array  # (poses, BINS): that a pixel of this colour is the object's, not its surroundings'
    lighting: Array  # (poses, 7, RGB): the photo's colour from coverage, normal and the mesh's colour
    separation: Array  # (poses,) from 0 to 1: how unlike the colours inside the outline are to those outside
    agreement: Array  # (poses,) from 0 to 1: how like they are to the mesh's own
    spill: Array  # (poses,): how like the mesh's own those outside are
    shading: Array  # (poses,) from 0 to 1: the share of their variance that `lighting` explains

    @classmethod
    def of(cls, seen: Renderings) -> Self:
        device, count = device_of(seen.colours), len(seen.colours)
        xp, coverage = device.xp, seen.sparse[..., 0]
        inside, outside = (_shares(part * seen.within) for part in (coverage * coverage, 1 - coverage))
        bins = bins_of(seen.colours).ravel()
        ours, theirs = (smoothed(xp.bincount(bins, part.ravel(), count * BINS)) for part in (inside, outside))
        chances = (ours + 1e-4) / (ours + theirs + 2e-4)
        sampled = chances.ravel()[bins].reshape(count, -1)

        weights = _shares(inside * sampled * sampled)[..., None]  # what hides the object seldom has its colours
        terms = seen.sparse[..., :7]
        weighted = (terms * weights).transpose(0, 2, 1)
        lighting = xp.linalg.solve(weighted @ terms + device.put(2e-3 * np.eye(7)), weighted @ seen.colours)
        left = (weights * (seen.colours - terms @ lighting) ** 2).sum((1, 2))
        whole = (weights * (seen.colours - weights.transpose(0, 2, 1) @ seen.colours) ** 2).sum((1, 2))

        own = seen.sparse[..., 4:7] + (1 - coverage)[..., None] * (inside[:, None] @ seen.sparse[..., 4:7])
        alike = likeness(seen.colours, own) * seen.painted
        separation = ((inside - outside) * sampled).sum(1)
        shading = xp.clip(1 - left / (whole + 1e-4), 0, 1)
        return cls(chances, lighting, separation, (inside * alike).sum(1), (outside * alike).sum(1), shading)

    def chance_of(self, colours: Array) -> Array:
        """(poses, samples, RGB) to (poses, samples)."""
        return self.chances.ravel()[bins_of(colours)]


def _shares(weights: Array) -> Array:
    return weights / (weights.sum(1, keepdims=True) + 1e-6)
