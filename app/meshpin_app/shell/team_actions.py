"""The Team menu, and the windows that measure the project."""

import os
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from meshpin.project import team
from meshpin.project.records import NAME_VARIABLE, user_name
from meshpin.words import counted
from meshpin_app.model import approving
from meshpin_app.model.preferences import Mode
from meshpin_app.panels.agreement import AgreementWindow
from meshpin_app.panels.evaluation import EvaluationWindow
from meshpin_app.panels.form import TextDialog
from meshpin_app.panels.report_window import ReportWindow
from meshpin_app.shell.action import action
from meshpin_app.shell.workspace import Workspace


class TeamActions(QObject):
    def __init__(self, space: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._space, add = space, partial(action, self)
        self.windows: dict[type[ReportWindow], ReportWindow] = {}
        self.approve = add(
            "Approve, and go to the next", partial(approving.approve, space.editor), "Shift+Return", "Shift+Enter"
        )
        self.send_back = add("Return with a note…", self._send_back, "Shift+Del", "Shift+Backspace")
        self.blind = add("Blind mode: no proposals, no Refine", self._switch_mode)
        self.second = add("Label a second time", self._switch_mode)
        self.evaluate = add("Evaluate the proposals…", partial(self._present, EvaluationWindow), "Ctrl+Shift+E")
        for each in (self.blind, self.second):
            each.setCheckable(True)
        self.menu: list[QAction | None] = [
            *(self.approve, self.send_back, None),
            *(self.blind, self.second, add("Compare the labels…", partial(self._present, AgreementWindow)), None),
            *(add("Divide the listed photos…", self._divide), add("Your name…", self._rename)),
        ]
        space.selection.changed.connect(self._refresh)
        space.closing.connect(self._shut_down)
        self._refresh()

    def _refresh(self) -> None:
        selection, mode = self._space.selection, self._space.document.mode
        instance = selection.instance
        self.approve.setEnabled(selection.photo is not None and not mode.second)
        self.send_back.setEnabled(selection.ready and instance is not None and instance.is_accepted and not mode.second)
        self.blind.setChecked(mode.blind)
        self.second.setChecked(bool(mode.second))

    def _send_back(self) -> None:
        about = "It is left out of exports, and its photo is not complete, until it is accepted again."
        dialog = TextDialog(self._space, "Return this pose", about, "Return", "Note", "Say what is wrong with it.")
        if note := dialog.answer():
            approving.send_back(self._space.editor, note)

    def _switch_mode(self) -> None:
        self._space.mode_wanted.emit(
            Mode(self.blind.isChecked(), (user_name() or "unnamed") if self.second.isChecked() else "")
        )
        self._refresh()

    def _divide(self) -> None:
        space, listed = self._space, self._space.selection.listed
        space.document.rest.wait()
        photos = [space.document.photos[each] for each in listed.ids if each in listed.marked or not listed.marked]
        about = (
            f"{counted(len(photos), 'photo')} will be shared out evenly, keeping each scene together. The filter above "
            "the list then shows each person their own. Separate the names with commas; with none, they are nobody's."
        )
        known = sorted({photo.assignee for photo in space.document.photos.values()} - {""})
        names = TextDialog(space, "Divide the photos", about, "Divide", "People").answer(
            ", ".join(known) or user_name()
        )
        if names is not None:
            space.editor.edit_many("Divide photos", team.divide(photos, team.names_in(names)))

    def _rename(self) -> None:
        space, about = (
            self._space,
            "It goes on the poses that you accept and approve, and tells others who has a photo.",
        )
        name = TextDialog(space, "Your name", about, "Use it", "Name", "Give a name.").answer(user_name())
        if name and name != user_name():
            space.preferences.name = os.environ[NAME_VARIABLE] = name
            if space.document.mode.second:  # whose labels are on show has changed
                space.mode_wanted.emit(space.document.mode)
            space.selection.changed.emit()

    def _present(self, kind: type[EvaluationWindow | AgreementWindow]) -> None:
        if kind not in self.windows:
            self.windows[kind] = kind(self._space, self._space.selection)
        self.windows[kind].present()

    def _shut_down(self) -> None:
        for window in self.windows.values():
            window.shut_down()
