"""From the candidates of a photo's searches to proposals, each with its chance of being right."""

from dataclasses import replace

import numpy as np

from meshpin.geometry import Box, Proposal
from meshpin.pipeline.hunt import Hunt
from meshpin.refine.candidates import Candidate, chance, distinct
from meshpin.refine.contest import Contest
from meshpin.refine.renderings import coverage

CONFIDENT = 0.5  # a separate instance with this chance is never cut
COUNTED = -4.0  # in a whole photo, a candidate that scores less is left out of the sharing
MASK_SIDE = 128  # pixels along the photo
INSIDE = 0.65  # two poses of one model are rivals if this much of the smaller is in the other,
ALIKE = 0.6  # and two of different models, if this much of the two together is shared
LISTED_APART = 1.5  # times the distance at which two poses are the same


def standings(hunts: list[Hunt]) -> list[Proposal]:
    """Search by search, best first in each. Candidates that cannot both be right share their chances."""
    entries = [(hunt, candidate) for hunt in hunts for candidate in _counted(hunt)]
    # A rival that only the detectors marked down still casts some doubt.
    odds = np.exp([(candidate.score + candidate.judged) / 2 for _, candidate in entries])
    shared = [
        (hunt, replace(candidate, score=float(candidate.score - np.log1p(against))))
        for (hunt, candidate), against in zip(entries, _rivalry(entries) @ odds, strict=True)
    ]
    return [proposal for hunt in hunts for proposal in _proposals(hunt, [c for its, c in shared if its is hunt])]


def _counted(hunt: Hunt) -> list[Candidate]:
    """A pose too near a better one to be listed is no rival of it."""
    contest = hunt.contest
    likely = [candidate for candidate in contest.candidates if hunt.box or candidate.score > COUNTED]
    return distinct(likely, contest.model, contest.photo.camera, reach=LISTED_APART)


def _proposals(hunt: Hunt, counted: list[Candidate]) -> list[Proposal]:
    contest = hunt.contest
    camera, scored = contest.photo.camera, bool(contest.candidates)
    unlikely = [candidate for candidate in contest.candidates if not hunt.box and candidate.score <= COUNTED]
    ranked = sorted(counted + unlikely, key=lambda candidate: -candidate.score) if scored else hunt.rough
    sure = 0 if hunt.box else sum(chance(candidate.score) >= CONFIDENT for candidate in counted)
    return [
        replace(
            candidate.proposal(contest.model, camera, hold_focal=contest.hold_focal),
            box=hunt.box,
            confidence=chance(candidate.score) if scored else None,
        )
        for candidate in distinct(ranked, contest.model, camera, max(hunt.top, sure), LISTED_APART)
    ]


def _rivalry(entries: list[tuple[Hunt, Candidate]]) -> np.ndarray:
    """(entries, entries): those in the same box, and those in the whole photo that claim the same pixels."""
    boxes = list(dict.fromkeys(hunt.box for hunt, _ in entries))
    groups = np.array([boxes.index(hunt.box) for hunt, _ in entries])
    rivals = groups[:, None] == groups
    if free := [index for index, (hunt, _) in enumerate(entries) if hunt.box is None]:
        contests = [entries[index][0].contest for index in free]
        masks = np.array([_mask(entries[index][0].contest, entries[index][1]) for index in free], np.float32)
        shared, areas, models = masks @ masks.T, masks.sum(1), np.array([id(contest) for contest in contests])
        inside = shared > INSIDE * np.minimum(areas[:, None], areas)
        alike = shared > ALIKE * (areas[:, None] + areas - shared)
        rivals[np.ix_(free, free)] = np.where(models[:, None] == models, inside, alike)
    return rivals & ~np.eye(len(entries), dtype=bool)


def _mask(contest: Contest, candidate: Candidate) -> np.ndarray:
    camera = contest.photo.camera
    return coverage(contest.model.mesh, candidate.placement, camera, Box(0, 0, *camera.size), MASK_SIDE).ravel()
