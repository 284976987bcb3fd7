"""Inference (section 3.3): one model in one photo, from every root's peaks to a ranked list of fine poses."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from meshpin.detect.box_prior import box_penalty
from meshpin.detect.fpm import placing, suppress
from meshpin.detect.fpm.bank import on_plane
from meshpin.detect.fpm.context import OUTLINE, Context
from meshpin.detect.fpm.fine import GROWTHS, fine_poses
from meshpin.detect.fpm.roots import Peaks, shortlist
from meshpin.detect.fpm.sightings import Sightings, aimed_at
from meshpin.detect.fpm.terms import CONTEXT, ROOT, Weights
from meshpin.detect.fpm.tiles import Tiles
from meshpin.detect.interface import Work
from meshpin.detect.suppress import distinct_poses
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model
from meshpin.geometry.box import boxes_around, holds
from meshpin.geometry.crop import transform

BOX_WEIGHT = 0.15  # of `box_penalty`, which is in standard deviations
# Distance is what the terms fix least: a window round a half-hidden object is too small. These ranges of sizes meet.
DEPTHS = GROWTHS[-1] ** np.array([-2.2, 0, 2.2])
BATCH, AT_ONCE = 256, 2000  # sightings: for a core, and between chances to cancel


class Effort(NamedTuple):
    """How many poses each stage takes from the one before."""

    placed: int  # roots whose parts are placed loosely
    refined: int  # of those, the ones round which every fine pose is tried
    leaders: int  # different poses that are searched again, and scored, in tiles aimed just at them


IN_A_PHOTO, IN_A_BOX = Effort(20_000, 800, 24), Effort(1500, 250, 16)


@dataclass(frozen=True, eq=False)
class Ranked:
    rotations: np.ndarray  # (poses, 3, 3): `camera_from_model`
    positions: np.ndarray  # (poses, 3): of the model's centre, in diameters
    scores: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: np.ndarray | slice | list[int]) -> "Ranked":
        return Ranked(self.rotations[chosen], self.positions[chosen], self.scores[chosen])

    def __add__(self, other: "Ranked") -> "Ranked":
        return Ranked(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def best_first(self) -> "Ranked":
        return self[np.argsort(-self.scores, kind="stable")]


class Measured(NamedTuple):
    terms: np.ndarray  # (poses, terms)
    trained: np.ndarray  # (poses,): the rows whose templates were borrowed
    marks: np.ndarray  # (poses, marks, 2), as `Context` gives them
    found: np.ndarray  # (poses, parts, 2): the pixels where the parts scored best


@dataclass(frozen=True, eq=False)
class Search:
    photo: Photo
    model: Model
    context: Context
    weights: Weights
    box: Box | None = None  # a drawn box is evidence, and a click must be on the object

    def run(self, tiles: Tiles, peaks: Peaks, count: int, effort: Effort) -> Work[Ranked]:
        """Up to `count` poses, best first. Each stage scores fewer poses more exactly."""
        more = -(-count // (3 * effort.refined))
        seen = yield from self.sightings(tiles, peaks, Effort(effort.placed * more, effort.refined * more, 0))
        found = Ranked(*seen.in_camera(tiles.crops), seen.scores).best_first()
        found = found[np.isfinite(found.scores)]
        if not len(found):
            return found
        leaders, round_them = self._leaders(found, effort.leaders)
        found = (found + round_them).best_first()
        # The rest were scored on the grid. They keep their order, behind the best that was scored exactly.
        found = replace(found, scores=found.scores - max(0, found.scores[0] - leaders.scores[0] + 1e-3))
        found = (leaders + found).best_first()
        found = found[suppress.distinct(self.model, found.rotations, found.positions, 4 * effort.refined * more)]
        return replace(found, scores=found.scores - suppress.rivalry(self.boxes(found))).best_first()[:count]

    def sightings(self, tiles: Tiles, peaks: Peaks, effort: Effort) -> Work[Sightings]:
        """Fine poses, as `finely` gives them, round the most promising peaks."""
        device, seen, parts = tiles.device, shortlist(self.context, self.weights, tiles, peaks, effort.placed), []
        for first in range(0, len(seen), at_once := max(1, int(AT_ONCE * device.widening))):
            yield f"Placing the parts of {self.model.id}"
            some = seen[first : first + at_once]
            tiles.fine(some.tiles)
            parts += device.in_batches(partial(self._loosely, tiles, some), len(some), BATCH)
        if not parts:
            return seen
        seen = Sightings.joined(parts)
        return self.finely(tiles, seen[np.argsort(-seen.scores, kind="stable")[: effort.refined]])

    def finely(self, tiles: Tiles, seen: Sightings) -> Sightings:
        """For each sighting in turn, its best fine pose of each size."""

        def work(some: slice) -> Sightings:
            return self._completed(tiles, fine_poses(self.context.bank, tiles, seen[some], self.weights.alpha))

        tiles.fine(seen.tiles)
        return Sightings.joined(tiles.device.in_batches(work, len(seen), BATCH // 4))

    def measure(self, rotations: np.ndarray, positions: np.ndarray) -> Measured:
        """Every term of eq. 1 at exactly these poses."""
        return self.measure_in(*self.aimed(rotations, positions))

    def measure_in(self, tiles: Tiles, seen: Sightings) -> Measured:
        parts, found = placing.parts_at(self.context.bank, tiles, seen)
        poses = seen.trained, *seen.in_camera(tiles.crops)
        marks, found = (
            self.context.marks(*poses),
            transform(tiles.finer.photo_from_crop(self.photo.camera)[seen.tiles], found),
        )
        return Measured(
            np.column_stack([seen.roots, parts, self.context.terms(*poses, marks)]), seen.trained, marks, found
        )

    def scored(self, rotations: np.ndarray, positions: np.ndarray) -> Ranked:
        measured = self.measure(rotations, positions)
        return Ranked(rotations, positions, self.weights(measured.terms) - self.against_box(measured.marks))

    def different(self, poses: Ranked, count: int) -> list[int]:
        """The indices of up to `count` of these, given best first, that differ by more than their distance."""
        return distinct_poses(poses.rotations, poses.positions, self.model.mesh, count, self.model.symmetries)

    def boxes(self, poses: Ranked) -> np.ndarray:
        mesh = self.model.mesh
        points = mesh.landmarks(48)
        plane = on_plane(points @ poses.rotations.mT + poses.positions[:, None])
        return boxes_around(transform(self.photo.camera.matrix, plane))

    def against_box(self, marks: np.ndarray) -> np.ndarray:
        if self.box is None:
            return np.zeros(len(marks))
        boxes = boxes_around(marks[:, OUTLINE])
        if self.box.is_click:
            return np.where(holds(boxes, self.box.centre), 0, np.inf)
        return BOX_WEIGHT * box_penalty(boxes, self.box)

    def _loosely(self, tiles: Tiles, seen: Sightings, some: slice) -> Sightings:
        seen = placing.root_peaks(self.context.bank, tiles, seen[some])
        return self._completed(tiles, placing.loose_parts(self.context.bank, tiles, seen, self.weights.alpha))

    def _completed(self, tiles: Tiles, seen: Sightings) -> Sightings:
        """From the parts' share of the score to all of it."""
        poses, weights = (seen.trained, *seen.in_camera(tiles.crops)), self.weights
        marks = self.context.marks(*poses)
        rest = self.context.terms(*poses, marks) @ weights.terms[CONTEXT] + weights.bias - self.against_box(marks)
        return replace(seen, scores=seen.scores + weights.terms[ROOT] * seen.roots + rest)

    def _leaders(self, found: Ranked, count: int) -> tuple[Ranked, Ranked]:
        """The best different poses searched again, nearer and further too: each one's best, and all that were tried."""
        found = found[self.different(found[: 40 * count], count)]
        positions = (found.positions[:, None] * DEPTHS[:, None]).reshape(-1, 3)
        tiles, seen = self.aimed(np.repeat(found.rotations, len(DEPTHS), 0), positions)
        seen = self.finely(tiles, seen)
        best = seen.best_of_each(len(DEPTHS) * len(GROWTHS))
        tried = Ranked(*seen.in_camera(tiles.crops), seen.scores)
        return self.scored(*best.in_camera(tiles.crops)).best_first(), tried[np.isfinite(tried.scores)]

    def aimed(self, rotations: np.ndarray, positions: np.ndarray) -> tuple[Tiles, Sightings]:
        """These poses, each in a tile of its own."""
        crops, seen = aimed_at(self.context.bank, rotations, positions)
        tiles = Tiles(self.photo, crops, self.context.device)
        return tiles, replace(seen, roots=placing.roots_at(self.context.bank, tiles, seen, 0)[:, 0, 0])
