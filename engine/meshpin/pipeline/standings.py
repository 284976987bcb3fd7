"""From the candidates of a photo's searches to proposals, each with its chance of being right."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from meshpin.compute import CPU
from meshpin.geometry import Camera, Mesh, Proposal
from meshpin.geometry.placements import Placements
from meshpin.geometry.simplify import simplified
from meshpin.pipeline.hunt import Hunt
from meshpin.refine.candidates import Candidate, distinct
from meshpin.render.rasterise import rasterise
from meshpin.render.shape import shape_of

CONFIDENT = 0.5  # a separate instance with this chance is never cut
COUNTED = -4.0  # a candidate that scores less takes nothing from its rivals
MASK_SIDE = 128  # pixels along the photo
MASK_FACES = 4000
INSIDE = 0.65  # two poses of one model are rivals if this much of the smaller is in the other,
ALIKE = 0.6  # and two of different models, if this much of the two together is shared
LISTED_APART = 1.5  # times the distance at which two poses are the same


def standings(hunts: list[Hunt]) -> list[Proposal]:
    """Search by search, best first in each. Candidates that cannot both be right share their chances."""
    entries = [
        (hunt, candidate) for hunt in hunts for candidate in hunt.contest.candidates if candidate.score > COUNTED
    ]
    odds = np.exp([candidate.score for _, candidate in entries])
    against = dict(zip((candidate for _, candidate in entries), _rivalry(entries) @ odds, strict=True))
    return [proposal for hunt in hunts for proposal in _proposals(hunt, against)]


def _proposals(hunt: Hunt, against: dict[Candidate, float]) -> list[Proposal]:
    contest = hunt.contest
    camera, mesh = contest.photo.camera, contest.model.mesh
    ranked = [replace(c, score=float(c.score - np.log1p(against.get(c, 0)))) for c in contest.candidates] or hunt.rough
    ranked = sorted(ranked, key=lambda candidate: -candidate.score) if contest.candidates else ranked
    sure = sum(_chance(candidate) >= CONFIDENT for candidate in ranked) if contest.candidates and not hunt.box else 0
    return [
        replace(
            candidate.proposal(contest.model, camera, hold_focal=contest.hold_focal),
            box=hunt.box,
            confidence=_chance(candidate) if contest.candidates else None,
        )
        for candidate in distinct(ranked, mesh, camera, max(hunt.top, sure), LISTED_APART)
    ]


def _chance(candidate: Candidate) -> float:
    return float(1 / (1 + np.exp(-np.clip(candidate.score, -30, 30))))


def _rivalry(entries: list[tuple[Hunt, Candidate]]) -> np.ndarray:
    """(entries, entries): those in the same box, and those in the whole photo that claim the same pixels."""
    boxes = list(dict.fromkeys(hunt.box for hunt, _ in entries))
    groups = np.array([boxes.index(hunt.box) for hunt, _ in entries])
    rivals = groups[:, None] == groups
    if free := [index for index, (hunt, _) in enumerate(entries) if hunt.box is None]:
        contests = [entries[index][0].contest for index in free]
        masks = np.array(
            [_mask(c.photo.camera, c.model.mesh, entries[i][1].placement) for c, i in zip(contests, free, strict=True)],
            np.float32,
        )
        shared, areas, models = masks @ masks.T, masks.sum(1), np.array([id(contest) for contest in contests])
        inside = shared > INSIDE * np.minimum(areas[:, None], areas)
        alike = shared > ALIKE * (areas[:, None] + areas - shared)
        rivals[np.ix_(free, free)] = np.where(models[:, None] == models, inside, alike)
    return rivals & ~np.eye(len(entries), dtype=bool)


@lru_cache(maxsize=1024)
def _mask(camera: Camera, mesh: Mesh, placement: Placements) -> np.ndarray:
    scale = MASK_SIDE / max(camera.size)
    size = int(camera.width * scale) + 1, int(camera.height * scale) + 1
    rotations, positions = placement.poses(camera)
    intrinsics = np.diag([scale, scale, 1]) @ placement.intrinsics(camera)
    translations = positions * mesh.diameter - rotations @ mesh.centre
    raster = rasterise(shape_of(simplified(mesh, MASK_FACES), CPU), rotations, translations, intrinsics, size)
    return (raster.keys > 0).ravel()
