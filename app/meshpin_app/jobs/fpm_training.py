"""Training FPM on the open project."""

from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError
from meshpin.pipeline.events import Event, Progress
from meshpin.pipeline.fpm_course import Course, courses
from meshpin.pipeline.fpm_events import ModelTrained, TooFew
from meshpin.pipeline.fpm_jobs import TrainJob
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.document import Document


class Training(QObject):
    """The user may go on editing meanwhile. Any other job stops it, and it resumes when it is started again."""

    changed = Signal()
    learned = Signal()  # the project's weights may be new

    def __init__(self, document: Document, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._document, self._engine = document, engine
        self.planned: dict[str, Course | TooFew] = {}  # by model id
        self.results: dict[str, ModelTrained] = {}
        self.stopped = False
        engine.changed.connect(lambda: self.changed.emit() if self.progress else None)

    @property
    def progress(self) -> Progress | None:
        return self._engine.progress if self._engine.listener is self else None

    @property
    def possible(self) -> bool:
        return any(isinstance(each, Course) for each in self.planned.values())

    def plan(self) -> None:
        document = self._document
        document.save_settings()
        try:
            planned = courses(document.project, document.all_photos())
        except MeshpinError as error:
            document.problem.emit(str(error))
            planned = []
        self.planned = {each.model.id if isinstance(each, Course) else each.model: each for each in planned}
        self.changed.emit()

    def start(self) -> None:
        self._engine.stop()
        self.plan()
        if self.possible:
            self.results, self.stopped = {}, False
            self._engine.start(TrainJob(self._document.project.folder, tuple(self.planned.values())), self, "Training")

    def stop(self) -> None:
        if self.progress:
            self._engine.stop()

    def receive(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, ModelTrained):
                self.results[event.model] = event
            elif isinstance(event, TooFew):
                self.planned[event.model] = event

    def ended(self, finished: bool) -> None:
        self.stopped = not finished
        self._document.forget_teaching()
        self.learned.emit()
        self.changed.emit()
