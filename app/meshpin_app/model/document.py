"""The open project, held in memory and kept on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoStack

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera, Proposal
from meshpin.pipeline.teaching import Teaching, accepted_examples
from meshpin.project import ModelRecord, PhotoRecord, Project, StoredProposals
from meshpin.project.store import Report, natural_order
from meshpin_app.model.saver import Saver


@dataclass(frozen=True)
class Contents:
    """What a project's files held at one moment."""

    project: Project
    models: dict[str, ModelRecord]
    photos: dict[str, PhotoRecord]
    shared_cameras: dict[str, Camera]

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
        return cls(project, project.models(), photos, cameras)


class Document(QObject):
    """Only undo commands call `put_photo` and `put_model`. Proposals are the engine's work, and are not undone."""

    edited = Signal()  # by a command, done or undone
    photo_changed = Signal(str)  # its record or its proposals
    photos_changed = Signal()  # some came or went
    models_changed = Signal()
    revisited = Signal(object)  # the `Place` of an edit that was undone or redone
    problem = Signal(str)

    def __init__(self, contents: Contents, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = contents.project
        self.history = QUndoStack(self)
        self.saver = Saver(self)
        self._proposals: dict[str, tuple[Proposal, ...]] = {}
        self.load(contents)

    def load(self, contents: Contents) -> None:
        """Take over what is on disk. Nothing may be waiting to be saved."""
        self.models, self.photos = dict(contents.models), dict(contents.photos)
        self._shared_cameras = contents.shared_cameras
        self._proposals.clear()
        self.models_changed.emit()
        self.photos_changed.emit()

    def camera(self, photo: PhotoRecord) -> Camera:
        return photo.camera if photo.shared_camera is None else self._shared_cameras[photo.shared_camera]

    def proposals(self, photo_id: str) -> tuple[Proposal, ...]:
        if photo_id not in self._proposals:
            self._proposals[photo_id] = ()
            try:
                self._proposals[photo_id] = self.project.proposals(photo_id).proposals
            except MeshpinError as error:
                self._report(str(error))
        return self._proposals[photo_id]

    def teaching(self) -> Teaching:
        """The accepted poses, for the engine to learn from."""
        return Teaching(accepted_examples(self.project, self.photos.values()))

    def read_again(self, photo_id: str) -> None:
        """Take in what the command line, git or another window has written for a photo, so as not to overwrite it."""
        if self.saver.pending.keys() & {f"photo/{photo_id}", f"proposals/{photo_id}"}:
            return
        self._proposals.pop(photo_id, None)
        try:
            photo = self.project.photo(photo_id)
            if photo.shared_camera is not None:
                self._shared_cameras[photo.shared_camera] = self.project.camera(photo)
        except MeshpinError as error:
            self._report(str(error))
            return
        if photo != self.photos[photo_id]:
            self.photos[photo_id] = photo
            self.history.clear()  # undoing would now take away more than our own edits

    def put_proposals(self, photo_id: str, proposals: tuple[Proposal, ...]) -> None:
        self._proposals[photo_id] = proposals
        stored = StoredProposals(proposals)
        self.saver.soon(f"proposals/{photo_id}", lambda: self.project.save_proposals(photo_id, stored))
        self.photo_changed.emit(photo_id)

    def put_photo(self, photo: PhotoRecord) -> None:
        known = self.photos.get(photo.id)
        photo = replace(photo, path=(known or photo).path)  # undo does not bring back a path that was relinked
        self.photos[photo.id] = photo
        self.saver.soon(f"photo/{photo.id}", lambda: self.project.save_photo(photo))
        if known is None:
            self.photos = dict(sorted(self.photos.items(), key=lambda item: natural_order(item[1].path)))
            self.photos_changed.emit()
        self.edited.emit()
        self.photo_changed.emit(photo.id)

    def drop_photo(self, photo_id: str) -> None:
        self.photos.pop(photo_id, None)
        self.saver.soon(f"photo/{photo_id}", lambda: self.project.remove_photo(photo_id))
        self.edited.emit()
        self.photos_changed.emit()

    def put_model(self, model: ModelRecord) -> None:
        model = self.models[model.id] = replace(model, path=self.models[model.id].path)
        project = self.project  # the file may have gained models from the command line: keep them
        self.saver.soon(
            f"model/{model.id}", lambda: project.save_models((project.models() | {model.id: model}).values())
        )
        self.edited.emit()
        self.models_changed.emit()

    def save_copy(self, folder: Path) -> None:
        """Write all that is in memory as a new project, which refers to the same photos and meshes."""
        copy = Project.create(folder)
        copy.save_models(replace(m, path=copy.relative(self.project.file(m))) for m in self.models.values())
        for name, camera in self._shared_cameras.items():
            copy.save_shared_camera(name, camera)
        for photo in self.photos.values():
            copy.save_photo(replace(photo, path=copy.relative(self.project.file(photo))))
            if proposals := self.proposals(photo.id):
                copy.save_proposals(photo.id, StoredProposals(proposals))

    def _report(self, message: str) -> None:
        """A moment later, since files are also read while a list is painted, and before anyone listens."""
        QTimer.singleShot(0, self, lambda: self.problem.emit(message))
