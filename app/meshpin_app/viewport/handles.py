"""The round handles beside the selected instance, for the drags that are not a plain move."""

from typing import Literal

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QWidget

from meshpin.geometry import Box
from meshpin_app.look.theme import icon
from meshpin_app.viewport.drags import Motion
from meshpin_app.viewport.view import View

Handle = Motion | Literal["axes"]

SIDE = 28
GAP = 6
KINDS: dict[Handle, tuple[str, str]] = {
    "turn": ("rotate-orbit", "Drag to turn (or Shift+drag anywhere)"),
    "roll": ("rotate-right", "Drag round the model to roll (or Ctrl+drag anywhere)"),
    "near": ("arrow-expand-vertical", "Drag up for nearer, down for further (or Ctrl+Shift+drag anywhere)"),
    "axes": ("axis-arrow", "Click for a gizmo in the model's axes, then in the camera's, then for none (Shift+M)"),
}


class Handles:
    """They only show where to press: the viewport gets the mouse."""

    def __init__(self, viewport: QWidget) -> None:
        self.discs: dict[Handle, QLabel] = {}
        for motion, (name, _) in KINDS.items():
            disc = self.discs[motion] = QLabel(viewport, alignment=Qt.AlignmentFlag.AlignCenter)
            disc.setPixmap(icon(name, "white").pixmap(18, 18))
            disc.setFixedSize(SIDE, SIDE)
            disc.setStyleSheet(f"background: rgba(20, 21, 23, 200); border-radius: {SIDE // 2}px")
            disc.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            disc.hide()

    def place(self, box: Box | None, view: View) -> None:
        """In a column right of `box`, or left of it if there is no room, and always on the screen."""
        if box is not None:
            (left, top), (right, bottom) = view.to_screen(box.corners[::2])
            size = np.array([SIDE, len(KINDS) * (SIDE + GAP) - GAP])
            x = right + 2 * GAP if right + SIDE + 3 * GAP < view.screen[0] else left - 2 * GAP - SIDE
            x, y = np.clip((x, (top + bottom - size[1]) / 2), GAP, view.screen - size - GAP)
            for index, disc in enumerate(self.discs.values()):
                disc.move(int(x), int(y) + index * (SIDE + GAP))
        for disc in self.discs.values():
            disc.setVisible(box is not None)

    def at(self, point: np.ndarray) -> Handle | None:
        spot = QPoint(int(point[0]), int(point[1]))
        return next((m for m, disc in self.discs.items() if disc.isVisible() and disc.geometry().contains(spot)), None)
