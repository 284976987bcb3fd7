"""What a photo's proposals come to, in brief, so that thousands of photos can be filtered and sorted by it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from meshpin.geometry import Box, Proposal
from meshpin.project import Project
from meshpin_app.model.rankings import UNLIKELY
from meshpin_app.model.sameness import SURE


class Outlook(NamedTuple):
    models: frozenset[str] = frozenset()  # those that are likely enough to be offered
    confidence: float | None = None  # of the least sure offer, or else of the best long shot
    searched: bool = False  # as a whole


NO_OUTLOOK = Outlook()


class _Brief(msgspec.Struct):
    model: str
    box: Box | None = None
    method: str = ""
    confidence: float | None = None


class _Briefs(msgspec.Struct):
    proposals: list[_Brief] = []


def outlook(proposals: Iterable[Proposal | _Brief]) -> Outlook:
    best: dict[Box | str, Proposal | _Brief] = {}
    sure, searched = [], False
    for each in sorted(proposals, key=lambda each: each.confidence or 0):
        carried = each.method.startswith("carried")
        searched |= each.box is None and not carried
        best[each.box or each.model] = each
        if each.box is None and (carried or (each.confidence or 0) >= SURE):
            sure.append(each)
    offered = sure + [p for p in best.values() if p.box or p.confidence is None or p.confidence >= UNLIKELY]
    long_shot = max((p.confidence for p in best.values() if p.confidence is not None), default=None)
    least = min((p.confidence for p in offered if p.confidence is not None), default=long_shot)
    return Outlook(frozenset(each.model for each in offered), least, searched)


def read_outlook(project: Project, photo_id: str) -> Outlook | None:
    """It reads no poses, which would take twenty times as long."""
    with suppress(OSError, msgspec.DecodeError):  # it is named when its photo is shown
        content = project.folder.joinpath("proposals", f"{photo_id}.json").read_bytes()
        if proposals := msgspec.json.decode(content, type=_Briefs).proposals:
            return outlook(proposals)
    return None
