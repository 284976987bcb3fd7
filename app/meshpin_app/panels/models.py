"""The models, and the one on show."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from meshpin_app.look import theme
from meshpin_app.look.buttons import icon_button
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import column
from meshpin_app.look.words import lengths_in_words
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.panels.library import LibraryDialog
from meshpin_app.panels.model_drawing import model_pixmap
from meshpin_app.panels.model_fields import ModelFields
from meshpin_app.panels.model_view import ModelView

THUMBNAIL = 24
ANY = ""  # the key of the row that stands for no model


class ModelsPanel(QWidget):
    def __init__(self, editor: Editor, pinning: Pinning) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.selection
        self.rows = RowList(self._describe, QSize(THUMBNAIL, THUMBNAIL), two_lines=False)
        self.view = ModelView(self._selection, pinning)
        self.extras = column()  # for others' controls of what the view shows
        self._fields = fields = ModelFields(editor.set_model)
        self.up, self.views, self.unit, self.category = fields.up, fields.views, fields.unit, fields.category
        self.library = LibraryDialog(self._selection, self)
        self.open_library = QAction("Model library…", self, autoRepeat=False)
        self.open_library.setShortcut(QKeySequence("Ctrl+M"))
        self.addAction(self.open_library)
        opener = icon_button("bookshelf", "Model library: size, symmetry and keypoints (Ctrl+M)")
        self.view.buttons.addWidget(opener)
        self.setLayout(column(self.rows, self.view, self.extras, fields))

        self.rows.picked.connect(lambda key: self._selection.select_model(key or None))
        self.open_library.triggered.connect(self.library.start)
        opener.clicked.connect(self.library.start)
        self._selection.changed.connect(self._refresh)
        self._refresh()

    @property
    def summary(self) -> str:
        model = self._selection.model
        return "Any model" if self._selection.any_model else model.name if model else ""

    def _refresh(self) -> None:
        model, ids = self._selection.model, list(self._editor.document.models)
        current = ANY if self._selection.any_model else model.id if model else None
        self.rows.show_rows([ANY, *ids] if len(ids) > 1 else ids, current)
        self.rows.fit_height(0, 4)
        self._fields.setVisible(model is not None)
        if model:
            self._fields.show_model(model)

    def _describe(self, model_id: str) -> Row:
        if model_id == ANY:
            picture = theme.icon("shape-outline", theme.current().muted).pixmap(2 * THUMBNAIL)
            return Row("Any model", picture=picture, tip="A box or a click finds the model that fits best")
        model, assets = self._editor.document.models[model_id], self._selection.assets
        if mesh := assets.mesh(model_id):
            picture = model_pixmap(mesh, model.up, round(THUMBNAIL * self.devicePixelRatioF()))
            size = lengths_in_words(mesh.diameter, model)
            return Row(model.name, size, picture, tip=f"{model.path}, {size} across")
        if error := assets.error(model):
            return Row(model.name, "Unreadable", badge=("alert-circle", theme.current().danger), tip=error)
        return Row(model.name, "Loading…")
