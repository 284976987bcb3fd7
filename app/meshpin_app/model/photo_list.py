"""Which photos are listed, in what order, and which of them are marked."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from meshpin.project import Instance, PhotoRecord, team
from meshpin.project.records import user_name
from meshpin.project.review import PhotoState, photo_state
from meshpin_app.model.document import Document
from meshpin_app.model.outlook import NO_OUTLOOK

Order = Literal["name", "doubt"]
CHECKS: dict[str, Callable[[Instance, str], bool]] = {  # of an instance, and the user's name
    "For me to approve": team.may_approve,
    "With returned poses": lambda instance, _: instance.state == "returned",
    "With approved poses": lambda instance, _: instance.state == "approved",
}
OPEN: tuple[PhotoState, ...] = ("untouched", "proposed", "in progress")


@dataclass(frozen=True)
class Filter:
    """None lets every photo through. An empty split or scene asks for the photos that have none."""

    states: tuple[str, ...] | None = None
    model: str | None = None
    split: str | None = None
    scene: str | None = None
    name: str = ""  # a part of the path, in any case
    assignee: str | None = None
    checking: str | None = None  # one of `CHECKS`


class PhotoList(QObject):
    """The list keeps still under the user's work: a photo stays in its row until the filter or order is set again."""

    rearranged = Signal()
    changed = Signal()  # states or marks

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.filter = Filter()
        self.order: Order = "name"
        self.ids: list[str] = []
        self.rows: dict[str, int] = {}
        self.marked: set[str] = set()
        self.states: dict[str, PhotoState] = {}
        self.counts: Counter[PhotoState] = Counter()
        self._last: object = None
        document.photos_changed.connect(self._reload)
        document.photo_changed.connect(self._on_photo)
        document.many_changed.connect(self.update)
        document.holders_changed.connect(self.changed)
        self._reload()

    @property
    def has_open(self) -> bool:
        """Whether any photo, listed or not, is neither complete nor skipped."""
        return any(self.counts[state] for state in OPEN)

    def arrange(self, wanted: Filter, order: Order) -> None:
        self.filter, self.order = wanted, order
        photos = self._matching(self._document.photos.values())
        self._list([photo.id for photo in (sorted(photos, key=self._doubt) if order == "doubt" else photos)])

    def mark(self, ids: Iterable[str]) -> None:
        self.marked = set(ids)
        self.changed.emit()

    def mark_all(self) -> None:
        self._document.rest.wait()
        self.mark(self.ids)

    def after(self, photo_id: str) -> Iterator[PhotoRecord]:
        """The other listed photos that are neither complete nor skipped, from the next one on and round again."""
        return (photo for photo in self.free_after(photo_id) if self.states[photo.id] in OPEN)

    def free_after(self, photo_id: str) -> Iterator[PhotoRecord]:
        """The other listed photos that nobody else has in hand."""
        row = self.rows.get(photo_id, -1)
        ids = map(self.ids.__getitem__, chain(range(row + 1, len(self.ids)), range(row)))
        return (self._document.photos[each] for each in ids if each not in self._document.holders)

    def beside(self, photo_id: str, step: int) -> PhotoRecord | None:
        row = self.rows[photo_id] + step if photo_id in self.rows else 0
        return self._document.photos[self.ids[row]] if 0 <= row < len(self.ids) else None

    def update(self, ids: Iterable[str]) -> None:
        """Take in a change of these photos. Those that have come to pass the filter join the list."""
        self._last = None
        photos = [photo for each in ids if (photo := self._document.photos.get(each))]
        for photo in photos:
            self.counts[self.states[photo.id]] -= 1
            self.states[photo.id] = state = photo_state(photo, photo.id in self._document.outlooks)
            self.counts[state] += 1
        if new := {photo.id for photo in self._matching(photo for photo in photos if photo.id not in self.rows)}:
            by_name = [each for each in self._document.photos if each in new or each in self.rows]
            self._list(by_name if self.order == "name" else self.ids + [each for each in by_name if each in new])
        self.changed.emit()

    def _on_photo(self, photo_id: str) -> None:
        """The steps of a drag change nothing that is listed, and should not have the list drawn again."""
        if photo := self._document.photos.get(photo_id):
            standing = [(each.model, each.state) for each in photo.instances]
            listed = replace(photo, instances=()), standing, self._document.outlooks.get(photo_id)
            if listed != self._last:
                self.update([photo_id])
                self._last = listed

    def _reload(self) -> None:
        photos, outlooks = self._document.photos, self._document.outlooks
        self.states = {name: photo_state(photo, name in outlooks) for name, photo in photos.items()}
        self.counts, self._last = Counter(self.states.values()), None
        self.arrange(self.filter, self.order)

    def _list(self, ids: list[str]) -> None:
        self.ids, self.rows = ids, {name: row for row, name in enumerate(ids)}
        self.marked &= self.rows.keys()
        self.rearranged.emit()

    def _matching(self, photos: Iterable[PhotoRecord]) -> list[PhotoRecord]:
        wanted, name, user = self.filter, self.filter.name.casefold(), user_name()
        return [
            photo
            for photo in photos
            if (wanted.states is None or self.states[photo.id] in wanted.states)
            and (wanted.split is None or wanted.split == (photo.split or ""))
            and (wanted.scene is None or wanted.scene == photo.scene)
            and (wanted.assignee is None or team.is_same_person(wanted.assignee, photo.assignee))
            and (wanted.checking is None or any(CHECKS[wanted.checking](each, user) for each in photo.instances))
            and (not name or name in photo.path.casefold())
            and (wanted.model is None or self.shows(photo, wanted.model))
        ]

    def shows(self, photo: PhotoRecord, model: str) -> bool:
        """Whether the model is annotated in the photo, or may be offered in it."""
        if self.states[photo.id] in OPEN and model in self._document.outlooks.get(photo.id, NO_OUTLOOK).models:
            return True
        return any(each.model == model and each.state != "rejected" for each in photo.instances)

    def _doubt(self, photo: PhotoRecord) -> float:
        """The least confident first, then those with no confidence, then those that are done."""
        if self.states[photo.id] not in OPEN:
            return 3
        confidence = self._document.outlooks.get(photo.id, NO_OUTLOOK).confidence
        return 2 if confidence is None else confidence
