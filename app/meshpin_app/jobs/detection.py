"""Asking the engine for proposals."""

from PySide6.QtCore import QObject

from meshpin.errors import MeshpinError
from meshpin.geometry import Box, Proposal
from meshpin.pipeline.events import DetectOptions, Event, Found, Search
from meshpin.pipeline.jobs import detect_job, whole_photo_searches
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.editor import Editor
from meshpin_app.model.suggestions import outlasting, same_object, suggestion_id


class Detection(QObject):
    """Results only replace proposals of the photo that was searched, so the user may edit or move on meanwhile."""

    def __init__(self, editor: Editor, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._editor, self._engine = editor, engine
        self._selection, self._document = editor.selection, editor.document
        self._photo_id = ""
        self._searches: list[Search] = []
        self._edited_since = self._found = False
        self._document.edited.connect(self._on_edit)

    @property
    def running_here(self) -> bool:
        photo = self._selection.photo
        return self._engine.listener is self and photo is not None and photo.id == self._photo_id

    @property
    def box(self) -> Box | None:
        """The box being searched in the current photo."""
        return self._searches[0].box if self.running_here else None

    def whole_photo(self) -> None:
        if photo := self._selection.photo:
            readable = [m.id for m in self._document.models.values() if not self._selection.assets.error(m)]
            if self._start(whole_photo_searches(photo, readable)):
                self._selection.select_awaiting()

    def in_box(self, box: Box) -> None:
        model = self._selection.model
        if model and self._start([search := Search(model.id, box)]):
            self._selection.select_instance(suggestion_id(self._photo_id, search))
            self._selection.use_tool("move")

    def receive(self, events: list[Event]) -> None:
        found = [event for event in events if isinstance(event, Found)]
        if found and found[-1].proposals and self._photo_id in self._document.photos:
            answered = [s for s in self._searches if any(p.model == s.model for p in found[-1].proposals)]
            kept = outlasting(self._document.proposals(self._photo_id), answered)
            self._document.put_proposals(self._photo_id, kept + found[-1].proposals)
            self._found = True

    def ended(self, finished: bool) -> None:
        selection, search = self._selection, self._searches[0]
        if finished and not self._found:
            self._document.problem.emit("The search found nothing. Try a box round the object, or place it by hand.")
        undisturbed = selection.photo and selection.photo.id == self._photo_id and not self._edited_since
        if not (finished and undisturbed):
            return
        if selection.automatic:
            selection.select_awaiting()  # the surest first, since its focal length is the one the photo will adopt
        elif search.box and selection.search == search and selection.instance is None:
            self._offer_anyway(selection.proposals[0])

    def _offer_anyway(self, best: Proposal) -> None:
        """A box gave no suggestion, as the photo is complete or the object has a pose. Yet the user did ask."""
        standing = same_object(best, self._selection.instances, self._selection.box_of)
        if standing and standing.is_accepted:
            self._selection.select_instance(standing.id)
        else:
            self._editor.choose(0)

    def _start(self, searches: list[Search]) -> bool:
        photo = self._selection.photo
        if not (photo and searches and self._selection.ready):
            return False
        self._engine.stop()
        self._document.saver.flush()  # the job reads the models' settings from disk
        try:
            job = detect_job(self._document.project, photo, searches, DetectOptions())
        except MeshpinError as error:
            self._document.problem.emit(str(error))
            return False
        self._photo_id, self._searches, self._edited_since, self._found = photo.id, searches, False, False
        self._engine.start(job, self, "Searching")
        return True

    def _on_edit(self) -> None:
        self._edited_since = True
