"""The bar that says what went wrong, without getting in the way."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton

from meshpin_app.look.theme import set_icon
from meshpin_app.look.widgets import Line, row
from meshpin_app.panels import dialogs


class Notices(QFrame):
    """Shows the newest message, and keeps the others a click away until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.messages: list[str] = []
        self.line = Line(elide=Qt.TextElideMode.ElideLeft)  # a long path comes first, and its end is what matters
        self._all, dismiss = QToolButton(), QToolButton()
        set_icon(dismiss, "close")
        dismiss.setToolTip("Dismiss")
        for button in (self._all, dismiss):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._all.clicked.connect(lambda: dialogs.show_text(self, "Problems", "\n".join(self.messages)))
        dismiss.clicked.connect(self.clear)
        self.setLayout(row(self.line, self._all, dismiss, margins=(10, 3)))
        self.hide()

    def add(self, message: str) -> None:
        self._show([*(other for other in self.messages if other != message), message])

    def withdraw(self, message: str) -> None:
        self._show([other for other in self.messages if other != message])

    def clear(self) -> None:
        self._show([])

    def _show(self, messages: list[str]) -> None:
        self.messages = messages
        self.line.setText(messages[-1] if messages else "")
        self._all.setText(f"Show all {len(messages)}")
        self._all.setVisible(len(messages) > 1)
        self.setVisible(bool(messages))
