"""The note that says why an instance cannot be seen, and offers to mend that."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from meshpin_app.look.widgets import Label, row
from meshpin_app.model.moves import why_unseen
from meshpin_app.model.posing import Posing
from meshpin_app.model.selection import Selection


class Unseen(QFrame):
    """It speaks of the selected instance. With none selected it speaks of any, since such a one cannot be clicked."""

    def __init__(self, selection: Selection, posing: Posing) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._selection, self._posing = selection, posing
        self._instance_id: str | None = None
        self.text, self.fix = Label(wrap=True), QPushButton("Bring it into view")
        self.fix.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.fix.clicked.connect(self._fix)
        layout = row(self.text, self.fix, margins=(12, 8))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.hide()
        selection.changed.connect(self._refresh)

    def _refresh(self) -> None:
        selection, self._instance_id = self._selection, None
        for instance in [selection.instance] if selection.instance else selection.instances:
            mesh = selection.assets.mesh(instance.model)
            if mesh and (why := why_unseen(instance.camera_from_model, mesh, instance.camera)):
                self.text.setText(f"The {selection.document.models[instance.model].name} cannot be seen: it is {why}.")
                self._instance_id = instance.id
        self.setVisible(self._instance_id is not None)

    def _fix(self) -> None:
        self._selection.select_instance(self._instance_id)
        self._posing.bring_into_view()
