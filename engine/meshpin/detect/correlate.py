"""Sliding many templates over many tiles by FFT (Choy et al. 2015, section 4.5)."""

from collections.abc import Iterator

from meshpin.compute import Array, device_of

TEMPLATES, TILES = 32, 32  # in one block


def correlate(tiles: Array, templates: Array) -> Iterator[tuple[slice, slice, Array]]:
    """Score every template at every place where it lies wholly in a tile.

    `tiles` is (tiles, height, width, 31) and `templates` (templates, rows, columns, 31). Yields blocks: which tiles,
    which templates, and their scores (height - rows + 1, width - columns + 1, tiles, templates). The sum over channels
    is taken between the transforms, as one matrix product for each frequency.
    """
    device = device_of(tiles)
    fft, xp = device.fft, device.xp
    height, width = tiles.shape[1:3]
    rows, columns = height - templates.shape[1] + 1, width - templates.shape[2] + 1
    spectra = fft.rfft2(xp.ascontiguousarray(tiles.transpose(1, 2, 0, 3)), axes=(0, 1))
    for first in range(0, len(templates), TEMPLATES):
        which = slice(first, first + TEMPLATES)
        block = xp.ascontiguousarray(templates[which].transpose(1, 2, 3, 0))
        filters = fft.fft(fft.rfft(block, width, axis=1), height, axis=0).conj()
        for start in range(0, len(tiles), TILES):
            where = slice(start, start + TILES)
            down = fft.ifft(spectra[:, :, where] @ filters, axis=0, overwrite_x=True)[:rows]
            yield where, which, fft.irfft(down, width, axis=1)[:, :columns]


def peak_offset(before: Array, at: Array, after: Array) -> tuple[Array, Array]:
    """Where, from -0.5 to 0.5, a parabola through three scores peaks, and how much higher it is there."""
    xp = device_of(at).xp
    slope, bend = (after - before) / 2, xp.maximum(2 * at - before - after, 1e-6)
    offset = xp.clip(slope / bend, -0.5, 0.5)
    return offset, offset * (slope - bend * offset / 2)
