"""Placing, moving and removing pins with the mouse, and showing them."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from meshpin.geometry.symmetry import Point
from meshpin.render.picking import point_under
from meshpin_app.model.pinning import Grip, Pinning
from meshpin_app.model.posing import in_hand
from meshpin_app.model.selection import Selection
from meshpin_app.viewport.drags import Drag, Pan
from meshpin_app.viewport.marks import ALARM, WHITE, Lines, Mark, Tag, path, ring, ticks
from meshpin_app.viewport.overlay import Overlay
from meshpin_app.viewport.tag_layer import tag_width
from meshpin_app.viewport.tool import DELETE, Button, Cursor, Keys, Modifier, Mouse, Tool
from meshpin_app.viewport.view import View

RADIUS = 7  # screen points: of a pin's ring, inside which the photo stays clear
SNAP = 12  # screen points within which a corner is taken


class PinDrag(Drag):
    """It lets go if anything else changes the instance meanwhile, such as an undo."""

    aligns = True

    def __init__(self, view: View, selection: Selection, pinning: Pinning, grip: Grip, pixel: ArrayLike) -> None:
        self._view, self._selection, self._pinning, self._grip = view, selection, pinning, grip
        self.aim: np.ndarray = np.array(pixel, float)
        self._left = selection.instance

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        if self._selection.instance == self._left:
            self.aim = self.aim + (new - old) / self._view.scale
            self._pinning.put(self._grip, self.aim, self)
            self._left = self._selection.instance


class PinTool(Tool):
    follows_cursor = True

    def __init__(self, view: View, selection: Selection, pinning: Pinning, overlay: Overlay) -> None:
        super().__init__(view)
        self._selection, self._pinning, self._overlay = selection, pinning, overlay
        self._cursor: np.ndarray | None = None  # a pixel
        self._point: Point | None = None  # of the model, that a press would take
        self._placed = False  # by the last press

    def press(self, mouse: Mouse) -> Drag:
        pinning, pixel = self._pinning, self._view.to_photo(mouse.point)
        self._placed = mouse.button == Button.LeftButton and pinning.picked is not None
        if mouse.button != Button.LeftButton:
            return Pan(self._view)
        if self._placed:
            self._point = pinning.picked
        elif (index := self._pin_at(mouse.point)) is not None:
            pinning.choose(index)
            self._point, pixel = pinning.pins[index].point, np.array(pinning.pins[index].pixel)
        else:
            self._point = self._model_point(mouse)
        if self._point is None or (grip := pinning.take(self._point)) is None:
            return Pan(self._view)
        drag = PinDrag(self._view, self._selection, pinning, grip, pixel)
        if self._placed:
            drag.step(mouse.point, mouse.point)
        return drag

    def click(self, mouse: Mouse) -> None:
        pinning, index = self._pinning, self._pin_at(mouse.point)
        if mouse.button == Button.RightButton:
            if index is None or pinning.picked is not None:
                pinning.pick(None)
            else:
                pinning.remove(index)
        elif mouse.button != Button.LeftButton or self._placed or index is not None:
            return
        elif self._point is not None:
            pinning.pick(self._point)
        else:
            self._select_at(mouse.point)

    def takes_right_button(self, point: np.ndarray) -> bool:
        return self._pinning.picked is not None or self._pin_at(point) is not None

    def double_click(self) -> bool:
        """The second press would pin a point where it already is."""
        return self._pinning.picked is not None

    def hover(self, mouse: Mouse | None) -> Cursor:
        self._cursor = self._view.to_photo(mouse.point) if mouse else None
        waiting = self._pinning.picked is not None
        on_pin = mouse is not None and not waiting and self._pin_at(mouse.point) is not None
        self._point = self._model_point(mouse) if mouse and not (waiting or on_pin) else None
        return Cursor.OpenHandCursor if on_pin else Cursor.CrossCursor

    def shortcuts(self) -> Keys:
        """Del never rejects the instance in this tool while there is a pin to take back."""
        pinning = self._pinning
        if pinning.picked is not None:
            return dict.fromkeys(DELETE, partial(pinning.pick, None))
        index = len(pinning.pins) - 1 if pinning.chosen is None else pinning.chosen
        return dict.fromkeys(DELETE, partial(pinning.remove, index)) if pinning.pins else {}

    def marks(self, view: View, drag: Drag | None) -> list[Mark]:
        instance, picked = self._selection.instance, self._pinning.picked
        point = self._point if picked is None else picked
        if instance is None or point is None or (drag and drag.aligns):
            return []
        position = instance.camera_from_model.apply(point)
        if position[2] <= 0:
            return []
        pixel = instance.camera.project(position)
        marks: list[Mark] = [Lines(ring(pixel, RADIUS, view, corners=4), WHITE, 1.4 if picked is None else 2.2)]
        if picked is not None and self._cursor is not None:
            marks.append(Lines(path(np.linspace(pixel, self._cursor, 41))[:-2:2], WHITE, 1, 0.8))
        return marks

    def reset(self) -> None:
        self._point = None

    def _pin_at(self, point: np.ndarray) -> int | None:
        away = [np.linalg.norm(self._view.to_screen(pin.pixel) - point) for pin in self._pinning.pins]
        return int(np.argmin(away)) if away and min(away) <= RADIUS + 2 else None

    def _model_point(self, mouse: Mouse) -> Point | None:
        if not (held := in_hand(self._selection)):
            return None
        instance, mesh = held
        pixel, reach = self._view.to_photo(mouse.point), SNAP / self._view.scale
        snap = not mouse.modifiers & Modifier.ControlModifier
        found = point_under(mesh, instance.camera_from_model, instance.camera, pixel, reach, snap=snap)
        return None if found is None else tuple(found.tolist())

    def _select_at(self, point: np.ndarray) -> None:
        """A stray click does not let go of a draft, or the next pin would begin another instance."""
        selected = self._selection.instance
        self._pinning.choose(None)
        under = [each for each in self._overlay.instances_at(self._view.to_photo(point), 0) if each is not selected]
        if under or (selected and selected.is_accepted):
            self._selection.select_instance(under[0].id if under else None)


def pin_marks(selection: Selection, pinning: Pinning, view: View) -> list[Mark]:
    """Each pin of the selected instance: a numbered ring, and a line to where its point of the model is."""
    instance, marks = selection.instance, list[Mark]()
    if instance is None or not instance.pins:
        return marks
    positions = instance.camera_from_model.apply([pin.point for pin in instance.pins])
    wrong, chosen, in_use = pinning.wrong, pinning.chosen, selection.tool == "pins"
    residuals, middle = pinning.residuals, selection.box_of(instance).centre
    for index, (pin, position) in enumerate(zip(instance.pins, positions, strict=True)):
        colour = ALARM if index in wrong else WHITE
        marks.append(Lines(ring(pin.pixel, RADIUS, view, 20), colour, 1.3, 1 if in_use else 0.7))
        if index == chosen:
            marks.append(Lines(ticks(pin.pixel, RADIUS, RADIUS + 6, view), colour, 1.6))
        if position[2] > 0:
            marks.append(Lines(np.array([[pin.pixel, instance.camera.project(position)]]), colour, 1.2))
        if in_use or index in wrong:
            text = f"{index + 1}?" if index in wrong else str(index + 1)
            text += f"  {residuals[index]:.1f} px" if index == chosen and residuals[index] >= 0.05 else ""
            outwards = np.where(np.subtract(pin.pixel, middle) > 0, 1, -1)  # to keep clear of the model
            beside = outwards * (RADIUS + tag_width(text) / 2, RADIUS + 8)
            marks.append(Tag(text, view.to_screen(pin.pixel) + beside, colour))
    return marks
