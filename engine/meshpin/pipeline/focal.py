"""Having a photo's instances agree on its focal length: those that a search is sure of, or those that a person has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from meshpin.compute import Device
from meshpin.detect.interface import telling
from meshpin.detect.suppress import suppress
from meshpin.formats.photo import Photo
from meshpin.geometry import Mesh, Pin, Proposal, Uncertainty
from meshpin.geometry.box import overlap
from meshpin.geometry.placements import Placements
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.events import Event, Found, Progress
from meshpin.pipeline.hunt import Hunt
from meshpin.refine.candidates import Candidate, joined
from meshpin.refine.contest import Contest
from meshpin.refine.holding import Holding
from meshpin.refine.one_focal import solve_focal
from meshpin.refine.together import Sighting

SOLVING = "Solving for the focal length"
RIVALS = 0.6  # the overlap of their boxes
PIN_STIFFNESS = 4.0
MOST = 12  # instances, the best first


def agree_on_focal(hunts: list[Hunt]) -> Iterator[str]:
    """So that accepting any of them gives the photo the best focal length, and moves none of the others."""
    found = [(hunt.contest, each) for hunt in hunts if not hunt.contest.hold_focal for each in hunt.found()]
    found = _separate(sorted(found, key=lambda pair: -pair[1].score))[:MOST]
    if len(found) < 2:
        return
    candidates = [candidate for _, candidate in found]
    sightings = [Sighting(contest.photo, contest.model.mesh) for contest, _ in found]
    variances = np.array([candidate.widened[6, 6] for candidate in candidates])
    solving = solve_focal(sightings, joined(candidates), variances, hunts[0].contest.device)
    poses, covariances = yield from telling(solving, lambda _: SOLVING)
    for (contest, old), pose, covariance in zip(found, poses.each(), covariances, strict=True):
        covariance = old.covariance * _narrowing(old.widened, covariance)
        contest.candidates[contest.candidates.index(old)] = replace(old, placement=pose, covariance=covariance)


def solving_focal(
    photo: Photo, instances: Sequence[tuple[Mesh, Proposal, Sequence[Pin]]], device: Device
) -> Iterator[Event]:
    """Ends with the instances, in order, under one focal length. Their pins hold."""
    camera, sightings, parts = photo.camera, [], []
    for mesh, start, pins in instances:
        check_start(start, mesh)
        holding = Holding.of(pins, mesh, camera, start, hold_focal=False) if pins else None
        sightings.append(Sighting(photo, mesh, holding.problem if holding else None, PIN_STIFFNESS))
        parts.append(Placements.of([start], mesh, camera, hold_focal=False))
    solving = solve_focal(sightings, Placements.joined(parts), np.ones(len(parts)), device)
    poses, covariances = yield from telling(solving, lambda _: Progress(SOLVING, 0.5))
    solved = camera.with_focal(poses.focals[0])
    yield Found(
        tuple(
            replace(start, camera_from_model=pose.as_poses(camera, mesh)[0], camera=solved, uncertainty=spread)
            for (mesh, start, _), pose, spread in zip(
                instances, poses.each(), map(Uncertainty.of, covariances), strict=True
            )
        )
    )


def _separate(found: list[tuple[Contest, Candidate]]) -> list[tuple[Contest, Candidate]]:
    """Without those that are another reading of an earlier one's pixels."""
    boxes = np.array([each.placement.boxes(contest.photo.camera, contest.model.mesh)[0] for contest, each in found])
    return [found[n] for n in suppress(len(found), len(found), lambda kept: overlap(boxes, boxes[kept]) > RIVALS)]


def _narrowing(alone: np.ndarray, together: np.ndarray) -> np.ndarray:
    """What a covariance is multiplied by as its focal length becomes as certain as `together` has it."""
    shares = np.append(np.ones(6), min(together[6, 6] / alone[6, 6], 1) ** 0.5)
    return np.outer(shares, shares)
