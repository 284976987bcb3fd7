"""Single-component Metropolis-Hastings over rotation and focal length (Choy et al. 2015, section 5)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshpin.compute import Device
from meshpin.detect.box_prior import box_penalty
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh, Proposal
from meshpin.geometry.model import with_stage
from meshpin.geometry.placements import FOCAL_SPREAD, Placements
from meshpin.geometry.pose import rotation_from_vector
from meshpin.refine.scorer import Scorer
from meshpin.version import VERSION

TURN = (8.0, 2.5)  # degrees: the spread of a proposed turn, at the first step and at the last
ZOOM = (0.4, 0.15)  # the same for the logarithm of the focal length
TEMPERATURE = (0.1, 0.03)  # in units of score
FOCAL_WEIGHT = 0.3  # score for each unit of the prior's log probability


class Round(NamedTuple):
    """The best `share` of the candidates go on. Each runs `chains` chains from its best pose so far."""

    share: float
    chains: int
    steps: int


Schedule = tuple[Round, ...]

# A GPU steps many chains as quickly as one, so there the same search is wide and short.
FOR_A_DETECTION: dict[str, Schedule] = {
    "cpu": (Round(1, 1, 8), Round(0.5, 1, 10), Round(0.25, 2, 7), Round(0.125, 4, 5), Round(0.125, 4, 5)),
    "cuda": (Round(1, 12, 1),) * 4 + (Round(0.5, 24, 1),) * 6,
}
FOR_ONE_POSE: dict[str, Schedule] = {
    "cpu": (Round(1, 2, 12),) * 2 + (Round(0.5, 4, 8),) * 6,
    "cuda": (Round(1, 32, 2),) * 8 + (Round(0.5, 64, 2),) * 8,
}


class Sampler:
    """Markov chains over the poses of one model in one photo, from several candidates, all stepped in one batch."""

    def __init__(
        self,
        photo: Photo,
        mesh: Mesh,
        candidates: list[Proposal],
        device: Device,
        *,
        seed: int,
        hold_focal: bool,
        handicaps: ArrayLike = 0,
    ) -> None:
        """`handicaps` are taken from the scores of each candidate's chains."""
        self._handicaps = np.broadcast_to(handicaps, len(candidates))
        self._camera, self._mesh, self._candidates = photo.camera, mesh, candidates
        self._hold_focal = hold_focal or photo.camera.source == "calibrated"
        self._rng = np.random.default_rng(seed)
        self._boxed = np.array([bool(candidate.box and not candidate.box.is_click) for candidate in candidates])
        self._boxes = np.array(
            [c.box if boxed else (0, 0, 1, 1) for c, boxed in zip(candidates, self._boxed, strict=True)]
        )
        placements = Placements.of(candidates, mesh, photo.camera, hold_focal=self._hold_focal)
        self._scorer = Scorer(photo, mesh, placements, device)
        self._origins = np.arange(len(candidates))  # each chain's candidate
        self._scores, self._states = self._best_scores, self._best_states = self._evaluate(placements)

    def run(self, schedule: Schedule) -> Iterator[int]:
        """Yields the count of steps taken, from 0, when the first round's chains stand at their starts."""
        taken, total = 0, sum(steps for _, _, steps in schedule)
        for share, chains, steps in schedule:
            leaders = np.argsort(-self._best_scores, kind="stable")[: int(np.ceil(share * len(self._candidates)))]
            self._origins = np.repeat(leaders, chains)
            self._scores, self._states = self._best_scores[self._origins], self._best_states[self._origins]
            if taken == 0:
                yield 0
            for _ in range(steps):
                self._step(taken, taken / total)
                taken += 1
                yield taken

    def current(self, count: int) -> list[Proposal]:
        """Where the first `count` chains are."""
        return self._proposals(self._origins[:count], self._states, self._scores)

    def best(self) -> list[Proposal]:
        """The best pose seen from each candidate."""
        return self._proposals(np.arange(len(self._candidates)), self._best_states, self._best_scores)

    def _step(self, number: int, cooling: float) -> None:
        """Propose a change to one component of each chain: a turn about one of three axes, or the focal length."""
        turn, zoom, temperature = (first * (last / first) ** cooling for first, last in (TURN, ZOOM, TEMPERATURE))
        chains = np.arange(len(self._origins))
        change = np.zeros((len(chains), 4))
        change[chains, (chains + number) % (3 if self._hold_focal else 4)] = self._rng.standard_normal(len(chains))
        aspects = rotation_from_vector(np.radians(turn) * change[:, :3]) @ self._states.aspects
        focals = self._states.focals * np.exp(zoom * change[:, 3])
        scores, proposed = self._evaluate(replace(self._states, aspects=aspects, focals=focals))
        # Both moves are symmetric, so eq. 7 is a ratio of probabilities alone.
        accepted = np.log(self._rng.random(len(chains))) * temperature < scores - self._scores
        self._scores, self._states = np.where(accepted, scores, self._scores), self._states.where(accepted, proposed)

        by_candidate = np.where(self._origins == np.arange(len(self._candidates))[:, None], self._scores, -np.inf)
        better = by_candidate.max(1) > self._best_scores
        self._best_scores = np.maximum(by_candidate.max(1), self._best_scores)
        self._best_states = self._best_states.where(better, self._states[by_candidate.argmax(1)])

    def _evaluate(self, placements: Placements) -> tuple[np.ndarray, Placements]:
        """The template's score, less what the box and the focal length's prior hold against the pose."""
        scores, placements = self._scorer(placements, self._origins)
        scores -= self._handicaps[self._origins]
        if self._boxed.any():
            penalties = box_penalty(placements.boxes(self._camera, self._mesh), self._boxes[self._origins])
            scores -= penalties * self._boxed[self._origins]
        if not self._hold_focal:
            surprise = np.log(placements.focals / self._camera.fx) / FOCAL_SPREAD[self._camera.source]
            scores -= FOCAL_WEIGHT * surprise**2 / 2
        return scores, placements

    def _proposals(self, origins: np.ndarray, placements: Placements, scores: np.ndarray) -> list[Proposal]:
        poses = placements[: len(origins)].as_poses(self._camera, self._mesh)
        return [
            replace(
                self._candidates[origin],
                camera_from_model=pose,
                camera=self._camera if self._hold_focal else self._camera.with_focal(focal),
                score=float(score),
                method=with_stage(self._candidates[origin].method, "mcmc"),
                version=VERSION,
                confidence=None,
                uncertainty=None,
            )
            for origin, pose, focal, score in zip(origins, poses, placements.focals, scores, strict=False)
        ]
