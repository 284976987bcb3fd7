"""Where along each line its edge lies in the photo, as a small network judges it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from meshpin.compute import Array, Device, Number, device_of, elementwise, launch
from meshpin.features.hues import likeness
from meshpin.features.pyramid import pyramid_of
from meshpin.formats.photo import Photo
from meshpin.refine.colours import Colours
from meshpin.refine.lines import TAPS, Lines
from meshpin.refine.renderings import Renderings

REACH = 8  # pixels either way that an edge is looked for
SHIFTS = np.arange(-REACH, REACH + 1)
SAMPLES = TAPS + 2 * REACH
ROWS = 5  # of the photo's pixels beside each other along a line
TRACES = 7
MATCHES = 4


@dataclass(frozen=True, eq=False)
class Evidence:
    """The network's inputs. None says how far a shift is from the rendered edge, so it gives a likelihood."""

    traces: Array  # (lines, SAMPLES, TRACES): the photo along each line
    matches: Array  # (lines, shifts, MATCHES): the photo against the rendering, at each shift
    context: Array  # (lines, inputs): the rendering along each line, and the pose as a whole

    @classmethod
    def of(cls, photo: Photo, seen: Renderings, colours: Colours, lines: Lines, device: Device) -> Self:
        xp, (poses, count) = device.xp, lines.valid.shape
        along = lines.normals / seen.zooms[:, None, None]
        aside = along[..., ::-1] * [-1, 1]
        first = lines.pixels - along * (SAMPLES - 1) / 2 - aside * (ROWS - 1) / 2
        photo_from_strip = np.zeros((poses, count, 3, 3))
        photo_from_strip[..., :2, :], photo_from_strip[..., 2, 2] = np.stack([along, aside, first], -1), 1
        strips = pyramid_of(photo, device).crops(photo_from_strip.reshape(-1, 3, 3), (SAMPLES, ROWS))

        profiles = lines.profiles.reshape(-1, TAPS, 8)
        middle, traces = (xp.empty((poses * count, SAMPLES, n), np.float32) for n in (3, TRACES))
        launch(_trace, (1, *traces.shape[:2]), strips, middle, traces)
        own = profiles[:, : TAPS // 2, 4:7].sum(1) / (profiles[:, : TAPS // 2, :1].sum(1) + 1e-3)
        traces[..., 5] = 2 * colours.chance_of(middle.reshape(poses, -1, 3)).reshape(-1, SAMPLES) - 1
        traces[..., 6] = (2 * likeness(middle, xp.broadcast_to(own[:, None], middle.shape)) - 1) * seen.painted

        lit = (lines.profiles[..., :7].reshape(poses, -1, 7) @ colours.lighting).reshape(-1, TAPS, 3)
        drawn = xp.empty((poses * count, TAPS - 1, 11), np.float32)
        launch(_expected, (1, *drawn.shape[:2]), profiles, lit, drawn)
        matches = xp.empty((poses * count, len(SHIFTS), MATCHES), np.float32)
        launch(_match, (1, *matches.shape[:2]), middle, traces, drawn, matches)

        blur = device.put(np.log2(np.maximum(seen.zooms, 0.7)))
        whole = xp.stack([colours.separation, colours.agreement, colours.spill, colours.shading, blur], -1)
        context = [
            drawn[..., :5].reshape(poses, count, -1),
            device.put(lines.normals[..., 1:]),
            traces[..., :2].sum(1).reshape(poses, count, -1) / SAMPLES,
            xp.broadcast_to(whole[:, None], (poses, count, 5)),
        ]
        return cls(traces, matches, xp.concatenate(context, -1).reshape(poses * count, -1))

    def windows(self) -> Array:
        """(lines, shifts, inputs): the traces round each shift, and the matches there."""
        out = device_of(self.traces).xp.empty((*self.matches.shape[:2], TAPS * TRACES + MATCHES), np.float32)
        launch(_window, (1, *out.shape[:2]), self.traces.reshape(len(out), -1), self.matches, out)
        return out


@elementwise
def _soft(value: Number, knee: float) -> Number:
    """From -1 to 1, and a half at `knee`: faint edges are told apart, and strong ones do not swamp them."""
    return value / (abs(value) + np.float32(knee))


@elementwise
def _trace(_: int, line: int, at: int, strips: Array, middle: Array, out: Array) -> None:
    """The colour on the line; then the steps in colour along and across it, in brightness and in hue; and the light."""
    ahead, third = min(at + 1, SAMPLES - 1), np.float32(1 / 3)
    steps = aside = light = level = dot = energy = np.float32(0)
    for channel in range(3):
        here = there = np.float32(0)
        for row in range(ROWS):
            here, there = here + strips[line, channel, row, at], there + strips[line, channel, row, ahead]
        step, mean = (there - here) * np.float32(1 / ROWS), (there + here) * np.float32(0.5 / ROWS) + np.float32(0.03)
        for row in range(ROWS - 2):
            lower = strips[line, channel, row + 2, at] + strips[line, channel, row + 2, ahead]
            sideways = (lower - strips[line, channel, row, at] - strips[line, channel, row, ahead]) * np.float32(0.25)
            aside += sideways * sideways * third
        steps, light, level = steps + step * step, light + step, level + mean
        dot, energy = dot + step * mean, energy + mean * mean
        middle[line, at, channel] = third * (
            strips[line, channel, 1, at] + strips[line, channel, 2, at] + strips[line, channel, 3, at]
        )
    scale = np.float32(1) / (np.float32(0.5) + level * third)
    out[line, at, 0] = 2 * _soft(steps ** np.float32(0.5) * scale, 0.08)
    out[line, at, 1] = 2 * _soft(aside ** np.float32(0.5) * scale, 0.08)
    out[line, at, 2] = 2 * _soft(light * scale, 0.15)
    out[line, at, 3] = 2 * _soft((max(steps - dot * dot / energy, np.float32(0)) / energy) ** np.float32(0.5), 0.04)
    out[line, at, 4] = level * third - np.float32(0.5)


@elementwise
def _expected(_: int, line: int, tap: int, profiles: Array, lit: Array, out: Array) -> None:
    """Between two taps: coverage; the steps in normal, colour, depth and upward tilt; then in lit and own colour."""
    before, after = (line, tap), (line, tap + 1)
    both = profiles[(*before, 0)] * profiles[(*after, 0)]
    turn = paint = np.float32(0)
    for axis in range(3):
        bend = profiles[(*after, 1 + axis)] - profiles[(*before, 1 + axis)]
        tint = profiles[(*after, 4 + axis)] - profiles[(*before, 4 + axis)]
        turn, paint = turn + bend * bend, paint + tint * tint
        out[line, tap, 5 + axis] = both * both * (lit[line, tap + 1, axis] - lit[line, tap, axis])
        out[line, tap, 8 + axis] = both * both * tint
    out[line, tap, 0] = profiles[(*before, 0)] + profiles[(*after, 0)] - np.float32(1)
    out[line, tap, 1] = 2 * both * _soft(turn ** np.float32(0.5), 0.4)
    out[line, tap, 2] = 2 * both * _soft(paint ** np.float32(0.5), 0.15)
    out[line, tap, 3] = 2 * both * _soft(profiles[(*after, 7)] - profiles[(*before, 7)], 0.05)
    out[line, tap, 4] = 2 * both * _soft(profiles[(*after, 2)] - profiles[(*before, 2)], 0.4)


@elementwise
def _match(_: int, line: int, shift: int, middle: Array, traces: Array, drawn: Array, out: Array) -> None:
    """Correlations of the photo with the lit rendering, the unlit one, the coverage, and the edges' strength."""
    lit = own = region = edges = np.float32(0)
    energy = lit_energy = own_energy = np.float32(3e-4)
    for tap in range(TAPS - 1):
        at = shift + tap
        for axis in range(3):
            step = middle[line, at + 1, axis] - middle[line, at, axis]
            lit, own = lit + step * drawn[line, tap, 5 + axis], own + step * drawn[line, tap, 8 + axis]
            lit_energy += drawn[line, tap, 5 + axis] * drawn[line, tap, 5 + axis]
            own_energy += drawn[line, tap, 8 + axis] * drawn[line, tap, 8 + axis]
            energy += step * step
        region += drawn[line, tap, 0] * (traces[line, at, 5] + traces[line, at + 1, 5])
        edges += (drawn[line, tap, 1] + drawn[line, tap, 2] - np.float32(0.4)) * traces[line, at, 0]
    out[line, shift, 0] = 2 * lit / (energy * lit_energy) ** np.float32(0.5)
    out[line, shift, 1] = 2 * own / (energy * own_energy) ** np.float32(0.5)
    out[line, shift, 2], out[line, shift, 3] = region * np.float32(0.2), edges * np.float32(0.5)


@elementwise
def _window(_: int, line: int, shift: int, traces: Array, matches: Array, out: Array) -> None:
    for index in range(TAPS * TRACES):
        out[line, shift, index] = traces[line, np.uint64(shift * TRACES + index)]
    for index in range(MATCHES):
        out[line, shift, TAPS * TRACES + index] = matches[line, shift, index]
