"""Which proposals to put before the user.

A suggestion is the best proposal for an object, dressed as a draft instance that is not stored. So it is accepted,
rejected, dragged and refined like any other, and looking at a photo changes no file. Its id comes from its search:
once an instance with that id is stored, the suggestion has been dealt with.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from meshpin.geometry import Box, Proposal
from meshpin.geometry.box import overlap
from meshpin.pipeline.events import Search
from meshpin.project import Instance, PhotoRecord, review

SAME_OBJECT = 0.4  # the overlap of two boxes from which they are taken to show one object
SEPARATE = 0.1  # and below which they surely show two
NEAR_BEST = 0.8  # a separate find is suggested too if it has this much of the best score,
ABOVE_WORST = 1.25  # and this much of the worst: where all score alike, all are clutter

Rankings = dict[Search, list[Proposal]]
BoxOf = Callable[[Instance | Proposal], Box]


def rankings(proposals: Iterable[Proposal]) -> Rankings:
    """Each search's proposals, best first."""
    found: Rankings = {}
    for proposal in proposals:
        found.setdefault(Search(proposal.model, proposal.box), []).append(proposal)
    return {search: sorted(ranked, key=lambda proposal: -proposal.score) for search, ranked in found.items()}


def suggestion_id(photo_id: str, search: Search, copy: int = 0) -> str:
    box = [float(side) for side in search.box or ()]
    return hashlib.sha256(repr((photo_id, search.model, box, copy)).encode()).hexdigest()[:12]


def suggestions(photo: PhotoRecord, found: Rankings, box_of: BoxOf) -> list[Instance]:
    """The suggestions that have not been dealt with, surest first. A complete photo has none."""
    if photo.complete:
        return []
    settled = {instance.id for instance in photo.instances}
    standing = [instance for instance in photo.instances if instance.state != "rejected"]
    offers = [
        (proposal, suggestion_id(photo.id, search, copy))
        for search, ranked in found.items()
        for copy, proposal in enumerate(ranked[:1] if search.box else _copies(ranked, box_of))
    ]
    return [
        replace(review.draft(proposal), id=name)
        for proposal, name in sorted(offers, key=lambda offer: -offer[0].score)
        if name not in settled and same_object(proposal, standing, box_of) is None
    ]


def same_object(proposal: Proposal, instances: Iterable[Instance], box_of: BoxOf) -> Instance | None:
    """The instance of the proposal's model that stands where it does."""
    shared = [(float(overlap(box_of(proposal), box_of(i))), i) for i in instances if i.model == proposal.model]
    most, instance = max(shared, key=lambda pair: pair[0], default=(0, None))
    return instance if most >= SAME_OBJECT else None


def outlasting(proposals: Iterable[Proposal], searches: Sequence[Search]) -> tuple[Proposal, ...]:
    """The proposals that new searches leave in place: those of other models, and of boxes elsewhere."""

    def superseded(old: Proposal, new: Search) -> bool:
        elsewhere = old.box and new.box and overlap(old.box, new.box) < SAME_OBJECT
        return old.model == new.model and not elsewhere

    return tuple(old for old in proposals if not any(superseded(old, new) for new in searches))


def _copies(ranked: list[Proposal], box_of: BoxOf) -> list[Proposal]:
    copies = ranked[:1]
    for proposal in ranked[1:]:
        confident = proposal.score >= max(NEAR_BEST * ranked[0].score, ABOVE_WORST * ranked[-1].score) > 0
        if confident and all(overlap(box_of(proposal), box_of(other)) < SEPARATE for other in copies):
            copies.append(proposal)
    return copies
