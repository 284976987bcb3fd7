"""Colours as brightness and hue: sorted into bins, and compared."""

from functools import cache

import numpy as np

from meshpin.compute import Array, Device, Number, device_of, elementwise, launch

LIGHTS, HUES = 8, 16  # bins of brightness, and of each of two axes of hue
BINS = LIGHTS * HUES * HUES
DARK = np.float32(0.12)  # added to the sum of red, green and blue, since the hue of black is noise
SAME_HUE, SAME_LIGHT = np.float32(0.13), np.float32(0.75)  # spreads; the second is of a logarithm


def likeness(first: Array, second: Array) -> Array:
    """Of two (rows, columns, RGB), from 0 to 1, allowing for light and shade."""
    xp = device_of(first).xp
    out = xp.empty(first.shape[:2], np.float32)
    launch(_likeness, (1, *out.shape), xp.ascontiguousarray(first), xp.ascontiguousarray(second), out)
    return out


def bins_of(colours: Array) -> Array:
    """(histograms, samples, RGB) to indices into that many histograms, laid end to end."""
    xp = device_of(colours).xp
    out = xp.empty(colours.shape[:2], np.int64)
    launch(_bin, (1, *out.shape), xp.ascontiguousarray(colours), out)
    return out


def smoothed(counts: Array) -> Array:
    """Histograms laid end to end, as (histograms, BINS), with each bin shared with its neighbours."""
    lights, hues = _blurs(device_of(counts))
    return (
        lights @ (counts.astype(np.float32).reshape(-1, HUES * HUES) @ hues).reshape(-1, LIGHTS, HUES * HUES)
    ).reshape(-1, BINS)


@cache
def _blurs(device: Device) -> tuple[Array, Array]:
    lights, hues = (np.eye(n) + spill * (np.eye(n, k=1) + np.eye(n, k=-1)) for n, spill in ((LIGHTS, 0.4), (HUES, 0.2)))
    return device.put(lights), device.put(np.kron(hues, hues))


@elementwise
def _hue(colours: Array, row: int, column: int) -> tuple[Number, Number, Number]:
    """Brightness, red against green, and blue against yellow."""
    red, green, blue = colours[row, column, 0], colours[row, column, 1], colours[row, column, 2]
    total = red + green + blue + DARK
    return total, (red - green) / total, (blue - np.float32(0.5) * (red + green)) / total


@elementwise
def _bin(_: int, pose: int, sample: int, colours: Array, out: Array) -> None:
    total, a, b = _hue(colours, pose, sample)
    light = min(int(np.float32(LIGHTS) * (total / np.float32(3.15)) ** np.float32(0.5)), LIGHTS - 1)
    middle, knee = np.float32(HUES / 2), np.float32(0.2)  # finer bins near grey, where most colours are
    first, second = int(middle + middle * a / (abs(a) + knee)), int(middle + middle * b / (abs(b) + knee))
    out[pose, sample] = ((pose * LIGHTS + light) * HUES + first) * HUES + second


@elementwise
def _likeness(_: int, row: int, column: int, first: Array, second: Array, out: Array) -> None:
    one, two = _hue(first, row, column), _hue(second, row, column)
    light = np.float32(2) * (one[0] - two[0]) / (one[0] + two[0]) / SAME_LIGHT
    a, b = (one[1] - two[1]) / SAME_HUE, (one[2] - two[2]) / SAME_HUE
    root = np.float32(1) / (np.float32(1) + np.float32(0.25) * (light * light + a * a + b * b))
    out[row, column] = root * root
