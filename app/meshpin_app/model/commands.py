"""The undo commands. Each replays its own change on the record as it now is, so it takes back nobody else's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtGui import QUndoCommand

from meshpin.geometry import Camera
from meshpin.project import ModelRecord, PhotoRecord
from meshpin.project.merge import replayed
from meshpin_app.model.document import Document

T = TypeVar("T")


@dataclass(frozen=True)
class Place:
    """The ids of what an edit touched, to show when it is undone or redone."""

    photo: str | None = None
    instance: str | None = None
    model: str | None = None


class Command(QUndoCommand):
    def __init__(self, document: Document, text: str, place: Place) -> None:
        super().__init__(text)
        self._document, self._place = document, place
        self._was_undone = False

    def apply(self, forwards: bool) -> None:
        raise NotImplementedError

    @staticmethod
    def _order(forwards: bool, before: T, after: T) -> tuple[T, T]:
        return (before, after) if forwards else (after, before)

    def redo(self) -> None:
        self.apply(forwards=True)
        if self._was_undone:
            self._document.revisited.emit(self._place)

    def undo(self) -> None:
        self._was_undone = True
        self.apply(forwards=False)
        self._document.revisited.emit(self._place)


class EditPhoto(Command):
    """Edits in a row with the same `gesture`, such as the steps of a drag or of a refinement, are one undo step."""

    def __init__(
        self, document: Document, text: str, photo: PhotoRecord, instance: str | None, gesture: object = None
    ) -> None:
        super().__init__(document, text, Place(photo.id, instance))
        self._before, self._after, self._gesture = document.photos[photo.id], photo, gesture

    def apply(self, forwards: bool) -> None:
        self._document.put_photo(self._document.replayed(*self._order(forwards, self._before, self._after)))

    def id(self) -> int:
        return -1 if self._gesture is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, EditPhoto) or other._gesture is not self._gesture or other._before != self._after:
            return False
        self._after = other._after
        return True


class EditMany(Command):
    """Of several photos, and of shared cameras. Undoing leaves a new camera's file, with no photo that uses it."""

    def __init__(
        self, document: Document, text: str, photos: Sequence[PhotoRecord], cameras: dict[str, Camera], place: Place
    ) -> None:
        super().__init__(document, text, place)
        known = {name: camera for name, camera in document.shared_cameras.items() if name in cameras}
        self._photos, self._cameras = ([document.photos[photo.id] for photo in photos], photos), (known, cameras)

    def apply(self, forwards: bool) -> None:
        (was, wanted), now = self._order(forwards, *self._cameras), self._document.shared_cameras
        cameras = {name: camera for name, camera in wanted.items() if name not in was or now.get(name) == was[name]}
        self._document.replay(*self._order(forwards, *self._photos), cameras)


class RemovePhoto(Command):
    def __init__(self, document: Document, photo: PhotoRecord) -> None:
        super().__init__(document, "Remove photo", Place(photo.id))
        self._photo, self._proposals = photo, document.proposals(photo.id)

    def apply(self, forwards: bool) -> None:
        if forwards:
            self._document.drop_photo(self._photo.id)
        else:
            self._document.put_photo(self._photo)
            self._document.put_proposals(self._photo.id, self._proposals)


class EditModel(Command):
    def __init__(self, document: Document, model: ModelRecord) -> None:
        super().__init__(document, "Change model", Place(model=model.id))
        self._before, self._after = document.models[model.id], model

    def apply(self, forwards: bool) -> None:
        before, after = self._order(forwards, self._before, self._after)
        self._document.put_model(replayed(before, after, self._document.models.get(before.id, before)))
