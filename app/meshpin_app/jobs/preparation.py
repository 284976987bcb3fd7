"""Having the engine prepare the models and learn from accepted poses whenever it has nothing else to do."""

from PySide6.QtCore import QObject, QTimer

from meshpin.errors import MeshpinError
from meshpin.pipeline.jobs import DetectJob, PrepareJob, prepare_job
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.selection import Selection

QUIET_MS = 800  # since the last change, so that a drag or a run of Enters asks for one job


class Preparation(QObject):
    def __init__(self, selection: Selection, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._selection, self._document, self._engine = selection, selection.document, engine
        self._first: str | None = None
        self.done: PrepareJob | None = None  # the last to end, well or badly, without being pre-empted
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._ask)
        for change in (self._document.edited, self._document.models_changed, self._document.photos_changed):
            change.connect(self._timer.start)
        engine.freed.connect(self._timer.start)
        engine.chore_ended.connect(self._on_ended)
        selection.changed.connect(self._on_selection)

    @property
    def pending(self) -> bool:
        """Whether something has changed that has not been looked at yet."""
        return self._timer.isActive()

    def _on_selection(self) -> None:
        model = self._selection.model
        if model and model.id != self._first:
            self._first = model.id
            self._timer.start()

    def _on_ended(self, job: object) -> None:
        if isinstance(job, PrepareJob):
            self.done = job

    def _ask(self) -> None:
        document, engine = self._document, self._engine
        if not (engine.is_free and document.models) or isinstance(engine.chore, DetectJob):
            return
        document.save_settings()
        try:
            models = sorted(document.models, key=lambda model: model != self._first)
            job = prepare_job(document.project, models, document.teaching())
        except MeshpinError:  # the next search says what is wrong
            return
        if job != engine.chore and not _same_work(job, self.done):
            self.done = None
            engine.start_chore(job)


def _same_work(job: PrepareJob, other: PrepareJob | None) -> bool:
    return other is not None and set(job.models) == set(other.models) and job.teaching == other.teaching
