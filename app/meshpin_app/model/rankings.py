"""A photo's proposals, grouped by the question that they answer, and which of them a new search replaces."""

from collections.abc import Iterable, Sequence

import numpy as np

from meshpin.geometry import Box, Proposal
from meshpin.geometry.box import holds, overlap
from meshpin.project.review import is_carried
from meshpin_app.model.sameness import LOOSE, TIGHT, FootprintOf, Posed, is_sure, pairs

UNLIKELY = 0.02  # under this, a model is most likely absent. Real furniture is often found with little more

Question = Box | str  # what is in this box or under this click, whichever model; or where in the photo this model is
Rankings = dict[Question, list[Proposal]]


def rankings(proposals: Iterable[Proposal]) -> Rankings:
    """Each question's proposals, surest first."""
    found: Rankings = {}
    for proposal in proposals:
        found.setdefault(proposal.box or proposal.model, []).append(proposal)
    return {question: sorted(ranked, key=doubt) for question, ranked in found.items()}


def doubt(proposal: Proposal) -> tuple[float, float]:
    """To sort by. Carried poses come first, and those without a confidence between the likely and the unlikely."""
    confidence = UNLIKELY if proposal.confidence is None else proposal.confidence
    return -(confidence + is_carried(proposal)), -proposal.score


def is_unlikely(posed: Posed) -> bool:
    return posed.confidence is not None and posed.confidence < UNLIKELY


def outlasting(old: Sequence[Proposal], new: Sequence[Proposal], footprint_of: FootprintOf) -> tuple[Proposal, ...]:
    """The proposals that those of a new search leave in place.

    A search of the whole photo replaces all of its models'. A box or a click replaces earlier ones on the same
    object, and what the whole photo gave for its models without a confidence. Carried poses always stay.
    """
    models, best = {proposal.model for proposal in new}, min(new, key=doubt)
    if best.box is None:
        return tuple(proposal for proposal in old if proposal.model not in models or is_carried(proposal))
    replaced = {
        question
        for question, (first, *_) in rankings(old).items()
        if (_same_target(first, best, footprint_of) if first.box else first.confidence is None and question in models)
    }
    return tuple(each for each in old if (each.box or each.model) not in replaced or is_carried(each))


def _same_target(old: Proposal, new: Proposal, footprint_of: FootprintOf) -> bool:
    """Of the best proposals of two boxes or clicks. Where the old one may be wrong, what the user marked decides."""
    assert old.box and new.box
    if old.box == new.box or pairs([old], [new], footprint_of):
        return True
    if not (old.box.is_click or new.box.is_click):
        shared = overlap(old.box, new.box)
        return bool(shared >= (LOOSE if old.model == new.model and not is_sure(old) else TIGHT))
    if is_sure(old):
        return False
    click, other = (new.box, old) if new.box.is_click else (old.box, new)
    area = other.box if other.box and not other.box.is_click else _box_round(other, footprint_of)
    return bool(holds(np.array(area), click.centre))


def _box_round(proposal: Proposal, footprint_of: FootprintOf) -> Box:
    pixels = footprint_of(proposal)
    return Box.around(pixels) if len(pixels) else Box(0, 0, 0, 0)
