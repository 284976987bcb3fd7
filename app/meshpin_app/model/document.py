"""The open project, held in memory and kept on disk."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoStack

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera, Proposal
from meshpin.pipeline.teaching import Teaching, accepted_examples
from meshpin.project import ModelRecord, PhotoRecord, Project, StoredProposals
from meshpin.project.merge import save_changes
from meshpin.project.relink import missing
from meshpin.project.store import Report, natural_order
from meshpin_app.model.outlook import Outlook, outlook, read_outlooks
from meshpin_app.model.saver import Saver

Models = dict[str, ModelRecord]


@dataclass(frozen=True)
class Contents:
    """What a project's files held at one moment."""

    project: Project
    models: dict[str, ModelRecord]
    photos: dict[str, PhotoRecord]
    shared_cameras: dict[str, Camera]
    outlooks: dict[str, Outlook]
    missing: int  # photos and meshes whose files have gone

    @classmethod
    def read(cls, folder: Path, report: Report) -> Self:
        project = Project(folder)
        photos, cameras = {}, {}
        for photo in project.photos(report):
            try:
                if photo.shared_camera is not None and photo.shared_camera not in cameras:
                    cameras[photo.shared_camera] = project.camera(photo)
            except MeshpinError as error:
                report(error)
            else:
                photos[photo.id] = photo
        models = project.models()
        gone = missing(project, [*photos.values(), *models.values()])
        return cls(project, models, photos, cameras, read_outlooks(project), len(gone))


class Document(QObject):
    """Only undo commands call `put_photo` and `put_model`. Proposals are the engine's work, and are not undone."""

    edited = Signal()  # by a command, done or undone
    photo_changed = Signal(str)  # its record or its proposals
    photos_changed = Signal()  # some came or went
    many_changed = Signal(object)  # the ids of photos whose records or camera changed together
    models_changed = Signal()
    revisited = Signal(object)  # the `Place` of an edit that was undone or redone
    problem = Signal(str)
    news = Signal(str)  # what an edit of many photos did, or anything else that is worth knowing

    def __init__(self, contents: Contents, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = contents.project
        self.history = QUndoStack(self)
        self.saver = Saver(self)
        self._proposals: dict[str, tuple[Proposal, ...]] = {}
        self._teaching: Teaching | None = None
        self.load(contents)

    def load(self, contents: Contents) -> None:
        """Take over what is on disk. Nothing may be waiting to be saved."""
        if self.history.count() and not self._only_adds(contents):
            self.history.clear()  # undoing would take away what was imported
        self.models, self.photos = dict(contents.models), dict(contents.photos)
        self.shared_cameras = dict(contents.shared_cameras)
        self.outlooks = dict(contents.outlooks)  # of the photos that have proposals
        self._written = dict(contents.photos)  # as last read or saved
        self._teaching = None
        self._proposals.clear()
        self.models_changed.emit()
        self.photos_changed.emit()

    def camera(self, photo: PhotoRecord) -> Camera:
        return photo.camera if photo.shared_camera is None else self.shared_cameras[photo.shared_camera]

    def proposals(self, photo_id: str) -> tuple[Proposal, ...]:
        if photo_id not in self._proposals:
            self._proposals[photo_id] = ()
            try:
                self._proposals[photo_id] = self.project.proposals(photo_id).proposals
                self._sum_up(photo_id)
            except MeshpinError as error:
                self._report(str(error))
        return self._proposals[photo_id]

    def proposals_in_memory(self, photo_id: str) -> tuple[Proposal, ...] | None:
        return self._proposals.get(photo_id)

    def teaching(self) -> Teaching:
        """The accepted poses, for the engine to learn from."""
        if self._teaching is None:
            self.save_settings()
            self._teaching = Teaching(accepted_examples(self.project, self.photos.values()))
        return self._teaching

    def save_settings(self) -> None:
        """The engine's jobs read the models and the shared cameras from disk."""
        self.saver.flush(first_only=True)

    def read_again(self, photo_id: str) -> None:
        """Take in what the command line, git or another window has written for a photo, so as not to overwrite it."""
        if f"photo/{photo_id}" in self.saver.pending or f"proposals/{photo_id}" in self.saver.pending:
            return
        self._proposals.pop(photo_id, None)
        try:
            photo = self.project.photo(photo_id)
            if photo.shared_camera is not None and f"camera/{photo.shared_camera}" not in self.saver.pending:
                self.shared_cameras[photo.shared_camera] = self.project.camera(photo)
        except MeshpinError as error:
            self._report(str(error))
            return
        if photo != self.photos[photo_id]:
            self.photos[photo_id] = self._written[photo_id] = photo
            self._teaching = None
            self.history.clear()  # undoing would now take away more than our own edits
            self.many_changed.emit({photo_id})

    def put_proposals(self, photo_id: str, proposals: tuple[Proposal, ...]) -> None:
        self._proposals[photo_id] = proposals
        self._sum_up(photo_id)
        stored = StoredProposals(proposals)
        self.saver.soon(f"proposals/{photo_id}", lambda: self.project.save_proposals(photo_id, stored))
        self.photo_changed.emit(photo_id)

    def put_photo(self, photo: PhotoRecord) -> None:
        known = self.photos.get(photo.id)
        self._store(photo)
        if known is None:
            self.photos = dict(sorted(self.photos.items(), key=lambda item: natural_order(item[1].path)))
            self.photos_changed.emit()
        self.edited.emit()
        self.photo_changed.emit(photo.id)

    def put_many(self, photos: Iterable[PhotoRecord], cameras: dict[str, Camera]) -> None:
        """Change photos that are in the project, and shared cameras."""
        for name, camera in cameras.items():
            self.shared_cameras[name] = camera
            self.saver.soon(f"camera/{name}", partial(self.project.save_shared_camera, name, camera), first=True)
        changed = {photo.id for photo in self.photos.values() if photo.shared_camera in cameras}
        for photo in photos:
            self._store(photo)
            changed.add(photo.id)
        self.edited.emit()
        self.many_changed.emit(changed)

    def drop_photo(self, photo_id: str) -> None:
        self.photos.pop(photo_id, None)
        self.saver.soon(f"photo/{photo_id}", lambda: self.project.remove_photo(photo_id))
        self.edited.emit()
        self.photos_changed.emit()

    def put_model(self, model: ModelRecord, index: int | None = None) -> None:
        """A model that is not in the project is put in at `index`, or last."""
        model = replace(model, path=self.models.get(model.id, model).path)
        self.models = _with_model(self.models, model, index)
        self._save_model(model.id, lambda models: _with_model(models, model, index))

    def drop_model(self, model_id: str) -> None:
        del self.models[model_id]
        self._save_model(model_id, lambda models: {name: each for name, each in models.items() if name != model_id})

    def save_copy(self, folder: Path) -> None:
        """Write all that is in memory as a new project, which refers to the same photos and meshes."""
        copy = Project.create(folder)
        copy.save_models(replace(m, path=copy.relative(self.project.file(m))) for m in self.models.values())
        for name, camera in self.shared_cameras.items():
            copy.save_shared_camera(name, camera)
        for photo in self.photos.values():
            copy.save_photo(replace(photo, path=copy.relative(self.project.file(photo))))
            if proposals := self.proposals(photo.id):
                copy.save_proposals(photo.id, StoredProposals(proposals))

    def _only_adds(self, contents: Contents) -> bool:
        """Whether all that is in memory is on disk too, but for where its files lie."""
        pairs: list[tuple[Any, Any]] = [(old, contents.photos.get(name)) for name, old in self.photos.items()]
        pairs += [(old, contents.models.get(name)) for name, old in self.models.items()]
        cameras = all(self.shared_cameras.get(name, new) == new for name, new in contents.shared_cameras.items())
        return cameras and all(new and replace(new, path=old.path) == old for old, new in pairs)

    def _save_model(self, model_id: str, change: Callable[[Models], Models]) -> None:
        project = self.project  # the file may have gained models from the command line: keep them
        self.saver.soon(f"model/{model_id}", lambda: project.save_models(change(project.models()).values()), first=True)
        self._teaching = None
        self.edited.emit()
        self.models_changed.emit()

    def _store(self, photo: PhotoRecord) -> None:
        known = self.photos.get(photo.id, photo)
        photo = self.photos[photo.id] = replace(photo, path=known.path)  # undo does not take back a relinked path
        if any(each.is_accepted for each in (*known.instances, *photo.instances)):
            self._teaching = None
        self.saver.soon(f"photo/{photo.id}", partial(self._write, photo))

    def _write(self, photo: PhotoRecord) -> None:
        save_changes(self.project, self._written.get(photo.id), photo)
        self._written[photo.id] = photo

    def _sum_up(self, photo_id: str) -> None:
        if self._proposals[photo_id]:
            self.outlooks[photo_id] = outlook(self._proposals[photo_id])
        else:
            self.outlooks.pop(photo_id, None)

    def _report(self, message: str) -> None:
        """A moment later, since files are also read while a list is painted, and before anyone listens."""
        QTimer.singleShot(0, self, lambda: self.problem.emit(message))


def _with_model(models: Models, model: ModelRecord, index: int | None) -> Models:
    items = list(models.items())
    if model.id not in models and index is not None:
        items.insert(index, (model.id, model))
    return dict(items) | {model.id: model}
