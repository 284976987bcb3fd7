"""Which photos of a large project to read first, so that work can begin while the others are read."""

import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from meshpin.project import Project
from meshpin.project.store import natural_order

BEFORE, AFTER = 20, 80  # photos on each side of the one that will be shown
PATIENCE = 2.0  # seconds, after which a slow disk leaves it at the first of the photos seen so far


class _Glance(msgspec.Struct):
    path: str
    complete: bool = False
    skipped: bool = False


def around(ids: Sequence[str], at: int) -> list[str]:
    """The photo at this place, and then those beside it."""
    return [*ids[at : at + AFTER], *ids[max(at - BEFORE, 0) : at]]


def around_first_open(project: Project, ids: Sequence[str]) -> list[str]:
    """Ids say nothing of the order, so this glances at every record, in a tenth of the time of reading it."""
    decoder, folder, glances = msgspec.json.Decoder(_Glance), f"{project.folder}/annotations", {}
    deadline = time.monotonic() + PATIENCE
    for photo_id in ids:
        with suppress(OSError, ValueError), open(f"{folder}/{photo_id}.json", "rb", buffering=0) as file:  # noqa: PTH123
            glances[photo_id] = decoder.decode(file.read())
        if time.monotonic() > deadline:
            break
    order = sorted(glances, key=lambda each: natural_order(glances[each].path))
    is_open = (not (glances[each].complete or glances[each].skipped) for each in order)
    return around(order, next((at for at, found in enumerate(is_open) if found), 0))
