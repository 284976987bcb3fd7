"""The root's and the parts' scores (eq. 2 and 4), with borrowed templates placed for the exact pose (section 3.3)."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from meshpin.compute import Array, Device, Number, elementwise, launch, to_host
from meshpin.detect.correlate import peak_offset
from meshpin.detect.fpm.bank import STEP, Bank, on_plane
from meshpin.detect.fpm.sightings import Sightings
from meshpin.detect.fpm.tiles import Tiles
from meshpin.features.components import COMPONENTS
from meshpin.features.hog import CELL
from meshpin.geometry.pose import rotation_from_vector

DEFORMATION = 1.0  # phi: what a part loses, in standard deviations, for each square cell that it is out of place
LOOSE = 0.25  # the same while the pose is known only to the nearest trained one
CHANCE = 1.0  # about what a part scores on clutter. It is taken off, or views with many parts would always win
REACH, LOOSE_REACH = 3, 2  # cells either way from where a part should be, in which it is looked for
SPREAD = 3  # half cells: the furthest that a part is moved at a cost
# The fine poses round each trained one. Those of neighbours meet.
TURNS = np.radians(STEP / 3) * np.array(sorted(product((-1, 0, 1), repeat=3), key=lambda turn: np.abs(turn).sum()))
GROWTHS = 1.02 ** np.arange(-5, 6)
SHIFTS = 3  # across, in halves of a part's cell
BORROWING = 0.001  # what the furthest of them lose, so that they are in order when the parts say nothing


@dataclass(frozen=True, eq=False)
class Responses:
    """Each part's template at the cells round where it should be."""

    maps: Array  # (poses, parts, cells, cells); zero for a hidden part
    corners: np.ndarray  # (poses, parts, 2): a place in the tile, less this, is a column and row of the map


def roots_at(bank: Bank, tiles: Tiles, sightings: Sightings, reach: int) -> np.ndarray:
    """(poses, cells, cells): the exact root's scores, up to `reach` cells from each pose's."""
    crops, seen = tiles.crops, sightings
    pixels = on_plane(seen.positions) * crops.focals[seen.tiles, None] + crops.centre
    origins = np.rint((pixels - bank.centres[seen.trained]) / CELL) - reach
    features = tiles.coarse.reshape(*tiles.coarse.shape[:2], -1)
    maps = _respond(tiles.device, features, seen.tiles, bank.roots, seen.trained[:, None], origins[:, None], reach)
    return to_host(maps)[:, 0]


def root_peaks(bank: Bank, tiles: Tiles, sightings: Sightings) -> Sightings:
    """Moved by up to half a cell to where their roots score best, and with those scores."""
    maps = roots_at(bank, tiles, sightings, 1)
    (dx, gain_x), (dy, gain_y) = peak_offset(*maps[:, 1].T), peak_offset(*maps[:, :, 1].T)
    cell = CELL * sightings.positions[:, 2] / tiles.crops.focals[sightings.tiles]
    positions = sightings.positions + np.column_stack([dx, dy, 0 * dx]) * cell[:, None]
    return replace(sightings, positions=positions, roots=maps[:, 1, 1] + gain_x + gain_y)


def parts_at(bank: Bank, tiles: Tiles, sightings: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """Each part's score (poses, parts), 0 if hidden; and the pixels of `tiles.finer` where it is found."""
    places = _places(bank, tiles, sightings)
    responses = _responses(bank, tiles, sightings, places, REACH)
    maps, steps = to_host(_between_cells(tiles.device, responses.maps)), np.arange(4 * REACH + 1) / 2
    across, down = np.moveaxis(DEFORMATION * (steps - (places - responses.corners)[..., None]) ** 2, 2, 0)
    scores = (maps - down[..., None] - across[..., None, :]).reshape(*maps.shape[:2], -1)
    found = responses.corners + steps[np.stack(np.divmod(scores.argmax(-1), len(steps))[::-1], -1)]
    return (scores.max(-1) - CHANCE) * bank.visible[sightings.trained], found * CELL - 0.5


def loose_parts(bank: Bank, tiles: Tiles, sightings: Sightings, alpha: np.ndarray) -> Sightings:
    """Scored by the weighted sum of the parts, each free to move as a fine pose would move it. It serves to prune."""
    device, places = tiles.device, _places(bank, tiles, sightings)
    responses = _responses(bank, tiles, sightings, places, LOOSE_REACH, alpha)
    scores = device.xp.empty(places.shape[:2], np.float32)
    launch(
        _best_move,
        (1, *scores.shape),
        responses.maps,
        device.put(places - responses.corners),
        np.float32(LOOSE),
        scores,
    )
    return replace(sightings, scores=((to_host(scores) - CHANCE) * bank.visible[sightings.trained]) @ alpha)


def fine_poses(bank: Bank, tiles: Tiles, sightings: Sightings, alpha: np.ndarray) -> Sightings:
    """Try every fine pose round each sighting. Keep the best of each size, scored by the weighted sum of the parts."""
    device, count, seen = tiles.device, len(sightings), sightings
    responses = _responses(bank, tiles, seen, _places(bank, tiles, seen), REACH, alpha)
    weights = bank.visible[seen.trained] * alpha
    maps, on_device = _between_cells(device, responses.maps), device.put(weights)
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


def _places(bank: Bank, tiles: Tiles, seen: Sightings) -> np.ndarray:
    """(poses, parts, 2): where the parts should be, in cells from the corner of the finer tile."""
    plane = on_plane(bank.parts @ seen.rotations.mT + seen.positions[:, None])
    return (plane * tiles.finer.focals[seen.tiles, None, None] + tiles.finer.size[0] / 2) / CELL


def _responses(
    bank: Bank, tiles: Tiles, seen: Sightings, places: np.ndarray, reach: int, wanted: ArrayLike = 1
) -> Responses:
    """Of the visible parts for which `wanted` is not 0."""
    anchors, parts = bank.anchors[seen.trained], len(bank.parts)
    origins = np.rint(places - anchors) - reach
    rows = np.where(bank.visible[seen.trained] * wanted, seen.trained[:, None] * parts + np.arange(parts), -1)
    maps = _respond(tiles.device, tiles.fine(seen.tiles), seen.tiles, bank.templates, rows, origins, reach)
    return Responses(maps, origins + anchors)


def _respond(
    device: Device,
    features: Array,
    tiles: np.ndarray,
    templates: Array,
    rows: np.ndarray,
    origins: np.ndarray,
    reach: int,
) -> Array:
    side = 2 * reach + 1
    maps = device.xp.zeros((*rows.shape, side, side), np.float32)
    tables = (device.put(np.clip(table, -(2**30), 2**30), np.int32) for table in (tiles, rows, origins))
    launch(_product, (*rows.shape, side * side), features, templates, *tables, maps)
    return maps


def _between_cells(device: Device, maps: Array) -> Array:
    """The maps at every half cell."""
    finer = _interpolation(device)
    return (maps.reshape(-1, len(finer)) @ finer).reshape(*maps.shape[:2], 4 * REACH + 1, -1)


@cache
def _interpolation(device: Device) -> Array:
    cells = np.arange(2 * REACH + 1)
    along = CubicSpline(cells, np.eye(len(cells)), bc_type="natural")(np.arange(4 * REACH + 1) / 2)
    return device.put(np.kron(along, along).T)


@cache
def _borrowing() -> np.ndarray:
    steps = np.linspace(-1, 1, SHIFTS) ** 2
    turns, growths = (TURNS**2).sum(1) / TURNS.max() ** 2, np.linspace(-1, 1, len(GROWTHS)) ** 2
    return BORROWING / 6 * np.add.outer(np.add.outer(growths, turns), np.add.outer(steps, steps))


@elementwise
def _product(
    pose: int,
    slot: int,
    cell: int,
    features: Array,
    templates: Array,
    tiles: Array,
    rows: Array,
    origins: Array,
    out: Array,
) -> None:
    """One template at one place. Where it leaves the tile it scores nothing."""
    down, across, side = cell // out.shape[3], cell % out.shape[3], templates.shape[1]
    x, y = origins[pose, slot, 0] + across, origins[pose, slot, 1] + down
    if rows[pose, slot] < 0 or min(x, y) < 0 or max(x, y) + side > features.shape[1]:
        return
    tile, row, first, total = (
        np.uint64(tiles[pose]),
        np.uint64(rows[pose, slot]),
        np.uint64(x * COMPONENTS),
        np.float32(0),
    )
    for line in range(0, side, 3):  # templates have a multiple of three rows
        a, b, c = np.uint64(line), np.uint64(line + 1), np.uint64(line + 2)
        top = np.uint64(y)
        for index in range(templates.shape[2]):
            here: Number = np.uint64(index)
            total += (
                templates[row, a, here] * features[tile, top + a, first + here]
                + templates[row, b, here] * features[tile, top + b, first + here]
                + templates[row, c, here] * features[tile, top + c, first + here]
            )
    out[pose, slot, down, across] = total


@elementwise
def _best_move(_: int, pose: int, part: int, maps: Array, places: Array, cost: Number, out: Array) -> None:
    best = np.float32(-1e9)
    for y in range(maps.shape[2]):
        for x in range(maps.shape[3]):
            dx, dy = np.float32(x) - places[pose, part, 0], np.float32(y) - places[pose, part, 1]
            best = max(best, maps[pose, part, y, x] - cost * (dx * dx + dy * dy))
    out[pose, part] = best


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
