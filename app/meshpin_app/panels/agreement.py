"""The window that shows how far two labellings of the same photos disagree."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from meshpin.pipeline.agreement import Agreement, compare_labels
from meshpin.project.store import Report
from meshpin_app.look.widgets import Label, Line, column, row
from meshpin_app.model.selection import Selection
from meshpin_app.panels.report_window import Card, ReportWindow

ABOUT = "A pair agrees when its MSSD is under 0.2 diameters. Degrees and MSSD are medians. Confirmed symmetries count."
MOST_ROWS = 10  # in sight at once


class AgreementWindow(ReportWindow):
    def __init__(self, main: QWidget, selection: Selection) -> None:
        super().__init__(main, selection, "Agreement")
        self.agreement: Agreement | None = None
        key = Line("muted")
        key.setText(
            "Blue is the first person named, and orange the second or the only one. Click one to open its photo."
        )
        self.body.setLayout(column(self.sheet, row(Label("FURTHEST APART", "heading"), key, spacing=12), self.cards))
        self.resize(self.screen().availableSize().boundedTo(QSize(1060, 760)))

    def work(self, report: Report) -> Iterator[Any]:
        return compare_labels(self.project(), report=report)

    def show_result(self, result: Agreement) -> None:
        self.agreement, rows = result, result.sheet()
        self.headline.setText(result.headline())
        self.notes.setText("\n".join([ABOUT, *result.notes]))
        self.sheet.show_rows(rows)
        self.sheet.setFixedHeight((min(len(rows), MOST_ROWS) + 1) * self.sheet.rowHeight(0))
        self.show_cards(
            [
                Card(
                    *result.caption(each), partial(result.picture, each), partial(self.go_to, each.photo.id, each.model)
                )
                for each in result.worst
            ]
        )
