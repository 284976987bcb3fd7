"""Carrying accepted poses from one photo of a still scene to another."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from meshpin.compute import Device
from meshpin.detect.recent import Recent
from meshpin.formats.photo import Photo
from meshpin.geometry import Model, Pose, Proposal
from meshpin.geometry.find_symmetry import turns_of
from meshpin.geometry.placements import Placements
from meshpin.refine.candidates import Candidate, Place, apart, chance
from meshpin.refine.contest import UNMOVED, Contest
from meshpin.refine.scene import Standing, View, adjust
from meshpin.refine.slide import NEARBY, any_scale, slide
from meshpin.refine.snap import NARROW, Round, snap

METHOD = "carried"
MILLIMETRES = "mm"  # the unit of every model whose size is known
LEADERS = 3  # the instances that settle what all of them share: a scale, or where a photo was taken from
STOOD_STILL = 1.0  # the least that templates must make of the other instances, over what they make of clutter
BORNE_OUT = 0.4  # the share of an instance's edges that another photo must support
LEAST_CONFIDENCE = 0.5  # of an instance that other photos bear out, however hidden it is in this one
BETTER = 0.12  # how much more of its edges a pose snapped in one photo must have supported, to replace the carried one
SAME = 0.25  # diameters
MEASURE = Round(224, NARROW, moves=False)

LOCATED: Recent[list[Standing]] = Recent(16)  # one source serves every photo of its scene

Steps = Generator[None, None, list[Standing]]


@dataclass(frozen=True, eq=False)
class Accepted:
    model: Model
    camera_from_model: Pose
    millimetres: float | None  # in one unit of its mesh

    @property
    def unit(self) -> str:
        return MILLIMETRES if self.millimetres else f"of {self.model.id}"

    def standing(self, view: View) -> Standing:
        return Standing.accepted(self.model, self.camera_from_model, view, self.millimetres or 1, self.unit)


def locate(accepted: Sequence[Accepted], views: Sequence[View], device: Device, *, metric: bool) -> Steps:
    """Where the instances accepted in the first view stand, by all the views. `metric` ones are in millimetres."""
    standing = _largest_first([each.standing(views[0]) for each in accepted], views[0])
    for unit in _open_units(standing, MILLIMETRES if metric else None):
        standing, _ = yield from _sized(standing, unit, views, device)
        leaders = [each for each in standing if each.unit == unit][:LEADERS]
        adjusted, _ = yield from adjust(leaders, views, device, open_units=[unit])
        standing = _resized(standing, leaders, adjusted, views[0])
    return (yield from _each_adjusted(standing, views, device))


def locate_by_anchor(
    source: Photo, accepted: Sequence[Accepted], target: Photo, anchors: Sequence[Accepted], device: Device
) -> Generator[None, None, tuple[list[Standing], View]]:
    """The same with no viewpoints, from `anchors`: instances accepted in the target. It returns the target's view.

    Which instance of the source an anchor is, and at which of its symmetries, shows in how well the others fit.
    """
    first = View(source, Pose(np.eye(3), np.zeros(3)))
    standing = _largest_first([each.standing(first) for each in accepted], first)
    guesses = min(filter(None, (_viewpoints(standing, anchor, target) for anchor in anchors)), key=len)
    tried = []
    for anchor, view in guesses:
        others, total = [each for each in standing if each is not anchor], 0.0
        for unit in _open_units(others, anchor.unit):
            others, score = yield from _sized(others, unit, [first, view], device)
            total += score
        alike = [each for each in others if each.unit == anchor.unit and each.shows_in(view)[0]]
        total += (yield from slide(alike[:LEADERS], first.eye, [view], NEARBY, device))[1]
        tried.append((total, anchor.anchored_in(view), others, view))
    score, anchor, others, view = max(tried, key=lambda guess: guess[0])
    if score < STOOD_STILL:
        return [], view
    leaders = [anchor, *[each for each in others if each.shows_in(view)[0]][: 2 * LEADERS]]
    open_units = _open_units(leaders, anchor.unit)
    adjusted, view = yield from adjust(leaders, [first, view], device, open_units=open_units, move_last=True)
    rest = [each for each in _resized(others, leaders, adjusted, first) if each not in adjusted]
    return adjusted[1:] + (yield from _each_adjusted(rest, [first, view], device)), view


def land(
    standing: Sequence[Standing], view: View, known: Sequence[Proposal], device: Device
) -> Generator[None, None, list[Proposal]]:
    """Proposals for the instances that a view shows, apart from those `known` there already."""
    borne = [each.supported >= BORNE_OUT for each in standing]
    proposals: list[Proposal] = []
    for each, is_borne in zip(standing, borne, strict=True):
        if each.shows_in(view)[0] and not _is_among(each, view, known):
            least = LEAST_CONFIDENCE if is_borne or 2 * sum(borne) > len(borne) else 0
            proposals.append((yield from _checked(each, view, least, device)))
    return proposals


def _largest_first(standing: list[Standing], view: View) -> list[Standing]:
    return sorted(standing, key=lambda each: -each.seen_from(view).sizes[0])


def _open_units(standing: Sequence[Standing], known: str | None) -> list[str]:
    return list(dict.fromkeys(each.unit for each in standing if each.unit != known))


def _sized(
    standing: list[Standing], unit: str, views: Sequence[View], device: Device
) -> Generator[None, None, tuple[list[Standing], float]]:
    """With those of one unit at the scale that the other views bear out best, and the score of that."""
    leaders, eye = [each for each in standing if each.unit == unit][:LEADERS], views[0].eye
    factor, score = yield from slide(leaders, eye, views[1:], any_scale(leaders[0], eye, views[1:]), device)
    return [each.scaled(factor, eye) if each.unit == unit else each for each in standing], score


def _resized(standing: list[Standing], leaders: list[Standing], adjusted: list[Standing], view: View) -> list[Standing]:
    """With every unit changed as adjusting changed that of its leaders. Those take their adjusted poses."""
    moved = dict(zip(leaders, adjusted, strict=True))
    factors = {old.unit: new.size / old.size for old, new in moved.items()}
    return [moved.get(each) or each.scaled(factors.get(each.unit, 1), view.eye) for each in standing]


def _each_adjusted(standing: list[Standing], views: Sequence[View], device: Device) -> Steps:
    """One photo leaves an instance's distance loose, so each is first slid a little."""
    done = []
    for each in standing:
        if each.supported < BORNE_OUT:
            factor, _ = yield from slide([each], views[0].eye, views[1:], NEARBY, device)
            each = replace(each.scaled(factor, views[0].eye), size=each.size)
        done += (yield from adjust([each], views, device))[0]
    return done


def _viewpoints(standing: list[Standing], anchor: Accepted, photo: Photo) -> list[tuple[Standing, View]]:
    """Each instance that `anchor` may be, at each symmetry, and where its photo was then taken from."""
    mesh, pose = anchor.model.mesh, anchor.camera_from_model
    turns = turns_of(mesh, anchor.model.symmetries)
    pivot = pose.apply(mesh.centre + turns.pivot * mesh.diameter) * (anchor.millimetres or 1)
    return [
        (each, View(photo, Pose.placing(each.position + each.size * each.rotation @ turns.pivot, pivot, rotation)))
        for each in standing
        if each.model.id == anchor.model.id
        for rotation in pose.rotation @ turns.rotations @ each.rotation.T
    ]


def _is_among(standing: Standing, view: View, known: Sequence[Proposal]) -> bool:
    model, pose = standing.model, standing.seen_from(view)
    alike = [each for each in known if each.model == model.id]
    if not alike:
        return False
    theirs = Placements.of(alike, model.mesh, view.photo.camera, hold_focal=True)
    return bool(apart(theirs, pose, model).min() < SAME * pose.sizes[0])


def _checked(standing: Standing, view: View, least: float, device: Device) -> Generator[None, None, Proposal]:
    """The carried pose, or one snapped in this photo alone if that is much better: viewpoints are not always exact."""
    photo, model, pose = view.photo, standing.model, standing.seen_from(view)
    start = Candidate(Place.of(pose, photo.camera, model), pose, METHOD)
    contest = Contest(photo, model, device, hold_focal=True)
    yield from (None for _ in contest.enter([start], UNMOVED))
    [best] = contest.candidates
    contest.candidates = []
    yield from (None for _ in contest.run([start]))
    snapped = contest.candidates[0]
    both = Placements.joined([pose, snapped.placement])
    carried, alone = snap(photo, model.mesh, both, MEASURE, device, hold_focal=True).supported
    if alone > carried + BETTER and snapped.score > 0:
        best = snapped
    confidence = max(chance(best.score), least)
    found = best.proposal(model, photo.camera, hold_focal=True)
    return replace(found, score=max(best.score, 0) if least else best.score, confidence=confidence)
