"""The menus, keys and buttons for correcting a pose and for seeing its errors."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from meshpin_app.shell.action import Menus
from meshpin_app.shell.workspace import Workspace

MOUSE_AND_MORE = [
    ("B, then click or drag", "Find the object there"),
    ("1 to 9", "Choose a proposal"),
    ("Hold Space", "Hide the overlays"),
    ("Drag a model", "Move it"),
    ("Shift+drag, right-drag", "Turn it"),
    ("Ctrl+drag", "Roll it"),
    ("Ctrl+Shift+drag", "Nearer or further"),
    ("Wheel", "Zoom"),
    ("Drag the photo, middle-drag", "Pan"),
]


class PoseActions(QObject):
    def __init__(self, space: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.tools: list[QAction] = []  # on the toolbar, beside Move and Box
        self.widgets: list[QWidget] = []  # on the toolbar, after the engine's buttons
        self.menus: Menus = {"Pose": [], "View": []}
