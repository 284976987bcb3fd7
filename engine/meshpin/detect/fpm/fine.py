"""The poses between the trained ones, all scored from one set of the parts' responses (section 3.3)."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from meshpin.compute import Array, Number, elementwise, launch, to_host
from meshpin.detect.fpm.bank import STEP, Bank, on_plane
from meshpin.detect.fpm.placing import CHANCE, DEFORMATION
from meshpin.detect.fpm.responses import REACH, between_cells, part_places, part_responses
from meshpin.detect.fpm.sightings import Sightings
from meshpin.detect.fpm.tiles import Tiles
from meshpin.features.hog import CELL
from meshpin.geometry.pose import rotation_from_vector

SPREAD = 3  # half cells: the furthest that a part is moved at a cost
# The fine poses round each trained one. Those of neighbours meet.
TURNS = np.radians(STEP / 3) * np.array(sorted(product((-1, 0, 1), repeat=3), key=lambda turn: np.abs(turn).sum()))
GROWTHS = 1.02 ** np.arange(-5, 6)
SHIFTS = 3  # across, in halves of a part's cell
BORROWING = 0.001  # what the furthest of them lose, so that they are in order when the parts say nothing


def fine_poses(bank: Bank, tiles: Tiles, sightings: Sightings, alpha: np.ndarray) -> Sightings:
    """Try every fine pose round each sighting. Keep the best of each size, scored by the weighted sum of the parts."""
    device, count, seen = tiles.device, len(sightings), sightings
    responses = part_responses(bank, tiles, seen, part_places(bank, tiles, seen), REACH, alpha)
    weights = bank.visible[seen.trained] * alpha
    maps, on_device = between_cells(device, responses.maps), device.put(weights)
    for _ in range(2):  # each pass turns the maps over
        maps, before = device.xp.empty(maps.shape, np.float32), maps
        launch(_spread_row, maps.shape[:3], on_device, before, np.float32(DEFORMATION / 4), maps)

    turns, focals = rotation_from_vector(TURNS), tiles.finer.focals[seen.tiles] / CELL
    middles = on_plane(seen.positions) * focals[:, None] + tiles.finer.size[0] / CELL / 2
    arguments = (
        device.put(turns),
        device.put(GROWTHS),
        device.put(bank.parts @ seen.rotations.mT),
        device.put(np.column_stack([seen.positions, 2 * focals])),
        device.put(2 * (middles[:, None] - responses.corners)),
        on_device,
        maps,
    )
    totals = device.xp.zeros((count, len(GROWTHS), len(turns), SHIFTS, SHIFTS), np.float32)
    launch(_add_parts, (count, len(turns), len(GROWTHS)), *arguments, totals)
    totals = (totals - device.put(_borrowing())).reshape(count * len(GROWTHS), -1)
    turn, y, x = np.unravel_index(to_host(totals.argmax(1)), (len(turns), SHIFTS, SHIFTS))

    each = np.repeat(np.arange(count), len(GROWTHS))
    plane = on_plane(seen.positions)[each] + (np.column_stack([x, y]) - SHIFTS // 2) / (2 * focals[each, None])
    depths = seen.positions[each, 2] / np.tile(GROWTHS, count)
    positions = np.column_stack([plane, np.ones(len(each))]) * depths[:, None]
    scores = to_host(totals.max(1)).reshape(count, -1) - CHANCE * weights.sum(1, keepdims=True)
    return replace(seen[each], rotations=turns[turn] @ seen.rotations[each], positions=positions, scores=scores.ravel())


@cache
def _borrowing() -> np.ndarray:
    steps = np.linspace(-1, 1, SHIFTS) ** 2
    turns, growths = (TURNS**2).sum(1) / TURNS.max() ** 2, np.linspace(-1, 1, len(GROWTHS)) ** 2
    return BORROWING / 6 * np.add.outer(np.add.outer(growths, turns), np.add.outer(steps, steps))


@elementwise
def _spread_row(pose: int, part: int, row: int, weights: Array, maps: Array, cost: Number, out: Array) -> None:
    """One pass of the distance transform of Felzenszwalb et al., along a row and into a column."""
    side = maps.shape[3]
    if weights[pose, part] == 0:
        return
    for x in range(side):
        best = maps[pose, part, row, x]
        for step in range(1, SPREAD + 1):
            either = max(
                maps[pose, part, row, np.uint32(max(x - step, 0))],
                maps[pose, part, row, np.uint32(min(x + step, side - 1))],
            )
            best = max(best, either - cost * np.float32(step * step))
        out[pose, part, x, row] = best


@elementwise
def _add_parts(
    pose: int,
    turn: int,
    growth: int,
    turns: Array,
    growths: Array,
    points: Array,
    positions: Array,
    middles: Array,
    weights: Array,
    maps: Array,
    out: Array,
) -> None:
    """Project each part under one fine pose, and add its spread map there to the totals of every shift."""
    depth, scale = positions[pose, 2] / growths[growth], positions[pose, 3]
    slope_x, slope_y = positions[pose, 0] / positions[pose, 2], positions[pose, 1] / positions[pose, 2]
    half, last = np.float32(SHIFTS // 2), np.float32(maps.shape[3] - SHIFTS - 1e-3)
    for part in range(weights.shape[1]):
        weight = weights[pose, part]
        if weight == 0:
            continue
        a, b, c = points[pose, part, 0], points[pose, part, 1], points[pose, part, 2]
        px = turns[turn, 0, 0] * a + turns[turn, 0, 1] * b + turns[turn, 0, 2] * c
        py = turns[turn, 1, 0] * a + turns[turn, 1, 1] * b + turns[turn, 1, 2] * c
        pz = turns[turn, 2, 0] * a + turns[turn, 2, 1] * b + turns[turn, 2, 2] * c
        zoom = scale / max(depth + pz, np.float32(0.05))
        u = min(max(middles[pose, part, 0] + (px - slope_x * pz) * zoom - half, np.float32(0)), last)
        v = min(max(middles[pose, part, 1] + (py - slope_y * pz) * zoom - half, np.float32(0)), last)
        left, top = np.uint32(u), np.uint32(v)
        right, lower = u - np.float32(left), (v - np.float32(top)) * weight
        for y in range(SHIFTS):
            for x in range(SHIFTS):
                i, j, k, m = top + np.uint32(y), top + np.uint32(y + 1), left + np.uint32(x), left + np.uint32(x + 1)
                above = maps[pose, part, i, k] + right * (maps[pose, part, i, m] - maps[pose, part, i, k])
                below = maps[pose, part, j, k] + right * (maps[pose, part, j, m] - maps[pose, part, j, k])
                out[pose, growth, turn, y, x] += weight * above + lower * (below - above)
