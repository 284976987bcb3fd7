"""Opening, adding, importing and exporting, on a thread."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError, naming
from meshpin.formats.mesh import MESH_SUFFIXES
from meshpin.formats.photo import PHOTO_SUFFIXES
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exporting import Exported
from meshpin.project import Project
from meshpin.project.adding import add_models, add_photos, files_under
from meshpin.project.store import PROJECT_FILE, Report
from meshpin_app.model.background import Background
from meshpin_app.model.document import Contents

Work = Callable[[Report], Iterator[Progress | Exported]]


class FileTask(QObject):
    """Runs one piece of work at a time. The window allows no edits meanwhile, so the two never write one file."""

    started = Signal()
    changed = Signal()
    problem = Signal(str)
    loaded = Signal(object)  # Contents
    exported = Signal(object)  # Exported
    _progressed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.progress: Progress | None = None
        self._background = Background(self)
        self._stop = threading.Event()
        self._progressed.connect(self._show)

    def start(self, text: str, work: Work | None, then_load: Path | None = None) -> None:
        """`then_load` is a project to read afterwards, even if the work was stopped or failed half way."""
        self._stop.clear()
        self.started.emit()
        self._show(Progress(text, 0))
        self._background.run(lambda: self._run(work, then_load), self._finish)

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.stop()
        self._background.close()

    def _run(self, work: Work | None, folder: Path | None) -> Contents | Exported | None:
        def report(error: MeshpinError) -> None:
            self.problem.emit(str(error))

        try:
            for event in work(report) if work else ():
                if isinstance(event, Exported):
                    return event
                self._progressed.emit(event)
                if self._stop.is_set():
                    break
        except MeshpinError as error:
            if folder is None or not (folder / PROJECT_FILE).exists():
                raise
            report(error)
        if folder is None or (self._stop.is_set() and not (folder / PROJECT_FILE).exists()):
            return None
        return Contents.read(folder, report)

    def _show(self, progress: Progress | None) -> None:
        self.progress = progress
        self.changed.emit()

    def _finish(self, future: Future[Contents | Exported | None]) -> None:
        self._show(None)
        try:
            result = future.result()
        except MeshpinError as error:
            self.problem.emit(str(error))
            return
        if result is not None:
            (self.loaded if isinstance(result, Contents) else self.exported).emit(result)


def adding(
    folder: Path, paths: Sequence[Path], report: Report, suffixes: frozenset[str] = PHOTO_SUFFIXES | MESH_SUFFIXES
) -> Iterator[Progress]:
    """Add photos and meshes, in any mixture of files and folders, to the project in `folder`, creating it if needed."""
    project = Project.open_or_create(folder)
    with naming(folder, "cannot be added to"):
        files = list(files_under(paths, suffixes))
    if paths and not files:
        raise MeshpinError(f"{paths[0]}: holds no photos or meshes")
    meshes = [file for file in files if file.suffix.lower() in MESH_SUFFIXES]
    photos = [file for file in files if file.suffix.lower() in PHOTO_SUFFIXES]
    for stranger in sorted(set(files) - {*meshes, *photos}):
        if stranger.suffix.lower() != ".mtl":  # comes along with an OBJ
            report(MeshpinError(f"{stranger}: is neither a photo nor a mesh that Meshpin reads"))
    for done, _ in enumerate(add_models(project, meshes, report=report), 1):
        yield Progress("Adding models", done / len(files))
    for done, _ in enumerate(add_photos(project, photos, report), len(meshes) + 1):
        yield Progress("Adding photos", done / len(files))
