"""The candidates of one search, from the detector through refinement to the proposals that are kept."""

from collections.abc import Iterable, Iterator, Sequence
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
from meshpin.refine.exemplars import Exemplars, of_a_kind
from meshpin.refine.mcmc import FOR_A_DETECTION, FOR_ONE_POSE, Sampler, Schedule, lengthened
from meshpin.refine.scorer import relocated

CANDIDATES = 16  # poses from a box, unless more are asked for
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
    others: tuple[Model, ...] = ()  # of the model's category, which are searched for as one with it
    candidates: list[Proposal] = field(default_factory=list)
    handicaps: list[float] = field(default_factory=list)  # already taken from their scores

    @property
    def models(self) -> dict[str, Model]:
        return {model.id: model for model in (self.model, *self.others)}

    def fill(self, detector: Detector) -> Work[None]:
        """With several models, the candidates are as many as one model would have, and the best of each besides."""
        groups = []
        for model in self.models.values():
            groups.append((yield from self._candidates_of(model, detector)))
        found = groups[0]
        if self.others:
            ranked = [sorted(group, key=lambda pair: -pair[0].score) for group in groups]
            rest = sorted((pair for group in ranked for pair in group[1:]), key=lambda pair: -pair[0].score)
            found = [pair for group in ranked for pair in group[:1]] + rest[: max(map(len, groups)) - 1]
        self.candidates, self.handicaps = [pair[0] for pair in found], [pair[1] for pair in found]

    def refine(self, index: int, device: Device, seed: int, hold_focal: bool) -> Iterator[str | Sampled]:
        """Give every candidate a short chain, and the best ones a long one."""
        if not self.candidates:
            return
        exemplars = Exemplars.of([self.model, *self.others])
        sampler = Sampler(
            self.photo, exemplars, self.candidates, device, seed=seed, hold_focal=hold_focal, handicaps=self.handicaps
        )
        for sample in _samples(sampler, lengthened(FOR_A_DETECTION[device.name], exemplars), index):
            yield f"Refining {self.model.category if self.others else self.model.id}"
            yield replace(sample, best=replace(sample.best, box=self.box))
        refined = sampler.best()
        merged = len(distinct_among(refined, self.models)) < self.top  # chains met: their starts make up the number
        self.candidates = refined + self.candidates * merged

    def best(self) -> list[Proposal]:
        """The `top` different poses, and past them any confident one that is apart from all those before it."""
        ranked = distinct_among(self.candidates, self.models)
        kept = ranked[: self.top]
        for proposal in ranked[self.top :] if self.box is None else ():
            boxes = np.array([self._box_of(other) for other in kept])
            if proposal.score >= CONFIDENT and overlap(boxes, self._box_of(proposal)).max() < SEPARATE:
                kept.append(proposal)
        return [replace(proposal, box=self.box) for proposal in kept]

    def _candidates_of(self, model: Model, detector: Detector) -> Work[list[tuple[Proposal, float]]]:
        """Each with its handicap."""
        if self.box and not self.box.is_click:
            boxed = yield from detector.propose(self.photo, model, self.box, max(self.top, CANDIDATES), drawn=True)
            return [(proposal, 0.0) for proposal in boxed]
        found = []
        for box, handicap, _ in (yield from detector.regions(self.photo, model, max(self.top, REGIONS), self.box)):
            for proposal in (yield from detector.propose(self.photo, model, box, POSES_PER_REGION, drawn=False)):
                found.append((replace(proposal, score=proposal.score - handicap), handicap))
        return found

    def _box_of(self, proposal: Proposal) -> Box:
        points = proposal.camera_from_model.apply(self.models[proposal.model].mesh.extremes)
        return Box.around(proposal.camera.project(points))


def distinct_among(proposals: Sequence[Proposal], models: dict[str, Model]) -> list[Proposal]:
    """Proposals of any models: best first, without near duplicates of one model."""
    groups = (
        distinct_proposals([proposal for proposal in proposals if proposal.model == name], model.mesh, model.symmetries)
        for name, model in models.items()
    )
    return sorted(chain.from_iterable(groups), key=lambda proposal: -proposal.score)


def pooling(
    pools: list[Pool], detector: Detector, options: DetectOptions, device: Device, hold_focal: bool
) -> Iterator[Event]:
    """Fill every pool, then refine each by MCMC. Those of one category and box become one."""
    pools = _by_category(pools)
    works: list[Iterable[str | Event]] = [pool.fill(detector) for pool in pools]
    works += [pool.refine(n, device, options.seed, hold_focal) for n, pool in enumerate(pools) if options.refine]
    best: list[list[Proposal]] = [[] for _ in pools]
    for index, work in enumerate(works):
        yield from as_events(work, index / len(works))
        best[index % len(pools)] = pools[index % len(pools)].best()
        yield Found(tuple(chain.from_iterable(best)))


def sampling(contest: Contest, index: int, start: Proposal, models: Iterable[Model] = ()) -> Iterator[Sampled]:
    """Refine one pose by MCMC alone. It may become a pose of any of the `models` that share its category."""
    photo, device = contest.photo, contest.device
    exemplars = Exemplars.of(of_a_kind(contest.model, list(models)))
    candidates = [start, relocated(photo, contest.model.mesh, start, device)]
    sampler = Sampler(photo, exemplars, candidates, device, seed=contest.seed, hold_focal=contest.hold_focal)
    return _samples(sampler, lengthened(FOR_ONE_POSE[device.name], exemplars), index)


def _samples(sampler: Sampler, schedule: Schedule, index: int) -> Iterator[Sampled]:
    steps = sum(part.steps for part in schedule)
    for step in sampler.run(schedule):
        yield Sampled(index, step, steps, tuple(sampler.current(CHAINS_SHOWN)), sampler.leader())


def _by_category(pools: list[Pool]) -> list[Pool]:
    groups: dict[object, list[Pool]] = {}
    for index, pool in enumerate(pools):
        groups.setdefault((pool.box, pool.model.category) if pool.model.category else index, []).append(pool)
    return [replace(first, others=tuple(pool.model for pool in rest)) for first, *rest in groups.values()]
