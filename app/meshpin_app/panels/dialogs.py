"""Questions and answers that need a window of their own. A cancelled one gives None, or nothing."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QPlainTextEdit, QProgressDialog, QWidget

from meshpin_app.look.widgets import column

T = TypeVar("T")

MOST_NOTES = 6
UNNOTICED_MS = 300
AT_A_TURN = 16  # items gone through between the window's turns


def existing_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(chosen) if chosen else None


def existing_files(parent: QWidget, title: str, start: Path, suffixes: Iterable[str]) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, title, str(start), _filters(suffixes))
    return [Path(name) for name in chosen]


def existing_file(parent: QWidget, title: str, start: Path, suffixes: Iterable[str]) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, str(start), _filters(suffixes))
    return Path(chosen) if chosen else None


def _filters(suffixes: Iterable[str]) -> str:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(suffixes))
    return f"Files that Meshpin reads ({patterns});;All files (*)"


def new_path(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """A file or folder to make. Nothing asks about overwriting, because whatever is there is kept."""
    chosen, _ = QFileDialog.getSaveFileName(
        parent, title, str(suggestion), options=QFileDialog.Option.DontConfirmOverwrite
    )
    return Path(chosen) if chosen else None


def ask(parent: QWidget, title: str, text: str, answers: Sequence[str]) -> str | None:
    """One of `answers`, of which the first is the default."""
    box = _message(parent, title, text)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next(
        (answer for answer, button in zip(answers, buttons, strict=True) if button is box.clickedButton()), None
    )


def report(parent: QWidget, title: str, summary: str, notes: Sequence[str], folder: Path | None = None) -> None:
    """The first notes are shown. The others are a click away, and so is the `folder`."""
    shown = [f"\N{BULLET} {note}" for note in notes[:MOST_NOTES]]
    box = _message(parent, title, "\n\n".join([summary, *shown]))
    if len(notes) > MOST_NOTES:
        box.setDetailedText("\n\n".join(notes))
    box.setDefaultButton(ok := box.addButton(QMessageBox.StandardButton.Ok))
    box.setEscapeButton(ok)
    if folder:
        show = box.addButton("Show the folder", QMessageBox.ButtonRole.ActionRole)
        show.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder)))
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    open_dialog(box, title)


def going_through(parent: QWidget, text: str, items: Sequence[T]) -> Iterator[T]:
    """If the caller takes long over them, a bar appears and keeps the window drawn. Cancelling it ends them early."""
    dialog = QProgressDialog(text, "Cancel", 0, len(items), parent, minimumDuration=UNNOTICED_MS)
    dialog.setModal(True)
    try:
        for done, item in enumerate(items):
            if done % AT_A_TURN == 0:
                dialog.setValue(done)
            if dialog.wasCanceled():
                return
            yield item
    finally:
        dialog.reset()
        dialog.deleteLater()


def show_text(parent: QWidget, title: str, text: str) -> None:
    dialog = QDialog(parent)
    dialog.setLayout(column(QPlainTextEdit(text, readOnly=True), margins=(12, 12)))
    dialog.resize(760, 320)
    open_dialog(dialog, title)


def _message(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def open_dialog(dialog: QDialog, title: str) -> None:
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
