"""Sliding many templates over many tiles by FFT (Choy et al. 2015, section 4.5)."""

from collections.abc import Iterator
from dataclasses import dataclass

from meshpin.compute import Array, device_of, fourier

BLOCK = 64  # templates at a time, on the CPU


@dataclass(frozen=True, eq=False)
class Filters:
    """The spectra of templates, for tiles of one size."""

    tile: fourier.Size
    places: fourier.Size  # at which a template lies wholly in a tile
    blocks: list[Array]  # each (frequencies down, frequencies across, channels, templates)


def filters_of(templates: Array, tile: fourier.Size) -> Filters:
    """`templates` is (templates, rows, columns, channels)."""
    blocks = device_of(templates).in_batches(
        lambda block: fourier.forward(templates[block].transpose(1, 2, 3, 0), tile).conj(), len(templates), BLOCK
    )
    return Filters(tile, (tile[0] - templates.shape[1] + 1, tile[1] - templates.shape[2] + 1), blocks)


def correlate(tiles: Array, filters: Filters) -> Iterator[Array]:
    """Score every template at every place in (tiles, rows, columns, channels).

    Yields (places down, places across, tiles, templates) for one block of templates after another. The sum over
    channels is taken between the transforms, as one matrix product for each frequency.
    """
    device = device_of(tiles)
    spectra = device.fft.rfft2(device.xp.ascontiguousarray(tiles.transpose(1, 2, 0, 3)), axes=(1, 0))
    for block in filters.blocks:
        yield fourier.inverse(spectra @ block, filters.tile, filters.places)


def best_places(tiles: Array, filters: Filters) -> Array:
    """(3, tiles, templates): the column, row and score of each template's best match in each tile, between cells.

    The outermost places serve only to find where between cells a peak lies.
    """
    return device_of(tiles).xp.concatenate([_peaks(scores) for scores in correlate(tiles, filters)], -1)


def _peaks(scores: Array) -> Array:
    xp, (rows, columns) = device_of(scores).xp, scores.shape[:2]
    maps = scores.reshape(rows, columns, -1)
    each = xp.arange(maps.shape[2])
    y = maps[1:-1, 1:-1].max(1).argmax(0) + 1
    row = maps[y, :, each]
    x = row[:, 1:-1].argmax(1) + 1
    top = row[each, x]
    dx, gain_x = peak_offset(row[each, x - 1], top, row[each, x + 1])
    dy, gain_y = peak_offset(maps[y - 1, x, each], top, maps[y + 1, x, each])
    return xp.stack([x + dx, y + dy, top + gain_x + gain_y]).reshape(3, *scores.shape[2:])


def peak_offset(before: Array, at: Array, after: Array) -> tuple[Array, Array]:
    """Where, from -0.5 to 0.5, a parabola through three scores peaks, and how much higher it is there."""
    xp = device_of(at).xp
    slope, bend = (after - before) / 2, xp.maximum(2 * at - before - after, 1e-6)
    offset = xp.clip(slope / bend, -0.5, 0.5)
    return offset, offset * (slope - bend * offset / 2)
