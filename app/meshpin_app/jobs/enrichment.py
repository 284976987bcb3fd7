"""Giving poses to another detector's boxes, photo after photo, while the user works."""

from PySide6.QtCore import QObject, QTimer

from meshpin.errors import MeshpinError
from meshpin.geometry import Proposal
from meshpin.pipeline.checks import check_box
from meshpin.pipeline.counted_job import CountedJob
from meshpin.pipeline.events import DetectOptions, Event, Found, Search
from meshpin.pipeline.jobs import detect_job
from meshpin.project import PhotoRecord
from meshpin.words import counted
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.rankings import outlasting, rankings
from meshpin_app.model.selection import Selection


class Enrichment(QObject):
    """The photo on show goes first. Whatever else the user asks of the engine comes between, and Stop ends the run."""

    def __init__(self, selection: Selection, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._selection, self._document, self._engine = selection, selection.document, engine
        self._options = DetectOptions()
        self._waiting: dict[str, list[Search]] = {}  # by photo id, the running one among them
        self._photo_id, self._total, self._failed = "", 0, False
        self._found: tuple[Proposal, ...] = ()
        self._boxes = self._unknown = 0
        engine.problem.connect(self._on_problem)
        engine.freed.connect(lambda: QTimer.singleShot(0, self, self._go_on))

    def start(self, searches: dict[str, list[Search]], options: DetectOptions) -> None:
        """The engine must not be off."""
        self._engine.stop()
        self._waiting = {photo: searches[photo] for photo in self._document.photos if photo in searches}
        self._options, self._total, self._photo_id = options, len(self._waiting), ""
        self._boxes = self._unknown = 0
        self._go_on()

    def receive(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Found):
                self._found = event.proposals

    def ended(self, finished: bool) -> None:
        if finished:
            self._store()
        if finished or self._failed:
            self._finish(self._photo_id)
            self._go_on()

    def _go_on(self) -> None:
        """A photo that is still the running one with the engine idle was stopped; with it busy, it was pre-empted."""
        stopped, listener = bool(self._photo_id), self._engine.listener
        if listener is self or not self._waiting:
            return
        self._photo_id = ""
        if stopped and not listener:
            self._document.news.emit(f"Stopped, with the boxes of {counted(len(self._waiting), 'photo')} left.")
            self._waiting = {}
        while self._waiting and not self._engine.listener:
            shown = self._selection.photo
            self._begin(shown.id if shown and shown.id in self._waiting else next(iter(self._waiting)))

    def _begin(self, photo_id: str) -> None:
        document, done = self._document, self._total - len(self._waiting)
        try:
            if (photo := document.photos.get(photo_id)) and (searches := self._usable(photo)):
                document.save_settings()
                job = detect_job(document.project, photo, searches, self._options, document.teaching())
                self._photo_id, self._found, self._failed = photo_id, (), False
                text = f"Posing boxes: photo {done + 1} of {self._total}"
                self._engine.start(CountedJob(job, text, done, self._total), self, text)
                return
        except MeshpinError as error:
            document.problem.emit(str(error))
        self._finish(photo_id)

    def _usable(self, photo: PhotoRecord) -> list[Search]:
        usable = []
        for search in self._waiting[photo.id]:
            try:
                if search.box and search.model in self._document.models:
                    check_box(search.box, photo.camera)
                    usable.append(search)
            except MeshpinError as error:
                self._document.problem.emit(f"{photo.name}: {error}")
        return usable

    def _store(self) -> None:
        if self._photo_id not in self._document.photos:
            return
        kept = self._document.proposals(self._photo_id)
        for ranked in rankings(self._found).values():
            kept = outlasting(kept, ranked, self._selection.footprint_of)
            self._boxes, self._unknown = self._boxes + 1, self._unknown + ranked[0].viewpoint_unknown
        self._document.put_proposals(self._photo_id, kept + self._found)

    def _finish(self, photo_id: str) -> None:
        del self._waiting[photo_id]
        self._photo_id = ""
        if not self._waiting:
            unknown = f" The viewpoint of {self._unknown} is unknown." if self._unknown else ""
            self._document.news.emit(f"{self._boxes} {'box' if self._boxes == 1 else 'boxes'} posed.{unknown}")

    def _on_problem(self) -> None:
        self._failed = self._failed or self._engine.listener is self
