"""Every instance of one model in the listed photos, worst first, and accepting or rejecting many of them at once."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera, Proposal
from meshpin.project import Instance, PhotoRecord, review
from meshpin_app.model.background import Background
from meshpin_app.model.editor import Editor
from meshpin_app.model.photo_list import OPEN
from meshpin_app.model.sameness import SURE
from meshpin_app.model.showing import Showing

BATCH = 100  # photos looked at between two reports of progress

Source = tuple[PhotoRecord, Camera, tuple[Proposal, ...] | None]  # proposals that are not in memory are read


@dataclass(frozen=True)
class Cell:
    photo: PhotoRecord
    instance: Instance  # as shown

    @property
    def key(self) -> str:
        return f"{self.photo.id}/{self.instance.id}"

    @property
    def is_suggestion(self) -> bool:
        return all(each.id != self.instance.id for each in self.photo.instances)

    @property
    def badness(self) -> tuple[bool, bool, float]:
        """To sort by: returned poses, then the others that await review, then accepted ones; each by confidence."""
        instance = self.instance
        unrated = 1 if instance.is_accepted else SURE
        confidence = unrated if instance.confidence is None else instance.confidence
        return instance.is_accepted, instance.state != "returned", confidence


class Survey(QObject):
    """Cells keep their places while they are edited, and one that is rejected leaves. New finds join at the end."""

    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.selection)
        self._editor, self._selection, self._document = editor, editor.selection, editor.document
        self.background = Background(self)
        self.model: str | None = None
        self.cells: list[Cell] = []
        self.left = 0  # photos still to be looked at
        self._found: dict[str, list[Cell]] = {}
        self._places: dict[str, int] = {}
        self._waiting: dict[str, None] = {}
        self._running: Future[dict[str, list[Cell]]] | None = None
        self._document.photo_changed.connect(lambda photo_id: self._look_at([photo_id]))
        self._document.many_changed.connect(self._look_at)
        for change in (self._document.photos_changed, self._selection.assets.meshes.arrived):
            change.connect(lambda: self.begin(self.model))

    @property
    def busy(self) -> bool:
        return self._running is not None

    def begin(self, model: str | None) -> None:
        """None ends the survey."""
        self.model = model if model in self._document.models else None
        self.cells, self._found, self._places, self._waiting, self._running = [], {}, {}, {}, None
        listed, photos = self._selection.listed, self._document.photos
        self._look_at([each for each in listed.ids if self.model and listed.shows(photos[each], self.model)])
        self.changed.emit()

    def accept(self, cells: Sequence[Cell]) -> None:
        """The surest of a photo first, since its focal length may be adopted."""
        photos: dict[str, PhotoRecord] = {}
        for cell in sorted(self._current(cells), key=lambda cell: cell.badness, reverse=True):
            if cell.instance.awaits_review and (mesh := self._selection.assets.mesh(cell.instance.model)):
                photo = photos.get(cell.photo.id, cell.photo)
                photos[photo.id] = review.accept_together(photo, self._document.camera(photo), [(cell.instance, mesh)])
        self._editor.edit_many("Accept in bulk", photos.values())

    def reject(self, cells: Sequence[Cell]) -> None:
        """A photo that loses an accepted pose is no longer complete: the object is probably still there."""
        photos: dict[str, PhotoRecord] = {}
        for cell in self._current(cells):
            photos[cell.photo.id] = replace(
                review.reject(photos.get(cell.photo.id, cell.photo), cell.instance), complete=False
            )
        self._editor.edit_many("Reject in bulk", photos.values())

    def _current(self, cells: Sequence[Cell]) -> list[Cell]:
        """A cell whose photo has changed, and has not been looked at since, would undo that change."""
        return [cell for cell in cells if self._document.photos.get(cell.photo.id) == cell.photo]

    def _look_at(self, photo_ids: Sequence[str]) -> None:
        if self.model:
            self._waiting |= dict.fromkeys(each for each in photo_ids if each in self._selection.listed.rows)
            if not self._running:
                self._go_on()

    def _go_on(self) -> None:
        document, selection, model = self._document, self._selection, self.model
        ids, self.left, self._running = [*islice(self._waiting, BATCH)], len(self._waiting), None
        sources: list[Source] = []
        for each in ids:
            del self._waiting[each]
            proposals = document.proposed.in_memory(each) if selection.listed.states[each] in OPEN else ()
            sources.append((document.photos[each], document.camera(document.photos[each]), proposals))
        if sources:
            showing = Showing({name: selection.assets.mesh(name) for name in document.models}.get)
            self._running = self.background.run(
                lambda: {source[0].id: self._cells(showing, model, *source) for source in sources}, self._take
            )
        else:
            self._arrange()

    def _cells(
        self,
        showing: Showing,
        model: str | None,
        photo: PhotoRecord,
        camera: Camera,
        proposals: tuple[Proposal, ...] | None,
    ) -> list[Cell]:
        """On the thread."""
        with suppress(MeshpinError):  # it is named when its photo is shown
            proposals = self._document.project.proposals(photo.id).proposals if proposals is None else proposals
        _, offered = showing.ranked(photo, camera, proposals or (), dict(self._selection.offered.get(photo.id, {})))
        return [Cell(photo, each) for each in showing.instances(photo, camera, offered) if each.model == model]

    def _take(self, future: Future[dict[str, list[Cell]]]) -> None:
        if future is self._running:
            self._found |= future.result()
            self._go_on()
            self.changed.emit()

    def _arrange(self) -> None:
        cells = [cell for found in self._found.values() for cell in found]
        for cell in sorted((cell for cell in cells if cell.key not in self._places), key=lambda cell: cell.badness):
            self._places[cell.key] = len(self._places)
        self.cells = sorted(cells, key=lambda cell: self._places[cell.key])
