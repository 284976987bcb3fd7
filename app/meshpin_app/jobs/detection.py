"""Asking the engine for proposals."""

from PySide6.QtCore import QObject, Signal

from meshpin.choices import DetectMethod
from meshpin.errors import MeshpinError
from meshpin.geometry import Box, Proposal
from meshpin.pipeline.events import DetectOptions, Event, Found, Sampled, Search
from meshpin.pipeline.jobs import candidate_models, detect_job
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.editor import Editor
from meshpin_app.model.rankings import outlasting
from meshpin_app.model.sameness import same_object
from meshpin_app.model.suggestions import suggestion_id


class Detection(QObject):
    """Results only replace proposals of the photo that was searched, so the user may edit or move on meanwhile."""

    changed = Signal()  # a search began or ended, or its chains moved

    def __init__(self, editor: Editor, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._editor, self._engine = editor, engine
        self._selection, self._document = editor.selection, editor.document
        self.method: DetectMethod = "auto"  # of what the user asks for; searches ahead are always by auto
        self._photo_id = ""
        self._box: Box | None = None
        self._before: tuple[Proposal, ...] = ()  # the photo's proposals when the search began
        self._samples: list[Sampled] = []
        self._edited_since = self._found = False
        self._document.edited.connect(self._on_edit)

    @property
    def running_here(self) -> bool:
        photo = self._selection.photo
        return self._engine.listener is self and photo is not None and photo.id == self._photo_id

    @property
    def is_awaited(self) -> bool:
        """Whether it may yet add to the current photo. It cannot, once the pose for its box has been accepted."""
        photo, box = self._selection.photo, self._box
        if not (photo and self.running_here):
            return False
        return not (box and any(i.is_accepted and i.id == suggestion_id(photo.id, box) for i in photo.instances))

    @property
    def box(self) -> Box | None:
        """The box or click being searched in the current photo."""
        return self._box if self.running_here else None

    @property
    def samples(self) -> list[Sampled]:
        """The steps so far of the chains that are running in the current photo."""
        return self._samples if self.running_here else []

    def whole_photo(self) -> None:
        if self._start(self._candidates(), None):
            self._selection.select_awaiting()

    def in_box(self, box: Box) -> None:
        """A box of no size is a click."""
        model = self._selection.model
        if model and self._start(self._candidates() if self._selection.any_model else [model.id], box):
            self._selection.select_instance(suggestion_id(self._photo_id, box))
            self._selection.use_tool("move")

    def receive(self, events: list[Event]) -> None:
        if samples := [event for event in events if isinstance(event, Sampled)]:
            self._samples = [each for each in self._samples + samples if each.start == samples[-1].start]
            self.changed.emit()
        found = [event for event in events if isinstance(event, Found)]
        if found and found[-1].proposals and self._photo_id in self._document.photos:
            kept = outlasting(self._before, found[-1].proposals, self._selection.footprint_of)
            self._document.put_proposals(self._photo_id, kept + found[-1].proposals)
            self._found = True

    def ended(self, finished: bool) -> None:
        self._samples = []
        self.changed.emit()
        selection, box, instance = self._selection, self._box, self._selection.instance
        if finished and not self._found:
            self._document.problem.emit("The search found nothing. Try a box round the object, or place it by hand.")
        undisturbed = selection.photo and selection.photo.id == self._photo_id and not self._edited_since
        if not (finished and undisturbed):
            return
        if selection.automatic:
            selection.select_awaiting()  # the surest first, since its focal length is the one the photo will adopt
        elif box and self._found and selection.is_on(box) and not (instance and selection.is_suggestion(instance)):
            self._offer_anyway(box)

    def _offer_anyway(self, box: Box) -> None:
        """A box gave no suggestion, as the photo is complete or the object has a pose. Yet the user did ask."""
        selection = self._selection
        if selection.question != box:
            return
        standing = same_object(selection.proposals[0], selection.instances, selection.footprint_of)
        if standing and standing.is_accepted:
            selection.select_instance(standing.id)
        else:
            self._editor.choose(0)

    def _candidates(self) -> list[str]:
        photo, assets = self._selection.photo, self._selection.assets
        readable = [model.id for model in self._document.models.values() if not assets.error(model)]
        return candidate_models(photo, readable) if photo else []

    def _start(self, models: list[str], box: Box | None) -> bool:
        photo, document = self._selection.photo, self._document
        if not (photo and models and self._selection.ready):
            return False
        self._engine.stop()
        document.save_settings()
        searches = [Search(model, box) for model in models]
        try:
            # FPM's weights may only be used once it is known that none of their photos is now in the test split.
            teaching = document.teaching() if self.method == "fpm" else document.teaching_at_hand()
            job = detect_job(document.project, photo, searches, DetectOptions(self.method), teaching)
        except MeshpinError as error:
            document.problem.emit(str(error))
            return False
        self._photo_id, self._box, self._before = photo.id, box, document.proposals(photo.id)
        self._edited_since = self._found = False
        self._engine.start(job, self, "Searching")
        self.changed.emit()
        return True

    def _on_edit(self) -> None:
        self._edited_since = True
