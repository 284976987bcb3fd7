"""What every tool has in common, and the simplest of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt

from meshpin.geometry import Box
from meshpin_app.viewport.drags import Drag, DrawBox, Pan
from meshpin_app.viewport.marks import Mark
from meshpin_app.viewport.view import View

Button = Qt.MouseButton
Modifier = Qt.KeyboardModifier
Cursor = Qt.CursorShape
Keys = dict[int, Callable[[], object]]

DELETE = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


@dataclass(frozen=True, eq=False)
class Mouse:
    point: np.ndarray  # on the screen
    button: Button = Button.NoButton
    modifiers: Modifier = Modifier.NoModifier


class Tool:
    """What the mouse and a few keys do in the viewport. Only the tool in use is told of them."""

    follows_cursor = False  # its marks change as the cursor moves

    def __init__(self, view: View) -> None:
        self._view = view
        self.tip = ""

    def press(self, mouse: Mouse) -> Drag:
        return Pan(self._view)

    def click(self, mouse: Mouse) -> None:
        """The button was released where it was pressed."""

    def takes_right_button(self, point: np.ndarray) -> bool:
        """Where no tool does, and no model is, that button searches."""
        return False

    def double_click(self) -> bool:
        """Says whether that was all that the second press is to do."""
        return False

    def hover(self, mouse: Mouse | None) -> Cursor:
        """The cursor is here with no button down, or has left. Returns its shape."""
        return Cursor.CrossCursor

    def shortcuts(self) -> Keys:
        """Those that it takes just now, ahead of the window's."""
        return {}

    def marks(self, view: View, drag: Drag | None) -> list[Mark]:
        return []

    def reset(self) -> None:
        """Forget what is half done."""


class BoxTool(Tool):
    def __init__(self, view: View, search: Callable[[Box], None]) -> None:
        super().__init__(view)
        self._search = search

    def press(self, mouse: Mouse) -> Drag:
        return DrawBox(self._view, mouse.point, self._drawn)

    def click(self, mouse: Mouse) -> None:
        self._drawn(Box.around([self._view.to_photo(mouse.point)]))

    def _drawn(self, box: Box) -> None:
        if self._view.holds(box.centre):
            self._search(box)
