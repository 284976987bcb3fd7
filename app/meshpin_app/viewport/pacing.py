"""Keeping the panels from slowing a drag."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QSignalBlocker, QTimer

from meshpin_app.model.selection import Selection

PANELS_MS = 150


class Pacing(QTimer):
    """Repainting the panels at every step of a drag would cost a quarter of its frames, so they follow less often."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection, interval=PANELS_MS, singleShot=True)
        self._selection = selection
        self.timeout.connect(selection.changed)

    @contextmanager
    def step(self, *, first: bool) -> Iterator[None]:
        """All hear of the first step at once, since it may make an instance. The others only move things."""
        if first:
            yield
            return
        with QSignalBlocker(self._selection):
            yield
        if not self.isActive():
            self.start()

    def catch_up(self) -> None:
        if self.isActive():
            self.stop()
            self._selection.changed.emit()
