"""Single-component Metropolis-Hastings over rotation, focal length and model (Choy et al. 2015, section 5)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshpin.compute import Device
from meshpin.detect.box_prior import box_penalty
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Camera, Mesh, Model, Proposal
from meshpin.geometry.model import with_stage
from meshpin.geometry.placements import Placements
from meshpin.geometry.pose import rotation_from_vector
from meshpin.refine.exemplars import Exemplars
from meshpin.refine.scorer import Scorer
from meshpin.version import VERSION

TURN = (8.0, 2.5)  # degrees: the spread of a proposed turn, at the first step and at the last
ZOOM = (0.4, 0.15)  # the same for the logarithm of the focal length
TEMPERATURE = (0.1, 0.03)  # in units of score
FOCAL_WEIGHT = 0.3  # score for each unit of the prior's log probability
EXCHANGE = 0.25  # the share of moves that try another model of the category: c in eq. 10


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


def lengthened(schedule: Schedule, exemplars: Exemplars) -> Schedule:
    """With as many further steps as go to moves between models."""
    stretch = 1 / (1 - EXCHANGE) if len(exemplars.models) > 1 else 1
    return tuple(part._replace(steps=int(np.ceil(part.steps * stretch))) for part in schedule)


def focal_penalty(placements: Placements, camera: Camera) -> np.ndarray:
    """What the prior takes from a template's score."""
    return FOCAL_WEIGHT * placements.focal_surprise(camera) ** 2 / 2


class Chains(NamedTuple):
    scores: np.ndarray
    kinds: np.ndarray  # each one's model, among the exemplars
    placements: Placements

    def at(self, chosen: np.ndarray | slice) -> "Chains":
        return Chains(self.scores[chosen], self.kinds[chosen], self.placements[chosen])

    def where(self, chosen: np.ndarray, other: "Chains") -> "Chains":
        """These, with the `chosen` ones taken from `other`."""
        scores, kinds = np.where(chosen, other.scores, self.scores), np.where(chosen, other.kinds, self.kinds)
        return Chains(scores, kinds, self.placements.where(chosen, other.placements))


class Sampler:
    """Markov chains over the poses of one mesh, or of a category's models, from several candidates, in one batch."""

    def __init__(
        self,
        photo: Photo,
        shapes: Mesh | Exemplars,
        candidates: list[Proposal],
        device: Device,
        *,
        seed: int,
        hold_focal: bool,
        handicaps: ArrayLike = 0,
    ) -> None:
        """`handicaps` are taken from the scores of each candidate's chains."""
        self._handicaps = np.broadcast_to(handicaps, len(candidates))
        self._camera, self._candidates = photo.camera, candidates
        self._exemplars = Exemplars.of([Model(shapes)]) if isinstance(shapes, Mesh) else shapes
        self._hold_focal = hold_focal or photo.camera.source == "calibrated"
        self._rng = np.random.default_rng(seed)
        self._boxed = np.array([bool(candidate.box and not candidate.box.is_click) for candidate in candidates])
        self._boxes = np.array(
            [c.box if boxed else (0, 0, 1, 1) for c, boxed in zip(candidates, self._boxed, strict=True)]
        )
        kinds = self._exemplars.kinds(candidates)
        meshes = [self._exemplars.models[kind].mesh for kind in kinds]
        placements = Placements.joined(
            [
                Placements.of([candidate], mesh, photo.camera, hold_focal=self._hold_focal)
                for candidate, mesh in zip(candidates, meshes, strict=True)
            ]
        )
        frames = np.array([Box(*box).corners for box in self._exemplars.boxes(placements, kinds, photo.camera)])
        self._scorer = Scorer(photo, meshes[0], placements, device, outlines=frames if kinds.any() else None)
        self._origins = np.arange(len(candidates))  # each chain's candidate
        self._now = self._best = self._evaluate(kinds, placements)

    def run(self, schedule: Schedule) -> Iterator[int]:
        """Yields the count of steps taken, from 0, when the first round's chains stand at their starts."""
        taken, total = 0, sum(steps for _, _, steps in schedule)
        for share, chains, steps in schedule:
            leaders = np.argsort(-self._best.scores, kind="stable")[: int(np.ceil(share * len(self._candidates)))]
            self._origins = np.repeat(leaders, chains)
            self._now = self._best.at(self._origins)
            if taken == 0:
                yield 0
            for _ in range(steps):
                self._step(taken, taken / total)
                taken += 1
                yield taken

    def current(self, count: int) -> list[Proposal]:
        """Where the first `count` chains are."""
        return self._proposals(self._origins[:count], self._now.at(slice(count)))

    def best(self) -> list[Proposal]:
        """The best pose seen from each candidate."""
        return self._proposals(np.arange(len(self._candidates)), self._best)

    def leader(self) -> Proposal:
        """The best pose seen at all."""
        chosen = np.array([self._best.scores.argmax()])
        return self._proposals(chosen, self._best.at(chosen))[0]

    def _step(self, number: int, cooling: float) -> None:
        turn, zoom, temperature = (first * (last / first) ** cooling for first, last in (TURN, ZOOM, TEMPERATURE))
        proposed = self._evaluate(*self._propose(number, turn, zoom))
        # Every move is symmetric, so eq. 7 is a ratio of probabilities alone.
        accepted = np.log(self._rng.random(len(self._origins))) * temperature < proposed.scores - self._now.scores
        self._now = self._now.where(accepted, proposed)

        by_candidate = np.where(self._origins == np.arange(len(self._candidates))[:, None], self._now.scores, -np.inf)
        self._best = self._best.where(by_candidate.max(1) > self._best.scores, self._now.at(by_candidate.argmax(1)))

    def _propose(self, number: int, turn: float, zoom: float) -> tuple[np.ndarray, Placements]:
        """Change one component of each chain: a turn about one of three axes, the focal length or the model."""
        chains, (_, kinds, now) = np.arange(len(self._origins)), self._now
        change = np.zeros((len(chains), 4))
        change[chains, (chains + number) % (3 if self._hold_focal else 4)] = self._rng.standard_normal(len(chains))
        aspects = rotation_from_vector(np.radians(turn) * change[:, :3]) @ now.aspects
        moved = replace(now, aspects=aspects, focals=now.focals * np.exp(zoom * change[:, 3]))
        if (models := len(self._exemplars.models)) == 1:
            return kinds, moved
        exchanging = self._rng.random(len(chains)) < EXCHANGE
        others = (kinds + exchanging * self._rng.integers(1, models, len(chains))) % models
        return others, moved.where(exchanging, self._exemplars.exchanged(now, kinds, others, self._camera))

    def _evaluate(self, kinds: np.ndarray, placements: Placements) -> Chains:
        """The template's score, less what the box and the focal length's prior hold against the pose."""
        groups = list(self._exemplars.groups(kinds))
        parts = [self._scorer(placements[chosen], self._origins[chosen], mesh) for mesh, chosen in groups]
        order = np.argsort(np.concatenate([chosen for _, chosen in groups]))
        scores = np.concatenate([part[0] for part in parts])[order] - self._handicaps[self._origins]
        placements = Placements.joined([part[1] for part in parts])[order]
        if self._boxed.any():
            boxes = self._exemplars.boxes(placements, kinds, self._camera)
            scores -= box_penalty(boxes, self._boxes[self._origins]) * self._boxed[self._origins]
        if not self._hold_focal:
            scores -= focal_penalty(placements, self._camera)
        return Chains(scores, kinds, placements)

    def _proposals(self, origins: np.ndarray, chains: Chains) -> list[Proposal]:
        models, proposals = self._exemplars.models, []
        for origin, score, kind, placement in zip(origins, *chains[:2], chains.placements.each(), strict=True):
            start = self._candidates[origin]
            proposals.append(
                replace(
                    start,
                    model=models[kind].id if len(models) > 1 else start.model,
                    camera_from_model=placement.as_poses(self._camera, models[kind].mesh)[0],
                    camera=self._camera if self._hold_focal else self._camera.with_focal(placement.focals[0]),
                    score=float(score),
                    method=with_stage(start.method, "mcmc"),
                    version=VERSION,
                    confidence=None,
                    uncertainty=None,
                )
            )
        return proposals
