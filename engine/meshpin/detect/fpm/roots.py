"""Sliding every trained root over every tile, and picking the peaks that are worth their parts."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from meshpin.compute import Array, elementwise, launch, to_host
from meshpin.detect.fpm.bank import AREA, DISTANCES, FRAME, MARKS, Bank
from meshpin.detect.fpm.context import Context
from meshpin.detect.fpm.sightings import Sightings, nearest_distance
from meshpin.detect.fpm.sparselets import sparse_scores
from meshpin.detect.fpm.terms import CONTEXT, ROOT, Weights
from meshpin.detect.fpm.tiles import Tiles
from meshpin.detect.interface import Work
from meshpin.features.hog import CELL
from meshpin.geometry.crop import transform

BLOCK = 4  # places across a square in which each root keeps one peak
NO_PEAK = np.float32(-1e6)
PARTS_PER_ROOT = 0.25  # what a part scores for each unit of its root's score
AT_ONCE = 12  # tiles between chances to cancel


@dataclass(frozen=True, eq=False)
class Peaks:
    """These do not depend on what was learned."""

    first: np.ndarray  # (tiles,): the bank's row of each tile's first pose. A tile has the poses of one distance
    scores: np.ndarray  # (tiles, poses, blocks down, blocks across), by sparselets
    places: np.ndarray  # the same shape: a row in the block times `BLOCK`, plus a column


def scan(bank: Bank, tiles: Tiles, text: str) -> Work[Peaks]:
    device, count = tiles.device, len(bank.rotations) // len(DISTANCES)
    nearest, blocks = nearest_distance(tiles.crops.focals / bank.size), (tiles.coarse.shape[1] - FRAME + 1) // BLOCK
    shape = (len(nearest), count, blocks, blocks)
    peaks = Peaks(nearest * count, np.empty(shape, np.float32), np.empty(shape, np.uint8))

    def work(some: np.ndarray, batch: slice) -> None:
        chosen = some[batch]
        dictionary, slots, coefficients = bank.sparselets
        poses, features = bank.at_distance(nearest[chosen[0]]), tiles.coarse[device.put(chosen, np.int64)]
        scores = sparse_scores(features, FRAME, dictionary, slots[poses], coefficients[poses])
        best = device.xp.empty((len(chosen), count, blocks, blocks), np.float32)
        places = device.xp.zeros(best.shape, np.uint8)
        launch(_block_peak, (len(chosen), count, blocks * blocks), scores, places, best)
        peaks.scores[chosen], peaks.places[chosen] = to_host(best), to_host(places)

    at_once = max(1, int(AT_ONCE * device.widening * (8 / blocks) ** 2))
    for alike in (np.flatnonzero(nearest == index) for index in range(len(DISTANCES))):
        for first in range(0, len(alike), at_once):
            yield text
            some = alike[first : first + at_once]
            device.in_batches(partial(work, some), len(some), 1)
    return peaks


def shortlist(context: Context, weights: Weights, tiles: Tiles, peaks: Peaks, count: int) -> Sightings:
    """The best peaks by their roots, their views, and what the photo says of a round thing in their place."""
    bank, crops, (_, poses, blocks, _) = context.bank, tiles.crops, peaks.scores.shape
    middles = (np.indices((blocks, blocks))[::-1].reshape(2, -1).T * BLOCK + (BLOCK - 1 + FRAME) / 2) * CELL
    angles = np.linspace(0, 2 * np.pi, MARKS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * CELL * AREA**0.5 / 2
    marks = (middles[:, None] + np.vstack([circle, circle / 2])).reshape(-1, 2)
    marks = transform(crops.photo_from_crop(context.camera), marks).reshape(-1, 2 * MARKS, 2)
    places = context.of_objects(marks) + context.of_look(marks, None)

    trained = peaks.first[:, None] + np.arange(poses)
    rotations = (crops.camera_from_crop[:, None] @ bank.rotations[trained]).reshape(-1, 3, 3)
    depths = (bank.distances / bank.focals)[trained] * (crops.focals * crops.camera_from_crop[:, 2, 2])[:, None]
    views = context.of_views(trained.ravel(), rotations, depths.ravel())

    gain = max(weights.terms[ROOT] + PARTS_PER_ROOT * (bank.visible @ weights.alpha).mean(), 1e-3)
    values = peaks.scores + np.float32(views @ weights.terms[CONTEXT] / gain).reshape(-1, poses, 1, 1)
    values += np.float32(places @ weights.terms[CONTEXT] / gain).reshape(-1, 1, blocks, blocks)
    best = np.sort(np.argpartition(values.ravel(), -min(count, values.size))[-count:])
    best = best[peaks.scores.ravel()[best] > NO_PEAK]
    tile, pose, row, column = np.unravel_index(best, values.shape)
    down, across = np.divmod(peaks.places.ravel()[best], BLOCK)
    cells = np.column_stack([column * BLOCK + across, row * BLOCK + down])
    return Sightings.of_roots(bank, crops, tile, trained[tile, pose], cells)


@elementwise
def _block_peak(tile: int, pose: int, block: int, scores: Array, places: Array, out: Array) -> None:
    """A block's best score, unless that is only the flank of a peak in the next block."""
    row, column = block // out.shape[3], block % out.shape[3]
    top, left, best, place = np.uint32(row * BLOCK), np.uint32(column * BLOCK), NO_PEAK, 0
    for index in range(BLOCK * BLOCK):
        score = scores[tile, pose, top + np.uint32(index // BLOCK), left + np.uint32(index % BLOCK)]
        best, place = (score, index) if score > best else (best, place)
    y, x, last = row * BLOCK + place // BLOCK, column * BLOCK + place % BLOCK, scores.shape[2] - 1
    above, below = scores[tile, pose, max(y - 1, 0), x], scores[tile, pose, min(y + 1, last), x]
    before, after = scores[tile, pose, y, max(x - 1, 0)], scores[tile, pose, y, min(x + 1, last)]
    out[tile, pose, row, column] = best if best >= max(above, below, before, after) else NO_PEAK
    places[tile, pose, row, column] = place
