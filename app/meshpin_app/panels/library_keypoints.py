"""A model's keypoints, in order: picked on it, named and rearranged."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from meshpin.errors import MeshpinError
from meshpin.geometry.symmetry import Point
from meshpin.project.records import Keypoint
from meshpin_app.look.buttons import icon_button, text_button
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Field, Label, column, row
from meshpin_app.model.library import Library
from meshpin_app.panels.model_canvas import KEYPOINT, Mark, ModelCanvas


class KeypointsPart(QWidget):
    def __init__(self, library: Library, canvas: ModelCanvas) -> None:
        super().__init__()
        self._library, self._canvas = library, canvas
        self._index: int | None = None
        self._model_id: str | None = None
        self.rows = RowList(self._describe, QSize(0, 14), two_lines=False)
        self.rows.setMinimumHeight(3 * self.rows.row_height)
        self.about = Label("Pins snap to keypoints, and exports list them in this order.", "muted", wrap=True)
        self.complaint, self.name = Label(role="danger", wrap=True), Field()
        self.add = text_button("Add", "Then click each point on the model")
        self.add.setCheckable(True)
        self.place = icon_button("crosshairs", "Move it: then click its new place", checkable=True)
        self.earlier, self.later = icon_button("arrow-up", "Earlier"), icon_button("arrow-down", "Later")
        self.remove = icon_button("trash-can-outline", "Remove it (Del)")
        self._chosen = QWidget()
        self._chosen.setLayout(row(self.name, self.place, self.earlier, self.later, self.remove, spacing=2))
        heading = row(Label("KEYPOINTS", "heading"), None, self.add)
        self.setLayout(column(heading, self.about, self.rows, self._chosen, self.complaint, spacing=6))

        self.rows.picked.connect(lambda key: self._choose(int(key)))
        self.add.clicked.connect(lambda: self.use(add=self.add.isChecked()))
        self.place.clicked.connect(lambda: self.use(place=self.place.isChecked()))
        self.earlier.clicked.connect(lambda: self._reorder(-1))
        self.later.clicked.connect(lambda: self._reorder(1))
        self.remove.clicked.connect(self.remove_chosen)
        self.name.editingFinished.connect(self._rename)
        canvas.clicked.connect(self._on_click)

    @property
    def keypoints(self) -> tuple[Keypoint, ...]:
        return self._library.model.keypoints if self._library.model else ()

    def use(self, *, add: bool = False, place: bool = False) -> None:
        """What a click on the model does. With neither, it chooses a keypoint."""
        self.add.setChecked(add)
        self.place.setChecked(place)
        self.refresh()

    def refresh(self) -> None:
        model, keypoints, canvas = self._library.model, self.keypoints, self._canvas
        if not keypoints or model is None or model.id != self._model_id:
            self._index, self._model_id = None, model.id if model else None
            self.place.setChecked(False)
        index = self._index = None if self._index is None else min(self._index, len(keypoints) - 1)
        self.rows.show_rows([str(each) for each in range(len(keypoints))], str(index))
        self.about.setVisible(not keypoints)
        self.complaint.hide()
        self._chosen.setVisible(index is not None)
        self.add.setEnabled(self._library.mesh is not None)
        self.add.setText("Done" if self.add.isChecked() else "Add")
        if index is not None:
            self.name.show_value(keypoints[index].name)
            self.earlier.setEnabled(index > 0)
            self.later.setEnabled(index < len(keypoints) - 1)
        canvas.snaps, canvas.picks = keypoints, self.add.isChecked() or self.place.isChecked()
        canvas.marks = [Mark(each.point, KEYPOINT, str(n + 1), ringed=n == index) for n, each in enumerate(keypoints)]
        if self.add.isChecked():
            canvas.caption = f"Click “{self._library.next_keypoint_name}” on the model. With Shift it does not snap."
        elif self.place.isChecked():
            canvas.caption = f"Click the new place of “{self.name.text()}”."
        else:
            canvas.caption = "Drag to orbit, scroll to zoom, right-drag to pan."
        canvas.update()

    def remove_chosen(self) -> None:
        if self._index is not None:
            self._library.remove_keypoint(self._index)

    def _describe(self, key: str) -> Row:
        return Row(f"{int(key) + 1}   {self.keypoints[int(key)].name}" if int(key) < len(self.keypoints) else "")

    def _choose(self, index: int | None) -> None:
        self.window().setFocus()  # a half-typed name belongs to the one chosen before
        self._index = index
        self.refresh()

    def _on_click(self, point: Point | None) -> None:
        known = next((index for index, each in enumerate(self.keypoints) if each.point == point), None)
        if point is None or known is not None or not self._canvas.picks:
            self._choose(known)
        elif self.add.isChecked():
            self._library.add_keypoint(point)
            self._choose(len(self.keypoints) - 1)
        elif self._index is not None:
            self._library.change_keypoint(self._index, point=point)
            self.use()

    def _reorder(self, step: int) -> None:
        if (index := self._index) is not None:
            self._index = index + step
            self._library.reorder_keypoint(index, index + step)

    def _rename(self) -> None:
        try:
            if (name := self.name.take_typed()) and self._index is not None:
                self._library.change_keypoint(self._index, name=name)
        except MeshpinError as error:
            self.complaint.setText(f"Not renamed: {error}.")
            self.complaint.show()
