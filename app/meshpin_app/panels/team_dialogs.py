"""The Team menu's questions."""

from PySide6.QtWidgets import QLineEdit, QWidget

from meshpin.errors import MeshpinError
from meshpin_app.panels.form import Form


class TextDialog(Form):
    """One line of text. With a `complaint`, it may not be empty."""

    def __init__(self, parent: QWidget, title: str, about: str, verb: str, label: str, complaint: str = "") -> None:
        super().__init__(parent, title, about, verb)
        self.field, self._complaint = QLineEdit(), complaint
        self.add({label: self.field})

    def check(self) -> None:
        if self._complaint and not self.field.text().strip():
            raise MeshpinError(self._complaint)

    def answer(self, suggestion: str = "") -> str | None:
        """None if it was cancelled."""
        self.field.setText(suggestion)
        self.field.selectAll()
        return self.field.text().strip() if self.ask() else None
