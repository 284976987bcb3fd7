"""Selecting instances, and moving them by hand: freely, by the handles, or by the gizmo."""

from collections.abc import Callable

import numpy as np

from meshpin.geometry import Mesh, Pose
from meshpin.project import Instance
from meshpin_app.jobs.detection import Detection
from meshpin_app.model.editor import Editor
from meshpin_app.model.posing import in_sight
from meshpin_app.viewport.display import Axes
from meshpin_app.viewport.drags import Correct, Drag, Motion, Pan, free_move
from meshpin_app.viewport.gizmo import Gizmo, Part
from meshpin_app.viewport.handles import KINDS, Handles
from meshpin_app.viewport.marks import Mark
from meshpin_app.viewport.overlay import Overlay
from meshpin_app.viewport.tool import Button, Cursor, Modifier, Mouse, Tool
from meshpin_app.viewport.view import View

REACH = 6  # screen points outside an instance that still pick it
MODIFIED: dict[Modifier, Motion] = {
    Modifier.ShiftModifier: "turn",
    Modifier.ControlModifier: "roll",
    Modifier.ControlModifier | Modifier.ShiftModifier: "near",
}


class MoveTool(Tool):
    def __init__(
        self,
        view: View,
        editor: Editor,
        overlay: Overlay,
        handles: Handles,
        detection: Detection,
        next_axes: Callable[[], None],
    ) -> None:
        super().__init__(view)
        self._editor, self._selection, self._overlay = editor, editor.selection, overlay
        self._handles, self._detection, self._next_axes = handles, detection, next_axes
        self.axes: Axes = "none"
        self._part: Part | None = None  # of the gizmo: under the cursor, or being dragged

    @property
    def gizmo(self) -> Gizmo | None:
        held = in_sight(self._selection) if self.axes != "none" else None
        return Gizmo.of(*held, self.axes, self._view) if held else None

    def press(self, mouse: Mouse) -> Drag:
        selection, handle = self._selection, self._handles.at(mouse.point)
        if handle == "axes":
            return Pan(self._view)
        motion = handle or ("turn" if mouse.button == Button.RightButton else MODIFIED.get(mouse.modifiers))
        self._part = None if motion else self._part_at(mouse.point)
        if selection.instance and self._part:
            return Correct(self._editor, selection.instance.id, self._by_gizmo)
        under = self._movable_at(mouse.point)
        if under and not (selection.instance and (motion or selection.instance in under)):
            selection.select_instance(under[0].id)
        if selection.instance and (motion or under):
            return Correct(self._editor, selection.instance.id, free_move(motion or "move", self._view))
        return Pan(self._view)

    def click(self, mouse: Mouse) -> None:
        handle = self._handles.at(mouse.point)
        if handle == "axes":
            self._next_axes()
        elif mouse.button == Button.LeftButton and not (handle or self._part):
            under = self._instances_at(mouse.point)
            if under or not self._detection.box:  # a double click must not deselect what its first click will find
                self._selection.select_instance(under[0].id if under else None)

    def takes_right_button(self, point: np.ndarray) -> bool:
        return self._handles.at(point) is not None

    def hover(self, mouse: Mouse | None) -> Cursor:
        handle = mouse and self._handles.at(mouse.point)
        self._part = self._part_at(mouse.point) if mouse and not handle else None
        self.follows_cursor = self.axes != "none"
        self.tip = KINDS[handle][1] if handle else ""
        if handle or self._part:
            return Cursor.PointingHandCursor
        return Cursor.SizeAllCursor if mouse and self._movable_at(mouse.point) else Cursor.ArrowCursor

    def marks(self, view: View, drag: Drag | None) -> list[Mark]:
        gizmo = self.gizmo
        return gizmo.marks(view, self._part, alone=drag is not None and drag.aligns) if gizmo else []

    def _by_gizmo(self, instance: Instance, mesh: Mesh, old: np.ndarray, new: np.ndarray) -> Pose:
        gizmo, pose = self.gizmo, instance.camera_from_model
        return gizmo.dragged(self._part, pose, mesh, self._view.to_photo([old, new])) if gizmo and self._part else pose

    def _part_at(self, point: np.ndarray) -> Part | None:
        return gizmo.part_at(point, self._view) if (gizmo := self.gizmo) else None

    def _instances_at(self, point: np.ndarray) -> list[Instance]:
        return self._overlay.instances_at(self._view.to_photo(point), REACH / self._view.scale)

    def _movable_at(self, point: np.ndarray) -> list[Instance]:
        """An accepted instance must be selected first, so that a drag meant to pan cannot spoil it."""
        return [each for each in self._instances_at(point) if each.awaits_review or each is self._selection.instance]
