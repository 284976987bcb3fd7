"""The root's and the parts' scores (eq. 2 and 4), with borrowed templates placed for the exact pose (section 3.3)."""

from dataclasses import replace

import numpy as np

from meshpin.compute import Array, Number, elementwise, launch, to_host
from meshpin.detect.correlate import peak_offset
from meshpin.detect.fpm.bank import Bank, on_plane
from meshpin.detect.fpm.responses import REACH, between_cells, part_places, part_responses, respond
from meshpin.detect.fpm.sightings import Sightings
from meshpin.detect.fpm.tiles import Tiles
from meshpin.features.hog import CELL

DEFORMATION = 1.0  # phi: what a part loses, in standard deviations, for each square cell that it is out of place
LOOSE = 0.25  # the same while the pose is known only to the nearest trained one
CHANCE = 1.0  # about what a part scores on clutter. It is taken off, or views with many parts would always win
LOOSE_REACH = 2  # cells that a part may then move


def roots_at(bank: Bank, tiles: Tiles, sightings: Sightings, reach: int) -> np.ndarray:
    """(poses, cells, cells): the exact root's scores, up to `reach` cells from each pose's."""
    crops, seen = tiles.crops, sightings
    pixels = on_plane(seen.positions) * crops.focals[seen.tiles, None] + crops.centre
    origins = np.rint((pixels - bank.centres[seen.trained]) / CELL) - reach
    features = tiles.coarse.reshape(*tiles.coarse.shape[:2], -1)
    maps = respond(tiles.device, features, seen.tiles, bank.roots, seen.trained[:, None], origins[:, None], reach)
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
    places = part_places(bank, tiles, sightings)
    responses = part_responses(bank, tiles, sightings, places, REACH)
    maps, steps = to_host(between_cells(tiles.device, responses.maps)), np.arange(4 * REACH + 1) / 2
    across, down = np.moveaxis(DEFORMATION * (steps - (places - responses.corners)[..., None]) ** 2, 2, 0)
    scores = (maps - down[..., None] - across[..., None, :]).reshape(*maps.shape[:2], -1)
    found = responses.corners + steps[np.stack(np.divmod(scores.argmax(-1), len(steps))[::-1], -1)]
    return (scores.max(-1) - CHANCE) * bank.visible[sightings.trained], found * CELL - 0.5


def loose_parts(bank: Bank, tiles: Tiles, sightings: Sightings, alpha: np.ndarray) -> Sightings:
    """Scored by the weighted sum of the parts, each free to move as a fine pose would move it. It serves to prune."""
    device, places = tiles.device, part_places(bank, tiles, sightings)
    responses = part_responses(bank, tiles, sightings, places, LOOSE_REACH, alpha)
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


@elementwise
def _best_move(_: int, pose: int, part: int, maps: Array, places: Array, cost: Number, out: Array) -> None:
    best = np.float32(-1e9)
    for y in range(maps.shape[2]):
        for x in range(maps.shape[3]):
            dx, dy = np.float32(x) - places[pose, part, 0], np.float32(y) - places[pose, part, 1]
            best = max(best, maps[pose, part, y, x] - cost * (dx * dx + dy * dy))
    out[pose, part] = best
