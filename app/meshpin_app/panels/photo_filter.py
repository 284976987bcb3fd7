"""The controls that filter and sort the list of photos."""

from typing import get_args

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget

from meshpin.choices import Split
from meshpin.project.review import PhotoState
from meshpin.project.store import natural_order
from meshpin_app.look.buttons import icon_button
from meshpin_app.look.widgets import Choice, Field, column
from meshpin_app.model.photo_list import CHECKS, OPEN, Filter
from meshpin_app.model.selection import Selection

TYPING_MS = 150
STATES: dict[str, tuple[PhotoState, ...]] = {
    "All photos": get_args(PhotoState),
    "To do": OPEN,
    **{state.capitalize(): (state,) for state in get_args(PhotoState)},
}


class PhotoFilter(QWidget):
    """A choice's value is empty for any, and else what must match, after an equals sign."""

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection, self._document, self._listed = selection, selection.document, selection.listed
        self.state = Choice({name: name for name in STATES}, "Which photos to list")
        self.name = Field("Name or folder")
        self.model, self.scene = Choice({}, "Photos that show this model"), Choice({}, "Photos of this scene")
        splits = {f"={split}": f"Split {split}" for split in get_args(Split)}
        self.split = Choice({"": "Any split", **splits, "=": "No split"}, "Photos of this split")
        self.assignee = Choice({}, "Photos that are this person's to label")
        self.checking = Choice({"": "Approved or not"} | {f"={name}": name for name in CHECKS}, "Photos by approval")
        self._choices = self.model, self.split, self.scene, self.assignee, self.checking
        self.more = icon_button("filter-outline", "Filter by name, model, split, scene and person", checkable=True)
        self.doubt_first = icon_button("sort-numeric-ascending", "Least confident first", checkable=True)
        self._more = QWidget()
        self._more.setLayout(column(self.name, *self._choices, spacing=4))
        self._more.hide()
        self.setLayout(column(self.state, self._more, spacing=4))
        for choice in (self.state, *self._choices):
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            choice.activated.connect(self._apply)
        typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        typing.timeout.connect(self._apply)
        self.name.textChanged.connect(lambda: typing.start())
        self.more.toggled.connect(self._toggle_more)
        self.doubt_first.toggled.connect(self._apply)
        for change in (self._document.models_changed, self._document.photos_changed, self._document.many_changed):
            change.connect(self._fill)

    def show_counts(self) -> None:
        """Until all photos have been read there is nothing true to count, or to filter."""
        counts, is_whole = self._listed.counts, not self._document.rest.is_due
        for control in (self.state, self.more, self.doubt_first):
            control.setEnabled(is_whole)
        if not is_whole:
            return
        self.state.show_labels({name: f"{name} ({sum(map(counts.__getitem__, of))})" for name, of in STATES.items()})

    def _toggle_more(self, shown: bool) -> None:
        """Filters that are put away stop filtering, so that no photo is missing for a reason out of sight."""
        self._more.setVisible(shown)
        self._fill()
        if not shown:
            for choice in self._choices:
                choice.show_value("")
            self.name.clear()
            self._apply()

    def _fill(self) -> None:
        if not self.more.isChecked():
            return
        document = self._document
        scenes = {photo.scene for photo in document.photos.values()} | {self._listed.filter.scene or ""}
        named = {f"={scene}": scene for scene in sorted(scenes - {""}, key=natural_order)}
        self.scene.show_labels({"": "Any scene", **named, "=": "No scene"})
        people = {photo.assignee for photo in document.photos.values()} | {self._listed.filter.assignee or ""}
        named = {f"={who}": f"For {who}" for who in sorted(people - {""})}
        self.assignee.show_labels({"": "For anybody", **named, "=": "For nobody yet"})
        self.model.show_labels({"": "Any model"} | {f"={each.id}": each.name for each in document.models.values()})
        if self._listed.filter.model not in (None, *document.models):
            self._apply()

    def _apply(self) -> None:
        selection, listed = self._selection, self._listed
        model, split, scene, assignee, checking = (
            value[1:] if (value := choice.currentData()) else None for choice in self._choices
        )
        states = STATES[self.state.currentData()] if self.state.currentIndex() else None
        resorted = self.doubt_first.isChecked() and listed.order != "doubt"
        wanted = Filter(states, model, split, scene, self.name.text().strip(), assignee, checking)
        listed.arrange(wanted, "doubt" if self.doubt_first.isChecked() else "name")
        if listed.ids and selection.photo and (resorted or selection.photo.id not in listed.rows):
            selection.show_photo(listed.ids[0])
