"""The model on show in 3D, where its points are picked for pins."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from meshpin.geometry.symmetry import Point
from meshpin.project.records import Keypoint
from meshpin_app.look.buttons import icon_button
from meshpin_app.look.widgets import column, row
from meshpin_app.model.pinning import Pinning
from meshpin_app.model.selection import Selection
from meshpin_app.panels.model_canvas import KEYPOINT, Mark, ModelCanvas, Sphere

HEIGHTS = 170, 320
SETTLE_MS = 150  # the view follows a pose once it rests, so that it costs a drag in the photo nothing
PIN, WRONG_PIN, PICKED = "#7fd0ff", "#ff8578", "#ffffff"


class ModelView(ModelCanvas):
    """It turns with the selected instance, until the user orbits it."""

    def __init__(self, selection: Selection, pinning: Pinning) -> None:
        super().__init__(selection.assets)
        self._selection, self._pinning = selection, pinning
        self._spheres: dict[str, tuple[str, Sequence[Sphere]]] = {}
        self._followed: object = None
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self.follow = icon_button("rotate-3d-variant", "Turn with the selected instance", checkable=True)
        self.whole = icon_button("fit-to-screen-outline", "Show the whole model")
        self.taller = icon_button("arrow-expand-vertical", "A taller view", checkable=True)
        self.buttons = column(self.taller, self.follow, self.whole, None, spacing=0)
        self.setLayout(row(None, self.buttons, margins=(2, 2)))
        self.setFixedHeight(HEIGHTS[0])
        self.setToolTip(
            "Click a point to pin it; with Shift it does not snap to corners.\n"
            "Drag to orbit, scroll to zoom, and drag with the right button to pan."
        )

        self.clicked.connect(self._pick)
        self.orbited.connect(self._on_orbit)
        self.follow.clicked.connect(self._turn)
        self.whole.clicked.connect(self.show_whole)
        self.taller.toggled.connect(lambda tall: self.setFixedHeight(HEIGHTS[tall]))
        self._settle.timeout.connect(self._turn_at_rest)
        selection.changed.connect(self._refresh)
        pinning.changed.connect(self._refresh)
        self._refresh()

    def show_spheres(self, owner: str, model_id: str, spheres: Sequence[Sphere]) -> None:
        """Draw these while that model is on show, in place of the same owner's earlier ones."""
        self._spheres[owner] = model_id, spheres
        self._refresh()

    def _refresh(self) -> None:
        selection, before = self._selection, self.table
        model, instance = selection.model, selection.instance
        self.show_model(model, selection.orbit)
        self.caption = model.name if model and selection.any_model else ""  # then the list does not say which it is
        self.spheres = [each for name, some in self._spheres.values() if model and name == model.id for each in some]
        self._mark(model.keypoints if model else ())
        self.follow.setVisible(instance is not None and self.table is not None)
        self.taller.setVisible(self.table is not None)
        self.whole.setVisible(self.table is not None)

        subject = instance and (instance.id, selection.photo and selection.photo.id)
        if self.table is not before or subject != self._followed:
            begun_here = self._followed is None and instance is not None and len(instance.pins) == 1
            self._followed = subject
            self.follow.setChecked(not begun_here)  # one pin says nothing of the turn: keep the user's own view
            self._turn()
        elif self.follow.isChecked():
            self._settle.start()

    def _mark(self, keypoints: Sequence[Keypoint]) -> None:
        pinning = self._pinning
        self.snaps = [*keypoints, *(Keypoint("", pin.point) for pin in pinning.pins)]
        marks = [Mark(each.point, KEYPOINT, radius=2.5) for each in keypoints]
        for index, pin in enumerate(pinning.pins):
            colour = WRONG_PIN if index in pinning.wrong else PIN
            marks.append(Mark(pin.point, colour, str(index + 1), ringed=index == pinning.chosen))
        self.marks = marks if pinning.picked is None else [*marks, Mark(pinning.picked, PICKED, ringed=True)]

    def _turn_at_rest(self) -> None:
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self._turn()
        else:
            self._settle.start()

    def _turn(self) -> None:
        instance, table = self._selection.instance, self.table
        if table and instance is None:  # a model that is placed now stands as it is shown
            azimuth, elevation = self._selection.orbit
            self.show_table(replace(table, azimuth=azimuth, elevation=elevation, roll=0))
        elif table and instance and self.follow.isChecked():
            self.show_table(table.matching(instance.camera_from_model))

    def _on_orbit(self) -> None:
        assert self.table
        self.follow.setChecked(False)
        self._selection.orbit = self.table.azimuth, self.table.elevation

    def _pick(self, point: Point | None) -> None:
        if self._selection.ready:
            self._pinning.pick(point)
