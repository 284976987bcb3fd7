"""Which photos of a large project to read first, so that work can begin while the others are read."""

from collections.abc import Sequence

from meshpin.project import Project
from meshpin.project.glancing import glances

BEFORE, AFTER = 20, 80  # photos on each side of the one that will be shown


def around(ids: Sequence[str], at: int) -> list[str]:
    """The photo at this place, and then those beside it."""
    return [*ids[at : at + AFTER], *ids[max(at - BEFORE, 0) : at]]


def around_first_open(project: Project) -> list[str]:
    """Ids say nothing of the order, so this has to glance at every record."""
    photos = glances(project, lambda _: None)
    first = next((at for at, photo in enumerate(photos) if not (photo.complete or photo.skipped)), 0)
    return around([photo.id for photo in photos], first)
