"""The list of photos."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from meshpin.project import PhotoRecord
from meshpin_app.look import theme
from meshpin_app.look.rows import Row, RowList
from meshpin_app.look.widgets import Bar, Label, column, pixmap
from meshpin_app.model.selection import Selection


class PhotosPanel(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection, self._document, self._assets = selection, selection.document, selection.assets
        self.rows = RowList(self._describe, QSize(64, 48))
        self.count = Label(role="muted")
        self._bar = Bar()
        self.setLayout(column(Label("PHOTOS", "heading"), self.rows, self._bar, self.count, margins=(10, 12)))
        self.rows.picked.connect(selection.show_photo)
        for signal in (selection.changed, self._document.photo_changed, self._assets.thumbnails.arrived):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        photos, current = self._document.photos, self._selection.photo
        self.rows.show_rows(list(photos), current.id if current else None)
        complete = sum(photo.complete for photo in photos.values())
        self.count.setText(f"{complete} of {len(photos)} complete" if photos else "No photos yet")
        self._bar.show_value(complete / max(len(photos), 1))

    def _describe(self, photo_id: str) -> Row:
        photo = self._document.photos[photo_id]
        thumbnail = self._assets.thumbnail(photo)
        state, badge = self._state(photo)
        picture = None if thumbnail is None else pixmap(thumbnail)
        return Row(photo.name, state, picture, badge, self._assets.error(photo) or photo.path)

    def _state(self, photo: PhotoRecord) -> tuple[str, tuple[str, str]]:
        colours = theme.current()
        if self._assets.error(photo):
            return "Unreadable", ("alert-circle", colours.danger)
        if photo.complete:
            return "Complete", ("check-circle", colours.accent)
        if photo.instances:
            return "In progress", ("circle-half-full", colours.accent)
        if self._document.proposals(photo.id):
            return "Proposed", ("circle-double", colours.muted)
        return "Untouched", ("circle-outline", colours.muted)
