"""How far two labellings of one photo are from each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from meshpin.evaluate.errors import CORRECT, mspd, mssd, rotation_error
from meshpin.evaluate.tables import Truth, boxes_of
from meshpin.geometry import Model
from meshpin.geometry.box import overlap
from meshpin.geometry.refit import refit

SAME_OBJECT = 0.3  # the least overlap of two labels' boxes
FAR = 1e9  # pixels


@dataclass(frozen=True)
class Difference:
    """Each is the least over the model's symmetries."""

    pixels: float  # MSPD, each pose through its own camera
    degrees: float
    diameters: float  # MSSD, under the first's camera


def paired(model: Model, ones: Sequence[Truth], others: Sequence[Truth]) -> dict[tuple[int, int], Difference]:
    """The labels of one model that stand for the same object, by their places in the two lists."""
    overlaps = overlap(boxes_of(model.mesh, ones)[:, None], boxes_of(model.mesh, others))
    pixels = np.full(overlaps.shape, FAR)
    for row, column in np.argwhere(overlaps >= SAME_OBJECT):
        one, other = ones[row], others[column]
        pixels[row, column] = mspd(model, other.camera_from_model, one.camera_from_model, one.camera, other.camera)
    differences = {}
    for row, column in zip(*linear_sum_assignment(pixels.clip(max=FAR)), strict=True):
        if pixels[row, column] < FAR:
            one, other = ones[row], others[column]
            poses = refit(other.camera_from_model, other.camera, one.camera, model.mesh)[0], one.camera_from_model
            sizes = float(pixels[row, column]), rotation_error(model, *poses), mssd(model, *poses)
            differences[int(row), int(column)] = Difference(*sizes)
    return differences


@dataclass(frozen=True)
class Disagreement:
    """The medians are None where there is no pair."""

    pairs: int
    unpaired: int  # labels that the other side lacks, though it called the photo complete
    agreeing: float | None  # the share of the pairs that would count as correct, one against the other
    pixels: float | None
    pixels_90: float | None  # the 90th percentile
    degrees: float | None
    diameters: float | None

    @classmethod
    def of(cls, differences: Sequence[Difference | None]) -> "Disagreement":
        """None stands for a label that is unpaired."""
        found = np.array([(each.pixels, each.degrees, each.diameters) for each in differences if each])
        if not len(found):
            return cls(0, len(differences), None, None, None, None, None)
        pixels, degrees, diameters = np.median(found, 0).tolist()
        agreeing, widest = float((found[:, 2] < CORRECT).mean()), float(np.percentile(found[:, 0], 90))
        return cls(len(found), len(differences) - len(found), agreeing, pixels, widest, degrees, diameters)
