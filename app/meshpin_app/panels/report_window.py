"""A window beside the main one, with a table of figures and pictures that each open their photo."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QHideEvent, QIcon, QPixmap
from PySide6.QtWidgets import QDialog, QHeaderView, QListWidget, QListWidgetItem, QPushButton, QTableWidget, QWidget
from PySide6.QtWidgets import QTableWidgetItem as Cell

from meshpin.errors import MeshpinError
from meshpin.pipeline.events import Progress
from meshpin.project import Project
from meshpin.project.store import Report
from meshpin_app.jobs.measuring import Measuring
from meshpin_app.look import theme
from meshpin_app.look.widgets import Bar, Label, Line, column, pixmap, plain_tip, row
from meshpin_app.model.selection import Selection

CARD = QSize(184, 138)
MOST_PROBLEMS = 3


@dataclass(frozen=True)
class Card:
    what: str
    where: str
    draw: Callable[[int], np.ndarray]  # given the longer side
    open: Callable[[], object]


class Sheet(QTableWidget):
    """Rows of plain text, of which the first holds the headings."""

    def __init__(self) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setStyleSheet(
            "QTableView, QHeaderView, QHeaderView::section { background: transparent; border: none; }"
            "QHeaderView::section { font-weight: bold; padding: 4px 3px; }"
        )

    def show_rows(self, sheet: Sequence[Sequence[str]]) -> None:
        headings, *rows = sheet
        self.setRowCount(len(rows))
        self.setColumnCount(len(headings))
        self.setHorizontalHeaderLabels([headings[0], *(f"\N{EM SPACE}{each}" for each in headings[1:])])
        if first := self.horizontalHeaderItem(0):
            first.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells):
                self.setItem(number, place, cell := Cell(text))
                side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                cell.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        self.resizeColumnsToContents()
        self.setFixedWidth(self.horizontalHeader().length() + 16)


class ReportWindow(QDialog):
    """It measures when it is opened and when it is asked to. A subclass says what, and fills `body` with the result."""

    def __init__(self, main: QWidget, selection: Selection, title: str) -> None:
        super().__init__()  # with a parent it would always cover the photo that it opens
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._main = main
        self.selection, self.measuring = selection, Measuring(self)
        self.headline, self.notes, self.problems = Line("lead"), Label(role="muted", wrap=True), Label("", "danger")
        self.sheet, self.cards, self.body, self._bar = Sheet(), _card_list(), QWidget(), Bar()
        self.again = QPushButton("Measure again", autoDefault=False)
        self._cards: Sequence[Card] = ()
        self._drawing: list[Future[np.ndarray]] = []
        self.problems.setWordWrap(True)
        self.head = row(self.headline, self.again)
        layout = column(self.head, self._bar, self.problems, self.notes, self.body, None, margins=(18, 14))
        layout.setStretchFactor(self.body, 1000)
        self.setLayout(layout)
        self.again.clicked.connect(self.measure)
        self.cards.itemClicked.connect(self._open)
        self.cards.itemActivated.connect(self._open)
        self.measuring.progressed.connect(self._show_progress)
        self.measuring.finished.connect(self._show_result)

    def project(self) -> Project:
        """With the project's own labels, whichever are on show."""
        return Project(self.selection.document.project.folder)

    def work(self, report: Report) -> Iterator[Any]:
        """Runs on a thread."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self.measure()

    def measure(self) -> None:
        self.selection.document.saver.flush()
        self.show_cards(())
        for part in (self.body, self.notes, self.problems):
            part.hide()
        self._show_progress(Progress("", 0))
        self.measuring.start(self.work)

    def show_cards(self, cards: Sequence[Card]) -> None:
        for future in self._drawing:
            future.cancel()
        self._cards, self._drawing = cards, []
        self.cards.clear()
        blank, side = QPixmap(CARD), round(CARD.width() * self.devicePixelRatioF())
        blank.fill(theme.current().canvas)
        for number, card in enumerate(cards):
            self.cards.addItem(item := QListWidgetItem(QIcon(blank), f"{card.what}\n{card.where}"))
            item.setToolTip(plain_tip(f"{card.what}, {card.where}"))
            item.setSizeHint(self.cards.gridSize() - QSize(4, 4))
            self._drawing.append(self.measuring.also(partial(card.draw, side), partial(self._show_picture, number)))

    def show_problems(self, problems: Sequence[str]) -> None:
        more = [f"And {len(problems) - MOST_PROBLEMS} more."] * (len(problems) > MOST_PROBLEMS)
        self.problems.setText("\n".join([*problems[:MOST_PROBLEMS], *more]))
        self.problems.setVisible(bool(problems))

    def go_to(self, photo_id: str, model_id: str) -> bool:
        """Show a photo in the main window, if it is still in the project."""
        self.selection.document.rest.wait()
        if photo_id not in self.selection.document.photos:
            return False
        self.selection.show_photo(photo_id)
        self.selection.select_model(model_id)
        self._main.window().raise_()
        self._main.window().activateWindow()
        return True

    def shut_down(self) -> None:
        self.measuring.close()
        self.hide()
        self.deleteLater()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.measuring.stop()

    def _open(self, item: QListWidgetItem) -> None:
        self._cards[self.cards.row(item)].open()

    def _show_picture(self, number: int, future: Future[np.ndarray]) -> None:
        if future in self._drawing:
            try:
                picture = pixmap(future.result())
            except MeshpinError as error:
                self.show_problems([str(error)])
                return
            picture.setDevicePixelRatio(self.devicePixelRatioF())
            icon = QIcon(picture)
            icon.addPixmap(picture, QIcon.Mode.Selected)  # or Qt tints it
            self.cards.item(number).setIcon(icon)

    def _show_progress(self, progress: Progress) -> None:
        self.headline.setText("Measuring…")
        self._bar.show()
        self._bar.show_value(progress.fraction)

    def _show_result(self, result: object, problems: list[str]) -> None:
        self._bar.hide()
        self.show_problems(problems)
        self.headline.setText("Nothing to measure")
        if result:
            self.show_result(result)
            self.body.show()
            self.notes.setVisible(bool(self.notes.text()))


def _card_list() -> QListWidget:
    cards = QListWidget()
    cards.setViewMode(QListWidget.ViewMode.IconMode)
    cards.setMovement(QListWidget.Movement.Static)
    cards.setResizeMode(QListWidget.ResizeMode.Adjust)
    cards.setIconSize(CARD)
    cards.setGridSize(CARD + QSize(14, 18 + 2 * cards.fontMetrics().height()))
    cards.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    cards.setStyleSheet("QListWidget { background: transparent; border: none; }")
    cards.setCursor(Qt.CursorShape.PointingHandCursor)
    return cards
