"""A model's symmetries: shown on it, and confirmed or overruled."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtWidgets import QWidget

from meshpin.geometry import Mesh, Pose
from meshpin.geometry.pose import rotation_from_vector
from meshpin.geometry.symmetry import Symmetries
from meshpin.geometry.views import up_vector
from meshpin.project.models import symmetries_in_words
from meshpin_app.look.buttons import text_button
from meshpin_app.look.widgets import Choice, Label, column, row
from meshpin_app.model.library import Library
from meshpin_app.panels.model_canvas import ModelCanvas, Rod

MAIN_AXIS, OTHER_AXIS = "#e58fbf", "#56b4e9"
TURN_MS = 1800
FOLDS = {"any": "Any turn", "2": "A half turn"} | {str(fold): f"{fold}-fold" for fold in (3, 4, 5, 6, 8, 12)}
OTHERS = {"none": "No symmetry"} | {fold: f"{name} about the up axis" for fold, name in FOLDS.items()}


class SymmetryPart(QWidget):
    def __init__(self, library: Library, canvas: ModelCanvas) -> None:
        super().__init__()
        self._library, self._canvas = library, canvas
        self._shown: Symmetries | None = None
        self._turn = -1  # which of the axes was turned about last
        self.verdict, self.about = Label(wrap=True), Label(role="muted", wrap=True)
        self.confirm, self.play = text_button("Confirm"), text_button("Show", "Turn the model within its outline")
        self.confirm.setObjectName("primary")
        self.other = Choice(OTHERS | {"suggested": "Back to the suggestion"}, "Overrule it, as for a printed label")
        self.other.setPlaceholderText("Other…")
        self.other.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.other.view().setMinimumWidth(220)
        buttons = row(self.confirm, self.play, self.other)
        buttons.setStretch(2, 1)
        self.setLayout(column(Label("SYMMETRY", "heading"), self.verdict, self.about, buttons, spacing=6))

        self.animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=TURN_MS)
        self.animation.setKeyValueAt(0.75, 1.0)  # then it rests, so that the fit can be seen
        self.animation.setEasingCurve(QEasingCurve.Type.InOutSine)
        self.animation.valueChanged.connect(self._turn_by)
        self.animation.finished.connect(self.stop)
        self.confirm.clicked.connect(lambda: library.confirm(self._shown))
        self.play.clicked.connect(self._play)
        self.other.activated.connect(self._overrule)

    def refresh(self) -> None:
        model, mesh = self._library.model, self._library.mesh
        symmetries = self._library.symmetries(model) if model else None
        if symmetries is not self._shown:
            self.stop()
            self._shown, self._turn = symmetries, -1
        confirmed = model is not None and model.symmetries_confirmed
        if symmetries is None:
            self.verdict.setText("Looking for symmetries…" if mesh else "Not known")
        else:
            self.verdict.setText(f"{'Confirmed' if confirmed else 'Suggested'}: {symmetries_in_words(symmetries)}")
        self.about.setText(
            "Poses that differ only by such a turn count as one, in searches, errors and exports."
            if confirmed
            else "Searches use the suggestion. Errors and exports use it once you confirm it."
        )
        self.confirm.setVisible(not confirmed and symmetries is not None)
        self.play.setEnabled(bool(mesh and symmetries and symmetries.axes()))
        self.other.setEnabled(mesh is not None)
        self.other.setCurrentIndex(-1)
        self._canvas.rods = _rods(mesh, symmetries) if mesh and symmetries else []

    def stop(self) -> None:
        self.animation.stop()
        self._canvas.moved = None
        self._canvas.update()

    def _play(self) -> None:
        """About the next axis each time."""
        self.stop()
        self._turn += 1
        self.animation.start()

    def _turn_by(self, share: float) -> None:
        if (mesh := self._library.mesh) and self._shown and (axes := self._shown.axes()):
            axis, fold = axes[self._turn % len(axes)]
            pivot, angle = self._shown.pivot(mesh.centre), 2 * np.pi / (fold or 2.7)
            self._canvas.moved = Pose.placing(pivot, pivot, rotation_from_vector(axis * angle * share))
            self._canvas.update()

    def _overrule(self) -> None:
        word, model, mesh = self.other.currentData(), self._library.model, self._library.mesh
        self.other.setCurrentIndex(-1)
        if word in ("none", "suggested"):
            self._library.confirm(Symmetries() if word == "none" else None)
        elif model and mesh:
            self._library.confirm_about(np.abs(up_vector(model.up)), None if word == "any" else int(word))


def _rods(mesh: Mesh, symmetries: Symmetries) -> list[Rod]:
    """Each axis, standing a little out of the model."""
    pivot, axes, rods = symmetries.pivot(mesh.centre), symmetries.axes(), []
    for axis, fold in axes:
        axis = axis * np.sign(axis[np.abs(axis).argmax()])
        along, spare = (mesh.extremes - pivot) @ axis, 0.1 * mesh.diameter
        ends = pivot + np.outer([along.min() - spare, along.max() + spare], axis)
        label = "any turn" if fold is None else f"{360 / fold:.3g}°"
        rods.append(Rod(ends[0], ends[1], MAIN_AXIS if fold == axes[0][1] else OTHER_AXIS, label))
    return rods[::-1]
