"""Tying points of a model to pixels of the photo."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from meshpin.geometry import Box, Camera, Mesh, Model, Pin, Pose, Proposal
from meshpin.geometry.pin_rivals import rival_poses
from meshpin.geometry.pin_starts import Ground, likely_start
from meshpin.geometry.pins import PinFit, residuals, solve_pins
from meshpin.geometry.pose import angle_between
from meshpin.geometry.symmetry import Point
from meshpin.geometry.views import view_rotation
from meshpin.project import Instance, Provenance, review
from meshpin.project.records import new_id
from meshpin_app.model import moves
from meshpin_app.model.editor import Editor
from meshpin_app.model.posing import in_hand

LOOSE = 1 / 300  # of the photo's longer side: how much further than need be a pose may be from its pins
LEAST_PIXELS = 3  # that a share of the photo, or of the pins' extent, comes to
SAME_POINT = 1e-6  # diameters


@dataclass(frozen=True, eq=False)
class Grip:
    """A pin in hand. Wherever it is put, the pose is solved from how things stood when it was taken."""

    instance: Instance
    mesh: Mesh
    camera: Camera  # the photo's
    point: Point
    index: int  # among the instance's pins; after the last for a new one


class Pinning(QObject):
    """Pins belong to the selected instance. With none selected, the first pin makes one."""

    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.selection)
        self._editor, self._selection = editor, editor.selection
        self.picked: Point | None = None  # a point of the model on show, which waits for its pixel
        self._picked_on: object = None
        self._chosen: tuple[str, Point] | None = None  # an instance's id, and the point of one of its pins
        self._solved: tuple[object, PinFit] | None = None
        self._selection.changed.connect(self._on_selection)

    @property
    def pins(self) -> tuple[Pin, ...]:
        return self._selection.instance.pins if self._selection.instance else ()

    @property
    def chosen(self) -> int | None:
        """The pin that Del and the arrow keys act on."""
        instance = self._selection.instance
        keys = [(instance.id, pin.point) for pin in instance.pins] if instance else []
        return keys.index(self._chosen) if self._chosen and self._chosen in keys else None

    @property
    def residuals(self) -> np.ndarray:
        """In pixels, for the pose as it is now."""
        instance = self._selection.instance
        return residuals(instance.pins, instance.camera_from_model, instance.camera) if instance else np.empty(0)

    @property
    def fit(self) -> PinFit | None:
        """What the pins say by themselves."""
        held, photo = in_hand(self._selection), self._selection.photo
        if not (held and photo and held[0].pins):
            return None
        if self._solved is None or self._solved[0] != self._problem(held[0]):
            self._solve(*held, self._editor.document.camera(photo))
        return self._solved and self._solved[1]

    @property
    def wrong(self) -> tuple[int, ...]:
        return fit.wrong if (fit := self.fit) else ()

    @property
    def is_loose(self) -> bool:
        """Whether the pose has been moved off its pins."""
        instance, fit = self._selection.instance, self.fit
        if instance is None or fit is None:
            return False
        excess = np.delete(self.residuals - fit.residuals, fit.wrong)
        return bool(excess.max() > max(LOOSE * max(instance.camera.size), LEAST_PIXELS))

    @property
    def may_have_rival(self) -> bool:
        return len(self.pins) == 3 or ((fit := self.fit) is not None and fit.doubt == "flip")

    def pick(self, point: Point | None) -> None:
        self.picked, self._picked_on = point, self._subject()
        if point is not None:
            self._chosen = None
            self._selection.use_tool("pins")
        self.changed.emit()

    def choose(self, index: int | None) -> None:
        instance = self._selection.instance
        self._chosen = (instance.id, instance.pins[index].point) if instance and index is not None else None
        self.changed.emit()

    def take(self, point: Point) -> Grip | None:
        """Take the pin on a point of the model on show, or a new one."""
        selection = self._selection
        photo, model = selection.photo, selection.model
        if not (photo and model and selection.ready and (mesh := selection.assets.mesh(model.id))):
            return None
        camera, instance = self._editor.document.camera(photo), selection.instance
        if instance is None or moves.why_unseen(instance.camera_from_model, mesh, instance.camera):
            middle = moves.middle_of(Box(0, 0, *camera.size))
            pose = moves.filling(middle, mesh, camera, view_rotation(model.up, *selection.orbit))
            fresh = Instance(new_id(), model.id, pose, camera, Provenance.now("pins"))
            instance = replace(instance, camera_from_model=pose, camera=camera) if instance else fresh
        taken = [np.abs(np.subtract(pin.point, point)).max() < SAME_POINT * mesh.diameter for pin in instance.pins]
        x, y, z = map(float, point)
        return Grip(instance, mesh, camera, (x, y, z), [*taken, True].index(True))

    def put(self, grip: Grip, pixel: ArrayLike, gesture: object = None) -> None:
        """Put the pin in hand on a pixel, and let the pose follow."""
        x, y = np.asarray(pixel, float).round(3).tolist()
        pins, index = grip.instance.pins, grip.index
        pinned = replace(grip.instance, pins=(*pins[:index], Pin(grip.point, (x, y)), *pins[index + 1 :]))
        self.picked, self._chosen = None, (pinned.id, grip.point)
        self._follow("Move pin" if index < len(pins) else "Add pin", pinned, grip.mesh, grip.camera, gesture)
        if self._selection.instance is None or self._selection.instance.id != pinned.id:
            self._selection.select_instance(pinned.id)

    def remove(self, index: int) -> None:
        """The pose follows the pins that remain."""
        self._repin("Remove pin", (*self.pins[:index], *self.pins[index + 1 :]))

    def clear(self) -> None:
        """The pose stays."""
        self._repin("Clear pins", ())

    def return_to_pins(self) -> None:
        self._repin("Fit to pins", self.pins)

    def try_rival(self) -> None:
        """Go on to the next pose that fits the pins as well."""
        held = in_hand(self._selection)
        if not (held and self.may_have_rival):
            return
        instance, mesh = held
        trusted = [pin for index, pin in enumerate(instance.pins) if index not in self.wrong]
        poses = rival_poses(trusted, mesh, instance.camera)
        now = np.argmin([angle_between(pose.rotation, instance.camera_from_model.rotation) for pose in poses])
        if len(poses) > 1:
            self._editor.put("Other pose", review.corrected(instance, poses[(now + 1) % len(poses)]))
        else:
            self._editor.document.problem.emit("No other pose fits these pins. If this one is wrong, so is a pin.")

    def _repin(self, text: str, pins: tuple[Pin, ...]) -> None:
        held, photo = in_hand(self._selection), self._selection.photo
        if held and photo and pins:
            self._follow(text, replace(held[0], pins=pins), held[1], self._editor.document.camera(photo))
        elif held and self.pins:
            self._editor.put(text, replace(held[0], pins=()))

    def _follow(self, text: str, instance: Instance, mesh: Mesh, camera: Camera, gesture: object = None) -> None:
        photo, fit = self._selection.photo, self._solve(instance, mesh, camera)
        assert photo
        pose = _within_reach(fit.camera_from_model, mesh)
        moved = replace(review.corrected(instance, pose), camera=fit.camera, uncertainty=fit.uncertainty)
        if instance.provenance.how == "pins":  # pinning it further is no correction
            moved = replace(moved, provenance=replace(moved.provenance, corrected=instance.provenance.corrected))
        store = review.accept if moved.is_accepted else review.with_instance  # the photo follows its only pose's focal
        self._editor.edit(text, store(photo, moved), moved.id, gesture)

    def _solve(self, instance: Instance, mesh: Mesh, camera: Camera) -> PinFit:
        seen = not moves.why_unseen(instance.camera_from_model, mesh, instance.camera)
        pose = instance.camera_from_model if seen else moves.into_view(instance.camera_from_model, mesh, camera)
        start = self._standing(instance, mesh, Proposal(instance.model, pose, instance.camera))
        fit = solve_pins(instance.pins, mesh, camera, start, hold_focal=self._holds_focal(instance))
        self._solved = self._problem(instance), fit
        return fit

    def _standing(self, instance: Instance, mesh: Mesh, start: Proposal) -> Proposal:
        """An upright model most likely stands as the photo's accepted ones do."""
        selection, records = self._selection, self._editor.document.models
        others = [
            (Model(its_mesh, record.up, record.views), each.camera_from_model, record.millimetres)
            for each in selection.instances
            if each.is_accepted and each.id != instance.id
            if (record := records.get(each.model)) and (its_mesh := selection.assets.mesh(each.model))
        ]
        own = records[instance.model]
        return likely_start(instance.pins, Model(mesh, own.up, own.views), start, Ground.under(others), own.millimetres)

    def _holds_focal(self, instance: Instance) -> bool:
        return self._selection.photo is not None and review.focal_is_held(self._selection.photo, instance.id)

    def _problem(self, instance: Instance) -> object:
        """What a solve depends on, but for where it starts. A focal length that is open is only such a start."""
        photo = self._selection.photo
        camera = self._editor.document.camera(photo) if photo and self._holds_focal(instance) else None
        return instance.id, instance.model, instance.pins, camera

    def _subject(self) -> object:
        photo, model = self._selection.photo, self._selection.model
        return photo and photo.id, model and model.id

    def _on_selection(self) -> None:
        pinning = self._selection.tool == "pins"
        if not pinning:
            self._chosen = None
        if self.picked is not None and not (pinning and self._picked_on == self._subject()):
            self.pick(None)


def _within_reach(pose: Pose, mesh: Mesh) -> Pose:
    """Two pins on one pixel would send the model to infinity."""
    too_far = np.linalg.norm(pose.apply(mesh.centre)) > moves.FURTHEST * mesh.diameter
    return moves.enlarged(pose, mesh, 1) if too_far else pose
