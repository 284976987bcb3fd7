"""Giving a pose to another detector's box, which may be loose or truncated (Choy et al. 2015, section 6.3)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from meshpin.detect.box_prior import box_penalty, rough_penalty
from meshpin.detect.interface import Work
from meshpin.detect.nzwho import NzWho
from meshpin.formats.photo import Photo
from meshpin.geometry import Box, Model, Proposal
from meshpin.geometry.box import overlap
from meshpin.pipeline.events import DetectOptions, Event, Found, Sampled, Search, as_events
from meshpin.pipeline.pool import distinct_among
from meshpin.refine.candidates import chance

SAME_BOX = 0.75  # the overlap past which the search in one box covers another
# Under these, most viewpoints are wrong: the ranker's log odds, and a template's standard deviations.
UNKNOWN_ODDS, UNKNOWN_MATCH = -6.0, 3.0

Detecting = Callable[[Sequence[Search]], Iterable[Event]]


def enriching(
    detecting: Detecting,
    templates: NzWho,
    photo: Photo,
    models: Iterable[Model],
    searches: Sequence[Search],
    options: DetectOptions,
) -> Iterator[Event]:
    """`detecting`, in the outside boxes as they are and also where templates say that their objects may really lie."""
    by_id = {model.id: model for model in models}
    outside: dict[Box, dict[str, Search]] = {}
    for search in searches:
        if search.outside and search.box:
            outside.setdefault(search.box, {})[search.model] = search
    wholes: dict[Box, Box] = {}  # from where an object may lie, to its outside box
    for box, group in outside.items() if options.method in ("auto", "nzwho") else ():
        if not box.is_click:
            yield from as_events(_look_round(box, [by_id[name] for name in group], templates, photo, wholes), 0)
    further = [Search(name, whole) for whole, box in wholes.items() for name in outside[box]]

    def returned(proposal: Proposal) -> Proposal:
        """To the outside box that it was looked for from."""
        if proposal.box is None or proposal.box not in wholes:
            return proposal
        box = wholes[proposal.box]
        return _marked_down(
            replace(proposal, box=box), float(rough_penalty(np.array(proposal.box), box, photo.camera.size))
        )

    def best(box: Box, found: list[Proposal]) -> list[Proposal]:
        own = [proposal for proposal in found if proposal.box == box]
        if box in wholes.values():
            own = _as_rivals(own, [returned(p) for p in found if p.box and wholes.get(p.box) == box], by_id)
        own = sorted(own, key=lambda proposal: -proposal.score)[: options.top]
        return [judged(replace(p, box_score=outside[box][p.model].score), options.unknown_below) for p in own]

    for event in detecting([*searches, *further]):
        if outside and isinstance(event, Found):
            others = [p for p in event.proposals if p.box not in outside and p.box not in wholes]
            event = Found((*others, *(proposal for box in outside for proposal in best(box, list(event.proposals)))))
        elif isinstance(event, Sampled):
            event = replace(event, best=returned(event.best))
        yield event


def judged(proposal: Proposal, unknown_below: float | None = None) -> Proposal:
    """A proposal for an outside box, marked if its score is too low to give a viewpoint."""
    if unknown_below is None and proposal.confidence is not None:
        unknown_below = UNKNOWN_ODDS
    elif unknown_below is None and proposal.method.endswith(("nzwho", "mcmc")):
        unknown_below = UNKNOWN_MATCH
    return replace(proposal, viewpoint_unknown=unknown_below is not None and proposal.score < unknown_below)


def _look_round(box: Box, models: list[Model], templates: NzWho, photo: Photo, wholes: dict[Box, Box]) -> Work[None]:
    """Add to `wholes` the best match that the box fits only roughly, unless one that it fits well is better."""
    found = []
    for model in models:
        found.append((yield from templates.around(photo, model, box)))
    scores, boxes = map(np.concatenate, zip(*found, strict=True))
    rough = np.where(overlap(boxes, box) < SAME_BOX, scores - rough_penalty(boxes, box, photo.camera.size), -np.inf)
    if rough.max() > (scores - box_penalty(boxes, box)).max():
        wholes[Box(*boxes[rough.argmax()].tolist())] = box


def _as_rivals(first: list[Proposal], second: list[Proposal], models: dict[str, Model]) -> list[Proposal]:
    """Two searches for one object as one: what is different from the winner in the other search shares its chance."""
    merged = distinct_among([*first, *second], models)
    sides = [[proposal for proposal in merged if proposal in side] for side in (first, second)]
    against = [sum(np.exp(p.score) for p in side if p.confidence is not None) for side in sides[::-1]]
    return [_marked_down(p, float(np.log1p(odds))) for side, odds in zip(sides, against, strict=True) for p in side]


def _marked_down(proposal: Proposal, penalty: float) -> Proposal:
    score = proposal.score - penalty
    return replace(proposal, score=score, confidence=None if proposal.confidence is None else chance(score))
