"""Refining one pose by the method `auto` or `snap`: from wide reach to narrow, keeping a start that is not beaten."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from meshpin.detect.interface import Work
from meshpin.geometry import Box, Proposal
from meshpin.geometry.placements import Placements
from meshpin.geometry.pose import angle_between
from meshpin.pipeline.events import Sampled
from meshpin.pipeline.hunt import Hunt
from meshpin.refine.candidates import Candidate, Place, chance, distinct, joined
from meshpin.refine.contest import MEDIUM, STAGES, UNMOVED, Contest
from meshpin.refine.mcmc import FOR_A_DETECTION, Sampler
from meshpin.refine.scorer import relocated

CHAINS_SHOWN = 8
ROUGH = np.array([25.0, 0.25, 0.25])  # how far off a start may be: degrees, diameters across, and the logarithm of size
NEAR = 2.0  # that many times as far is another pose, not this one refined
MARGIN = 1.5  # by which another pose must beat the start
ENTRANTS = 4, 2  # from templates, and from patches


def mend(hunt: Hunt, index: int, start: Proposal, *, widely: bool) -> Iterator[str | Sampled]:
    """`hunt` lends its detectors and its contest. The last `Sampled` has the result."""
    contest = hunt.contest
    photo, model, camera = contest.photo, contest.model, contest.photo.camera
    origin = Placements.of([start], model.mesh, camera, hold_focal=contest.hold_focal)
    [place] = hunt.matched([Place.of(origin, camera, model)])
    first = Candidate(place, origin, start.method)
    schedule = FOR_A_DETECTION[contest.device.name] if widely and not contest.holding else ()  # chains know no pins
    sampled, entrants = sum(part.steps for part in schedule), [first]
    fitting = f"Fitting {model.id}"

    def proposal(candidate: Candidate) -> Proposal:
        if contest.holding:
            candidate = candidate.pinned(contest.holding.information(candidate.placement))
        return replace(candidate.proposal(model, camera, hold_focal=contest.hold_focal), box=start.box)

    if widely:
        entrants += yield from _nearby(hunt, first, start)
    if schedule:
        starts = [replace(proposal(entrant), box=None) for entrant in entrants]
        sampler = Sampler(photo, model.mesh, starts, contest.device, seed=contest.seed, hold_focal=contest.hold_focal)
        for step in sampler.run(schedule):
            best = replace(max(sampler.best(), key=lambda found: found.score), box=start.box)
            yield Sampled(index, step, sampled + STAGES, tuple(sampler.current(CHAINS_SHOWN)), best)
        entrants += [
            _candidate(found, first, hunt) for found in sorted(sampler.best(), key=lambda found: -found.score)[:3]
        ]

    yield from (fitting for _ in contest.enter([first], UNMOVED))
    [unmoved] = contest.candidates
    yield from (fitting for _ in contest.enter([first], MEDIUM))
    step = sampled
    for changed in contest.run(entrants):
        if changed:
            step += 1
            ranked, odds = _ranked(contest, unmoved)
            shown = tuple(map(proposal, ranked[:CHAINS_SHOWN]))
            best = replace(shown[0], score=odds, confidence=chance(odds))
            yield Sampled(index, step, sampled + STAGES, shown, best, "snap")
        else:
            yield fitting


def _ranked(contest: Contest, unmoved: Candidate) -> tuple[list[Candidate], float]:
    """Best first, with those far from the start marked down; and the log odds that the first is right."""
    model, camera, candidates = contest.model, contest.photo.camera, contest.candidates
    scores = np.array([c.score for c in candidates]) - _surprise(joined(candidates), unmoved.placement) ** 2 / 2
    order = np.argsort(-scores, kind="stable")
    ranked, odds = (
        [candidates[i] for i in order],
        candidates[order[0]].score - np.log1p(np.exp(scores[order[1:]]).sum()),
    )
    if scores[order[0]] < unmoved.score + MARGIN and len(distinct([unmoved, ranked[0]], model, camera)) == 2:
        return [unmoved, *ranked], unmoved.score - float(np.log1p(np.exp(scores[order[0]])))
    return ranked, float(odds)


def _nearby(hunt: Hunt, first: Candidate, start: Proposal) -> Work[list[Candidate]]:
    """Other poses near a start: itself moved to where the templates or the patches draw it, and the detectors' own."""
    contest, place = hunt.contest, first.place
    moved = [_candidate(relocated(contest.photo, contest.model.mesh, start, contest.device), first, hunt)]
    if place.match:
        moved.append(replace(first.through("patches"), placement=place.match.fitted(first.placement)))
    yield f"Matching {contest.model.id}"
    box = Box(*moved[-1].placement.boxes(contest.photo.camera, contest.model.mesh)[0].tolist())
    groups = (yield from hunt.by_templates(place, box)), hunt.by_patches(place)
    shortlist, fitted = ([c for c in group if _surprise(c.placement, first.placement)[0] < NEAR] for group in groups)
    return moved + hunt.entrants(shortlist, fitted, ENTRANTS)


def _candidate(found: Proposal, first: Candidate, hunt: Hunt) -> Candidate:
    contest = hunt.contest
    placement = Placements.of([found], contest.model.mesh, contest.photo.camera, hold_focal=contest.hold_focal)
    return Candidate(first.place, placement, found.method)


def _surprise(poses: Placements, origin: Placements) -> np.ndarray:
    """How far poses are from a start, in units of how far off a rough one is."""
    shifts = np.linalg.norm(poses.pixels - origin.pixels, axis=1) / origin.sizes
    distances = np.column_stack(
        [angle_between(poses.aspects, origin.aspects), shifts, np.log((poses.sizes / origin.sizes).clip(1e-9))]
    )
    return np.linalg.norm(distances / ROUGH, axis=1)
