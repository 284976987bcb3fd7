"""Asking what to import or export. The formats and their options come from the engine's tables."""

import os
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPushButton, QWidget

from meshpin.errors import MeshpinError, naming
from meshpin.pipeline.exchange import EXPORTERS, IMPORTERS, Format, Option
from meshpin_app.look.widgets import Choice, Label, row
from meshpin_app.panels import dialogs
from meshpin_app.panels.form import Form


class PathField(QWidget):
    def __init__(self, near: Path, browse: Callable[[], Path | None]) -> None:
        super().__init__()
        self._near, self.line = near, QLineEdit()
        button = QPushButton("Choose…", autoDefault=False)
        button.clicked.connect(lambda: self.line.setText(str(browse() or self.line.text())))
        self.setLayout(row(self.line, button))

    @property
    def path(self) -> Path | None:
        """As people paste them: in quotes, from their home, or relative to where the project lies."""
        text = self.line.text().strip().strip("\"'")
        text = QUrl(text).toLocalFile() if text.startswith("file://") else text
        return self._near / os.path.expanduser(text) if text else None  # noqa: PTH111


class _FormatForm(Form):
    def __init__(self, parent: QWidget, verb: str, about: str, formats: Mapping[str, Format], near: Path) -> None:
        super().__init__(parent, verb, about, verb)
        self._formats, self._near = formats, near
        self.choice = Choice({name: each.title for name, each in formats.items()}, "The format")
        self.choice.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.choice.setMaxVisibleItems(len(formats))
        self.description, self.place = Label(role="muted", wrap=True), PathField(near, self._browse)
        self.description.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.description.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.add({"Format": self.choice, "": self.description, "From" if formats is IMPORTERS else "To": self.place})
        self.controls: dict[str, QCheckBox | QLineEdit | PathField] = {}
        for option in (option for each in formats.values() for option in each.options):
            if option.name not in self.controls:
                self.controls[option.name] = control = self._control(option)
                self.add({"" if option.kind == "switch" else option.label: control})
        self.choice.currentIndexChanged.connect(self._show_format)
        self.setMinimumWidth(640)

    @property
    def format(self) -> Format:
        return self._formats[self.choice.currentData()]

    @property
    def options(self) -> dict[str, object]:
        values: dict[str, object] = {}
        for name, control in ((option.name, self.controls[option.name]) for option in self.format.options):
            if isinstance(control, QCheckBox):
                values[name] = control.isChecked()
            elif value := control.path if isinstance(control, PathField) else control.text().strip():
                values[name] = value
        return values

    def _browse(self) -> Path | None:
        raise NotImplementedError

    def _control(self, option: Option) -> QCheckBox | QLineEdit | PathField:
        if option.kind == "folder":
            return PathField(self._near, lambda: dialogs.existing_folder(self, option.label, self._near))
        if option.kind == "text":
            return QLineEdit()
        box = QCheckBox(option.label)
        box.setChecked(bool(option.default))
        return box

    def _show_format(self) -> None:
        self.description.setText(self.format.about)
        self.complaint.hide()
        for name, control in self.controls.items():
            self.fields.setRowVisible(control, any(option.name == name for option in self.format.options))


class ImportDialog(_FormatForm):
    def __init__(self, parent: QWidget, near: Path, format_name: str = "bop", source: Path | None = None) -> None:
        super().__init__(parent, "Import", "Photos and meshes stay where they are.", IMPORTERS, near)
        self.choice.show_value(format_name)
        self.place.line.setText(str(source or ""))
        self._show_format()

    def check(self) -> None:
        path = self.place.path
        if path is None:
            raise MeshpinError(f"Choose the {'folder' if self.format.is_folder else 'file'} to import.")
        with naming(path, "cannot be read"):
            path.stat()

    def _browse(self) -> Path | None:
        chosen, near = self.format, self.place.path or self._near
        if chosen.is_folder:
            return dialogs.existing_folder(self, f"Import {chosen.title}", near)
        return dialogs.existing_file(self, f"Import {chosen.title}", near, (chosen.suffix, *chosen.other_suffixes))


class ExportDialog(_FormatForm):
    def __init__(self, parent: QWidget, project: Path, about: str, format_name: str) -> None:
        super().__init__(parent, "Export", about, EXPORTERS, project.parent)
        self._project, self._suggested = project, ""
        self.choice.show_value(format_name)
        self._show_format()

    def check(self) -> None:
        path = self.place.path
        if path is None:
            raise MeshpinError(f"Name the {'folder' if self.format.is_folder else 'file'} to write.")
        with naming(path, "cannot be written"):
            if path.exists() and not (self.format.is_folder and path.is_dir() and not any(path.iterdir())):
                raise MeshpinError(f"{path} exists, and is never overwritten. {unused(path).name} is free.")

    def _browse(self) -> Path | None:
        return dialogs.new_path(self, f"Export {self.format.title}: name it", self.place.path or self._near)

    def _show_format(self) -> None:
        super()._show_format()
        if self.place.line.text() == self._suggested:
            self._suggested = str(unused(self._near / f"{self._project.name}-{self.format.name}{self.format.suffix}"))
            self.place.line.setText(self._suggested)


def unused(path: Path) -> Path:
    """`path`, or if that is taken, its name with the first free number."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in numbered if not other.exists()) if path.exists() else path
