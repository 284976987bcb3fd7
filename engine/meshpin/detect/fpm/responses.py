"""What borrowed templates score at the cells round where a pose puts them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from meshpin.compute import Array, Device, Number, elementwise, launch
from meshpin.detect.fpm.bank import Bank, on_plane
from meshpin.detect.fpm.sightings import Sightings
from meshpin.detect.fpm.tiles import Tiles
from meshpin.features.components import COMPONENTS
from meshpin.features.hog import CELL

REACH = 3  # cells either way from where a part should be, in which it is looked for


@dataclass(frozen=True, eq=False)
class Responses:
    """Each part's template at the cells round where it should be."""

    maps: Array  # (poses, parts, cells, cells); zero for a hidden part
    corners: np.ndarray  # (poses, parts, 2): a place in the tile, less this, is a column and row of the map


def part_places(bank: Bank, tiles: Tiles, seen: Sightings) -> np.ndarray:
    """(poses, parts, 2): where the parts should be, in cells from the corner of the finer tile."""
    plane = on_plane(bank.parts @ seen.rotations.mT + seen.positions[:, None])
    return (plane * tiles.finer.focals[seen.tiles, None, None] + tiles.finer.size[0] / 2) / CELL


def part_responses(
    bank: Bank, tiles: Tiles, seen: Sightings, places: np.ndarray, reach: int, wanted: ArrayLike = 1
) -> Responses:
    """Of the visible parts for which `wanted` is not 0."""
    anchors, parts = bank.anchors[seen.trained], len(bank.parts)
    origins = np.rint(places - anchors) - reach
    rows = np.where(bank.visible[seen.trained] * wanted, seen.trained[:, None] * parts + np.arange(parts), -1)
    maps = respond(tiles.device, tiles.fine(seen.tiles), seen.tiles, bank.templates, rows, origins, reach)
    return Responses(maps, origins + anchors)


def respond(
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


def between_cells(device: Device, maps: Array) -> Array:
    """The maps at every half cell."""
    finer = _interpolation(device)
    return (maps.reshape(-1, len(finer)) @ finer).reshape(*maps.shape[:2], 4 * REACH + 1, -1)


@cache
def _interpolation(device: Device) -> Array:
    cells = np.arange(2 * REACH + 1)
    along = CubicSpline(cells, np.eye(len(cells)), bc_type="natural")(np.arange(4 * REACH + 1) / 2)
    return device.put(np.kron(along, along).T)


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
