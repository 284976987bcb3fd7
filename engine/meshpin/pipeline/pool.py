"""The candidates of one search, from the detector through refinement to the proposals that are kept."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from meshpin.compute import Device
from meshpin.detect.interface import Detector, Work
from meshpin.detect.suppress import distinct_proposals
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model, Proposal
from meshpin.geometry.box import overlap
from meshpin.pipeline.events import DetectOptions, Event, Found, Sampled, as_events
from meshpin.pipeline.mend import CHAINS_SHOWN
from meshpin.refine.contest import Contest
from meshpin.refine.mcmc import FOR_A_DETECTION, FOR_ONE_POSE, Sampler
from meshpin.refine.scorer import relocated

CANDIDATES = 8  # poses from a box, unless more are asked for
REGIONS = 8  # places in a whole photo that are looked into, unless more are asked for
POSES_PER_REGION = 2
CONFIDENT = 6.0  # a whole-photo score that clutter seldom reaches
SEPARATE = 0.2  # the overlap of two boxes below which they show two instances


@dataclass
class Pool:
    photo: Photo
    model: Model
    box: Box | None
    top: int
    candidates: list[Proposal] = field(default_factory=list)
    handicaps: list[float] = field(default_factory=list)  # already taken from their scores

    def fill(self, detector: Detector) -> Work[None]:
        if self.box and not self.box.is_click:
            self.candidates = yield from detector.propose(
                self.photo, self.model, self.box, max(self.top, CANDIDATES), drawn=True
            )
            self.handicaps = [0.0] * len(self.candidates)
            return
        for box, handicap, _ in (yield from detector.regions(self.photo, self.model, max(self.top, REGIONS), self.box)):
            for proposal in (yield from detector.propose(self.photo, self.model, box, POSES_PER_REGION, drawn=False)):
                self.candidates.append(replace(proposal, score=proposal.score - handicap))
                self.handicaps.append(handicap)

    def refine(self, device: Device, seed: int, hold_focal: bool) -> Work[None]:
        """Give every candidate a short chain, and the best ones a long one."""
        if not self.candidates:
            return
        mesh = self.model.mesh
        sampler = Sampler(
            self.photo, mesh, self.candidates, device, seed=seed, hold_focal=hold_focal, handicaps=self.handicaps
        )
        for _ in sampler.run(FOR_A_DETECTION[device.name]):
            yield f"Refining {self.model.id}"
        refined = sampler.best()
        merged = len(distinct_proposals(refined, mesh)) < self.top  # chains met: their starts make up the number
        self.candidates = refined + self.candidates * merged

    def best(self) -> list[Proposal]:
        """The `top` different poses, and past them any confident one that is apart from all those before it."""
        ranked = distinct_proposals(self.candidates, self.model.mesh)
        kept = ranked[: self.top]
        for proposal in ranked[self.top :] if self.box is None else ():
            boxes = np.array([self._box_of(other) for other in kept])
            if proposal.score >= CONFIDENT and overlap(boxes, self._box_of(proposal)).max() < SEPARATE:
                kept.append(proposal)
        return [replace(proposal, box=self.box) for proposal in kept]

    def _box_of(self, proposal: Proposal) -> Box:
        return Box.around(proposal.camera.project(proposal.camera_from_model.apply(self.model.mesh.extremes)))


def pooling(
    pools: list[Pool], detector: Detector, options: DetectOptions, device: Device, hold_focal: bool
) -> Iterator[Event]:
    """Fill every pool, then refine each by MCMC."""
    works = [pool.fill(detector) for pool in pools]
    works += [pool.refine(device, options.seed, hold_focal) for pool in pools if options.refine]
    best: list[list[Proposal]] = [[] for _ in pools]
    for index, work in enumerate(works):
        yield from as_events(work, index / len(works))
        best[index % len(pools)] = pools[index % len(pools)].best()
        yield Found(tuple(chain.from_iterable(best)))


def sampling(contest: Contest, index: int, start: Proposal) -> Iterator[Sampled]:
    """Refine one pose by MCMC alone."""
    photo, mesh, device = contest.photo, contest.model.mesh, contest.device
    schedule, candidates = FOR_ONE_POSE[device.name], [start, relocated(photo, mesh, start, device)]
    sampler = Sampler(photo, mesh, candidates, device, seed=contest.seed, hold_focal=contest.hold_focal)
    for step in sampler.run(schedule):
        best = max(sampler.best(), key=lambda proposal: proposal.score)
        yield Sampled(index, step, sum(part.steps for part in schedule), tuple(sampler.current(CHAINS_SHOWN)), best)
