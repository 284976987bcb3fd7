"""The selected instance's pose in numbers, and its pins."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from meshpin.words import counted
from meshpin_app.look.buttons import icon_button
from meshpin_app.look.widgets import Choice, Field, Label, column, row
from meshpin_app.look.words import typed_number
from meshpin_app.model.editor import Editor
from meshpin_app.model.moves import FURTHEST, NEAREST, Numbers
from meshpin_app.model.pinning import Pinning
from meshpin_app.model.posing import Posing, in_sight
from meshpin_app.panels.pins import PinsPanel

FIELDS = {  # by the names of `Numbers`: a label and a tooltip
    "across": ("X px", "The pixel of the model's centre, from the left"),
    "down": ("Y px", "The pixel of the model's centre, from the top"),
    "distance": ("Distance", "From the camera to the model's centre"),
    "turn": ("Turn °", "The side that is seen, in degrees round the model's up axis"),
    "above": ("Above °", "How far from above it is seen, in degrees; negative is from below"),
    "lean": ("Lean °", "How far it leans to the right in the photo, in degrees"),
}


class PosePanel(QWidget):
    def __init__(self, editor: Editor, pinning: Pinning) -> None:
        super().__init__()
        self._editor, self._selection, posing = editor, editor.selection, Posing(editor)
        self._pinning = pinning
        self.fields = {name: Field() for name in FIELDS}
        self._labels = {name: Label(label, "muted") for name, (label, _) in FIELDS.items()}
        grid = QGridLayout()
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(4)
        for index, (name, field) in enumerate(self.fields.items()):
            field.setToolTip(FIELDS[name][1])
            field.setMinimumWidth(56)
            field.editingFinished.connect(partial(self._typed, name))
            grid.addWidget(self._labels[name], index % 3, index // 3 * 2)
            grid.addWidget(field, index % 3, index // 3 * 2 + 1)
        self.model = Choice({}, "Swap the model of this instance")
        self.model.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.model.activated.connect(lambda: posing.swap(self.model.currentData()))
        buttons = row(
            self.model,
            _button("rotate-right", "Quarter turn clockwise (Q)", partial(posing.turn, -90)),
            _button("rotate-left", "Quarter turn anticlockwise (E)", partial(posing.turn, 90)),
            _button("swap-horizontal", "Flip back to front (Y)", partial(posing.turn, 180)),
            _button("content-duplicate", "Duplicate (Ctrl+D)", posing.duplicate),
            spacing=8,
        )
        buttons.setStretch(0, 1)
        self.pins = PinsPanel(editor, pinning)
        self.setLayout(column(self.pins, grid, buttons, spacing=6))
        self._selection.changed.connect(self._refresh)
        self._refresh()

    @property
    def summary(self) -> str:
        """For the heading."""
        trusted = np.delete(self._pinning.residuals, self._pinning.wrong)
        return f"{counted(len(self._pinning.pins), 'pin')}, within {trusted.max():.1f} px" if len(trusted) else ""

    def _numbers(self) -> tuple[Numbers, float] | None:
        """The pose, and what its distance is multiplied by to be shown: in millimetres, if the unit is known."""
        if not (held := in_sight(self._selection)):
            return None
        instance, mesh = held
        model = self._editor.document.models[instance.model]
        return Numbers.of(instance.camera_from_model, mesh, instance.camera, model.up), model.millimetres or 1

    def _refresh(self) -> None:
        instance, models, found = self._selection.instance, self._editor.document.models, self._numbers()
        self.model.show_labels({model.id: model.name for model in models.values()})
        if instance and instance.model in models:
            self.model.show_value(instance.model)
            self._labels["distance"].setText("Dist. mm" if models[instance.model].millimetres else "Distance")
        for name, field in self.fields.items():
            field.setEnabled(found is not None)
            field.show_value(_shown(name, *found) if found else "")

    def _typed(self, name: str) -> None:
        text, found, held = self.fields[name].take_typed(), self._numbers(), in_sight(self._selection)
        if not (text and found and held):
            return
        (numbers, factor), (instance, mesh) = found, held
        value = typed_number(text)
        side, diameter = max(instance.camera.size), mesh.diameter * factor
        limits = {"across": (-2 * side, 3 * side), "down": (-2 * side, 3 * side), "above": (-90, 90)}
        low, high = (limits | {"distance": (NEAREST * diameter, FURTHEST * diameter)}).get(name, (-360, 360))
        if low <= value <= high:
            numbers = numbers._replace(**{name: value / factor if name == "distance" else value})
            self._editor.correct(numbers.pose(mesh, instance.camera, self._editor.document.models[instance.model].up))
        else:
            self._editor.document.problem.emit(f"{FIELDS[name][0]}: {text} is not a number from {low:g} to {high:g}")


def _shown(name: str, numbers: Numbers, factor: float) -> str:
    return f"{numbers.distance * factor:.5g}" if name == "distance" else f"{getattr(numbers, name):z.1f}"


def _button(icon: str, tip: str, run: Callable[[], None]) -> QToolButton:
    button = icon_button(icon, tip)
    button.clicked.connect(lambda: run())
    return button
