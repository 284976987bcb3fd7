"""The foldable parts of the sidebar."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from meshpin_app.look.buttons import icon_button
from meshpin_app.look.theme import set_icon
from meshpin_app.look.widgets import Label, Line, column, row


class Section(QFrame):
    """A heading over a panel. The panel's `summary`, if it has one, stays in sight when it is folded."""

    toggled = Signal(bool)  # whether it is now open

    def __init__(self, title: str, panel: QWidget, is_open: bool, *buttons: QWidget) -> None:
        super().__init__()
        self.setObjectName("ruled")
        self.panel, self.is_open = panel, is_open
        self.arrow, self.summary = icon_button("chevron-down", "Fold or unfold"), Line("muted")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._head, self._body = QWidget(), QWidget()
        self._head.setLayout(row(self.arrow, Label(title.upper(), "heading"), self.summary, *buttons, spacing=4))
        self._head.setContentsMargins(6, 5, 12, 5)
        self._head.setCursor(Qt.CursorShape.PointingHandCursor)
        self._body.setLayout(column(panel))
        self._body.setContentsMargins(12, 0, 12, 10)
        self.setLayout(column(self._head, self._body, spacing=0))
        self.arrow.clicked.connect(lambda: self.set_open(not self.is_open))
        self.set_open(is_open)

    def set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        self._body.setVisible(is_open)
        set_icon(self.arrow, "chevron-down" if is_open else "chevron-right")
        self.toggled.emit(is_open)

    def refresh(self) -> None:
        self.summary.setText(getattr(self.panel, "summary", ""))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._head.geometry().contains(event.position().toPoint()):
            self.set_open(not self.is_open)
