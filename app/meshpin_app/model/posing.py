"""Changing a pose in one go, and making one from another."""

from collections.abc import Callable, Iterable

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QObject

from meshpin.geometry import Camera, Mesh, Pose
from meshpin.geometry.refit import refit
from meshpin.geometry.views import view_rotation
from meshpin.project import Instance, PhotoRecord, Provenance, review
from meshpin.project.records import new_id
from meshpin_app.model import moves
from meshpin_app.model.editor import Editor
from meshpin_app.model.selection import Selection

BESIDE = 0.3  # of its width: how far a duplicate is from its original


def in_hand(selection: Selection) -> tuple[Instance, Mesh] | None:
    """The selected instance and its mesh, if they can be edited."""
    instance = selection.instance
    mesh = selection.assets.mesh(instance.model) if instance else None
    return (instance, mesh) if instance and mesh and selection.ready else None


def in_sight(selection: Selection) -> tuple[Instance, Mesh] | None:
    """The same, if it is in front of the camera: only then can it be moved by how it looks."""
    held = in_hand(selection)
    return held if held and held[0].camera_from_model.apply(held[1].centre)[2] > 0 else None


class Posing(QObject):
    """Each method is one undo step, and does nothing where it does not apply."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.selection)
        self._editor, self._selection, self._document = editor, editor.selection, editor.document
        self._waiting: tuple[object, Callable[[], None]] | None = None  # for a mesh to be read
        self._selection.assets.meshes.arrived.connect(self._resume)

    def turn(self, degrees: float, *, over: bool = False) -> None:
        """About the model's up axis, anticlockwise from above; or `over` its front axis."""
        if held := in_hand(self._selection):
            instance, mesh = held
            _, down, forward = view_rotation(self._document.models[instance.model].up, 0, 0)
            pose = instance.camera_from_model
            axis = pose.rotation @ (forward if over else -down)
            self._editor.correct(pose.turned(axis * np.radians(degrees), mesh.centre))

    def bring_into_view(self) -> None:
        if held := in_hand(self._selection):
            instance, mesh = held
            pose = moves.into_view(instance.camera_from_model, mesh, instance.camera)
            self._editor.put("Bring into view", replace(review.corrected(instance, pose), state="draft"))

    def duplicate(self) -> None:
        """The copy stands beside the original, towards the middle of the photo."""
        if held := in_sight(self._selection):
            instance, mesh = held
            box, camera = self._selection.box_of(instance), instance.camera
            shift = BESIDE * box.width * (1 if box.centre[0] <= camera.width / 2 else -1)
            pose = moves.shifted(instance.camera_from_model, mesh, camera, np.array([shift, 0]))
            self._add("Duplicate", [_by_hand(instance.model, pose, camera)])

    @property
    def previous(self) -> PhotoRecord | None:
        """The nearest earlier photo that has poses."""
        found, photo = None, self._selection.photo
        for each in self._document.all_photos():
            if photo is None or each.id == photo.id:
                break
            found = each if each.instances and any(i.state != "rejected" for i in each.instances) else found
        return found

    def copy_previous(self) -> None:
        """Its poses become drafts here, each covering the same part of the photo. Those already here are left out."""
        photo, previous, selection = self._selection.photo, self.previous, self._selection
        if not (photo and previous and selection.ready):
            return
        originals = [instance for instance in previous.instances if instance.state != "rejected"]
        if self._must_wait((instance.model for instance in originals), self.copy_previous):
            return
        here = [(each.model, each.camera_from_model) for each in photo.instances if each.state != "rejected"]
        copies = [self._copy(each, mesh, photo) for each in originals if (mesh := selection.assets.mesh(each.model))]
        self._add("Copy poses", [copy for copy in copies if (copy.model, copy.camera_from_model) not in here])

    def swap(self, model_id: str) -> None:
        """Another model takes the instance's place, as a draft. Pins are points of the old one, so they go."""
        held, models = in_hand(self._selection), self._document.models
        if not held or held[0].model == model_id or self._must_wait([model_id], lambda: self.swap(model_id)):
            return
        instance, old = held
        if new := self._selection.assets.mesh(model_id):
            ups = models[instance.model].up, models[model_id].up
            pose = moves.in_place_of(instance.camera_from_model, old, ups[0], new, ups[1])
            swapped = replace(review.corrected(instance, pose), model=model_id, pins=(), state="draft")
            self._editor.put("Swap model", swapped)

    def _copy(self, instance: Instance, mesh: Mesh, photo: PhotoRecord) -> Instance:
        camera, old = self._document.camera(photo), instance.camera
        if old.size != camera.size:
            scale = min(np.divide(camera.size, old.size))
            left, top = (np.array(old.size) - np.divide(camera.size, scale)) / 2 - 0.5
            old = old.window(left, top, scale, *camera.size)
        if camera.source == "guessed" and old.source != "guessed" and not review.focal_is_held(photo):
            camera = camera.with_focal(old.fx)
        pose, _ = refit(instance.camera_from_model, old, camera, mesh)
        return _by_hand(instance.model, pose, camera)

    def _add(self, text: str, instances: list[Instance]) -> None:
        if instances and (photo := self._selection.photo):
            for instance in instances:
                photo = review.with_instance(photo, instance)
            self._editor.edit(text, photo, instances[0].id)
            self._selection.select_instance(instances[0].id)

    def _must_wait(self, model_ids: Iterable[str], retry: Callable[[], None]) -> bool:
        loading = [model_id for model_id in model_ids if self._selection.assets.is_loading(model_id)]
        self._waiting = (self._subject(), retry) if loading else None
        return bool(loading)

    def _resume(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting and waiting[0] == self._subject():
            waiting[1]()

    def _subject(self) -> object:
        return self._selection.photo, self._selection.instance and self._selection.instance.id


def _by_hand(model: str, pose: Pose, camera: Camera) -> Instance:
    return Instance(new_id(), model, pose, camera, Provenance.now("hand"))
