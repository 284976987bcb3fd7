"""Saving the open project somewhere else, above all when its own folder cannot be written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from meshpin.errors import MeshpinError, naming
from meshpin.files import write_atomically
from meshpin.pipeline.teaching import learned_file
from meshpin.project import ModelRecord, PhotoRecord, Project, StoredProposals
from meshpin.project.second import SECOND, SecondLabelling
from meshpin_app.model.document import Document

R = TypeVar("R", PhotoRecord, ModelRecord)


def save_copy(document: Document, folder: Path) -> None:
    """Write all that is in memory as a new project, which refers to the same photos and meshes.

    What is only on disk goes along too, as far as it can still be read.
    """
    photos = document.all_photos()
    source, copy, second = document.project, Project.create(folder), document.mode.second

    def moved(record: R) -> R:
        return replace(record, path=copy.relative(source.file(record)))

    @contextmanager
    def if_readable() -> Iterator[None]:
        try:
            with naming(source.folder, "could not all be copied"):
                yield
        except MeshpinError as error:
            document.problem.emit(str(error))

    copy.save_models(map(moved, document.models.values()))
    for name, camera in document.shared_cameras.items():
        copy.save_shared_camera(name, camera)
    with if_readable():
        for file in (*source.folder.glob(f"{SECOND}/*/*.json"), *filter(Path.exists, [learned_file(source)])):
            write_atomically(copy.folder / file.relative_to(source.folder), file.read_bytes())
    labels = SecondLabelling(folder, second) if second else copy
    for photo in photos:
        if second:
            with if_readable():
                copy.save_photo(moved(Project.photo(source, photo.id)))
        labels.save_photo(moved(photo))
        with if_readable():
            if proposals := document.proposed.in_memory(photo.id) or source.proposals(photo.id).proposals:
                copy.save_proposals(photo.id, StoredProposals(proposals))
