"""Saving records so that what others have saved meanwhile is kept."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from meshpin.geometry import Camera
from meshpin.project import PhotoRecord
from meshpin_app.model.contents import Contents, Models
from meshpin_app.model.saver import Saver


class Writer(QObject):
    """Its bases are the records as they were in memory when last read or saved. Only changes from those are written."""

    clashed = Signal(str, str)  # the saver's key of a file that another has changed too, and what became of that

    def __init__(self, saver: Saver) -> None:
        super().__init__(saver)
        self._saver = saver

    def load(self, contents: Contents) -> None:
        self._project, self.base_models = contents.project, contents.models
        self.base_photos, self.base_cameras = dict(contents.photos), dict(contents.shared_cameras)

    def save_photo(self, photo: PhotoRecord) -> None:
        self._saver.soon(f"photo/{photo.id}", partial(self._write_photo, photo))

    def remove_photo(self, photo_id: str) -> None:
        key = f"photo/{photo_id}"
        self._saver.soon(key, lambda: self._tell(key, self._project.remove_photo(photo_id)))

    def save_camera(self, name: str, camera: Camera) -> None:
        self._saver.soon(f"camera/{name}", partial(self._write_camera, name, camera), first=True)

    def save_models(self, models: Models) -> None:
        self._saver.soon("models", partial(self._write_models, dict(models)), first=True)

    def _write_photo(self, photo: PhotoRecord) -> None:
        self._tell(f"photo/{photo.id}", self._project.save_photo(photo, self.base_photos.get(photo.id)))
        self.base_photos[photo.id] = photo

    def _write_camera(self, name: str, camera: Camera) -> None:
        self._tell(f"camera/{name}", self._project.save_shared_camera(name, camera, self.base_cameras.get(name)))
        self.base_cameras[name] = camera

    def _write_models(self, models: Models) -> None:
        self._tell("models", self._project.save_models(models.values(), self.base_models))
        self.base_models = models

    def _tell(self, key: str, clashes: list[str]) -> None:
        for clash in clashes:
            self.clashed.emit(key, clash)
