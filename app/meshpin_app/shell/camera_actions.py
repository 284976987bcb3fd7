"""The Camera menu: calibration files, typed calibrations, EXIF, and sharing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from meshpin.errors import MeshpinError
from meshpin.formats.calibration import CALIBRATION_SUFFIXES, fitted_to, read_calibration
from meshpin.formats.photo import read_camera
from meshpin.geometry import Camera
from meshpin.project import PhotoRecord
from meshpin.words import counted
from meshpin_app.model.cameras import Cameras, turned
from meshpin_app.model.editor import Editor
from meshpin_app.panels import dialogs
from meshpin_app.panels.camera_dialog import CameraDialog
from meshpin_app.shell.action import action

LOADING = "Load calibration"


class CameraActions(QObject):
    def __init__(self, editor: Editor, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent, self._selection, self._document = parent, editor.selection, editor.document
        self._cameras = Cameras(editor, partial(dialogs.going_through, parent))
        self._alone = self._action("Stop sharing the camera", self._stop_sharing)
        self.menu: list[QAction | None] = [
            self._action("Load calibration…", self._choose_file),
            self._action("Type in the camera and lens…", self._type_in),
            self._action("Go back to the photo's EXIF", self._reset),
            None,
            self._action("Share the camera with other photos…", self._share),
            self._alone,
        ]
        self._selection.changed.connect(self._refresh)
        self._refresh()

    def load(self, path: Path) -> None:
        """Take a calibration file, for the photo on show and as many others as the user says."""
        self._guarded(partial(self._load, path))

    def _action(self, text: str, run: Callable[[PhotoRecord], None]) -> QAction:
        return action(self, text, partial(self._guarded, run))

    def _guarded(self, run: Callable[[PhotoRecord], None]) -> None:
        try:
            if photo := self._selection.photo:
                run(photo)
        except MeshpinError as error:
            self._document.problem.emit(str(error))

    def _refresh(self) -> None:
        photo = self._selection.photo
        for each in filter(None, self.menu):
            each.setEnabled(photo is not None and (each is not self._alone or photo.shared_camera is not None))

    def _choose_file(self, photo: PhotoRecord) -> None:
        near = self._document.project.file(photo).parent
        if path := dialogs.existing_file(self._parent, LOADING, near, CALIBRATION_SUFFIXES):
            self._load(path, photo)

    def _load(self, path: Path, photo: PhotoRecord) -> None:
        camera: Camera | None = read_calibration(path, photo.camera.size)
        if camera and camera.size != photo.camera.size:
            camera = self._mended(camera, path, photo.camera.size)
        if camera is None:
            return
        fitting = camera.size == photo.camera.size
        if photos := self._ask_photos(LOADING, photo, alone=True) if fitting else self._cameras.of_size(camera.size):
            self._cameras.share(LOADING, camera, photos, path.stem)

    def _mended(self, camera: Camera, path: Path, size: tuple[int, int]) -> Camera | None:
        """Explain a calibration for another size of photo, and offer what can be done with it."""
        text = f"{path.name} is for photos of {camera.width} x {camera.height}, and this one is {size[0]} x {size[1]}."
        fixes: dict[str, Camera | None] = {}
        if scaled := fitted_to(camera, size):
            text += " They have the same shape. If the photo was only resized, the calibration can be scaled to it."
            fixes["Scale it"] = scaled
        elif fitted_to(turned(camera, True), size):
            text += " The photo stands the other way. Say how it was turned from the pictures of the calibration."
            for name, clockwise in (("Turned clockwise", True), ("Turned anticlockwise", False)):
                fixes[name] = fitted_to(turned(camera, clockwise), size)
        else:
            text += (
                " The shapes differ, so the photo was cropped or is from another camera, and outlines would land"
                " in the wrong place. Calibrate at this size, or take only the focal length, as an estimate."
            )
            focal = camera.fx * max(size) / max(camera.size)
            fixes["Take the focal length"] = Camera.centred(*size, focal, "estimated")
        if others := self._cameras.of_size(camera.size):
            fixes[f"Use it for the {counted(len(others), 'photo')} of its size"] = camera
        return fixes.get(dialogs.ask(self._parent, LOADING, text, list(fixes)) or "")

    def _ask_photos(self, title: str, photo: PhotoRecord, *, alone: bool) -> list[PhotoRecord]:
        """Which photos of this one's size are meant. `alone` allows it by itself."""
        size = photo.camera.size
        same = self._cameras.of_size(size)
        marked = [each for each in same if each.id in self._selection.listed.marked or each.id == photo.id]
        scene = [each for each in same if photo.scene and each.scene == photo.scene]
        groups = {f"The {len(marked)} selected": marked} if len(marked) > 1 else {}
        groups |= {f"All {len(same)} of this size": same} if len(same) > 1 else {}
        groups |= {f"The {len(scene)} of this scene": scene} if 1 < len(scene) < len(same) else {}
        if not groups and not alone:
            raise MeshpinError(f"No other photo is {size[0]} x {size[1]}, so none can share this camera")
        if not groups:
            return [photo]
        groups |= {"This photo only": [photo]} if alone else {}
        text = f"Which photos of {size[0]} x {size[1]} were taken with this camera, at the same zoom?"
        return groups.get(dialogs.ask(self._parent, title, text, list(groups)) or "", [])

    def _type_in(self, photo: PhotoRecord) -> None:
        dialog = CameraDialog(self._parent, self._cameras.shown or photo.camera, len(self._cameras.sharing(photo)))
        if dialog.ask():
            self._cameras.change("Set camera", dialog.camera)

    def _reset(self, photo: PhotoRecord) -> None:
        file = self._document.project.file(photo)
        camera = read_camera(file)
        if camera.source != "exif" or camera.size != photo.camera.size:
            raise MeshpinError(f"{file}: has no focal length in its EXIF header")
        self._cameras.give("Use EXIF focal length", camera, [photo], None)

    def _share(self, photo: PhotoRecord) -> None:
        camera = self._document.camera(photo)
        if camera.source == "guessed":
            raise MeshpinError("This focal length is only a guess. Accept a pose, or type it in, before sharing it")
        photos = self._ask_photos("Share camera", photo, alone=False)
        if photos and photo.shared_camera:
            self._cameras.give("Share camera", camera, photos, photo.shared_camera)
        elif photos:
            self._cameras.share("Share camera", camera, photos)

    def _stop_sharing(self, photo: PhotoRecord) -> None:
        self._cameras.give("Stop sharing camera", self._document.camera(photo), [photo], None)
