"""The grid: a page of its own, with its own keys, so that none of them edits a photo that is out of sight."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QToolBar, QWidget

from meshpin.words import counted
from meshpin_app.look.theme import icon
from meshpin_app.look.widgets import Choice, Label, Line, column
from meshpin_app.model.editor import Editor
from meshpin_app.model.sameness import is_sure
from meshpin_app.model.survey import Cell, Survey
from meshpin_app.panels.cells import CellView
from meshpin_app.shell.action import Menus, action, gap, undo_and_redo

SHOWN = {"": "All instances", "awaiting": "Awaiting review", "accepted": "Accepted"}
HINT = "The worst come first. Select the good ones and press Enter. A double click opens the photo, and G goes back."
KEYS = [
    ("Click, Ctrl+click, Shift+click", "Select instances"),
    ("Enter, Del", "Accept or reject them"),
    ("Double click", "Open the photo"),
]


class Grid(QWidget):
    toggled = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._selection, self._document = editor.selection, editor.document
        self.is_open = False
        self.survey, self.view = Survey(editor), CellView(editor.selection)
        self.model, self.shown = Choice({}, "The model (W and S)"), Choice(SHOWN, "Which instances to show")
        self.count, self.empty = Line("muted"), Label(role="lead", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.view.viewport().setLayout(column(self.empty))
        add, history = partial(action, self), self._document.history
        self.back = add("Back to the photo", lambda: self.set_open(False), "G", "Esc", icon="arrow-left")
        self.undo, self.redo = undo_and_redo(self, history)
        self.accept = add("Accept selected", lambda: self.survey.accept(self.view.marked), "Return", "Enter")
        self.reject = add("Reject", lambda: self.survey.reject(self.view.marked), "Del", "Backspace", icon="close")
        self.sure = add(
            "Select the confident", self._mark_sure, "Ctrl+Shift+A", icon="checkbox-multiple-marked-outline"
        )
        self.accept.setIcon(icon("check", "white"))
        models = add("Previous model", partial(self._step, -1), "W"), add("Next model", partial(self._step, 1), "S")
        self.menus: Menus = {
            "Edit": [self.undo, self.redo, None, add("Select all", self.view.selectAll, "Ctrl+A"), self.sure],
            "Review": [self.accept, self.reject, None, *models, None, self.back],
        }
        self.setLayout(column(self._toolbar(), self.view, spacing=0))
        self.setFocusProxy(self.view)
        self.model.activated.connect(lambda: self.survey.begin(self.model.currentData()))
        self.shown.activated.connect(self._show_cells)
        self.survey.changed.connect(self._show_cells)
        self.view.selectionModel().selectionChanged.connect(self._refresh)
        self.view.doubleClicked.connect(lambda index: self._open(self.view.cells[index.row()]))

    def set_open(self, is_open: bool) -> None:
        self.is_open, model = is_open, self._selection.model
        self.model.show_labels({each.id: each.name for each in self._document.models.values()})
        self.model.show_value(model.id if model else "")
        self.survey.begin(model.id if model and is_open else None)
        self.toggled.emit()

    def shut_down(self) -> None:
        self.survey.background.close()
        self.view.background.close()
        self.deleteLater()

    def _toolbar(self) -> QToolBar:
        bar = QToolBar(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon, iconSize=QSize(18, 18))
        self.back.setIconText("Back")
        bar.addAction(self.back)
        bar.addSeparator()
        for each in (self.undo, self.redo):
            each.setPriority(each.Priority.LowPriority)
            bar.addAction(each)
        bar.addSeparator()
        for choice in (self.model, self.shown):
            choice.setFixedWidth(170)
            bar.addWidget(choice)
        bar.addWidget(gap(self.count))
        bar.addActions([self.sure, self.reject, self.accept])
        bar.widgetForAction(self.accept).setObjectName("primary")
        return bar

    def _show_cells(self) -> None:
        wanted = self.shown.currentData()
        cells = [
            each for each in self.survey.cells if not wanted or each.instance.is_accepted == (wanted == "accepted")
        ]
        self.view.show_cells(cells)
        looking = f"Looking through {counted(self.survey.left, 'more photo')}…"
        self.empty.setText("" if cells else looking if self.survey.busy else "No such instance in the listed photos.")
        self.empty.setVisible(not cells)
        self._refresh()

    def _refresh(self) -> None:
        cells, marked = self.view.cells, self.view.marked
        awaiting, ready = sum(cell.instance.awaits_review for cell in cells), not self.survey.busy
        acceptable = sum(cell.instance.awaits_review for cell in marked)
        self.count.setText(
            f"{counted(len(cells), 'instance')}, {awaiting} to review" + f", {len(marked)} selected" * bool(marked)
        )
        self.accept.setIconText(f"Accept {acceptable}" if acceptable else "Accept")
        self.accept.setEnabled(ready and bool(acceptable))
        self.reject.setEnabled(ready and bool(marked))
        self.sure.setEnabled(bool(awaiting))

    def _mark_sure(self) -> None:
        instances = (cell.instance for cell in self.view.cells)
        self.view.mark([row for row, each in enumerate(instances) if each.state == "draft" and is_sure(each)])

    def _step(self, step: int) -> None:
        self.model.setCurrentIndex((self.model.currentIndex() + step) % self.model.count())
        self.survey.begin(self.model.currentData())

    def _open(self, cell: Cell) -> None:
        self._selection.show_photo(cell.photo.id)
        self._selection.select_instance(cell.instance.id)
        self.set_open(False)
