"""The photo's camera: its focal length, where that came from, and who shares it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from meshpin.geometry import Camera, FocalSource
from meshpin_app.look import words
from meshpin_app.look.widgets import Field, Label, column, row
from meshpin_app.model.cameras import Cameras
from meshpin_app.model.editor import Editor
from meshpin_app.panels.camera_dialog import focal_range
from meshpin_app.panels.dialogs import going_through

MEANINGS: dict[FocalSource, str] = {
    "calibrated": "Distances are as true as the models' sizes.",
    "exif": "Usually within a few per cent, unless the photo was cropped.",
    "estimated": "It was fitted with a pose, so distances are estimates too.",
    "guessed": "Each proposal estimates its own, and the first that you accept settles it.",
}


class CameraPanel(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.selection
        self.cameras = Cameras(editor, partial(going_through, self))
        self.summary = ""
        self.source, self.meaning = Label(wrap=True), Label(role="muted", wrap=True)
        self.pixels, self.millimetres = Field(), Field()
        self.pixels.setToolTip("Type the focal length in pixels, if you know it")
        self.millimetres.setToolTip("Type the 35 mm equivalent focal length, if you know it")
        self.known = QCheckBox("Known")
        self.known.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.known.setToolTip("A known focal length counts as calibrated: the engine does not change it")
        fields = row(
            self.pixels, Label("px", "muted"), self.millimetres, Label("mm eq.", "muted"), self.known, spacing=6
        )
        self.setLayout(column(fields, self.source, self.meaning, spacing=4))
        self.pixels.editingFinished.connect(lambda: self._typed(self.pixels))
        self.millimetres.editingFinished.connect(lambda: self._typed(self.millimetres))
        self.known.clicked.connect(self._toggled)
        self._selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        photo, camera = self._selection.photo, self.cameras.shown
        for field in (self.pixels, self.millimetres, self.known):
            field.setEnabled(self._selection.ready)
        if photo is None or camera is None:
            self.summary = ""
            self.source.setText("No photo")
            return
        text, meaning = f"Focal length {words.FOCAL_SOURCES[camera.source]}", MEANINGS[camera.source]
        if camera.distortion:
            text += ", with lens distortion"
            self.known.setEnabled(False)
        if photo.shared_camera:
            meaning = f"Shared as {photo.shared_camera}: a change here is for all its photos."
        elif camera != photo.camera:
            text += " for this pose"
        equivalent = camera.fx / words.pixels_per_mm(camera)
        self.summary = f"{equivalent:.0f} mm, {words.FOCAL_SOURCES[camera.source]}"
        self.source.setText(text)
        self.meaning.setText(meaning)
        self.pixels.show_value(f"{camera.fx:.1f}")
        self.millimetres.show_value(f"{equivalent:.1f}")
        self.known.setChecked(camera.is_known)

    def _typed(self, field: Field) -> None:
        text, camera = field.take_typed(), self.cameras.shown
        if not text or camera is None:
            return
        focal = words.typed_number(text) * (1 if field is self.pixels else words.pixels_per_mm(camera))
        low, high = focal_range(camera)
        if low <= focal <= high:
            self._set(camera.with_focal(focal, "calibrated"))
        else:
            self._editor.document.problem.emit(f"{text} is no focal length: it must come to {low:.0f} to {high:.0f} px")

    def _toggled(self, known: bool) -> None:
        if camera := self.cameras.shown:
            self._set(camera.with_focal(camera.fx, "calibrated" if known else "estimated"))

    def _set(self, camera: Camera) -> None:
        self.cameras.change("Set focal length", camera)
