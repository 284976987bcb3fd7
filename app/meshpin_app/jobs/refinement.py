"""Having the engine refine the selected instance, and following it as it works."""

from PySide6.QtCore import QObject, Signal

from meshpin.choices import RefineMethod
from meshpin.errors import MeshpinError
from meshpin.geometry import Proposal
from meshpin.pipeline.events import Event, Found, RefineOptions, Sampled
from meshpin.pipeline.jobs import refine_job
from meshpin.project import Instance, review
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.editor import Editor


class Refinement(QObject):
    """Each better pose is stored at once, all as one undo step, so stopping at any moment keeps the best so far.

    Any other edit, an undo, or leaving the instance stops it, so that nothing arrives late.
    """

    changed = Signal()

    def __init__(self, editor: Editor, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._editor, self._engine = editor, engine
        self._selection, self._document = editor.selection, editor.document
        self.samples: list[Sampled] = []  # of the selected instance's last refinement
        self.confidence_before: float | None = None  # of the pose that it began from
        self._instance_id: str | None = None
        self._gesture = object()
        self._storing = False
        self._runs = 0
        self._document.edited.connect(self._on_edit)
        self._selection.changed.connect(self._on_selection)

    @property
    def running(self) -> bool:
        return self._engine.listener is self

    def start(self, method: RefineMethod = "auto") -> None:
        self._engine.stop()
        photo, instance = self._selection.photo, self._selection.instance
        if not (photo and instance and self._selection.ready):
            return
        self._document.save_settings()
        start = Proposal(instance.model, instance.camera_from_model, instance.camera)
        options = RefineOptions(method, seed=self._runs)  # so that refining again tries other moves
        try:
            teaching = self._document.teaching_at_hand()
            job = refine_job(self._document.project, photo, [start], options, instance.id, teaching)
        except MeshpinError as error:
            self._document.problem.emit(str(error))
            return
        self.samples, self._instance_id, self._gesture = [], instance.id, object()
        self.confidence_before = instance.confidence
        self._runs += 1
        self._engine.start(job, self, "Refining")
        self.changed.emit()

    def receive(self, events: list[Event]) -> None:
        best = None
        for event in events:
            if isinstance(event, Sampled):
                self.samples.append(event)
                best = event.best
            elif isinstance(event, Found) and event.proposals:
                best = event.proposals[0]
        instance = self._selection.instance
        if best and instance and _is_news(best, instance):
            self._storing = True
            try:
                self._editor.put("Refine", review.draft(best, instance), self._gesture)
            finally:
                self._storing = False
        self.changed.emit()

    def ended(self, finished: bool) -> None:
        self.changed.emit()

    def _on_edit(self) -> None:
        if self.running and not self._storing:
            self._engine.stop()

    def _on_selection(self) -> None:
        instance = self._selection.instance
        if self._instance_id and (instance is None or instance.id != self._instance_id):
            self.samples, self._instance_id = [], None
            if self.running:
                self._engine.stop()
            self.changed.emit()


def _is_news(best: Proposal, instance: Instance) -> bool:
    """A new confidence alone does not take an accepted pose back for review."""
    rated = instance.awaits_review and best.confidence not in (None, instance.confidence)
    return rated or best.camera_from_model != instance.camera_from_model
