"""Whether two poses stand for one object in the photo, judged by how much of their outlines they share."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from meshpin.geometry import Proposal
from meshpin.project import Instance

SURE = 0.5  # the confidence from which a pose is taken to be right
LOOSE = 0.4  # the overlap at which two poses show one object,
TIGHT = 0.8  # but two of different models, or two that are both trusted, may well be objects that touch

Posed = Instance | Proposal
FootprintOf = Callable[[Posed], np.ndarray]


def is_sure(posed: Posed) -> bool:
    """A note, such as why it was returned, puts a pose in doubt whatever its confidence."""
    doubted = posed.viewpoint_unknown if isinstance(posed, Proposal) else bool(posed.note)
    return not doubted and posed.confidence is not None and posed.confidence >= SURE


def pairs(some: Sequence[Posed], others: Sequence[Posed], footprint_of: FootprintOf) -> dict[int, int]:
    """From indices of `some` to those of `others` that show the same object. Each has one partner at most."""
    if not (some and others):
        return {}
    hulls, other_hulls = ([_hull(footprint_of(posed)) for posed in group] for group in (some, others))
    matches = [
        (shared, i, j)
        for i, one in enumerate(some)
        for j, other in enumerate(others)
        if (shared := _overlap(hulls[i], other_hulls[j])) >= _needed(one, other)
    ]
    paired: dict[int, int] = {}
    for _, i, j in sorted(matches, key=lambda match: -match[0]):
        if i not in paired and j not in paired.values():
            paired[i] = j
    return paired


def same_object(proposal: Proposal, instances: Sequence[Instance], footprint_of: FootprintOf) -> Instance | None:
    """The instance that stands where the proposal does."""
    return next((instances[index] for index in pairs([proposal], instances, footprint_of).values()), None)


def share_inside(pixels: np.ndarray, polygons: Sequence[Sequence[Sequence[float]]]) -> float:
    """How much of a footprint lies in any of the polygons, counted on a coarse grid."""
    if len(pixels) < 3:
        return 0
    low, scale = pixels.min(0), 63 / max(float(np.ptp(pixels, axis=0).max()), 1)
    own, covered = (np.zeros((64, 64), np.uint8) for _ in range(2))
    for mask, shape in ((own, _hull(pixels)[:, 0]), *((covered, np.array(each)) for each in polygons if len(each))):
        cv2.fillPoly(mask, [np.rint((shape - low) * scale).astype(np.int32)], 1)
    return np.count_nonzero(own & covered) / np.count_nonzero(own)


def _needed(one: Posed, other: Posed) -> float:
    trusted = all(is_sure(each) or (isinstance(each, Instance) and each.is_accepted) for each in (one, other))
    rejected = any(isinstance(each, Instance) and each.state == "rejected" for each in (one, other))
    return TIGHT if trusted or rejected or one.model != other.model else LOOSE


def _hull(pixels: np.ndarray) -> np.ndarray:
    return cv2.convexHull(pixels.astype(np.float32)) if len(pixels) else pixels


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    """Intersection over union of convex polygons, counted on a coarse grid."""
    if min(len(one), len(other)) < 3 or (one.min(0) > other.max(0)).any() or (other.min(0) > one.max(0)).any():
        return 0
    corners = np.vstack([one, other])
    low, scale = corners.min(0), 63 / max(float(np.ptp(corners, axis=0).max()), 1e-6)
    masks = [np.zeros((64, 64), np.uint8) for _ in range(2)]
    for mask, hull in zip(masks, (one, other), strict=True):
        cv2.fillConvexPoly(mask, np.rint((hull - low) * scale).astype(np.int32), 1)
    return np.count_nonzero(masks[0] & masks[1]) / np.count_nonzero(masks[0] | masks[1])
