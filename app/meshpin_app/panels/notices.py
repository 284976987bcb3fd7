"""The bar that says what went wrong or should be known, without getting in the way."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

from meshpin_app.look.theme import set_icon
from meshpin_app.look.widgets import Line, row
from meshpin_app.panels import dialogs

MOST_KEPT = 1000
REMARK_MS = 12_000


class Notices(QFrame):
    """Shows the newest message, and keeps the others a click away until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.messages: list[str] = []
        self._calm: set[str] = set()
        self._fixes: dict[str, QAction] = {}
        self.line, self.fix = Line(), QPushButton()
        self.fix.clicked.connect(lambda: self._fixes[self._fixable()[-1]].trigger())
        self._all, dismiss = QToolButton(), QToolButton()
        set_icon(dismiss, "close")
        dismiss.setToolTip("Dismiss")
        for button in (self.fix, self._all, dismiss):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._all.clicked.connect(lambda: dialogs.show_text(self, "Messages", "\n".join(self.messages)))
        dismiss.clicked.connect(self.clear)
        self.setLayout(row(self.line, self.fix, self._all, dismiss, margins=(10, 3)))
        self.hide()

    def add(self, message: str) -> None:
        self._show([*(other for other in self.messages[-MOST_KEPT:] if other != message), message])

    def tell(self, message: str) -> None:
        """Add what is worth knowing, but is no failure."""
        self._calm.add(message)
        self.add(message)

    def remark(self, message: str) -> None:
        """Tell what an action did. It goes by itself, so as not to seem to be about the next one."""
        self.tell(message)
        QTimer.singleShot(REMARK_MS, self, lambda: self.withdraw(message))

    def offer(self, message: str, fix: QAction) -> None:
        """Add a problem, with a button for what puts it right."""
        self._fixes[message] = fix
        self.add(message)

    def withdraw(self, message: str) -> None:
        self._show([other for other in self.messages if other != message])

    def clear(self) -> None:
        self._show([])

    def _fixable(self) -> list[str]:
        return [message for message in self.messages if message in self._fixes]

    def _show(self, messages: list[str]) -> None:
        self.messages = messages
        calm = bool(messages) and messages[-1] in self._calm
        self.setProperty("calm", calm)
        self.style().polish(self)
        # A problem begins with a long path, whose end is what matters.
        self.line.elide = Qt.TextElideMode.ElideRight if calm else Qt.TextElideMode.ElideLeft
        self.line.setText(messages[-1] if messages else "")
        self._all.setText(f"Show all {len(messages)}" if len(messages) > 1 else "Read all")
        self._all.setVisible(len(messages) > 1 or calm)
        fixable = self._fixable()
        self.fix.setText(self._fixes[fixable[-1]].text() if fixable else "")
        self.fix.setVisible(bool(fixable))
        self.setVisible(bool(messages))
