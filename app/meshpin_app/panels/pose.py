"""The selected instance's pose in numbers, and its pins."""

from PySide6.QtWidgets import QWidget

from meshpin_app.model.editor import Editor
from meshpin_app.model.pinning import Pinning


class PosePanel(QWidget):
    def __init__(self, editor: Editor, pinning: Pinning) -> None:
        super().__init__()
