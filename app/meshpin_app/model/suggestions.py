"""Which proposals to put before the user.

A suggestion is the best proposal for an object, dressed as a draft instance that is not stored. So it is accepted,
rejected, dragged and refined like any other, and looking at a photo changes no file. Once an instance with its id is
stored, it has been dealt with. So the id must stay with the object, however the proposals change and reorder: it comes
from the box or click, and in a search of the whole photo it is handed on to the proposal that stands in the same place.
"""

import dataclasses
import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from meshpin.geometry import Box, Proposal
from meshpin.project import Instance, PhotoRecord, review
from meshpin_app.model.rankings import Rankings, doubt, is_unlikely
from meshpin_app.model.sameness import FootprintOf, is_sure, pairs, same_object, share_inside

IGNORED = 0.5  # the share of an object that must lie in regions to ignore

Offers = dict[str, Proposal]  # by the id that each has as a suggestion


def suggestion_id(photo_id: str, box: Box) -> str:
    return _digest(photo_id, [float(side) for side in box])


def offers(photo_id: str, found: Rankings, earlier: Offers, footprint_of: FootprintOf) -> Offers:
    """One proposal for each object found. `earlier` is all that this photo has offered before."""
    marked = {suggestion_id(photo_id, ask): ranked[0] for ask, ranked in found.items() if isinstance(ask, Box)}
    objects = [best for ask, ranked in found.items() if isinstance(ask, str) for best in _objects(ranked, footprint_of)]
    names = [name for name, proposal in earlier.items() if proposal.box is None]
    known = pairs(objects, [earlier[name] for name in names], footprint_of)
    named = {names[known[index]]: objects[index] for index in known}
    for proposal in (proposal for index, proposal in enumerate(objects) if index not in known):
        name = _digest(photo_id, proposal.model, proposal.camera_from_model.matrix.tolist())
        while name in named:  # it was handed on from this very pose
            name = _digest(name)
        named[name] = proposal
    return marked | named


def suggestions(photo: PhotoRecord, offered: Offers, footprint_of: FootprintOf) -> list[Instance]:
    """The offers that have not been dealt with, surest first. A complete or skipped photo has none."""
    if photo.complete or photo.skipped:
        return []
    offered = {name: proposal for name, proposal in offered.items() if _is_wanted(proposal, photo, footprint_of)}
    settled = {instance.id for instance in photo.instances}
    standing = [instance for instance in photo.instances if instance.state != "rejected"]
    waiting = {
        name: proposal
        for name, proposal in offered.items()
        if proposal.box and name not in settled and not same_object(proposal, standing, footprint_of)
    }
    # An instance, or what a box found, accounts for one object of the whole photo's, and not for its neighbours too.
    free = [(name, proposal) for name, proposal in offered.items() if proposal.box is None]
    taken = pairs([proposal for _, proposal in free], [*photo.instances, *waiting.values()], footprint_of)
    waiting |= {name: p for index, (name, p) in enumerate(free) if index not in taken and name not in settled}
    return [replace(review.draft(waiting[name]), id=name) for name in sorted(waiting, key=lambda n: doubt(waiting[n]))]


def _is_wanted(proposal: Proposal, photo: PhotoRecord, footprint_of: FootprintOf) -> bool:
    if photo.candidate_models and proposal.box is None and proposal.model not in photo.candidate_models:
        return False
    return not photo.ignore or share_inside(footprint_of(proposal), photo.ignore) < IGNORED


def _objects(ranked: Sequence[Proposal], footprint_of: FootprintOf) -> list[Proposal]:
    """The engine's rival poses share their chances, so those that are sure are all of different objects.

    A carried pose takes the place of the engine's for its object. Imported ones, which have no version and no
    confidence, are told apart by where they stand.
    """
    carried = [each for each in ranked if review.is_carried(each)]
    others = [each for each in ranked if not review.is_carried(each)]
    found = [p for p in others if is_sure(p)] or [p for p in others[:1] if not is_unlikely(p)]
    for each in others:
        if not each.version and each.confidence is None and not pairs([each], found, footprint_of):
            found += [] if each in found else [each]
    twins = pairs([dataclasses.replace(each, confidence=None) for each in found], carried, footprint_of)
    return carried + [each for index, each in enumerate(found) if index not in twins]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
