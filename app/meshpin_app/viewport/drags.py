"""What dragging does. Each kind of drag is told of every step, in screen points."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from meshpin.geometry import Box
from meshpin_app.model import moves
from meshpin_app.model.editor import Editor
from meshpin_app.viewport.view import View

Motion = Literal["move", "turn", "roll", "near"]

TURN_RATE = np.radians(0.3)  # for each screen point
NEAR_RATE = 0.002
LEAST_BOX = 8  # screen points: anything smaller was a click, or a slip


class Drag:
    box: Box | None = None  # to draw meanwhile

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """The button was released."""


class Pan(Drag):
    def __init__(self, view: View) -> None:
        self._view = view

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        self._view.pan(new - old)


class DrawBox(Drag):
    def __init__(self, view: View, start: np.ndarray, search: Callable[[Box], None]) -> None:
        self._view, self._start, self._search = view, view.to_photo(start), search
        self._reach = 0.0  # the furthest that the cursor has been, in screen points

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        start = self._view.to_screen(self._start)
        self.box, self._reach = self._view.box_between(start, new), max(self._reach, np.abs(new - start).max())

    def finish(self) -> None:
        if self.box and min(self.box.width, self.box.height) * self._view.scale >= LEAST_BOX:
            self._search(self.box)
        elif self._reach < LEAST_BOX:
            self.click()

    def click(self) -> None:
        if ((self._start >= -0.5) & (self._start <= self._view.photo - 0.5)).all():
            self._search(Box.around([self._start]))


class Correct(Drag):
    """Moves an instance for as long as it stays selected. Each step is stored, and together they are one undo step."""

    def __init__(self, view: View, editor: Editor, instance_id: str, motion: Motion) -> None:
        self._view, self._editor, self._instance_id, self._motion = view, editor, instance_id, motion

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        selection = self._editor.selection
        instance = selection.instance
        if not (instance and instance.id == self._instance_id and (mesh := selection.assets.mesh(instance.model))):
            return
        pose, (right, down) = instance.camera_from_model, new - old
        if self._motion == "move":
            pose = moves.shifted(pose, mesh, instance.camera, (new - old) / self._view.scale)
        elif self._motion == "turn":
            pose = moves.turned(pose, mesh, right * TURN_RATE, down * TURN_RATE)
        elif self._motion == "roll":
            x, y = (np.array([old, new]) - self._view.to_screen(instance.camera.project(pose.apply(mesh.centre)))).T
            pose = moves.turned(pose, mesh, clockwise=np.diff(np.arctan2(y, x)).item())
        else:
            pose = moves.enlarged(pose, mesh, np.exp(-down * NEAR_RATE))
        self._editor.correct(pose, gesture=self)
