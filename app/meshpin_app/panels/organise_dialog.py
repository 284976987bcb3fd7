"""Asking for the split, scene and candidate models of photos."""

from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QCompleter, QLineEdit, QListWidget, QListWidgetItem, QWidget

from meshpin.choices import Split
from meshpin.errors import MeshpinError
from meshpin.project import PhotoRecord
from meshpin.words import counted
from meshpin_app.look.widgets import Choice, column, row
from meshpin_app.model.organising import Assignment, whole_scenes
from meshpin_app.model.selection import Selection
from meshpin_app.panels.form import Form

LEAVE = {"leave": "Leave as it is"}


class OrganiseDialog(Form):
    def __init__(self, parent: QWidget, selection: Selection) -> None:
        about = "A scene is one arrangement, seen in several photos. The engine never learns from the test split."
        super().__init__(parent, "Split, scene and models", about, "Apply")
        document, chosen = selection.document, selection.chosen_photos
        scenes, listed = whole_scenes(document, chosen), [document.photos[each] for each in selection.listed.ids]
        self._groups = {"This photo" if chosen == [selection.photo] else f"The {len(chosen)} selected": chosen}
        if len(scenes) > len(chosen):
            self._groups[f"The whole scene ({counted(len(scenes), 'photo')})"] = scenes
        if len(listed) > len(chosen):
            self._groups[f"All {len(listed)} listed"] = listed
        self.scope = Choice({name: name for name in self._groups}, "Which photos to change")
        self.split = Choice(LEAVE | {split: split for split in get_args(Split)} | {"": "None"}, "For training sets")
        self.scene, self.no_scene = QLineEdit(placeholderText=LEAVE["leave"]), QCheckBox("None")
        self.scene.setCompleter(QCompleter(sorted({photo.scene for photo in document.photos.values()}), self))
        self.no_scene.toggled.connect(self.scene.setDisabled)
        self.candidates = Choice(LEAVE | {"": "Every model", "ticked": "Only those ticked"}, "What is searched for")
        self.models, self._model_ids = QListWidget(), list(document.models)
        for model in document.models.values():
            ticked = model.id in chosen[0].candidate_models
            QListWidgetItem(model.name, self.models).setCheckState(Qt.CheckState(2 * ticked))
        self.models.setFixedHeight(22 * min(len(self._model_ids), 7) + 6)
        self.models.itemChanged.connect(lambda: self.candidates.show_value("ticked"))
        for choice in (self.scope, self.split, self.candidates):
            choice.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.add({"Photos": self.scope, "Split": self.split, "Scene": row(self.scene, self.no_scene)})
        self.add({"Models to look for": column(self.candidates, self.models, spacing=4)})

    @property
    def photos(self) -> list[PhotoRecord]:
        return self._groups[self.scope.currentData()]

    @property
    def assignment(self) -> Assignment:
        split = None if self.split.currentData() == "leave" else self.split.currentData()
        scene = "" if self.no_scene.isChecked() else self.scene.text().strip() or None
        candidates = {"leave": None, "": (), "ticked": self._ticked()}[self.candidates.currentData()]
        return Assignment(split, scene, candidates)

    def check(self) -> None:
        if self.candidates.currentData() == "ticked" and not self._ticked():
            raise MeshpinError("Tick at least one model.")

    def _ticked(self) -> tuple[str, ...]:
        states = (self.models.item(index).checkState() for index in range(self.models.count()))
        return tuple(
            name for name, state in zip(self._model_ids, states, strict=True) if state == Qt.CheckState.Checked
        )
