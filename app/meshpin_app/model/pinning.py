"""Tying points of a model to pixels of the photo."""

from PySide6.QtCore import QObject, Signal

from meshpin.geometry.symmetry import Point
from meshpin_app.model.editor import Editor


class Pinning(QObject):
    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.selection)
        self._editor, self._selection = editor, editor.selection
        self.picked: Point | None = None  # a point of the model on show, which waits for its pixel
        self.advice = ""  # for the bottom line, in place of the usual hint

    def pick(self, point: Point | None) -> None:
        self.picked = point
        if point is not None:
            self._selection.use_tool("pins")
        self.changed.emit()
