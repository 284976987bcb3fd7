"""The strip above the photo that says, for as long as it is so, that work is blind or kept apart."""

from PySide6.QtWidgets import QFrame

from meshpin_app.look.widgets import Line, row
from meshpin_app.model.document import Document


class ModeBanner(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        blind, second = document.mode
        self.setObjectName("notice")
        self.setProperty("calm", True)
        self.line = Line()
        blind_text = "Blind mode: no proposals, no Refine. " * blind
        self.line.setText(blind_text + f"Second labels by {second}, kept apart from the project's." * bool(second))
        self.setLayout(row(self.line, margins=(10, 5)))
        if not (blind or second):
            self.hide()
