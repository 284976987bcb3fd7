"""Single-component Metropolis-Hastings over rotation and focal length (Choy et al. 2015, section 5)."""

from dataclasses import replace

import numpy as np

from meshpin.compute import Device
from meshpin.detect.box_prior import box_penalty
from meshpin.errors import MeshpinError
from meshpin.formats.photo import Photo
from meshpin.geometry import FocalSource, Mesh, Proposal
from meshpin.geometry.pose import rotation_from_vector
from meshpin.refine.scorer import NEAREST, Placements, Scorer

TURN = (8.0, 2.5)  # degrees: the spread of a proposed turn, at the first step and the last
ZOOM = (0.3, 0.1)  # the same for the logarithm of the focal length
TEMPERATURE = (0.15, 0.03)  # in units of score
FOCAL_SPREAD: dict[FocalSource, float] = {"guessed": 0.6, "estimated": 0.6, "exif": 0.05}  # of its logarithm
FOCAL_WEIGHT = 0.3
SEARCH_SHIFTS, SEARCH_SCALES = 4, 4  # for a start that may be well off


class Chains:
    """Markov chains over the poses of one model in one photo, all stepped in one batch."""

    def __init__(
        self,
        photo: Photo,
        mesh: Mesh,
        starts: list[Proposal],
        device: Device,
        rng: np.random.Generator,
        *,
        hold_focal: bool,
        search: bool = False,
    ) -> None:
        """One chain for each start. With `search`, every other one first looks further afield for its place and size."""
        self.camera, self.mesh, self.starts, self.rng = photo.camera, mesh, starts, rng
        self.hold_focal = hold_focal or photo.camera.source == "calibrated"
        self.active = np.arange(len(starts))
        self.stopped: list[Proposal] = []
        self.steps = 0
        for start in starts:
            _check(start, mesh)
        placements = Placements.of(starts, mesh, photo.camera, hold_focal=self.hold_focal)
        if search:
            wide = Scorer(photo, mesh, placements, device, shifts=SEARCH_SHIFTS, scales=SEARCH_SCALES)
            placements = placements.where(self.active % 2 == 1, wide(placements, self.active)[1])
        self.scorer = Scorer(photo, mesh, placements, device)
        self.scores, self.states = self._evaluate(placements)
        self.best_scores, self.best_states = self.scores, self.states

    def step(self, cooling: float) -> None:
        """Propose a change to one component of every active chain. `cooling` runs from 0 to 1 over a refinement."""
        turn, zoom, temperature = (first * (last / first) ** cooling for first, last in (TURN, ZOOM, TEMPERATURE))
        component = self.steps % (3 if self.hold_focal else 4)
        self.steps += 1
        noise = self.rng.standard_normal(len(self.scores))
        if component < 3:
            turns = rotation_from_vector(np.outer(np.radians(turn) * noise, np.eye(3)[component]))
            proposed = replace(self.states, aspects=turns @ self.states.aspects)
        else:
            proposed = replace(self.states, focals=self.states.focals * np.exp(zoom * noise))
        scores, proposed = self._evaluate(proposed)
        # Both moves are symmetric, so eq. 7 is a ratio of probabilities alone.
        accepted = np.log(self.rng.random(len(scores))) * temperature < scores - self.scores
        self.scores, self.states = np.where(accepted, scores, self.scores), self.states.where(accepted, proposed)
        better = self.scores > self.best_scores
        self.best_scores = np.where(better, self.scores, self.best_scores)
        self.best_states = self.best_states.where(better, self.states)

    def keep(self, count: int) -> None:
        """Stop all but the `count` chains that have done best."""
        order = np.argsort(-self.best_scores, kind="stable")
        self.stopped += [self._proposals(self.best_states, self.best_scores)[index] for index in order[count:]]
        kept = order[:count]
        self.active, self.scores, self.states = self.active[kept], self.scores[kept], self.states[kept]
        self.best_scores, self.best_states = self.best_scores[kept], self.best_states[kept]

    def current(self) -> list[Proposal]:
        return self._proposals(self.states, self.scores)

    def best(self) -> list[Proposal]:
        """The best pose of every chain, stopped ones too."""
        return self._proposals(self.best_states, self.best_scores) + self.stopped

    def _evaluate(self, placements: Placements) -> tuple[np.ndarray, Placements]:
        scores, placements = self.scorer(placements, self.active)
        boxes = placements.boxes(self.camera, self.mesh)
        for index, chain in enumerate(self.active):
            if box := self.starts[chain].box:
                scores[index] -= box_penalty(boxes[index], box)
        if not self.hold_focal:
            surprise = np.log(placements.focals / self.camera.fx) / FOCAL_SPREAD[self.camera.source]
            scores -= FOCAL_WEIGHT * surprise**2 / 2
        return scores, placements

    def _proposals(self, placements: Placements, scores: np.ndarray) -> list[Proposal]:
        return [
            replace(
                self.starts[chain],
                camera_from_model=placements.pose(index, self.camera, self.mesh),
                camera=self.camera if self.hold_focal else self.camera.with_focal(placements.focals[index]),
                score=float(scores[index]),
            )
            for index, chain in enumerate(self.active)
        ]


def _check(start: Proposal, mesh: Mesh) -> None:
    position = start.camera_from_model.apply(mesh.centre)
    if position[2] < NEAREST * mesh.diameter:
        raise MeshpinError(f"{start.model} cannot be refined: its middle is behind the camera")
    size = np.array(start.camera.size)
    if (
        np.abs(start.camera.project(position) - size / 2) > (size + start.camera.fx * mesh.diameter / position[2]) / 2
    ).any():
        raise MeshpinError(f"{start.model} cannot be refined: it is outside the photo")
