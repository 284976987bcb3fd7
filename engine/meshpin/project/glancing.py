"""Quick looks over all of a project's photos, without reading their poses or making a `Path` for each."""

import os
from collections.abc import Iterable
from typing import TypeVar

import msgspec

from meshpin.errors import MeshpinError
from meshpin.project.records import ModelRecord, PhotoRecord
from meshpin.project.store import Project, Report, natural_order


class Glance(msgspec.Struct, frozen=True):
    """A few fields of a `PhotoRecord`."""

    id: str
    path: str
    sha256: str
    complete: bool = False
    skipped: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


R = TypeVar("R", bound=Glance | PhotoRecord | ModelRecord)


def missing(project: Project, records: Iterable[R]) -> list[R]:
    """Those whose files are not where they were, or cannot be reached."""
    folder = str(project.folder)
    return [each for each in records if not os.path.exists(os.path.join(folder, each.path))]  # noqa: PTH110, PTH118


def glances(project: Project, report: Report) -> list[Glance]:
    """In the order of `Project.photos`. Damage to the other fields goes unseen."""
    decoder, folder, found = msgspec.json.Decoder(Glance), f"{project.folder}/annotations", []
    for photo_id in project.photo_ids():
        try:
            with open(f"{folder}/{photo_id}.json", "rb", buffering=0) as file:  # noqa: PTH123
                glance = decoder.decode(file.read())
        except (OSError, ValueError, RecursionError):
            glance = None
        try:  # the whole reader takes other encodings too, and says what is wrong
            found.append(glance if glance and glance.id == photo_id else _read(project, photo_id))
        except MeshpinError as error:
            report(error)
    return sorted(found, key=lambda glance: (natural_order(glance.path), glance.id))


def _read(project: Project, photo_id: str) -> Glance:
    return msgspec.convert(project.photo(photo_id), Glance, from_attributes=True)
