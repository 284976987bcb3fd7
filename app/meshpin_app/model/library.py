"""Editing the project's models. Each change is one undo step."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from itertools import count

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError
from meshpin.geometry import Mesh
from meshpin.geometry.find_symmetry import suggest_symmetries, symmetry_about
from meshpin.geometry.symmetry import Point, Symmetries
from meshpin.project import ModelRecord
from meshpin.project.models import Dimension, millimetres_in, scale_from, why_needed, with_scale, without_model
from meshpin.project.records import Keypoint
from meshpin.project.second import models_labelled_again
from meshpin_app.model.commands import Command, EditModel, Place
from meshpin_app.model.document import Document
from meshpin_app.model.selection import Selection


class RemoveModel(Command):
    """With it go its rejected instances, and its place among photos' candidates."""

    def __init__(self, document: Document, model: ModelRecord) -> None:
        super().__init__(document, "Remove model", Place(model=model.id))
        self._model, self._index = model, list(document.models).index(model.id)
        self._after = without_model(model.id, document.all_photos())
        self._before = [document.photos[photo.id] for photo in self._after]

    def apply(self, forwards: bool) -> None:
        if forwards:
            self._document.replay(self._before, self._after)
            self._document.drop_model(self._model.id)
        else:
            self._document.put_model(self._model, self._index)
            self._document.replay(self._after, self._before)


class Library(QObject):
    """It has a model in hand of its own, so that looking through the models leaves the work on the photo as it is."""

    changed = Signal()

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self.document, self.assets = selection.document, selection.assets
        self._model_id: str | None = None
        self._suggested: dict[Mesh, Symmetries | None] = {}
        self.document.models_changed.connect(self.changed)
        self.document.revisited.connect(self._revisit)
        self.assets.meshes.arrived.connect(self.changed)

    @property
    def model(self) -> ModelRecord | None:
        models = self.document.models
        return models.get(self._model_id or "") or next(iter(models.values()), None)

    @property
    def mesh(self) -> Mesh | None:
        return self.assets.mesh(self.model.id) if self.model else None

    def select(self, model_id: str | None) -> None:
        self._model_id = model_id
        self.changed.emit()

    def symmetries(self, model: ModelRecord) -> Symmetries | None:
        """The confirmed ones, or else those suggested: None until they have been found, in the background."""
        if model.symmetries_confirmed:
            return model.symmetries
        if (mesh := self.assets.mesh(model.id)) is None:
            return None
        if mesh not in self._suggested:
            self._suggested[mesh] = None
            self.assets.meshes.background.run(partial(suggest_symmetries, mesh), partial(self._found, mesh))
        return self._suggested[mesh]

    def edit(self, text: str, model: ModelRecord) -> None:
        if model != self.document.models[model.id]:
            command = EditModel(self.document, model)
            command.setText(text)
            self.document.history.push(command)

    def rename(self, name: str | None) -> None:
        if self.model and name:
            self.edit("Rename model", replace(self.model, name=name))

    def set_size(self, dimension: Dimension, length: str) -> None:
        """Raises a MeshpinError if that is no length, or the model has no such dimension."""
        if (model := self.model) and (mesh := self.mesh):
            self.edit("Set size", with_scale(model, scale_from(mesh, model.up, dimension, millimetres_in(length))))

    def confirm(self, symmetries: Symmetries | None) -> None:
        """None goes back to the suggestion."""
        if model := self.model:
            given = replace(model, symmetries=symmetries or Symmetries(), symmetries_confirmed=symmetries is not None)
            self.edit("Set symmetry", given)

    def confirm_about(self, axis: np.ndarray, fold: int | None) -> None:
        if mesh := self.mesh:
            self.confirm(symmetry_about(mesh, axis, fold))

    @property
    def next_keypoint_name(self) -> str:
        """Models of one category should share their keypoints' names, so those of the fullest such are offered."""
        model = self.model
        if model is None:
            return ""
        kin = [
            each.keypoints
            for each in self.document.models.values()
            if model.category and each.category == model.category
        ]
        taken = {keypoint.name for keypoint in model.keypoints}
        offered = [keypoint.name for keypoint in max(kin, key=len, default=()) if keypoint.name not in taken]
        numbered = (name for number in count(len(taken) + 1) if (name := f"point {number}") not in taken)
        return offered[0] if offered else next(numbered)

    def add_keypoint(self, point: Point) -> None:
        self._put_keypoints("Add keypoint", [*self._keypoints(), Keypoint(self.next_keypoint_name, point)])

    def change_keypoint(self, index: int, *, name: str | None = None, point: Point | None = None) -> None:
        keypoints = self._keypoints()
        if any(each.name == name and each is not keypoints[index] for each in keypoints):
            raise MeshpinError(f"another keypoint is called {name}")
        keypoints[index] = Keypoint(name or keypoints[index].name, point or keypoints[index].point)
        self._put_keypoints("Move keypoint" if point else "Rename keypoint", keypoints)

    def reorder_keypoint(self, index: int, to: int) -> None:
        keypoints = self._keypoints()
        keypoints.insert(to, keypoints.pop(index))
        self._put_keypoints("Reorder keypoints", keypoints)

    def remove_keypoint(self, index: int) -> None:
        keypoints = self._keypoints()
        self._put_keypoints("Remove keypoint", keypoints[:index] + keypoints[index + 1 :])

    @property
    def why_needed(self) -> str:
        if self.document.mode.second:
            return "may have poses that are hidden now"
        return why_needed(self.model.id, self.document.all_photos()) if self.model else ""

    def remove(self) -> None:
        """Second labels are not in memory, so only now are they looked at."""
        if not self.model or self.why_needed:
            return
        try:
            if self.model.id in models_labelled_again(self.document.project):
                raise MeshpinError("it has second labels")
        except MeshpinError as error:
            self.document.problem.emit(f"{self.model.name} cannot be removed: {error}")
        else:
            self.document.history.push(RemoveModel(self.document, self.model))

    def _keypoints(self) -> list[Keypoint]:
        return list(self.model.keypoints) if self.model else []

    def _put_keypoints(self, text: str, keypoints: Sequence[Keypoint]) -> None:
        if self.model:
            self.edit(text, replace(self.model, keypoints=tuple(keypoints)))

    def _found(self, mesh: Mesh, future: Future[Symmetries]) -> None:
        self._suggested[mesh] = future.result()
        self.changed.emit()

    def _revisit(self, place: Place) -> None:
        if place.model:
            self.select(place.model)
