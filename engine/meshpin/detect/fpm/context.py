"""The terms that need no template: objectness, a pose's quality, and what accepted photos lead one to expect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from meshpin.compute import Array, Device, Number, elementwise, launch
from meshpin.detect.fpm import terms as term
from meshpin.detect.fpm.bank import MARKS, Bank, on_plane
from meshpin.detect.fpm.objectness import best_windows, objectness
from meshpin.detect.fpm.terms import Experience
from meshpin.detect.fpm.windows import Windows
from meshpin.geometry import Camera, UpAxis
from meshpin.geometry.box import boxes_around

OUTLINE, INSIDE, PARTS = slice(MARKS), slice(MARKS, 2 * MARKS), slice(2 * MARKS, None)  # of a pose's marks
AROUND = 1.3  # how far out from its outline a pose's surroundings are looked at
MIDDLING = 0.25  # a diameter over the photo's longer side
SIZE_SPREAD, TILT_SPREAD = 0.1, np.radians(10)  # over which one accepted pose makes others usual
UNUSUAL = 0.01  # added to the share of accepted poses that are like a pose, so that none is ruled out


@dataclass(frozen=True, eq=False)
class Context:
    """Without windows, as when the patch network cannot be had, objectness and the look are 0.

    Poses come as the rows of the bank that they borrow from, rotations, and their centres' positions in diameters.
    """

    camera: Camera
    up: UpAxis
    bank: Bank
    windows: Windows | None
    experience: Experience | None
    device: Device

    def terms(self, trained: np.ndarray, rotations: np.ndarray, positions: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """(poses, the terms of `CONTEXT`)."""
        of_view = self.of_views(trained, rotations, positions[:, 2])
        return of_view + self.of_objects(marks) + self.of_look(marks, self.bank.visible[trained])

    def marks(self, trained: np.ndarray, rotations: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """(poses, marks, 2): pixels on each pose's outline, inside it, and at its parts."""
        parts = np.broadcast_to(self.bank.parts, (len(trained), *self.bank.parts.shape))
        points = np.hstack([self.bank.marks[trained], parts], dtype=np.float32) @ rotations.astype(np.float32).mT
        (fx, _, cx), (_, fy, cy), _ = self.camera.matrix.astype(np.float32)
        return on_plane(points + positions.astype(np.float32)[:, None]) * np.array([fx, fy]) + np.array([cx, cy])

    def sizes(self, depths: np.ndarray) -> np.ndarray:
        return np.log(self.camera.fx / depths / max(self.camera.size))

    def of_views(self, trained: np.ndarray, rotations: np.ndarray, depths: np.ndarray) -> np.ndarray:
        terms, sizes = _blank(len(trained)), self.sizes(depths)
        terms[:, [term.NORM, term.FACES]], terms[:, term.SIZE] = self.bank.quality[trained], sizes - np.log(MIDDLING)
        if known := self.experience:
            off = (sizes.astype(np.float32)[:, None] - np.float32(known.sizes)) / np.float32(SIZE_SPREAD)
            cosines = (rotations @ known.axis).astype(np.float32) @ known.ups.T.astype(np.float32)
            terms[:, term.USUAL_SIZE] = _usual(-off * off / 2)
            terms[:, term.USUAL_TILT] = _usual((cosines - 1) / np.float32(TILT_SPREAD**2))
        return terms

    def of_objects(self, marks: np.ndarray) -> np.ndarray:
        terms = _blank(len(marks))
        if self.windows:
            boxes = boxes_around(marks[:, OUTLINE].clip(0, self.camera.size))
            nearest, terms[:, term.OVERLAP] = best_windows(self.windows, boxes, self.device)
            terms[:, term.OBJECTNESS] = objectness(self.windows)[nearest]
        return terms

    def of_look(self, marks: np.ndarray, visible: np.ndarray | None) -> np.ndarray:
        """Without `visible`, the marks hold no parts."""
        terms = _blank(len(marks))
        if not (self.windows and self.experience):
            return terms
        shown = np.zeros((len(marks), 0), bool) if visible is None else visible
        means, grid = np.empty((len(marks), 3), np.float32), self.windows.in_grid(marks).astype(np.float32)
        launch(_likeness, (1, 1, len(marks)), self._maps, grid, np.ascontiguousarray(shown), means)
        terms[:, term.GROUPS["look"]] = means
        return terms

    @cached_property
    def _maps(self) -> np.ndarray:
        """(1 + parts, rows, columns): the chance that a patch shows the model; and, so far as it does, each part."""
        assert self.windows and self.experience
        look = self.experience.look.astype(np.float32)
        maps = np.moveaxis(self.windows.features.astype(np.float32) @ look[:-1] + look[-1], -1, 0)
        chances = expit(maps[0])
        return np.ascontiguousarray(np.concatenate([chances[None], chances * maps[1:]]))


def _blank(count: int) -> np.ndarray:
    return np.zeros((count, -term.OBJECTNESS))


def _usual(exponents: np.ndarray) -> np.ndarray:
    return np.log(np.exp(np.maximum(exponents, -30)).mean(1) + UNUSUAL) - np.log(0.1)


@elementwise
def _likeness(_: int, __: int, pose: int, maps: Array, grid: Array, visible: Array, out: Array) -> None:
    """The means of the maps inside a pose's outline, round it, and at its visible parts. It runs on the host."""
    x = y = inside = around = parts = seen = np.float32(0)
    for mark in range(MARKS):
        x, y = x + grid[pose, mark, 0] / MARKS, y + grid[pose, mark, 1] / MARKS
    for mark in range(MARKS):
        inside += _read(maps, 0, grid[pose, MARKS + mark, 0], grid[pose, MARKS + mark, 1])
        around += _read(maps, 0, x + AROUND * (grid[pose, mark, 0] - x), y + AROUND * (grid[pose, mark, 1] - y))
    for part in range(visible.shape[1]):
        if visible[pose, part]:
            parts += _read(maps, 1 + part, grid[pose, 2 * MARKS + part, 0], grid[pose, 2 * MARKS + part, 1])
            seen += 1
    out[pose, 0], out[pose, 1], out[pose, 2] = (
        inside / MARKS,
        around / MARKS,
        parts / (seen if seen > 0 else np.float32(1)),
    )


@elementwise
def _read(maps: Array, index: int, x: Number, y: Number) -> Number:
    """Between the four nearest patches, with the border repeated outwards."""
    x, y = min(max(x, 0), maps.shape[2] - 1), min(max(y, 0), maps.shape[1] - 1)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, maps.shape[2] - 1), min(top + 1, maps.shape[1] - 1)
    above = maps[index, top, left] + (x - left) * (maps[index, top, right] - maps[index, top, left])
    below = maps[index, bottom, left] + (x - left) * (maps[index, bottom, right] - maps[index, bottom, left])
    return above + (y - top) * (below - above)
