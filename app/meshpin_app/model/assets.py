"""Photos, thumbnails and meshes, read in the background."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from meshpin.errors import MeshpinError
from meshpin.formats.photo import read_photo, read_thumbnail
from meshpin.geometry import Camera, Mesh
from meshpin.pipeline.sources import load_mesh
from meshpin.project import ModelRecord, PhotoRecord
from meshpin.project.changes import check_unchanged
from meshpin.render.picking import prepare_drawing
from meshpin.render.pictures import portrait
from meshpin_app.model.background import AFTER_FRAME_MS, Background
from meshpin_app.model.document import Contents, Document
from meshpin_app.model.outlook import NO_OUTLOOK

THUMBNAIL_SIDE = 128
SMALLEST_LEVEL = 512

Pyramid = list[np.ndarray]  # a photo's pixels, then copies of half the size, and so on


class _Shelf(QObject):
    """Files of one kind. Asking for one that is not here yet starts reading it."""

    arrived = Signal()

    def __init__(self, document: Document, errors: dict[Path, str], names_missing: bool = False) -> None:
        super().__init__(document)
        self._names_missing = names_missing  # photos go missing by the thousand, and are told of together
        self._document, self._errors = document, errors
        self.background = Background(self)
        self._reads: dict[Path, Future[Any]] = {}
        self._values: dict[Path, Any] = {}

    def get(self, path: Path, read: Callable[[Path], Any], record: PhotoRecord | ModelRecord | None = None) -> Any:
        """A file that is no longer as its `record` knows it is named, and shown all the same."""
        if path not in self._reads:
            self._reads[path] = self.background.run(partial(read, path), partial(self._store, path, record))
        return self._values.get(path)

    def keep_only(self, paths: set[Path]) -> None:
        for path in self._reads.keys() - paths:
            self._reads.pop(path).cancel()
            self._values.pop(path, None)

    def cancel_all_but(self, paths: set[Path]) -> None:
        self.keep_only({path for path in self._reads if path in paths or path in self._values or path in self._errors})

    def forget(self, paths: set[Path]) -> None:
        self.keep_only(self._reads.keys() - paths)

    def _store(self, path: Path, record: PhotoRecord | ModelRecord | None, future: Future[Any]) -> None:
        if self._reads.get(path) is not future:
            return
        try:
            self._values[path] = future.result()
            if record:
                self.background.run(partial(check_unchanged, self._document.project, record), self._on_checked)
        except MeshpinError as error:
            if self._errors.get(path) != str(error):
                self._errors[path] = str(error)
                if self._names_missing or os.path.lexists(path):
                    self._document.problem.emit(str(error))
        self.arrived.emit()

    def _on_checked(self, future: Future[None]) -> None:
        if error := future.exception():
            self._document.problem.emit(str(error))


class Assets:
    """Each getter gives None until its shelf says `arrived`, and for good if the file has an `error`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._held: Sequence[PhotoRecord] = ()
        self._prefetching = QTimer(document, singleShot=True, interval=AFTER_FRAME_MS)
        self._prefetching.timeout.connect(self._prefetch)
        self._paths: dict[str, Path] = {}
        self._errors: dict[Path, str] = {}
        self.photos, self.thumbnails, self.meshes = self._shelves = [
            _Shelf(document, self._errors, names_missing) for names_missing in (False, False, True)
        ]

    def _file(self, record: PhotoRecord | ModelRecord) -> Path:
        """Remembered, as it is asked for many times in each frame."""
        if record.path not in self._paths:
            self._paths[record.path] = self._document.project.file(record)
        return self._paths[record.path]

    def error(self, record: PhotoRecord | ModelRecord) -> str:
        return self._errors.get(self._file(record), "")

    def pyramid(self, photo: PhotoRecord) -> Pyramid | None:
        return self.photos.get(self._file(photo), partial(read_pyramid, camera=self._document.camera(photo)), photo)

    def thumbnail(self, photo: PhotoRecord) -> np.ndarray | None:
        return self.thumbnails.get(self._file(photo), partial(read_thumbnail, side=THUMBNAIL_SIDE))

    def mesh(self, model_id: str) -> Mesh | None:
        model = self._document.models.get(model_id)
        return self.meshes.get(self._file(model), _read_drawable, model) if model else None

    def is_loading(self, model_id: str) -> bool:
        model = self._document.models.get(model_id)
        return model is not None and self.mesh(model_id) is None and not self.error(model)

    def hold_photos(self, photos: Sequence[PhotoRecord]) -> None:
        """Have these photos in memory, the first soonest, and no others; and their models too."""
        self.photos.keep_only({self._file(photo) for photo in photos})
        self._held = photos
        self.pyramid(photos[0])
        self._prefetching.start()

    def _prefetch(self) -> None:
        for photo in self._held:
            self.pyramid(photo)
            offered = self._document.outlooks.get(photo.id, NO_OUTLOOK).models
            for model_id in {*offered, *(each.model for each in photo.instances)}:
                self.mesh(model_id)

    def hold_thumbnails(self, wanted: Sequence[PhotoRecord], held: Sequence[PhotoRecord]) -> None:
        """Read no more than those `wanted`, which a quick scroll would keep waiting, and keep no more than `held`."""
        self.thumbnails.cancel_all_but({self._file(photo) for photo in wanted})
        self.thumbnails.keep_only({self._file(photo) for photo in held})

    def retry(self, contents: Contents) -> None:
        """Give unreadable files another chance, and read again those that `contents` knows by another content."""
        old = {each.path: each.sha256 for each in _records(self._document)}
        changed = {self._file(each) for each in _records(contents) if old.get(each.path, each.sha256) != each.sha256}
        for shelf in self._shelves:
            shelf.forget(changed | self._errors.keys())
        self._errors.clear()

    def close(self) -> None:
        self._prefetching.stop()
        for shelf in self._shelves:
            shelf.background.close()


def _records(of: Document | Contents) -> list[PhotoRecord | ModelRecord]:
    return [*of.photos.values(), *of.models.values()]


def read_pyramid(path: Path, camera: Camera) -> Pyramid:
    levels = [read_photo(path, camera).pixels]
    while max(levels[-1].shape) > SMALLEST_LEVEL:
        height, width = levels[-1].shape[:2]
        levels.append(cv2.resize(levels[-1], ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_AREA))
    return levels


def _read_drawable(path: Path) -> Mesh:
    """Read a mesh and draw it once, which compiles the kernels and fills the caches that later drawings use."""
    mesh = load_mesh(path)
    portrait(mesh, "+z", (8, 8))
    prepare_drawing(mesh)
    return mesh
