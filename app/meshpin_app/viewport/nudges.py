"""Moving the selected instance, or the chosen pin, a step at a time with keys."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from meshpin_app.model import moves
from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning
from meshpin_app.model.posing import in_sight
from meshpin_app.viewport.tool import Modifier
from meshpin_app.viewport.view import View

Key = Qt.Key
ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}
ROLLS: dict[int, int] = {Key.Key_BracketLeft: -1, Key.Key_BraceLeft: -1, Key.Key_BracketRight: 1, Key.Key_BraceRight: 1}
NEARER: dict[int, int] = {Key.Key_PageUp: 1, Key.Key_PageDown: -1}

COARSE = 10  # fine steps, with Shift
TURN = np.radians(0.5)
GROWTH = 1.0025


class Nudges:
    """A step across is one screen point, so zooming in makes it finer. Holding a key down is one undo step."""

    def __init__(self, view: View, editor: Editor, pinning: Pinning) -> None:
        self._view, self._editor, self._pinning = view, editor, pinning
        self._gesture = object()

    def press(self, event: QKeyEvent) -> bool:
        """Says whether the key was a nudge."""
        key, held = event.key(), in_sight(self._editor.selection)
        if not (held and (key in ARROWS or key in ROLLS or key in NEARER)):
            return False
        if not event.isAutoRepeat():
            self._gesture = object()
        (instance, mesh), pinning = held, self._pinning
        steps = COARSE if event.modifiers() & Modifier.ShiftModifier else 1
        pose, direction = instance.camera_from_model, np.array(ARROWS.get(key, (0, 0))) * steps
        if key in ROLLS:
            pose = moves.turned(pose, mesh, clockwise=ROLLS[key] * steps * TURN)
        elif key in NEARER:
            pose = moves.enlarged(pose, mesh, GROWTH ** (NEARER[key] * steps))
        elif event.modifiers() & Modifier.ControlModifier:
            pose = moves.turned(pose, mesh, *direction * TURN)
        elif pinning.chosen is not None and (grip := pinning.take(pinning.pins[pinning.chosen].point)):
            pinning.put(grip, pinning.pins[grip.index].pixel + direction / self._view.scale, self._gesture)
            return True
        else:
            pose = moves.shifted(pose, mesh, instance.camera, direction / self._view.scale)
        self._editor.correct(pose, self._gesture)
        return True
