"""Having the engine solve for the one focal length that suits all of a photo's instances."""

from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError
from meshpin.pipeline.events import Event, Found
from meshpin.pipeline.jobs import focal_job
from meshpin.project import Instance, PhotoRecord, review
from meshpin.words import counted
from meshpin_app.jobs.engine_process import EngineProcess
from meshpin_app.model.editor import Editor


class FocalSolving(QObject):
    """The camera and the poses change as one undo step. An edit to the photo meanwhile discards the result."""

    remarked = Signal(str)  # on what was asked for

    def __init__(self, editor: Editor, engine: EngineProcess) -> None:
        super().__init__(engine)
        self._editor, self._engine = editor, engine
        self._selection, self._document = editor.selection, editor.document
        self._asked: tuple[PhotoRecord, list[Instance]] | None = None

    def start(self) -> None:
        photo = self._selection.photo
        if photo is None or not self._selection.ready:
            return
        self._engine.stop()
        self._document.save_settings()
        instances = list(self._selection.instances)
        try:
            job = focal_job(self._document.project, photo, instances)
        except MeshpinError as error:
            self.remarked.emit(str(error))
            return
        self._asked = photo, instances
        self._engine.start(job, self, "Solving for the focal length")

    def receive(self, events: list[Event]) -> None:
        found = next((event.proposals for event in events if isinstance(event, Found)), None)
        if not (found and self._asked):
            return
        photo, instances = self._asked
        meshes = [mesh for each in instances if (mesh := self._selection.assets.mesh(each.model))]
        if self._document.photos.get(photo.id) == photo and len(meshes) == len(instances):
            solved = review.under_one_focal(photo, list(zip(instances, found, meshes, strict=True)))
            self._editor.edit("Solve focal length", solved)
            spread = f", give or take {100 * found[0].uncertainty.focal:.2g}%" if found[0].uncertainty else ""
            self.remarked.emit(
                f"The focal length is {solved.camera.fx:.0f} px{spread}, from {counted(len(found), 'instance')}."
            )

    def ended(self, finished: bool) -> None:
        self._asked = None
