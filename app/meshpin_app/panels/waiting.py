"""What stands before the window while something waits for the rest of a large project."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from meshpin_app.look.widgets import Bar, Label, column
from meshpin_app.model.rest import Rest

LOOK_MS = 40
ABOUT = "This needs all of the project's photos, and goes on once they have been read."


class Waiting(QDialog):
    """It cannot be dismissed, since its caller is half way through something."""

    def __init__(self, parent: QWidget, rest: Rest, is_over: Callable[[], bool]) -> None:
        super().__init__(parent, Qt.WindowType.CustomizeWindowHint | Qt.WindowType.WindowTitleHint)
        self._rest, self._is_over, self.bar = rest, is_over, Bar()
        self.setWindowTitle("Reading the other photos")
        self.setLayout(column(Label(ABOUT), self.bar, margins=(22, 18), spacing=14))
        self.bar.show_value(rest.fraction)
        timer = QTimer(self, interval=LOOK_MS)
        timer.timeout.connect(self._look)
        timer.start()

    def reject(self) -> None:
        """Neither Esc nor the window's frame ends it."""

    def _look(self) -> None:
        self.bar.show_value(self._rest.fraction)
        if self._is_over():
            self.accept()


def show_waiting(parent: QWidget, rest: Rest, is_over: Callable[[], bool]) -> None:
    dialog = Waiting(parent, rest, is_over)
    dialog.exec()
    dialog.deleteLater()
