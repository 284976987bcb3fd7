"""What dragging does. Each kind of drag is told of every step, in screen points."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from meshpin.geometry import Box, Mesh, Pose
from meshpin.project import Instance
from meshpin_app.model import moves
from meshpin_app.model.editor import Editor
from meshpin_app.model.posing import in_sight
from meshpin_app.viewport.view import View

Motion = Literal["move", "turn", "roll", "near"]
Move = Callable[[Instance, Mesh, np.ndarray, np.ndarray], Pose]  # what one step does to a pose

TURN_RATE = np.radians(0.3)  # for each screen point
NEAR_RATE = 0.002
LEAST_BOX = 8  # screen points: anything smaller was a click, or a slip


class Drag:
    box: Box | None = None  # to draw meanwhile
    aim: np.ndarray | None = None  # a pixel for the loupe to show meanwhile. Shift slows such a drag
    aligns = False  # it moves a model

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """The button was released, and not where it was pressed."""


class Pan(Drag):
    def __init__(self, view: View) -> None:
        self._view = view

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        self._view.pan(new - old)


class DrawBox(Drag):
    """A drag that goes nowhere gives a box of no size."""

    def __init__(self, view: View, start: np.ndarray, drawn: Callable[[Box], None]) -> None:
        self._view, self._start, self._drawn = view, view.to_photo(start), drawn
        self._reach = 0.0  # the furthest that the cursor has been, in screen points

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        start = self._view.to_screen(self._start)
        self.box, self._reach = self._view.box_between(start, new), max(self._reach, np.abs(new - start).max())

    def finish(self) -> None:
        if self.box and min(self.box.width, self.box.height) * self._view.scale >= LEAST_BOX:
            self._drawn(self.box)
        elif self._reach < LEAST_BOX:
            self._drawn(Box.around([self._start]))


class Correct(Drag):
    """Moves an instance for as long as it stays selected. Each step is stored, and together they are one undo step."""

    aligns = True

    def __init__(self, editor: Editor, instance_id: str, move: Move) -> None:
        self._editor, self._instance_id, self._move = editor, instance_id, move

    def step(self, old: np.ndarray, new: np.ndarray) -> None:
        held = in_sight(self._editor.selection)
        if held and held[0].id == self._instance_id:
            self._editor.correct(self._move(*held, old, new), gesture=self)


def free_move(motion: Motion, view: View) -> Move:
    def move(instance: Instance, mesh: Mesh, old: np.ndarray, new: np.ndarray) -> Pose:
        pose, (right, down) = instance.camera_from_model, new - old
        if motion == "move":
            return moves.shifted(pose, mesh, instance.camera, (new - old) / view.scale)
        if motion == "turn":
            return moves.turned(pose, mesh, right * TURN_RATE, down * TURN_RATE)
        if motion == "roll":
            x, y = (np.array([old, new]) - view.to_screen(instance.camera.project(pose.apply(mesh.centre)))).T
            return moves.turned(pose, mesh, clockwise=np.diff(np.arctan2(y, x)).item())
        return moves.enlarged(pose, mesh, np.exp(-down * NEAR_RATE))

    return move
