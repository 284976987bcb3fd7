"""The photo's focal length, and where it came from."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame

from meshpin.geometry import Camera
from meshpin_app.look import words
from meshpin_app.look.widgets import Field, Label, column, row
from meshpin_app.model.editor import Editor

SENSIBLE = (0.05, 500)  # focal lengths, in the photo's longer sides


class CameraPanel(QFrame):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.setObjectName("ruled")
        self._editor, self._selection = editor, editor.selection
        self.source = Label(wrap=True)
        self.pixels, self.millimetres = Field(), Field()
        self.pixels.setToolTip("Type the focal length in pixels, if you know it")
        self.millimetres.setToolTip("Type the 35 mm equivalent focal length, if you know it")
        self.known = QCheckBox("Known")
        self.known.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.known.setToolTip("A known focal length counts as calibrated: the engine does not change it")
        fields = row(
            self.pixels, Label("px", "muted"), self.millimetres, Label("mm eq.", "muted"), self.known, spacing=6
        )
        self.setLayout(column(Label("CAMERA", "heading"), self.source, fields, margins=(12, 12)))
        self.pixels.editingFinished.connect(lambda: self._typed(self.pixels))
        self.millimetres.editingFinished.connect(lambda: self._typed(self.millimetres))
        self.known.clicked.connect(self._toggled)
        self._selection.changed.connect(self._refresh)
        self._refresh()

    def _camera(self) -> Camera | None:
        """While the focal length is open, the selected instance brings its own."""
        photo, instance = self._selection.photo, self._selection.instance
        return instance.camera if instance else self._editor.document.camera(photo) if photo else None

    def _refresh(self) -> None:
        photo, camera = self._selection.photo, self._camera()
        for field in (self.pixels, self.millimetres, self.known):
            field.setEnabled(photo is not None and photo.shared_camera is None and self._selection.ready)
        if photo is None or camera is None:
            self.source.setText("No photo")
            return
        text = f"Focal length {words.FOCAL_SOURCES[camera.source]}"
        if photo.shared_camera:
            text += f", shared as {photo.shared_camera}"
        elif camera != photo.camera:
            text += " for this pose"
        self.source.setText(text)
        self.pixels.show_value(f"{camera.fx:.1f}")
        self.millimetres.show_value(f"{camera.fx / words.pixels_per_mm(camera):.1f}")
        self.known.setChecked(camera.source == "calibrated")

    def _typed(self, field: Field) -> None:
        text, camera = field.take_typed(), self._camera()
        if not text or camera is None:
            return
        try:
            focal = float(text.replace(",", ".")) * (1 if field is self.pixels else words.pixels_per_mm(camera))
        except ValueError:
            focal = math.nan
        low, high = (limit * max(camera.size) for limit in SENSIBLE)
        if low <= focal <= high:
            self._editor.set_focal(focal, "calibrated")
        else:
            self._editor.document.problem.emit(f"{text} is no focal length: it must come to {low:.0f} to {high:.0f} px")

    def _toggled(self, known: bool) -> None:
        if camera := self._camera():
            self._editor.set_focal(camera.fx, "calibrated" if known else "estimated")
