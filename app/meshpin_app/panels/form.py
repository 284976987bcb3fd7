"""A dialog of labelled fields."""

from collections.abc import Mapping

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLayout, QLineEdit, QWidget

from meshpin.errors import MeshpinError
from meshpin_app.look.widgets import Label, column

Button = QDialogButtonBox.StandardButton


class Form(QDialog):
    """It stays open, and says why, for as long as `check` raises."""

    def __init__(self, parent: QWidget, title: str, about: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.about, self.complaint = Label(about, "muted", wrap=True), Label(role="danger", wrap=True)
        self.fields = QFormLayout(horizontalSpacing=14, verticalSpacing=10)
        buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.go = buttons.button(Button.Ok)
        self.go.setText(verb)
        self.go.setObjectName("primary")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        heading = column(Label(title, "lead"), self.about, spacing=6)
        self.setLayout(column(heading, self.fields, self.complaint, None, buttons, margins=(22, 18), spacing=16))
        self.complaint.hide()
        self.setMinimumWidth(500)

    def add(self, fields: Mapping[str, QWidget | QLayout]) -> None:
        for name, field in fields.items():
            self.fields.addRow(Label(name), field)

    def check(self) -> None:
        """Raise a MeshpinError if the fields will not do."""

    def accept(self) -> None:
        try:
            self.check()
        except MeshpinError as error:
            self.complaint.setText(str(error))
            self.complaint.show()
        else:
            super().accept()

    def ask(self) -> bool:
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted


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
