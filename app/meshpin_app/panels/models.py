"""The models, and the settings of the selected one."""

from typing import get_args

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QWidget

from meshpin.geometry import UpAxis
from meshpin.project.adding import ModelSettings
from meshpin.project.records import Unit
from meshpin_app.look import theme, words
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Choice, Field, Label, column
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.panels.model_view import ModelView, model_pixmap

THUMBNAIL = 28
ANY = ""  # the key of the row that stands for no model


class ModelsPanel(QWidget):
    def __init__(self, editor: Editor, pinning: Pinning) -> None:
        super().__init__()
        self._editor, self._selection = editor, editor.selection
        self.rows = RowList(self._describe, QSize(THUMBNAIL, THUMBNAIL), two_lines=False)
        self.view = ModelView(self._selection)
        self.up = Choice({axis: axis.upper() for axis in get_args(UpAxis)}, "The axis of the mesh file that points up")
        self.views = Choice(
            {"any": "Any", "upright": "Upright"},
            "Upright searches faster and errs less, for things that stand on their base in a level photo",
        )
        self.unit = Choice({unit: unit for unit in get_args(Unit)}, "The unit of the mesh file's coordinates")
        self.category = Field("none")
        self._settings = QWidget()
        grid = QGridLayout(self._settings)
        grid.setContentsMargins(0, 0, 0, 0)
        fields = {"Up axis": self.up, "Views": self.views, "Unit": self.unit, "Category": self.category}
        for index, (name, field) in enumerate(fields.items()):
            grid.addWidget(Label(name, "muted"), index // 2, index % 2 * 2)
            grid.addWidget(field, index // 2, index % 2 * 2 + 1)
        self.setLayout(column(Label("MODELS", "heading"), self.rows, self.view, self._settings, margins=(12, 12)))

        self.rows.picked.connect(lambda key: self._selection.select_model(key or None))
        self.up.activated.connect(lambda: editor.set_model(ModelSettings(up=self.up.currentData())))
        self.views.activated.connect(lambda: editor.set_model(ModelSettings(views=self.views.currentData())))
        self.unit.activated.connect(lambda: editor.set_model(ModelSettings(unit=self.unit.currentData())))
        self.category.editingFinished.connect(
            lambda: editor.set_model(ModelSettings(category=self.category.take_typed()))
        )
        self._selection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        model, ids = self._selection.model, list(self._editor.document.models)
        current = ANY if self._selection.any_model else model.id if model else None
        self.rows.show_rows([ANY, *ids] if len(ids) > 1 else ids, current)
        self.rows.fit_height(0, 5)
        self._settings.setVisible(model is not None)
        if model:
            self.up.show_value(model.up)
            self.views.show_value(model.views)
            self.unit.show_value(model.unit)
            self.category.show_value(model.category)

    def _describe(self, model_id: str) -> Row:
        if model_id == ANY:
            picture = theme.icon("shape-outline", theme.current().muted).pixmap(2 * THUMBNAIL)
            return Row("Any model", picture=picture, tip="A box or a click finds the model that fits best")
        model, assets = self._editor.document.models[model_id], self._selection.assets
        if mesh := assets.mesh(model_id):
            picture = model_pixmap(mesh, model.up, round(THUMBNAIL * self.devicePixelRatioF()))
            size = words.length(mesh.diameter, model.unit)
            return Row(model.name, size, picture, tip=f"{model.path}, {size} across")
        if error := assets.error(model):
            return Row(model.name, "Unreadable", badge=("alert-circle", theme.current().danger), tip=error)
        return Row(model.name, "Loading…")
