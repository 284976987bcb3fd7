"""The places in a photo, or under a click, that are worth a closer look for a model."""

from collections.abc import Generator
from itertools import chain, zip_longest

import cv2
import numpy as np

from meshpin.compute import Device
from meshpin.detect.patch_bank import PatchBank
from meshpin.detect.patch_scan import Sightings, scan
from meshpin.detect.suppress import distinct_boxes
from meshpin.features.dino import Dino
from meshpin.features.hues import likeness
from meshpin.features.patches import Patches, window_patches
from meshpin.formats.photo import Photo
from meshpin.geometry import Box

LEVELS = (3072, 768, 192, 108)  # patches over the whole photo
LEAST_PATCH = 4.9  # pixels of the photo along a patch: any finer, and there is nothing to see
CLICK_WINDOWS = (0.125, 0.25, 0.5, 1.0)  # of the photo's longer side
CLICK_PATCHES = 256
SAME_REGION = 0.4  # the overlap of two boxes
RECOLOURED = 400  # the best sightings, which are ranked by colour too
COLOUR_SIDE = 256  # pixels along the photo, for that


def photo_levels(dino: Dino, photo: Photo, click: Box | None, device: Device) -> Generator[None, None, list[Patches]]:
    """Patches at each scale. They serve every model."""
    size, levels = np.array(photo.camera.size), []
    counts = [count for count in LEVELS if count * LEAST_PATCH**2 <= size.prod() or count <= LEVELS[-2]]
    windows = [(Box(-0.5, -0.5, *photo.camera.size), count) for count in counts]
    if click:
        windows = []
        for side in size.max() * np.array(CLICK_WINDOWS):
            reach = np.minimum(side, size) / 2
            left, top = np.clip(click.centre, reach, size - reach) - side / 2
            windows.append((Box(left, top, side, side), CLICK_PATCHES))
    for window, count in windows:
        levels.append((yield from window_patches(dino, photo, window, count, device)))
    return levels


def regions(
    photo: Photo, bank: PatchBank, levels: list[Patches], count: int, click: Box | None, *, painted: bool
) -> list[tuple[Box, float]]:
    """Up to `count` separate boxes, each with its score over the best one's.

    A mesh's colours may or may not be the object's. So the best by shape and the best by shape and colour take turns.
    """
    found = scan(bank, levels)
    if click:
        nearest = np.linalg.norm(found.pixels(bank) - click.centre, axis=-1).min(1)
        found = found[nearest < 0.12 * found.boxes[:, 2:].max(1)]
    if not len(found.scores):
        return []
    order = np.arange(len(found.scores))
    if painted:
        best = found[order[:RECOLOURED]]
        by_colour = np.argsort(-best.scores * _colour_agreement(photo, bank, best), kind="stable")
        lists = (ranked[distinct_boxes(found.boxes[ranked], count, SAME_REGION)] for ranked in (by_colour, order))
        order = np.array([index for index in chain(*zip_longest(*lists)) if index is not None])
    kept = found[order[distinct_boxes(found.boxes[order], count, SAME_REGION)]]
    return [
        (Box(*box), score / (found.scores[0] + 1e-12))
        for box, score in zip(kept.boxes.tolist(), kept.scores, strict=True)
    ]


def _colour_agreement(photo: Photo, bank: PatchBank, sightings: Sightings) -> np.ndarray:
    size = np.ceil(np.array(photo.camera.size) * COLOUR_SIDE / max(photo.camera.size)).astype(int)
    small = cv2.resize(photo.pixels, size.tolist(), interpolation=cv2.INTER_AREA) / np.float32(255)
    x, y = np.moveaxis(
        np.clip((sightings.pixels(bank) + 0.5) * size / photo.camera.size, 0, size - 1).astype(int), -1, 0
    )
    members, shares = (table[sightings.views] for table in bank.members)
    return (likeness(small[y, x], bank.colours[members]) * shares).sum(1)
