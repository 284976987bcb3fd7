"""Asking for another detector's boxes, and for what each of its classes stands for."""

from collections import Counter
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFormLayout, QFrame, QLineEdit, QPushButton, QScrollArea, QWidget

from meshpin.errors import MeshpinError
from meshpin.formats.boxes.labelled import LabelledBox, number
from meshpin.pipeline.events import Search
from meshpin.pipeline.outside import ANY, Boxes, class_meaning, models_named, searches_from
from meshpin.words import counted
from meshpin_app.look.widgets import Choice, Label, row
from meshpin_app.model.background import Background
from meshpin_app.model.document import Document
from meshpin_app.panels import dialogs
from meshpin_app.panels.exchange_dialogs import PathField
from meshpin_app.panels.form import Form

ABOUT = (
    "Give a pose to each box that another detector or a labelling tool found. The boxes may be loose or cut off. "
    "Choose a BOP or COCO JSON file, or a VOC or YOLO file or folder."
)
TYPING_MS = 300
MOST_CLASSES = 100  # rows: the commonest
Read = tuple[list[LabelledBox], list[MeshpinError]]


class BoxesDialog(Form):
    """Once it is accepted, `searches` are by photo id, and `problems` are the files and boxes that were left out."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, "Pose boxes from a file", ABOUT, "Pose the boxes")
        self._document, near = document, document.project.folder.parent
        self.searches: dict[str, list[Search]] = {}
        self.problems: list[MeshpinError] = []
        self.choices: dict[str, Choice] = {}  # by class
        self._read: Read = [], []
        self._background, self._asked = Background(self), 0
        self.place = PathField(near, lambda: dialogs.existing_file(self, "Boxes", near, (".json", ".xml", ".txt")))
        names = (".json", ".yaml", ".yml", ".txt", ".names")
        self.names = PathField(near, lambda: dialogs.existing_file(self, "Names", near, names))
        self.names.line.setPlaceholderText("Only for numbers: COCO annotations, data.yaml or classes.txt")
        folder = QPushButton("Folder…", autoDefault=False)
        folder.clicked.connect(self._choose_folder)
        self.least = QLineEdit(placeholderText="Any")
        self.least.setMaximumWidth(90)
        self._classes = QScrollArea(widgetResizable=True)
        self._classes.setFrameShape(QFrame.Shape.NoFrame)
        self._classes.setMinimumHeight(150)
        self.add({"Boxes": row(self.place, folder), "Names": self.names, "Lowest score": self.least})
        self.add({"Classes": self._classes})
        self._timer = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._timer.timeout.connect(self._start_reading)
        for field in (self.place, self.names):
            field.line.textChanged.connect(self._on_typing)
        self.finished.connect(self._stop_reading)
        self.setMinimumWidth(680)
        self._show_classes("They are listed here once a file is read.")

    def check(self) -> None:
        (boxes, self.problems), photos = (self._read[0], list(self._read[1])), list(self._document.all_photos())
        try:
            least = number(text, "The lowest score") if (text := self.least.text().strip()) else None
        except ValueError as error:
            raise MeshpinError(f"{error}.") from None
        classes = {label: choice.currentData() for label, choice in self.choices.items()}
        if not any(classes.values()):
            raise MeshpinError("Choose a model or a category for at least one class.")
        self._document.save_settings()
        source = replace(self._source(), classes=classes, min_score=least)
        self.searches = searches_from(source, boxes, self._document.project, photos, self.problems.append).searches
        if not self.searches:
            raise self.problems[-1] if self.problems else MeshpinError("No box of these classes scores so high.")

    def _source(self) -> Boxes:
        return Boxes(self.place.path or "", self.names.path)

    def _choose_folder(self) -> None:
        if folder := dialogs.existing_folder(self, "Boxes", self._document.project.folder.parent):
            self.place.line.setText(str(folder))

    def _stop_reading(self) -> None:
        self._timer.stop()
        self._background.close()

    def _on_typing(self) -> None:
        self._asked += 1
        self._read = [], []
        self.complaint.hide()
        self._show_classes("Reading…" if self.place.path else "")
        self._timer.start()

    def _start_reading(self) -> None:
        source, problems = self._source(), list[MeshpinError]()
        if self.place.path:
            self._background.run(lambda: (source.read(problems.append), problems), partial(self._on_read, self._asked))

    def _on_read(self, asked: int, future: Future[Read]) -> None:
        if asked != self._asked:
            return
        try:
            self._read = future.result()
        except MeshpinError as error:
            self._read = [], [error]
        boxes, problems = self._read
        self._show_classes("" if boxes or problems else "There are no boxes in it.")
        self.complaint.setText(str(problems[0]) if problems else "")
        self.complaint.setVisible(bool(problems))

    def _show_classes(self, otherwise: str) -> None:
        boxes, models, page = self._read[0], list(self._document.models.values()), QWidget()
        categories = Counter(model.category for model in models if model.category)
        meanings = {"": "Leave out", ANY: "Any model"}
        meanings |= {name: f"The category {name}, of {counted(count, 'model')}" for name, count in categories.items()}
        meanings |= {model.id: model.name for model in models if model.id not in meanings}
        examples, layout = {box.label: box for box in boxes}, QFormLayout(page, horizontalSpacing=14)
        layout.setContentsMargins(0, 0, 6, 0)
        self.choices = {}
        for label, count in Counter(box.label for box in boxes).most_common(MOST_CLASSES):
            self.choices[label] = choice = Choice(meanings, "What to look for in these boxes")
            wanted = models_named(class_meaning(examples[label], models), models)
            usual = (
                ANY if not label else next((m for m in meanings if m != ANY and models_named(m, models) == wanted), "")
            )
            choice.show_value(usual)
            layout.addRow(Label(f"{label[:40] or 'No class'} ({count})"), choice)
        if not boxes:
            layout.addRow(Label(otherwise, "muted"))
        self._classes.setWidget(page)
        self.go.setEnabled(bool(boxes))
        self.go.setDefault(True)
