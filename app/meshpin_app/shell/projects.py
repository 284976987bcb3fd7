"""The File menu's work: opening, making, filling, exporting and closing projects."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from meshpin.errors import MeshpinError
from meshpin.pipeline.events import DeviceName, Progress
from meshpin.pipeline.exporting import Exported, export_bop, export_bop_results
from meshpin.pipeline.importing import copy_demo, fresh_demo_folder, import_bop
from meshpin.project.store import PROJECT_FILE, Report
from meshpin_app.jobs.file_task import FileTask, Work, adding
from meshpin_app.look.words import counted
from meshpin_app.model.document import Contents
from meshpin_app.panels import dialogs
from meshpin_app.shell.workspace import Workspace


class Projects(QObject):
    """Holds the open project, if there is one."""

    switched = Signal()
    problem = Signal(str)

    def __init__(self, window: QWidget, device: DeviceName) -> None:
        super().__init__(window)
        self._window, self._device = window, device
        self.workspace: Workspace | None = None
        self._destination = Path()  # of the running export
        self.task = FileTask(self)
        self.task.problem.connect(self.problem)
        self.task.loaded.connect(self._on_loaded)
        self.task.exported.connect(self._on_exported)

    @property
    def folder(self) -> Path | None:
        return self.workspace.document.project.folder if self.workspace else None

    def open(self, folder: Path | None = None) -> None:
        folder = folder or dialogs.existing_folder(self._window, "Open a project's folder", self._nearby)
        if folder and self.may_leave():
            self.task.start("Opening", None, folder)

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
        first = paths[0]
        if len(paths) == 1 and (first.name == PROJECT_FILE or (first / PROJECT_FILE).is_file()):
            self.open(first)
        elif len(paths) == 1 and any(first.glob("models*/models_info.json")):
            self.import_bop(first)
        elif folder := self._folder_to_fill(first.parent):
            self.task.start("Adding", partial(adding, folder, paths), folder)

    def add(self, title: str, suffixes: frozenset[str]) -> None:
        if paths := dialogs.existing_files(self._window, title, self._nearby, suffixes):
            self.drop(paths)

    def import_bop(self, source: Path | None = None) -> None:
        source = source or dialogs.existing_folder(self._window, "Import a BOP data set's root folder", self._nearby)
        if source and (folder := self._folder_to_fill(source.parent)):
            self.task.start("Importing", lambda report: import_bop(source, folder, report=report), folder)

    def export_bop(self) -> None:
        if self.workspace is None:
            return
        project, photos = self.workspace.document.project, self.workspace.document.photos.values()
        incomplete = sum(not photo.complete for photo in photos)
        everything = False
        if incomplete:
            answers = ["Only complete photos", "Include incomplete photos"][incomplete == len(photos) :]
            text = (
                f"Not marked complete: {incomplete} of {counted(len(photos), 'photo')}. They may show objects that "
                "have no pose yet, which a data set's users would take for background."
            )
            if (answer := dialogs.ask(self._window, "Export BOP", text, answers)) is None:
                return
            everything = answer == answers[-1]
        if dest := self._ask_destination("Export BOP: name the new folder", "-bop"):
            self._export(dest, lambda report: export_bop(project, dest, incomplete=everything, report=report))

    def export_results(self) -> None:
        if self.workspace and (dest := self._ask_destination("Export the proposals as BOP results", "-results.csv")):
            project = self.workspace.document.project
            self._export(dest, lambda report: export_bop_results(project, dest, report=report))

    def save_copy(self) -> bool:
        """Write what is in memory to a new project. Says whether it was done."""
        if not (self.workspace and (folder := self._ask_new_folder(Path.home(), "Save a copy: name its folder"))):
            return False
        try:
            self.workspace.document.save_copy(folder)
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
        return dialogs.new_path(self._window, title, _unused(near / "meshpin-project"))

    def _ask_destination(self, title: str, ending: str) -> Path | None:
        name = self.folder.name if self.folder else ""
        return dialogs.new_path(self._window, title, _unused(self._nearby / f"{name}{ending}"))

    def _folder_to_fill(self, near: Path) -> Path | None:
        if self.workspace is None:
            return self._ask_new_folder(near)
        return self.folder if self._is_saved() else None

    def _export(self, dest: Path, work: Work) -> None:
        if self._is_saved():
            self._destination = dest
            self.task.start("Exporting", work)

    def _is_saved(self) -> bool:
        """Tasks work on the project's files, so those must hold every edit."""
        if self.workspace and not self.workspace.settle():
            self.problem.emit("That has to wait until your edits are saved. File > Save a copy puts them elsewhere.")
            return False
        return True

    def _on_loaded(self, contents: Contents) -> None:
        if self.workspace and contents.project.folder == self.folder and not self.workspace.document.saver.pending:
            self.workspace.reload(contents)
        else:
            self._switch(Workspace(contents, self._device))

    def _on_exported(self, exported: Exported) -> None:
        done = f"Wrote {counted(exported.poses, 'pose')} in {counted(exported.photos, 'photo')} to {self._destination}"
        dialogs.tell(self._window, "Exported", "\n\n".join([done, *exported.notes]))

    def _switch(self, workspace: Workspace | None) -> None:
        if self.workspace:
            self.workspace.shut_down()
        self.workspace = workspace
        self.switched.emit()


def _unused(path: Path) -> Path:
    """`path`, or if that is taken, its name with the first free number."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in numbered if not other.exists()) if path.exists() else path
