"""What one photo offers FPM's SVM: its accepted poses of a model, and wrong poses that score well or are random."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from meshpin.detect.fpm.context import Context
from meshpin.detect.fpm.detector import Fpm
from meshpin.detect.fpm.fine import GROWTHS
from meshpin.detect.fpm.placing import root_peaks
from meshpin.detect.fpm.roots import BLOCK, Peaks
from meshpin.detect.fpm.search import Effort, Ranked, Search
from meshpin.detect.fpm.sightings import Sightings
from meshpin.detect.fpm.tiles import Tiles
from meshpin.detect.interface import Work
from meshpin.errors import MeshpinError
from meshpin.geometry import Box, Model
from meshpin.geometry.box import inside
from meshpin.geometry.find_symmetry import turns_of

RIGHT = 0.2  # diameters that any point of a right pose may be off
WRONG = 0.3  # and that one of a wrong pose is, even when brought to the right distance. Those between teach nothing
POSITIVES = 3  # for an accepted pose: the best poses of the search's own grid that are right
RANDOM = 120  # wrong poses on each object, and over the photo
ARRAYS = ("rotations", "positions", "rows", "terms", "right")
OVER_THE_PHOTO, ON_THE_OBJECT = Effort(1200, 150, 0), Effort(800, 150, 0)


@dataclass(frozen=True, eq=False)
class Samples:
    """They owe nothing to any other photo, so weights learned without these have not seen this one."""

    context: Context
    complete: bool  # only then are there negatives: elsewhere a pose that nobody accepted may still be right
    accepted: Ranked
    rotations: np.ndarray  # (poses, 3, 3)
    positions: np.ndarray
    rows: np.ndarray  # of the bank
    terms: np.ndarray  # (poses, terms); those of experience are 0
    right: np.ndarray  # (poses,)


def take_samples(
    fpm: Fpm, search: Search, truths: Ranked, unsure: Sequence[Box], complete: bool, seed: int
) -> Work[dict[str, np.ndarray]]:
    """The arrays of `Samples`. `search` is of the whole photo, untrained. Nothing in an `unsure` box is wrong."""
    model, bank, rng = search.model, search.context.bank, np.random.default_rng(seed)
    found: list[tuple[np.ndarray, ...]] = []

    def keep(tiles: Tiles, seen: Sightings, right: bool) -> None:
        if len(seen):
            measured = search.measure_in(tiles, seen)
            found.append((*seen.in_camera(tiles.crops), measured.trained, measured.terms, np.full(len(seen), right)))

    def keep_wrong(tiles: Tiles, seen: Sightings) -> None:
        poses = Ranked(*seen.in_camera(tiles.crops), seen.scores)
        wrong = (distances(model, poses, truths, in_depth=False) > WRONG).all(1)
        wrong &= (inside(search.boxes(poses)[:, None], np.reshape(unsure, (-1, 4))) < 0.3).all(1)
        keep(tiles, seen[np.flatnonzero(wrong)], right=False)

    def keep_some_wrong(tiles: Tiles, peaks: Peaks, best: Sightings) -> None:
        """Those that scored best, and random ones. With the first alone, to score well would seem a fault."""
        count, poses, blocks, _ = peaks.scores.shape
        tile, cells = rng.integers(count, size=RANDOM), rng.integers(BLOCK * blocks, size=(RANDOM, 2))
        random = Sightings.of_roots(
            bank, tiles.crops, tile, peaks.first[tile] + rng.integers(poses, size=RANDOM), cells
        )
        seen = Sightings.joined([best, search.finely(tiles, root_peaks(bank, tiles, random))])
        keep_wrong(tiles, seen.best_of_each(len(GROWTHS)))

    for index, box in enumerate(search.boxes(truths).tolist()):
        truth = truths[index : index + 1]
        tiles, peaks = yield from fpm.peaks(search.photo, model, Box(*box))
        seen = yield from replace(search, box=Box(*box)).sightings(tiles, peaks, ON_THE_OBJECT)
        if complete:
            keep_some_wrong(tiles, peaks, seen)
        # Wrong poses are fitted to the photo, so right ones must be too: the search's own, or else the accepted one.
        near = _right(model, tiles, seen, truth)
        if not len(near):
            tiles, exact = search.aimed(truth.rotations, truth.positions)
            near = _right(
                model,
                tiles,
                Sightings.joined([search.finely(tiles, exact), replace(exact, scores=exact.scores - np.inf)]),
                truth,
            )
        keep(tiles, near, right=True)
    if complete:
        tiles, peaks = yield from fpm.peaks(search.photo, model, None)
        keep_some_wrong(tiles, peaks, (yield from search.sightings(tiles, peaks, OVER_THE_PHOTO)))
    if not found:
        raise MeshpinError(f"nothing of {model.id} can be learned from a photo that is ignored all over")
    return dict(zip(ARRAYS, map(np.concatenate, zip(*found, strict=True)), strict=True))


def _right(model: Model, tiles: Tiles, seen: Sightings, truth: Ranked) -> Sightings:
    """The best few that are right, each with other templates."""
    near = seen[distances(model, Ranked(*seen.in_camera(tiles.crops), seen.scores), truth)[:, 0] < RIGHT]
    near = near[np.argsort(-near.scores, kind="stable")]
    return near[np.sort(np.unique(near.trained, return_index=True)[1])[:POSITIVES]]


def distances(model: Model, poses: Ranked, truths: Ranked, *, in_depth: bool = True) -> np.ndarray:
    """(poses, truths): the furthest that a point is off, in diameters, under the nearest symmetry.

    Unless `in_depth`, a pose is first moved along its line of sight by up to a quarter, towards the truth's distance.
    """
    mesh, turns = model.mesh, turns_of(model.mesh, model.symmetries)
    points = mesh.landmarks(24)
    twins, table = turns.apply(points), np.empty((len(poses), len(truths)))
    for index, (rotation, position) in enumerate(zip(truths.rotations, truths.positions, strict=True)):
        nearest = (poses.rotations.reshape(-1, 9) @ (rotation @ turns.rotations).reshape(-1, 9).T).argmax(1)
        ratios = 1 if in_depth else np.clip(position[2] / poses.positions[:, 2:], 0.8, 1.25)
        moves = (
            points @ poses.rotations.mT + (poses.positions * ratios - position)[:, None] - (twins @ rotation.T)[nearest]
        )
        table[:, index] = np.linalg.norm(moves, axis=-1).max(1)
    return table
