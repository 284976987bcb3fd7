"""Opening, adding, importing and exporting, on a thread."""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError, naming
from meshpin.formats.mesh import COMPANION_SUFFIXES, MESH_SUFFIXES
from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import Exported, Imported
from meshpin.project import Project
from meshpin.project.adding import PHOTO_AND_VIDEO_SUFFIXES, add_models, add_photos, files_under
from meshpin.project.relink import relink
from meshpin.project.store import PROJECT_FILE, Report
from meshpin.words import counted
from meshpin_app.model.background import Background
from meshpin_app.model.document import Contents

Outcome = Imported | Exported | str  # what was done
Work = Callable[[Report], Iterator[Progress | Outcome]]
Result = tuple[Contents | None, Outcome | None]


class FileTask(QObject):
    """Runs one piece of work at a time. The window allows no edits meanwhile, so the two never write one file."""

    started = Signal()
    changed = Signal()
    problem = Signal(str)
    loaded = Signal(object)  # Contents
    done = Signal(object)  # an Outcome, after `loaded`
    _progressed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.progress: Progress | None = None
        self.earlier: Contents | None = None  # as last read, so that a task is followed by reading only what changed
        self._background = Background(self)
        self._stop = threading.Event()
        self._progressed.connect(self._show)

    def start(self, text: str, work: Work | None, then_load: Path | None = None) -> None:
        """`then_load` is a project to read afterwards, even if the work was stopped or failed half way."""
        self._start(text, lambda: self._run(work, then_load))

    def open(self, folder: Path) -> None:
        """Of a large project, only the first photos are `loaded`."""
        self._start("Opening", lambda: (Contents.begin(folder, self._report), None))

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.stop()
        self._background.close()

    def _start(self, text: str, run: Callable[[], Result]) -> None:
        self._stop.clear()
        self.started.emit()
        self._show(Progress(text, 0))
        self._background.run(run, self._finish)

    def _report(self, error: MeshpinError) -> None:
        self.problem.emit(str(error))

    def _run(self, work: Work | None, folder: Path | None) -> Result:
        outcome, report = None, self._report
        try:
            for event in _explained(work, report) if work else ():
                if not isinstance(event, Progress):
                    outcome = event
                    continue
                self._progressed.emit(event)
                if self._stop.is_set():
                    break
        except MeshpinError as error:
            if folder is None or not (folder / PROJECT_FILE).exists():
                raise
            report(error)
        if folder is None or (self._stop.is_set() and not (folder / PROJECT_FILE).exists()):
            return None, outcome
        return Contents.read(folder, report, self.earlier), outcome

    def _show(self, progress: Progress | None) -> None:
        self.progress = progress
        self.changed.emit()

    def _finish(self, future: Future[Result]) -> None:
        self._show(None)
        try:
            contents, outcome = future.result()
        except MeshpinError as error:
            self.problem.emit(str(error))
            return
        if contents:
            self.loaded.emit(contents)
        if outcome:
            self.done.emit(outcome)


def _explained(work: Work, report: Report) -> Iterator[Progress | Outcome]:
    """Even a fault of our own must end in a message, and in reading what the work had written by then."""
    try:
        yield from work(report)
    except MeshpinError:
        raise
    except Exception as error:
        traceback.print_exception(error)
        raise MeshpinError(f"That failed ({type(error).__name__}: {error}); no annotation is lost") from error


def relinking(folder: Path, place: Path, report: Report) -> Iterator[Progress | str]:
    found = lost = 0
    for found, lost in relink(Project(folder), place, report):
        yield Progress("Looking for the moved files", found / max(lost, 1))
    yield f"Found {found} of {counted(lost, 'missing file')} in {place}." if lost else "No file is missing."


def adding(folder: Path, paths: Sequence[Path], report: Report) -> Iterator[Progress]:
    """Add photos and meshes, in any mixture of files and folders, to the project in `folder`, creating it if needed."""
    project = Project.open_or_create(folder)
    with naming(folder, "cannot be added to"):
        files = list(files_under(paths, PHOTO_AND_VIDEO_SUFFIXES | MESH_SUFFIXES))
    if paths and not files:
        raise MeshpinError(f"{paths[0]}: holds no photos or meshes")
    meshes = [file for file in files if file.suffix.lower() in MESH_SUFFIXES]
    photos = [file for file in files if file.suffix.lower() in PHOTO_AND_VIDEO_SUFFIXES]
    for stranger in sorted(set(files) - {*meshes, *photos}):
        if stranger.suffix.lower() not in COMPANION_SUFFIXES:
            report(MeshpinError(f"{stranger}: is neither a photo nor a mesh that Meshpin reads"))
    for done, _ in enumerate(add_models(project, meshes, report=report), 1):
        yield Progress("Adding models", done / len(files))
    for done, _ in enumerate(add_photos(project, photos, report), len(meshes) + 1):
        yield Progress("Adding photos", min(done / len(files), 1))  # a video is many photos
