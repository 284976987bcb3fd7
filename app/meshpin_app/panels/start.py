"""What the window shows while no project is open."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from meshpin_app.look import theme
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Label, column, row


class StartScreen(QWidget):
    def __init__(self, actions: Sequence[QAction]) -> None:
        """Each action gets a button. The first is the one to try."""
        super().__init__()
        mark = Label()
        mark.setPixmap(theme.icon("tray-arrow-down", theme.current().accent).pixmap(44, 44))
        labels = (
            mark,
            Label("Drop photos and CAD models here", "lead"),
            Label("Files or folders, a data set, or a project. Your files stay where they are.", "muted"),
        )
        for label in labels:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        zone = QFrame()
        zone.setObjectName("dropzone")
        zone.setLayout(column(*labels, margins=(32, 44), spacing=10))
        self.buttons = [QPushButton(action.text()) for action in actions]
        self.buttons[0].setObjectName("primary")
        for button, action in zip(self.buttons, actions, strict=True):
            button.clicked.connect(action.trigger)
        self._heading = Label("RECENT", "heading")
        self.recent = RowList(self._describe, QSize(22, 34))
        title = column(Label("Meshpin", "title"), Label("Pin CAD models to photos.", "muted"), spacing=2)
        middle = column(None, title, zone, row(*self.buttons), column(self._heading, self.recent), None, spacing=20)
        self.setLayout(row(None, middle, None, margins=(24, 24)))

    def show_recent(self, folders: Sequence[Path]) -> None:
        self.recent.show_rows([str(folder) for folder in folders], None)
        self.recent.fit_height(0, 6)
        self._heading.setVisible(bool(folders))

    def _describe(self, key: str) -> Row:
        return Row(Path(key).name, str(Path(key).parent), theme.icon("folder-outline").pixmap(44, 44), tip=key)
