"""The 31-channel HOG of Felzenszwalb et al. 2010."""

import math

import numpy as np

from meshpin.compute import Array, Number, device_of, elementwise, launch

CELL = 6  # pixels
CHANNELS = 31  # 18 orientations with their sign, 9 without, and the energy under each of 4 normalisations
SIGNED, UNSIGNED = 18, 9
NOISE_FLOOR = 0.01  # a difference across two pixels, of 0 to 1, below which normalisation stops amplifying

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
CLIP, ENERGY_WEIGHT = np.float32(0.2), np.float32(SIGNED**-0.5)
# Pixels are whole numbers, so two channels, or the two axes, often tie exactly. The later wins only by this factor,
# which is far beyond rounding, so that every device chooses alike.
CLEARLY = np.float32(1.0003)
# The arctangent from 0 to 1 in orientation bins, as an odd polynomial good to 0.04 degrees.
ATAN = tuple(np.float32(term * UNSIGNED / math.pi) for term in (0.995354, -0.288679, 0.079331))


def hog(images: Array, cell: int = CELL) -> Array:
    """(images, channels, height, width) float32 from 0 to 1, to (images, height // cell, width // cell, 31).

    Two departures from the paper: a gradient is shared between its two nearest orientations, so that features change
    smoothly as a model turns; and normalisation has a floor, so that sensor noise on a plain wall is not an edge.
    """
    xp = device_of(images).xp
    count, _, height, width = images.shape
    rows, columns = height // cell, width // cell
    strength, bins = xp.zeros((2, count, height, width), np.float32)
    launch(_gradient, (count, height - 2, width - 2), images, strength, bins)
    histograms = xp.zeros((count, rows, columns, SIGNED + 2), np.float32)
    energy = xp.empty((count, rows, columns), np.float32)
    tent = device_of(images).put(1 - np.abs(np.arange(2 * cell) + 0.5 - cell) / cell)
    launch(_histogram, energy.shape, strength, bins, tent, histograms, energy)
    features = xp.empty((count, rows, columns, CHANNELS), np.float32)
    launch(
        _normalise, energy.shape, histograms, energy, np.float32(4 * (NOISE_FLOOR * cell * cell) ** 2 + 1e-9), features
    )
    return features


@elementwise
def _gradient(image: int, y: int, x: int, images: Array, strength: Array, bins: Array) -> None:
    """The strongest colour channel's gradient at pixel (x + 1, y + 1): its length, and its direction from 0 to 18."""
    dx = dy = best = ZERO
    for channel in range(3):
        across = images[image, channel, y + 1, x + 2] - images[image, channel, y + 1, x]
        down = images[image, channel, y + 2, x + 1] - images[image, channel, y, x + 1]
        squared = across * across + down * down
        dx, dy, best = (across, down, squared) if squared > CLEARLY * best else (dx, dy, best)
    ratio = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), np.float32(1e-12))
    angle = ratio * (ATAN[0] + ratio * ratio * (ATAN[1] + ratio * ratio * ATAN[2]))
    angle = np.float32(UNSIGNED / 2) - angle if abs(dy) > CLEARLY * abs(dx) else angle
    angle = np.float32(UNSIGNED) - angle if dx < ZERO else angle
    strength[image, y + 1, x + 1] = math.sqrt(best)
    bins[image, y + 1, x + 1] = np.float32(SIGNED) - angle if dy < ZERO else angle


@elementwise
def _histogram(
    image: int, row: int, column: int, strength: Array, bins: Array, tent: Array, out: Array, energy: Array
) -> None:
    cell = len(tent) // 2
    top, left = row * cell - cell // 2, column * cell - cell // 2
    for y in range(max(top, 0), min(top + 2 * cell, strength.shape[1])):
        for x in range(max(left, 0), min(left + 2 * cell, strength.shape[2])):
            weight = strength[image, np.uint32(y), np.uint32(x)]
            if weight > ZERO:
                weight *= tent[np.uint32(y - top)] * tent[np.uint32(x - left)]
                angle = bins[image, np.uint32(y), np.uint32(x)]
                low = np.uint32(angle)
                upper = weight * (angle - np.float32(low))
                out[image, row, column, low] += weight - upper
                out[image, row, column, low + np.uint32(1)] += upper
    out[image, row, column, 0] += out[image, row, column, SIGNED]
    out[image, row, column, 1] += out[image, row, column, SIGNED + 1]
    total = ZERO
    for direction in range(UNSIGNED):
        unsigned = out[image, row, column, direction] + out[image, row, column, direction + UNSIGNED]
        total += unsigned * unsigned
    energy[image, row, column] = total


@elementwise
def _normalise(image: int, row: int, column: int, histograms: Array, energy: Array, floor: Number, out: Array) -> None:
    above, below = max(row - 1, 0), min(row + 1, energy.shape[1] - 1)
    left, right = max(column - 1, 0), min(column + 1, energy.shape[2] - 1)
    a = _block_scale(energy, image, row, column, below, right, floor)
    b = _block_scale(energy, image, row, column, above, right, floor)
    c = _block_scale(energy, image, row, column, below, left, floor)
    d = _block_scale(energy, image, row, column, above, left, floor)
    sum_a = sum_b = sum_c = sum_d = ZERO
    for direction in range(SIGNED):
        value = histograms[image, row, column, direction]
        va, vb, vc, vd = min(value * a, CLIP), min(value * b, CLIP), min(value * c, CLIP), min(value * d, CLIP)
        out[image, row, column, direction] = HALF * (va + vb + vc + vd)
        sum_a, sum_b, sum_c, sum_d = sum_a + va, sum_b + vb, sum_c + vc, sum_d + vd
    for direction in range(UNSIGNED):
        value = histograms[image, row, column, direction] + histograms[image, row, column, direction + UNSIGNED]
        clipped = min(value * a, CLIP) + min(value * b, CLIP) + min(value * c, CLIP) + min(value * d, CLIP)
        out[image, row, column, SIGNED + direction] = HALF * clipped
    out[image, row, column, 27], out[image, row, column, 28] = ENERGY_WEIGHT * sum_a, ENERGY_WEIGHT * sum_b
    out[image, row, column, 29], out[image, row, column, 30] = ENERGY_WEIGHT * sum_c, ENERGY_WEIGHT * sum_d


@elementwise
def _block_scale(energy: Array, image: int, y: int, x: int, other_y: int, other_x: int, floor: Number) -> Number:
    block = (
        energy[image, y, x] + energy[image, y, other_x] + energy[image, other_y, x] + energy[image, other_y, other_x]
    )
    return ONE / np.float32(math.sqrt(block + floor))
