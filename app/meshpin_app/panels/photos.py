"""The list of photos."""

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QPixmap, QPixmapCache
from PySide6.QtWidgets import QMenu, QWidget

from meshpin.project import PhotoRecord
from meshpin.project.review import PhotoState
from meshpin_app.look import theme, words
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Bar, Label, Line, column, pixmap, row
from meshpin_app.model.outlook import NO_OUTLOOK
from meshpin_app.model.selection import Selection
from meshpin_app.panels.photo_filter import PhotoFilter

BADGES: dict[PhotoState, str] = {
    "untouched": "circle-outline",
    "proposed": "circle-double",
    "in progress": "circle-half-full",
    "complete": "check-circle",
    "skipped": "minus-circle-outline",
}
PICTURE = QSize(60, 45)
HELD_ROWS = 100  # thumbnails kept on each side of those in sight


class PhotosPanel(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection, self._document, self._assets = selection, selection.document, selection.assets
        self._listed = selection.listed
        self.filter = PhotoFilter(selection)
        self.rows = RowList(self._describe, PICTURE)
        self.rows.takes_many = True
        self.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.menu = QMenu(self)  # of a right click
        self.count, self.note, self._bar = Line(), Line("muted"), Bar()
        head = row(Label("PHOTOS", "heading"), None, self.filter.doubt_first, self.filter.more, spacing=2)
        foot = column(self._bar, self.count, self.note, spacing=4)
        layout = column(head, self.filter, self.rows, foot, margins=(10, 6), spacing=6)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setMinimumWidth(170)

        self.rows.picked.connect(self._pick)
        self.rows.added.connect(self._add)
        self.rows.customContextMenuRequested.connect(self._open_menu)
        self._letting_go = QTimer(self, singleShot=True, interval=50)
        self._letting_go.timeout.connect(self._hold_thumbnails)
        self.rows.verticalScrollBar().valueChanged.connect(self._on_scroll)
        self._assets.thumbnails.arrived.connect(self.rows.viewport().update)
        selection.changed.connect(self._follow)
        self._listed.rearranged.connect(self._list)
        self._listed.changed.connect(self._refresh)
        self._document.rest.progressed.connect(self._refresh)
        self._list()

    def _list(self) -> None:
        photo = self._selection.photo
        self.rows.current = None  # so that it is scrolled to
        self.rows.show_rows(self._listed.ids, photo.id if photo else None)
        self._on_scroll()
        self._refresh()

    def _follow(self) -> None:
        photo = self._selection.photo
        if photo and photo.id != self.rows.current:
            self.rows.show_rows(self.rows.keys, photo.id)

    def _refresh(self) -> None:
        listed, total = self._listed, len(self._document.photos)
        complete, skipped = listed.counts["complete"], listed.counts["skipped"]
        notes = (
            f"{len(listed.marked)} selected" * bool(listed.marked),
            f"{len(listed.ids)} listed" * (len(listed.ids) != total),
            f"{skipped} skipped" * bool(skipped),
        )
        self.count.setText(f"{complete} of {total} complete" if total else "No photos yet")
        if self._document.rest.is_due:
            self.count.setText("Reading the other photos…")
            complete, skipped, total = 0, round(100 * self._document.rest.fraction), 100
        self.note.setText(", ".join(filter(None, notes)))
        self.note.setVisible(any(notes))
        self._bar.show_value(complete / max(total, 1), skipped / max(total, 1))
        self.filter.show_counts()
        self.rows.marked = listed.marked
        self.rows.viewport().update()

    def _pick(self, photo_id: str) -> None:
        self._listed.mark(())
        self._selection.show_photo(photo_id)

    def _add(self, photo_id: str, as_range: bool) -> None:
        listed, shown = self._listed, self._selection.photo
        start = shown.id if shown and shown.id in listed.rows else photo_id
        if as_range:
            first, last = sorted((listed.rows[start], listed.rows[photo_id]))
            listed.mark(listed.ids[first : last + 1])
        else:
            listed.mark((listed.marked or {start}) ^ {photo_id})

    def _open_menu(self, point: QPoint) -> None:
        if photo_id := self.rows.key_at(point):
            if photo_id not in self._listed.marked:
                self._pick(photo_id)
            self.menu.popup(self.rows.viewport().mapToGlobal(point))

    def _on_scroll(self) -> None:
        if not self._letting_go.isActive():
            self._letting_go.start()

    def _hold_thumbnails(self) -> None:
        photos = self._document.photos
        wanted, held = ([photos[key] for key in self.rows.keys_in_sight(margin)] for margin in (0, HELD_ROWS))
        self._assets.hold_thumbnails(wanted, held)

    def _describe(self, photo_id: str) -> Row:
        photo = self._document.photos[photo_id]
        state, badge = self._state(photo)
        tip = self._assets.error(photo) or photo.path + f", in the scene {photo.scene}" * bool(photo.scene)
        tip += f", for {photo.assignee}" * bool(photo.assignee)
        return Row(photo.name, state, self._picture(photo), badge, tip, self._telling(photo), photo.split or "")

    def _telling(self, photo: PhotoRecord) -> int:
        rows = (self._listed.beside(photo.id, step) for step in (-3, -2, -1, 1, 2, 3))
        names = [photo.name, *(each.name for each in rows if each)]
        return next((at for at, letters in enumerate(zip(*names, strict=False)) if len(set(letters)) > 1), 0)

    def _picture(self, photo: PhotoRecord) -> QPixmap | None:
        """Scaled once, so that drawing the list is only copying."""
        size, picture = PICTURE * self.devicePixelRatioF(), QPixmap()
        key = f"{photo.path}/{photo.sha256}/{size.width()}"
        if not QPixmapCache.find(key, picture):
            if (thumbnail := self._assets.thumbnail(photo)) is None:
                return None
            smoothly = Qt.TransformationMode.SmoothTransformation
            picture = pixmap(thumbnail).scaled(size, Qt.AspectRatioMode.KeepAspectRatio, smoothly)
            QPixmapCache.insert(key, picture)
        return picture

    def _state(self, photo: PhotoRecord) -> tuple[str, tuple[str, str]]:
        colours, state = theme.current(), self._listed.states[photo.id]
        if self._assets.error(photo):
            return "Unreadable", ("alert-circle", colours.danger)
        if photo.id in self._document.holders:
            return self._document.holders[photo.id] or "In use", ("account-lock", colours.text)
        confidence = self._document.outlooks.get(photo.id, NO_OUTLOOK).confidence
        rating = f" {words.chance(confidence)}" if state == "proposed" and confidence is not None else ""
        begun = state in ("in progress", "complete")
        return state.capitalize() + rating, (BADGES[state], colours.accent if begun else colours.muted)
