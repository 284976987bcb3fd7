"""The File menu's work: opening, making, filling, exporting and closing projects."""

import gc
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from meshpin.errors import MeshpinError
from meshpin.formats.calibration import CALIBRATION_SUFFIXES
from meshpin.pipeline.events import DeviceName, Progress
from meshpin.pipeline.exchange import Exported, export_data, import_data
from meshpin.pipeline.importing import copy_demo, fresh_demo_folder
from meshpin.project.store import PROJECT_FILE, Report
from meshpin.words import counted
from meshpin_app.jobs.file_task import FileTask, Outcome, adding, relinking
from meshpin_app.model.copying import save_copy
from meshpin_app.model.document import Contents
from meshpin_app.model.preferences import Mode, Preferences
from meshpin_app.panels import dialogs
from meshpin_app.panels.exchange_dialogs import ExportDialog, ImportDialog, unused
from meshpin_app.shell.workspace import Workspace

MANY_PHOTOS = 1000  # from which the garbage collector must pass over the records, or it stalls the window
SIGNS = {  # in a dropped folder
    "models*/models_info.json": "bop",
    "pix3d.json": "pix3d",
    "sparse/**/cameras.*": "colmap",
    "points3D.*": "colmap",
    "CAD/*.mat": "pascal3d",
}


class Projects(QObject):
    """Holds the open project, if there is one."""

    switched = Signal()
    problem = Signal(str)
    news = Signal(str)
    files_missing = Signal(int)

    def __init__(self, window: QWidget, device: DeviceName) -> None:
        super().__init__(window)
        self._window, self._device = window, device
        self.workspace: Workspace | None = None
        self._export_format = "bop"  # the last one used
        self.task = FileTask(self)
        self.task.problem.connect(self.problem)
        self.task.loaded.connect(self._on_loaded)
        self.task.done.connect(self._on_done)

    @property
    def folder(self) -> Path | None:
        return self.workspace.document.project.folder if self.workspace else None

    def open(self, folder: Path | None = None) -> None:
        folder = folder or dialogs.existing_folder(self._window, "Open a project's folder", self._nearby)
        if folder and self.may_leave():
            self.task.open(folder)

    def new(self) -> None:
        if (folder := self._ask_new_folder(self._nearby)) and self.may_leave():
            self.task.start("Creating", partial(adding, folder, []), folder)

    def open_demo(self) -> None:
        folder = fresh_demo_folder()

        def copy(_report: Report) -> Iterator[Progress]:
            copy_demo(folder)
            yield Progress("Opening", 1)

        if self.may_leave():
            self.task.start("Copying the demo", copy, folder)

    def drop(self, paths: Sequence[Path]) -> None:
        """Do with dropped files and folders what they call for."""
        first, alone = paths[0], len(paths) == 1
        format_name = _format_of(first) if alone else None
        if alone and (first.name == PROJECT_FILE or (first / PROJECT_FILE).is_file()):
            self.open(first)
        elif format_name == "bop":
            self._import("bop", first, {})
        elif format_name == "opencv" and self.workspace:
            self.workspace.camera_actions.load(first)
        elif format_name:
            self.ask_import(format_name, first)
        elif folder := self._folder_to_fill(first.parent):
            self.task.start("Adding", partial(adding, folder, paths), folder)

    def add(self, title: str, suffixes: frozenset[str]) -> None:
        if paths := dialogs.existing_files(self._window, title, self._nearby, suffixes):
            self.drop(paths)

    def add_folder(self) -> None:
        if folder := dialogs.existing_folder(self._window, "Add a folder of photos or models", self._nearby):
            self.drop([folder])

    def find_moved(self) -> None:
        place = dialogs.existing_folder(self._window, "Choose the folder that the files are in now", self._nearby)
        if place and self.folder and self._is_saved():
            self.task.start("Looking for the moved files", partial(relinking, self.folder, place), self.folder)

    def ask_import(self, format_name: str = "bop", source: Path | None = None) -> None:
        dialog = ImportDialog(self._window, self._nearby, format_name, source)
        if dialog.ask() and dialog.place.path:
            self._import(dialog.format.name, dialog.place.path, dialog.options)

    def ask_export(self) -> None:
        if self.workspace is None:
            return
        if self.workspace.document.mode.second:
            self.problem.emit("Second labels are not exported. Turn off Team > Label a second time first.")
            return
        self.workspace.document.rest.wait()
        project, counts = self.workspace.document.project, self.workspace.selection.listed.counts
        about = f"Complete: {counts['complete']} of {counted(counts.total(), 'photo')}."
        if counts["complete"] < counts.total():
            about += " The others may show objects that have no pose yet, which training would take for background."
        dialog = ExportDialog(self._window, project.folder, about, self._export_format)
        if dialog.ask() and (dest := dialog.place.path) and self._is_saved():
            self._export_format, options = dialog.format.name, dialog.options
            name = self._export_format
            self.task.start("Exporting", lambda report: export_data(name, project, dest, report=report, **options))

    def save_copy(self) -> bool:
        """Write what is in memory to a new project. Says whether it was done."""
        if not (self.workspace and (folder := self._ask_new_folder(Path.home(), "Save a copy: name its folder"))):
            return False
        try:
            save_copy(self.workspace.document, folder)
        except MeshpinError as error:
            self.problem.emit(str(error))
            return False
        return True

    def may_leave(self) -> bool:
        """Whether the open project may be closed: all is saved, here or elsewhere, or the user gave it up."""
        while self.workspace and not self.workspace.settle():
            text = f"Your latest edits are not saved.\n\n{self.workspace.document.saver.error}"
            answers = again, elsewhere, discard = "Try again", "Save a copy elsewhere…", "Discard the edits"
            answer = dialogs.ask(self._window, "Not saved", text, answers)
            if answer != again:
                return answer == discard or (answer == elsewhere and self.save_copy())
        return True

    def close(self) -> bool:
        if not self.may_leave():
            return False
        self._switch(None)
        return True

    @property
    def _nearby(self) -> Path:
        return self.folder.parent if self.folder else Path.home()

    def _ask_new_folder(self, near: Path, title: str = "New project: name its folder") -> Path | None:
        return dialogs.new_path(self._window, title, unused(near / "meshpin-project"))

    def _import(self, format_name: str, source: Path, options: dict[str, Any]) -> None:
        if folder := self._folder_to_fill(source.parent):
            work = partial(import_data, format_name, source, folder, **options)
            self.task.start("Importing", lambda report: work(report=report), folder)

    def _folder_to_fill(self, near: Path) -> Path | None:
        if self.workspace is None:
            return self._ask_new_folder(near)
        return self.folder if self._is_saved() else None

    def _is_saved(self) -> bool:
        """Tasks work on the project's files, so those must hold every edit."""
        if self.workspace and not self.workspace.settle():
            self.problem.emit("That has to wait until your edits are saved. File > Save a copy puts them elsewhere.")
            return False
        return True

    def _on_loaded(self, contents: Contents) -> None:
        space = self.workspace if contents.project.folder == self.folder else None
        if space and contents.is_whole and not space.document.saver.pending and contents.mode == space.document.mode:
            space.reload(contents)
        else:
            shown, space = space.selection.photo if space else None, Workspace(contents, self._device)
            space.mode_wanted.connect(self._change_mode)
            space.document.completed.connect(self._on_whole)
            self._switch(space)
            if shown and shown.id in contents.photos:
                space.selection.show_photo(shown.id)
        self._on_whole(contents)

    def _on_whole(self, contents: Contents) -> None:
        self.task.earlier = contents
        if len(contents.photos) >= MANY_PHOTOS:
            gc.freeze()
        if contents.missing:
            self.files_missing.emit(contents.missing)

    def _change_mode(self, mode: Mode) -> None:
        if self.folder and self._is_saved():
            Preferences().keep_mode(self.folder, mode)
            self.task.start("Changing the mode", None, self.folder)

    def _on_done(self, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            self.news.emit(outcome)
        elif isinstance(outcome, Exported):
            folder = outcome.path if outcome.path.is_dir() else outcome.path.parent
            dialogs.report(self._window, "Exported", outcome.summary, outcome.notes, folder)
        elif outcome.notes:
            dialogs.report(self._window, "Imported", outcome.summary, outcome.notes)
        else:
            self.news.emit(outcome.summary)

    def _switch(self, workspace: Workspace | None) -> None:
        if self.workspace:
            self.workspace.shut_down()
            gc.unfreeze()
        self.workspace, self.task.earlier = workspace, None
        self.switched.emit()


def _format_of(path: Path) -> str | None:
    """The format to import that a file or folder looks like."""
    if path.is_dir():
        return next((name for sign, name in SIGNS.items() if any(path.glob(sign))), None)
    return (
        "opencv" if path.suffix.lower() in CALIBRATION_SUFFIXES else "pins" if path.suffix.lower() == ".csv" else None
    )
