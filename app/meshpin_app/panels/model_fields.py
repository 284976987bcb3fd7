"""The settings of a model that the Models panel and the library both show."""

from collections.abc import Callable
from typing import get_args

from PySide6.QtWidgets import QGridLayout, QWidget

from meshpin.choices import Unit
from meshpin.geometry import UpAxis
from meshpin.project import ModelRecord
from meshpin.project.adding import ModelSettings
from meshpin_app.look.widgets import Choice, Field, Label

SCALED = "scaled"  # in place of a unit, for a model sized by a known dimension


class ModelFields(QWidget):
    """Up axis, view range, unit and category."""

    def __init__(self, change: Callable[[ModelSettings], None]) -> None:
        super().__init__()
        self.up = Choice({axis: axis.upper() for axis in get_args(UpAxis)}, "The axis of the mesh file that points up")
        self.views = Choice(
            {"any": "Any", "upright": "Upright"},
            "Upright searches faster and errs less, for things that stand on their base in a level photo",
        )
        self.unit = Choice({unit: unit for unit in get_args(Unit)}, "The unit of the mesh file's coordinates")
        self.unit.setPlaceholderText(SCALED)
        self.category = Field("none")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        fields = {"Up axis": self.up, "Views": self.views, "Unit": self.unit, "Category": self.category}
        for index, (name, field) in enumerate(fields.items()):
            grid.addWidget(Label(name, "muted"), index // 2, index % 2 * 2)
            grid.addWidget(field, index // 2, index % 2 * 2 + 1)

        self.up.activated.connect(lambda: change(ModelSettings(up=self.up.currentData())))
        self.views.activated.connect(lambda: change(ModelSettings(views=self.views.currentData())))
        self.unit.activated.connect(lambda: change(ModelSettings(unit=self.unit.currentData())))
        self.category.editingFinished.connect(lambda: change(ModelSettings(category=self.category.take_typed())))

    def show_model(self, model: ModelRecord) -> None:
        self.up.show_value(model.up)
        self.views.show_value(model.views)
        self.unit.show_value(SCALED if model.scale else model.unit)
        self.category.show_value(model.category)
