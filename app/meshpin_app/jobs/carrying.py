"""Bringing poses from the other views of a scene to the photo on show, and to the next ones."""

from collections.abc import Hashable
from itertools import chain, islice

from PySide6.QtCore import QObject, QTimer, Signal

from meshpin.errors import MeshpinError
from meshpin.geometry import Pose
from meshpin.pipeline.carry_jobs import CARRYING, carry_job, carry_sources, with_carried
from meshpin.pipeline.events import Event, Found
from meshpin.project import PhotoRecord, review
from meshpin.words import counted
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.jobs.lookahead import AHEAD, SETTLE_MS
from meshpin_app.model.selection import Selection


class Carrying(QObject):
    """It works unasked in photos of a named scene, whenever there is something new to carry. It only adds proposals."""

    remarked = Signal(str)  # on what was asked for

    def __init__(self, selection: Selection, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._selection, self._document, self._engine = selection, selection.document, engine
        self._photo_id, self._asked = "", False
        self._tried: dict[str, Hashable] = {}  # what each photo was last given poses from
        self._sources: dict[str, tuple[Pose, ...]] = {}  # what each could be, which takes a look at its whole scene
        self._document.poses_changed.connect(self._forget_sources)
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._look_for_work)
        for change in (engine.freed, selection.changed):
            change.connect(self._timer.start)

    def start(self) -> None:
        if (photo := self._selection.photo) and self._selection.ready:
            self._begin(photo, asked=True)

    def receive(self, events: list[Event]) -> None:
        document, photo_id = self._document, self._photo_id
        for found in (event for event in events if isinstance(event, Found) and photo_id in document.photos):
            document.put_proposals(photo_id, with_carried(document.proposals(photo_id), found.proposals))
            if self._asked:
                nothing = "No other instance of the scene was found in this photo."
                carried = f"{counted(len(found.proposals), 'pose')} carried from other views."
                self.remarked.emit(carried if found.proposals else nothing)

    def ended(self, finished: bool) -> None:
        """One that the user's own request pre-empted is tried again."""
        photo_id = self._photo_id
        if not finished:
            QTimer.singleShot(0, self, lambda: self._engine.listener and self._tried.pop(photo_id, None))

    def _look_for_work(self) -> None:
        shown = self._selection.photo
        if shown is None or not self._engine.is_free:
            return
        for photo in chain([shown], islice(self._selection.listed.after(shown.id), AHEAD)):
            if photo.scene and (photo.viewpoint or photo.instances) and not (photo.complete or photo.skipped):
                basis = self._basis(photo)
                if basis and basis != self._tried.get(photo.id):
                    self._begin(photo, asked=False)
                    return

    def _forget_sources(self) -> None:
        self._sources.clear()

    def _source_poses(self, photo: PhotoRecord) -> tuple[Pose, ...]:
        if photo.id not in self._sources:
            sources = carry_sources(photo, self._document.in_scene(photo.scene))
            self._sources[photo.id] = tuple(i.camera_from_model for p in sources for i in p.instances if i.is_accepted)
        return self._sources[photo.id]

    def _basis(self, photo: PhotoRecord) -> Hashable:
        """Without viewpoints, a second instance accepted in the photo is a second chance."""
        sources = self._source_poses(photo)
        worked = photo.viewpoint or any(map(review.is_carried, self._document.proposals(photo.id)))
        anchors = 1 if worked else min(sum(each.is_accepted for each in photo.instances), 2)
        return (anchors, *sources) if sources else None

    def _begin(self, photo: PhotoRecord, *, asked: bool) -> None:
        scene = self._document.in_scene(photo.scene)
        self._engine.stop()
        self._document.save_settings()
        self._photo_id, self._asked, self._tried[photo.id] = photo.id, asked, self._basis(photo)
        try:
            self._engine.start(carry_job(self._document.project, photo, scene), self, CARRYING)
        except MeshpinError as error:
            self.remarked.emit(str(error))
