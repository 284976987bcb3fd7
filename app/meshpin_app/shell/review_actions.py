"""The Review menu, and the switches of the background search."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from meshpin_app.model.organising import assign
from meshpin_app.panels.instances import FLAGS
from meshpin_app.panels.organise_dialog import OrganiseDialog
from meshpin_app.shell.action import action, fill
from meshpin_app.shell.workspace import Workspace


class ReviewActions(QObject):
    def __init__(self, space: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._space = space
        add, editor, listed = partial(action, self), space.editor, space.selection.listed
        self.accept = add("Accept, or complete the photo", editor.advance, "Return", "Enter")
        self.accept_sure = add("Accept all confident, and complete", editor.accept_sure, "Ctrl+Return", "Ctrl+Enter")
        self.reject = add("Reject", editor.reject, "Del", "Backspace", icon="close")
        self.complete: QAction = add("Photo is complete", lambda: editor.set_complete(self.complete.isChecked()), "C")
        self.skip = add("Photo is skipped", editor.skip, "X")
        self.flags = {
            flag: add(flag.capitalize(), partial(editor.toggle_flag, flag), key) for flag, (key, _) in FLAGS.items()
        }
        self.grid = add("Grid of instances", self._open_grid, "G", icon="view-grid-outline")
        self.organise = add("Split, scene and models…", self._organise, "Ctrl+L")
        self.remove = add("Remove photo from project", editor.remove_photo)
        mark_all = add("Select all listed photos", listed.mark_all, "Ctrl+A")
        self.ahead = add("Search the next photos in the background", self._switch_search)
        self.everything = add("Search all listed photos in the background", self._switch_search)
        for each in (self.complete, self.skip, *self.flags.values(), self.ahead, self.everything):
            each.setCheckable(True)
        self.ahead.setChecked(space.lookahead.enabled)
        self.menu: list[QAction | None] = [
            *(self.accept, self.accept_sure, self.reject, None, *self.flags.values(), None),
            *(self.complete, self.skip, None, self.grid, None, mark_all, self.organise, self.remove),
        ]
        fill(space.photos.menu, [self.organise, mark_all, None, self.skip, self.remove])
        space.selection.changed.connect(self._refresh)
        space.engine.changed.connect(self._refresh)
        listed.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        space, selection = self._space, self._space.selection
        photo, instance, ready = selection.photo, selection.instance, selection.ready
        for flag, each in self.flags.items():
            each.setEnabled(ready and instance is not None)
            each.setChecked(instance is not None and flag in instance.flags)
        self.reject.setEnabled(ready and instance is not None)
        self.complete.setChecked(photo is not None and photo.complete)
        self.complete.setEnabled(space.editor.can_complete or self.complete.isChecked())
        self.skip.setChecked(photo is not None and photo.skipped)
        for each in (self.skip, self.organise):
            each.setEnabled(photo is not None)
        self.grid.setEnabled(selection.model is not None)
        self.remove.setEnabled(space.editor.can_remove_photo)
        reviewing = instance is not None and instance.awaits_review
        begun = photo is not None and bool(selection.instances or photo.instances or photo.complete or photo.skipped)
        all_done = not (selection.awaiting or space.document.rest.is_due or selection.listed.has_open)
        self.accept.setEnabled(ready and begun and not all_done and (reviewing or not space.detection.is_awaited))
        self.accept_sure.setEnabled(ready and begun and not space.detection.is_awaited)
        if reviewing or not self.accept.isEnabled():
            self.accept.setIconText("All done" if begun and all_done else "Accept")
        elif selection.awaiting:
            self.accept.setIconText("Next instance")
        else:
            done = self.complete.isChecked() or self.skip.isChecked()
            self.accept.setIconText("Next photo" if done else "Complete photo")
        self.accept.setToolTip(f"{self.accept.iconText()} (Enter)")

    def _open_grid(self) -> None:
        self._space.viewport.cancel_drag()
        if self._space.refinement.running:
            self._space.engine.stop()
        self._space.document.rest.wait()
        self._space.grid.set_open(True)

    def _organise(self) -> None:
        dialog = OrganiseDialog(self._space, self._space.selection)
        if dialog.ask():
            assign(self._space.editor, dialog.photos, dialog.assignment)

    def _switch_search(self) -> None:
        self._space.preferences.search_ahead = self.ahead.isChecked()
        self._space.lookahead.switch(self.ahead.isChecked(), self.everything.isChecked())
