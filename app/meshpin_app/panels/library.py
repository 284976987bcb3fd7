"""The library: every model, and all that can be said of one."""

from typing import get_args

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from meshpin.errors import MeshpinError
from meshpin.geometry.symmetry import Symmetries
from meshpin.project.adding import ModelSettings
from meshpin.project.models import Dimension, measure
from meshpin.words import counted, some
from meshpin_app.look import theme
from meshpin_app.look.buttons import icon_button, text_button
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Choice, Field, Label, Line, column, row
from meshpin_app.look.words import lengths_in_words
from meshpin_app.model.commands import EditModel
from meshpin_app.model.library import Library, RemoveModel
from meshpin_app.model.selection import Selection
from meshpin_app.panels.library_keypoints import KeypointsPart
from meshpin_app.panels.library_symmetry import SymmetryPart
from meshpin_app.panels.model_canvas import ModelCanvas
from meshpin_app.panels.model_drawing import model_pixmap
from meshpin_app.panels.model_fields import ModelFields

THUMBNAIL = 52
DIMENSIONS = {each: f"Along {each.upper()}" if len(each) == 1 else each.capitalize() for each in get_args(Dimension)}


class LibraryDialog(QDialog):
    """Changes take effect at once. Its own undo goes back only as far as when it was opened."""

    def __init__(self, selection: Selection, parent: QWidget) -> None:
        super().__init__(parent)
        self._selection, self._history = selection, selection.document.history
        self._library = library = Library(selection)
        self._first_step = 0
        self.rows = RowList(self._describe, QSize(THUMBNAIL, THUMBNAIL))
        self.canvas = ModelCanvas(selection.assets)
        self.name, self.fields = Field(), ModelFields(self._set)
        self.sides, self.complaint = Label(wrap=True), Label(role="danger", wrap=True)
        self.dimension = Choice(DIMENSIONS, "A dimension of the real object that you know")
        self.length = Field("such as 90 cm")
        self.length.setToolTip("Type its real length, such as 900, 90 cm or 35 in")
        self.symmetry, self.keypoints = SymmetryPart(library, self.canvas), KeypointsPart(library, self.canvas)
        self.file, self.missing = Line("muted"), Label(wrap=True)
        self.remove, self.close_button = text_button("Remove model"), text_button("Close")
        self.undo, self.redo = icon_button("undo", "Undo (Ctrl+Z)"), icon_button("redo", "Redo (Ctrl+Shift+Z)")
        self._lay_out()

        self.rows.picked.connect(self._select)
        self.name.editingFinished.connect(lambda: library.rename(self.name.take_typed()))
        self.dimension.activated.connect(self._refresh)
        self.length.editingFinished.connect(self._set_size)
        self.remove.clicked.connect(library.remove)
        self.close_button.clicked.connect(self.accept)
        self.undo.clicked.connect(self._history.undo)
        self.redo.clicked.connect(self._history.redo)
        for keys, run in (
            (("Ctrl+Z",), self.undo.click),
            (("Ctrl+Shift+Z", "Ctrl+Y"), self.redo.click),
            (("Del",), self.keypoints.remove_chosen),
            (("Up", "W"), lambda: self._step(-1)),
            (("Down", "S"), lambda: self._step(1)),
            (("Ctrl+M",), self.accept),
        ):
            for key in keys:
                QShortcut(QKeySequence(key), self).activated.connect(run)
        library.changed.connect(self._refresh)
        self._history.indexChanged.connect(self._show_history)

    def start(self) -> None:
        """Open on the model that the window shows."""
        self._selection.document.rest.wait()  # the photos decide whether a model can be removed
        self._first_step = self._history.index()
        self.resize(self.screen().availableSize().boundedTo(QSize(1120, 700)))
        self.open()
        self.keypoints.use()
        self._select(self._selection.model.id if self._selection.model else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc first ends the picking of keypoints."""
        if event.key() == Qt.Key.Key_Escape and self.canvas.picks:
            self.keypoints.use()
        else:
            super().keyPressEvent(event)

    def done(self, result: int) -> None:
        self.setFocus()  # commits a half-typed field
        self.symmetry.stop()
        super().done(result)

    def _lay_out(self) -> None:
        self.setWindowTitle("Model library")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.rows.setFixedWidth(230)
        self.canvas.setMinimumSize(260, 260)
        self.file.elide = Qt.TextElideMode.ElideMiddle
        about = column(Label("MODEL", "heading"), self.name, self.fields, spacing=6)
        size = column(Label("SIZE", "heading"), self.sides, row(self.dimension, self.length), self.complaint, spacing=6)
        self._details = QWidget()
        self._details.setFixedWidth(310)
        details = column(about, size, self.symmetry, self.keypoints, spacing=16)
        details.setStretch(3, 1)
        self._details.setLayout(details)
        middle = column(self.canvas, self.missing)
        middle.setStretch(0, 1)
        top = row(self.rows, middle, self._details, spacing=16)
        top.setStretch(1, 1)
        bottom = row(self.remove, self.file, self.undo, self.redo, self.close_button)
        self.setLayout(column(top, bottom, margins=(16, 16), spacing=12))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        model, mesh = self._library.model, self._library.mesh
        self.rows.show_rows(list(self._library.document.models), model.id if model else None)
        self.canvas.show_model(model, self._selection.orbit)
        self._details.setVisible(model is not None)
        self.complaint.hide()
        self.missing.setVisible(bool(mesh and mesh.missing))
        self.length.setEnabled(mesh is not None)
        needed = self._library.why_needed
        self.remove.setEnabled(model is not None and not needed)
        self.remove.setToolTip(f"It cannot be removed, since it {needed}" if needed else "Its file stays on disk")
        self.file.setText(f"{model.path}, {counted(len(mesh.faces), 'triangle')}" if model and mesh else "")
        self.symmetry.refresh()
        self.keypoints.refresh()
        self._show_history()
        if model:
            self.name.show_value(model.name)
            self.fields.show_model(model)
            self.sides.clear()
            self.length.show_value("")
        if model and mesh:
            self.missing.setText(f"Parts are shown grey, for want of {some(mesh.missing, 3)}")
            advice = "" if model.millimetres else "\nChoose its unit, or type one real dimension."
            self.sides.setText(lengths_in_words(mesh.sides, model) + advice)
            length = measure(mesh, model.up, self.dimension.currentData())
            self.length.show_value(lengths_in_words(length, model) if model.millimetres else "")

    def _show_history(self) -> None:
        self._first_step = min(self._first_step, self._history.index())
        redone = self._history.command(self._history.index())
        self.undo.setEnabled(self._history.index() > self._first_step)
        self.redo.setEnabled(isinstance(redone, EditModel | RemoveModel))

    def _describe(self, model_id: str) -> Row:
        model, assets, colours = self._library.document.models.get(model_id), self._selection.assets, theme.current()
        if model is None:
            return Row("")
        if (mesh := assets.mesh(model_id)) is None:
            error = assets.error(model)
            return Row(model.name, "Unreadable" if error else "Loading…", tip=error)
        picture = model_pixmap(mesh, model.up, round(THUMBNAIL * self.devicePixelRatioF()))
        if not model.symmetries_confirmed and self._library.symmetries(model) not in (None, Symmetries()):
            return Row(model.name, "Confirm symmetry", picture, ("help-circle-outline", colours.accent))
        size = lengths_in_words(mesh.diameter, model) if model.millimetres else "size unknown"
        return Row(model.name, ", ".join(filter(None, (model.category, size))), picture)

    def _select(self, model_id: str | None) -> None:
        self.setFocus()  # a half-typed field belongs to the model shown before
        self._library.select(model_id)

    def _step(self, step: int) -> None:
        if self._library.model:
            ids = list(self._library.document.models)
            self._select(ids[(ids.index(self._library.model.id) + step) % len(ids)])

    def _set(self, settings: ModelSettings) -> None:
        if self._library.model:
            self._library.edit("Change model", settings.applied(self._library.model))

    def _set_size(self) -> None:
        try:
            if typed := self.length.take_typed():
                self._library.set_size(self.dimension.currentData(), typed)
        except MeshpinError as error:
            self.complaint.setText(f"Not changed: {error}.")
            self.complaint.show()
