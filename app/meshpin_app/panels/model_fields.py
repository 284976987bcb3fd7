"""The small parts that the Models panel and the library share."""

from collections.abc import Callable
from typing import get_args

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QToolButton, QWidget

from meshpin.choices import Unit
from meshpin.geometry import UpAxis
from meshpin.project import ModelRecord
from meshpin.project.adding import ModelSettings
from meshpin_app.look.theme import set_icon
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


def icon_button(icon: str, tip: str, *, checkable: bool = False) -> QToolButton:
    button = QToolButton()
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.setCheckable(checkable)
    button.setIconSize(QSize(16, 16))
    button.setFixedSize(26, 26)
    button.setStyleSheet("QToolButton { padding: 0 }")
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setCursor(Qt.CursorShape.ArrowCursor)
    set_icon(button, icon)
    return button


def text_button(text: str, tip: str = "") -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.setToolTip(tip)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def lengths_in_words(lengths: np.ndarray | float, model: ModelRecord) -> str:
    """Of one or more lengths in the file's unit."""
    values = np.atleast_1d(lengths) * (model.millimetres or 1)
    numbers = (
        np.format_float_positional(value, 3 if value < 999.5 else 4, fractional=False, trim="-") for value in values
    )
    return " \N{MULTIPLICATION SIGN} ".join(numbers) + (" mm" if model.millimetres else " units")
