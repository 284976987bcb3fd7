"""Candidates of one model, snapped from coarse to fine and ranked by one score, with the worst dropped on the way."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from meshpin.compute import CPU, Device
from meshpin.features.network import shipped_network
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model
from meshpin.geometry.find_symmetry import turns_of
from meshpin.refine.candidates import Candidate, Place, distinct, joined
from meshpin.refine.cues import backing, patch_scores, place_cues, pose_cues
from meshpin.refine.holding import Holding
from meshpin.refine.renderings import apparent_sizes, coverage
from meshpin.refine.snap import NARROW, WIDE, Fit, Round, snap

COARSE = Round(56, WIDE), Round(56, NARROW)
MEDIUM = Round(112, (2.0, 1.5, 1.0, 0.7)), Round(112, NARROW)
UNMOVED = (MEDIUM[1]._replace(moves=False),)  # scores a pose as it stands
FINE_SIDES = 224, 448, 896
KEPT = 5, 3  # in each place, after the coarse rounds and for the fine ones
BEHIND = 6.0  # how far its score may be below the best in its place, for a candidate to go on
HOPELESS = -8.0  # and how low, in a place that was only guessed
LEEWAY = 0.3  # how far a pose's backing may be below the best in its place
BACKING = 0.8  # what it loses from its score for each unit beyond that
HOPS = 6  # fresh starts near a place's best
HOP = np.array([0.16, 0.16, 0.08, 0.02, 0.02, 0.04, 0.3])
SURE, UNLIKELY = 4.0, -5.0  # scores past which there are none; the second, only in a place that was guessed
CLICK_REACH = 0.04  # diameters by which a click may miss its object
MISSED_CLICK = 10.0  # what a pose loses from its score if it is further off
TOGETHER = 3
STAGES = 4


@dataclass
class Contest:
    photo: Photo
    model: Model
    device: Device
    hold_focal: bool
    seed: int = 0
    holding: Holding | None = None  # pins that every candidate must keep
    candidates: list[Candidate] = field(default_factory=list)  # all that have been scored, best first

    def run(self, entrants: list[Candidate]) -> Iterator[bool]:
        """Yields whenever it can be stopped, and True after each of the `STAGES`, when `candidates` has changed."""
        places = {entrant.place for entrant in entrants}
        yield from self.enter(entrants, COARSE)
        yield True
        yield from self.enter(self._leaders(places, KEPT[0]), MEDIUM)
        yield True
        rng, scale = np.random.default_rng(self.seed), HOP * ([1] * 6 + [not self.hold_focal])
        unsure = [
            leader
            for leader in self._leaders(places, 1)
            if leader.score < SURE and (leader.score > UNLIKELY or not leader.place.guessed)
        ]
        hops = [
            replace(c, placement=c.placement.moved(scale * rng.normal(size=(1, 7))))
            for c in unsure
            for _ in range(HOPS)
        ]
        yield from self.enter(hops, (COARSE[0], *MEDIUM))
        yield True
        for side in FINE_SIDES:
            leaders = self._leaders(places, KEPT[1])
            large = [
                c for c in leaders if apparent_sizes(self.photo.camera, self.model.mesh, c.placement)[0] > 0.6 * side
            ]
            yield from self.enter(large, (Round(side, MEDIUM[0].spreads), Round(side, NARROW)))
        yield True

    def enter(self, candidates: list[Candidate], rounds: tuple[Round, ...]) -> Iterator[bool]:
        """Snap and score candidates, new ones or in place of their former selves. Of two alike, the finer stays."""
        done, at_once = [], int(2 * TOGETHER * self.device.widening)
        for first in range(0, len(candidates), at_once):
            yield False
            done += self._snap_in_batches(candidates[first : first + at_once], rounds)
        if self.holding:
            done = [candidate for candidate in done if self.holding.keeps(candidate.placement)[0]]
            candidates = candidates if done else []
        everyone = done + [candidate for candidate in self.candidates if candidate not in candidates]
        best: dict[Place, float] = {}
        for candidate in everyone:
            best[candidate.place] = max(best.get(candidate.place, -np.inf), candidate.backing)
        everyone = [replace(c, score=c.judged - BACKING * max(best[c.place] - c.backing - LEEWAY, 0)) for c in everyone]
        everyone.sort(key=lambda candidate: (-candidate.side, -candidate.score))
        self.candidates = sorted(distinct(everyone, self.model, self.photo.camera), key=lambda c: -c.score)

    def rank(self, candidates: list[Candidate], cues: np.ndarray) -> np.ndarray:
        places = np.array([place_cues(candidate.place, self.model) for candidate in candidates], np.float32)
        return shipped_network("ranker", CPU)(cues[:, None].astype(np.float32), places)[:, 0]

    def _leaders(self, places: set[Place], count: int) -> list[Candidate]:
        by_place: dict[Place, list[Candidate]] = {}
        for candidate in self.candidates:
            if candidate.place in places and (candidate.score > HOPELESS or not candidate.place.guessed):
                by_place.setdefault(candidate.place, []).append(candidate)
        return [c for ranked in by_place.values() for c in ranked[:count] if c.score > ranked[0].score - BEHIND]

    def _snap_in_batches(self, candidates: list[Candidate], rounds: tuple[Round, ...]) -> list[Candidate]:
        size = min(TOGETHER, -(-len(candidates) // 2))  # so that even two keep two cores busy
        parts = self.device.in_batches(lambda batch: self._snap(candidates[batch], rounds), len(candidates), size)
        return [candidate for part in parts for candidate in part]

    def _snap(self, candidates: list[Candidate], rounds: tuple[Round, ...]) -> list[Candidate]:
        placements, mesh, holding = joined(candidates), self.model.mesh, self.holding
        if holding:
            placements = placements.where(~holding.keeps(placements), holding.problem.nearest(placements))
        for how in rounds:
            fit = snap(self.photo, mesh, placements, how, self.device, hold_focal=self.hold_focal, holding=holding)
            placements = fit.placements
        fit = self._up_to_symmetry(fit)
        moved = [
            replace(candidate, placement=placement, side=how.side, supported=supported, covariance=covariance)
            for candidate, placement, supported, covariance in zip(
                candidates, placements.each(), fit.supported, fit.covariances, strict=True
            )
        ]
        if how.side > MEDIUM[0].side:  # a closer look would mark down every mesh that is a little off its object
            return moved
        places = [candidate.place for candidate in moved]
        patches = patch_scores(places, placements)
        scores = self.rank(moved, pose_cues(self.photo.camera, self.model, places, fit, patches))
        scores = scores - MISSED_CLICK * np.array([self._misses_click(candidate) for candidate in moved])
        backings = backing(self.photo, self.model.mesh, places, placements, patches, self.device)
        return [
            replace(c.through("snap") if how.moves else c, judged=score, backing=backed)
            for c, score, backed in zip(moved, scores.tolist(), backings.tolist(), strict=True)
        ]

    def _misses_click(self, candidate: Candidate) -> bool:
        if (click := candidate.place.click) is None:
            return False
        reach = CLICK_REACH * candidate.placement.sizes[0]
        around = Box(click.x - reach, click.y - reach, 2 * reach, 2 * reach)
        return not coverage(self.model.mesh, candidate.placement, self.photo.camera, around, 16).any()

    def _up_to_symmetry(self, fit: Fit) -> Fit:
        """A turn that changes nothing is no uncertainty."""
        axis = turns_of(self.model.mesh, self.model.symmetries).free_axis
        if axis is None:
            return fit
        turns = np.pad(fit.placements.aspects @ axis, ((0, 0), (0, 4)))
        return replace(
            fit, covariances=np.linalg.inv(np.linalg.inv(fit.covariances) + 1e6 * turns[:, None] * turns[..., None])
        )
