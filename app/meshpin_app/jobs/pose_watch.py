"""Keeping up with what the engine says of the selected instance's pose, for as long as someone looks at it."""

from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from meshpin.errors import MeshpinError
from meshpin.geometry import Proposal
from meshpin.pipeline.checks import check_start
from meshpin.pipeline.events import Event, TemplateSeen
from meshpin.pipeline.fpm_events import Explanation
from meshpin.pipeline.fpm_jobs import ExplainJob
from meshpin.pipeline.jobs import model_files
from meshpin.pipeline.sources import ModelFile, PhotoFile
from meshpin.pipeline.template_job import TemplateJob
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.jobs.worker import Job
from meshpin_app.model.selection import Selection

PACE_MS = 100  # between looks at a pose that is being dragged
T = TypeVar("T")


class PoseWatch(QObject, Generic[T]):
    """It waits for the engine to be free, so it never holds up what the user asks for."""

    changed = Signal()
    kind: type[T]  # of the event that answers
    doing: str
    no_instance: str

    def __init__(self, selection: Selection, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._selection, self._document, self._engine = selection, selection.document, engine
        self.seen: T | None = None
        self.pose: Proposal | None = None  # that it is of
        self.why_not = self.no_instance
        self._watching = False
        self._asked: tuple[str, Proposal] | None = None  # an instance's id, and its pose
        self._timer = QTimer(self, singleShot=True, interval=PACE_MS)
        self._timer.timeout.connect(self._look)
        for change in (selection.changed, engine.freed):
            change.connect(lambda: self._watching and not self._timer.isActive() and self._timer.start())

    def job(self, photo: PhotoFile, model: ModelFile, pose: Proposal) -> Job:
        raise NotImplementedError

    def watch(self, watching: bool) -> None:
        self._watching, self._asked = watching, None
        self._look()

    def receive(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, self.kind):
                self._show(event, "")

    def ended(self, finished: bool) -> None:
        """One that the user's own request pre-empted is asked for again."""
        if not finished:
            QTimer.singleShot(0, self, lambda: self.watch(self._watching) if self._engine.listener else None)

    def _look(self) -> None:
        photo, instance, document = self._selection.photo, self._selection.instance, self._document
        mesh = instance and self._selection.assets.mesh(instance.model)
        if not (self._watching and photo and instance and mesh and self._selection.ready):
            self._asked = None
            self._show(None, self.no_instance)
            return
        pose = Proposal(instance.model, instance.camera_from_model, instance.camera)
        if self._asked is None or self._asked[0] != instance.id:
            self._show(
                None, "The engine is off in the blind mode." if self._engine.is_off else "Waiting for the engine…"
            )
        if self._asked == (instance.id, pose) or not self._engine.is_free:
            return
        self._asked = instance.id, pose
        try:
            check_start(pose, mesh)
        except MeshpinError:
            self._show(None, "This instance does not show in the photo.")
            return
        document.save_settings()
        [model] = model_files(document.project, [instance.model])
        file = PhotoFile(document.project.file(photo), document.camera(photo), hold_focal=True)
        self._engine.start(self.job(file, model, pose), self, self.doing)

    def _show(self, seen: T | None, why_not: str) -> None:
        self.seen, self.why_not, self.pose = seen, why_not, self._asked[1] if self._asked else None
        self.changed.emit()


class ScoreWatch(PoseWatch[Explanation]):
    kind, doing = Explanation, "Scoring the pose"
    no_instance = "Select an instance or a proposal to see how FPM scores it."

    def job(self, photo: PhotoFile, model: ModelFile, pose: Proposal) -> Job:
        return ExplainJob(photo, model, pose, self._document.teaching().about("", ()))


class TemplateWatch(PoseWatch[TemplateSeen]):
    kind, doing = TemplateSeen, "Making the template"
    no_instance = "Select an instance to see its template."

    def job(self, photo: PhotoFile, model: ModelFile, pose: Proposal) -> Job:
        return TemplateJob(photo, model, pose)
