"""Searching the photo on show and the next ones, whenever the engine has nothing else to do."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from PySide6.QtCore import QObject, QTimer

from meshpin.errors import MeshpinError
from meshpin.geometry import Proposal
from meshpin.pipeline.events import DetectOptions
from meshpin.pipeline.jobs import DetectJob, detect_job, whole_photo_searches
from meshpin.project import PhotoRecord
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.outlook import NO_OUTLOOK
from meshpin_app.model.photo_list import OPEN
from meshpin_app.model.selection import Selection

AHEAD = 3  # few, so that each search has learned from nearly all that was accepted before its photo
SETTLE_MS = 150  # so that leafing through photos asks for nothing


class Lookahead(QObject):
    """It only adds proposals, and only to a photo that has never been searched as a whole."""

    def __init__(self, selection: Selection, engine: EngineProcess, enabled: bool) -> None:
        super().__init__(engine)
        self._selection, self._document, self._engine = selection, selection.document, engine
        self.enabled, self.everything = enabled, False
        self._job: DetectJob | None = None
        self._photo_id = self._shown = ""
        self._tried: set[str] = set()  # so that a search that fails, or finds nothing, is not repeated for ever
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._ask)
        for change in (engine.freed, selection.listed.rearranged, self._document.many_changed):
            change.connect(lambda *_: self._timer.start())
        self._document.models_changed.connect(self._on_models)
        selection.changed.connect(self._on_selection)
        engine.chore_ended.connect(self._on_ended)

    @property
    def photo(self) -> PhotoRecord | None:
        """The one being searched."""
        return self._document.photos.get(self._photo_id) if self._job and self._engine.chore is self._job else None

    @property
    def running_here(self) -> bool:
        return self.photo is not None and self._photo_id == self._shown

    def switch(self, enabled: bool, everything: bool) -> None:
        """`everything` goes on past the next few, to the end of the list."""
        self.enabled, self.everything = enabled, everything
        self._ask()

    def _on_selection(self) -> None:
        photo = self._selection.photo
        if photo and photo.id != self._shown:
            self._shown = photo.id
            self._timer.start()

    def _on_models(self) -> None:
        """A search under the old up axis, say, would be stored as if it were good."""
        self._tried.clear()
        if self.photo:
            self._engine.start_chore(None)
        self._timer.start()

    def _wanted(self) -> Iterator[PhotoRecord]:
        shown, listed = self._selection.photo, self._selection.listed
        if shown and (self.enabled or self.everything):
            for photo in chain([shown], islice(listed.after(shown.id), None if self.everything else AHEAD)):
                if listed.states[photo.id] in OPEN and photo.id not in self._tried and not self._is_searched(photo.id):
                    yield photo

    def _is_searched(self, photo_id: str) -> bool:
        return self._document.outlooks.get(photo_id, NO_OUTLOOK).searched

    def _ask(self) -> None:
        engine, running = self._engine, self.photo
        if not engine.is_free:
            return
        for photo in self._wanted():
            if running and photo.id == running.id:
                return
            if running and photo.id != self._shown:
                continue  # let the running one finish, if it is wanted at all
            if self._start(photo):
                return
        if running:
            engine.start_chore(None)
            engine.freed.emit()

    def _start(self, photo: PhotoRecord) -> bool:
        document, assets = self._document, self._selection.assets
        searches = whole_photo_searches(photo, [m.id for m in document.models.values() if not assets.error(m)])
        if not searches or assets.error(photo):
            return False
        document.save_settings()
        try:
            job = detect_job(document.project, photo, searches, DetectOptions(), document.teaching())
        except MeshpinError:  # a search that the user asks for says what is wrong
            return False
        self._job = self._job if self._job and _still_serves(self._job, job) else job
        self._photo_id = photo.id
        self._engine.start_chore(self._job)
        return True

    def _on_ended(self, job: object, found: tuple[Proposal, ...] | None) -> None:
        document, photo_id = self._document, self._photo_id
        if job is not self._job or photo_id not in document.photos:
            return
        self._tried.add(photo_id)
        if photo_id != self._shown:
            document.read_again(photo_id)  # a batch run may have got there first
        known = document.proposals(photo_id)
        if found and not self._is_searched(photo_id):
            document.put_proposals(photo_id, known + found)


def _still_serves(old: DetectJob, new: DetectJob) -> bool:
    """A pre-empted search goes on, rather than start again for the sake of the few poses accepted since."""
    return replace(old, teaching=new.teaching) == new and set(old.teaching.examples) <= set(new.teaching.examples)
