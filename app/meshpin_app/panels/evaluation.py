"""The window that shows how the proposals compare with the accepted poses."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import QPushButton, QWidget

from meshpin.choices import EvaluatedSplit
from meshpin.errors import MeshpinError
from meshpin.evaluate.figures import MPPE_VIEWS, VIEWS, FalsePositive
from meshpin.evaluate.plots import HEIGHT, Inks
from meshpin.pipeline import evaluation_sheets as sheets
from meshpin.pipeline.evaluating import Evaluation, evaluate_project
from meshpin.pipeline.evaluation_page import write_page
from meshpin.project.store import Report
from meshpin_app.look import theme
from meshpin_app.look.widgets import Choice, Label, Line, column, row
from meshpin_app.model.selection import Selection
from meshpin_app.panels import dialogs
from meshpin_app.panels.report_window import Card, ReportWindow


class EvaluationWindow(ReportWindow):
    def __init__(self, main: QWidget, selection: Selection) -> None:
        super().__init__(main, selection, "Evaluation")
        self.evaluation: Evaluation | None = None
        self._split: EvaluatedSplit | None = None
        self.split = Choice(sheets.SPLITS, "Which photos are measured")
        self.model, self.labels = Choice({}, "The model"), Choice({}, "The labels that the plots and pictures are for")
        self.views = Choice({str(n): f"{n} views" for n in VIEWS}, "The viewpoints of the confusion matrix")
        self.views.show_value(str(MPPE_VIEWS))
        self.save = QPushButton("Save as HTML…", autoDefault=False)
        self.plots, self._about = [(Line("heading"), QSvgWidget()) for _ in range(3)], Line("muted")
        for choice in (self.split, self.model, self.labels):
            choice.setMinimumWidth(170)
        self.head.insertWidget(1, self.split)
        self.head.addWidget(self.save)
        for title, plot in self.plots:
            title.setAlignment(Qt.AlignmentFlag.AlignCenter)
            title.setFixedHeight(18)
            plot.setMaximumHeight(HEIGHT)
            plot.setMinimumSize(220, 250)
        plots = row(*(column(title, plot, spacing=2) for title, plot in self.plots), spacing=0)
        worst = row(Label("WORST FALSE POSITIVES", "heading"), self._about, spacing=12)
        right = column(row(self.labels, None, self.views), plots, worst, self.cards)
        self.body.setLayout(row(column(self.model, self.sheet), right, spacing=18))
        self.resize(self.screen().availableSize().boundedTo(QSize(1340, 860)))
        self.split.activated.connect(self._choose_split)
        for choice in (self.model, self.labels, self.views):
            choice.activated.connect(self._refresh)
        self.save.clicked.connect(self._save)

    def measure(self) -> None:
        self.evaluation = None
        self.save.setEnabled(False)
        super().measure()

    def work(self, report: Report) -> Iterator[Any]:
        return evaluate_project(self.project(), self._split, report=report)

    def show_result(self, result: Evaluation) -> None:
        self.evaluation, measured = result, result.figures["all"].by_model
        self.headline.setText(sheets.headline(result))
        self.notes.setText("\n".join(result.notes))
        self.split.show_value(result.split)
        self.model.show_labels(
            {"": "All models"} | {id_: name for id_, name in result.names.items() if id_ in measured}
        )
        self.labels.show_labels({kind: sheets.LABELS[kind] for kind in sheets.kinds(result)})
        self.save.setEnabled(True)
        self._refresh()

    def _choose_split(self) -> None:
        self._split = self.split.currentData()
        self.measure()

    def _refresh(self) -> None:
        if (evaluation := self.evaluation) is None:
            return
        model, colours = self.model.currentData(), theme.current()
        self.sheet.show_rows(sheets.summary(evaluation, model))
        of_kind = evaluation.figures[self.labels.currentData()]
        figures = of_kind.by_model.get(model) if model else of_kind
        inks, views = Inks(colours.muted, colours.line, colours.accent), int(self.views.currentData())
        drawn = list(sheets.plots(figures, inks, views).items()) if figures else []
        for index, (title, plot) in enumerate(self.plots):
            for part in (title, plot):
                part.setVisible(index < len(drawn))
            if index < len(drawn):
                title.setText(drawn[index][0].upper())
                plot.load(drawn[index][1].encode())
                plot.renderer().setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        worst = evaluation.false_positives(figures) if figures else []
        self._about.setText(sheets.about_false_positives(worst))
        self.show_cards([self._card(evaluation, false) for false in worst])

    def _card(self, evaluation: Evaluation, false: FalsePositive) -> Card:
        draw = partial(sheets.picture, evaluation, false, close=True)
        return Card(*sheets.caption(evaluation, false), draw, partial(self.go_to, false.case, false.model))

    def _save(self) -> None:
        folder, evaluation = self.selection.document.project.folder, self.evaluation
        path = dialogs.new_path(self, "Save as HTML", folder.with_name(f"{folder.name}-evaluation.html"))
        if not (path and evaluation):
            return
        path, problems = path if path.suffix else path.with_suffix(".html"), list[MeshpinError]()

        def say(future: Future[None]) -> None:
            try:
                future.result()
                self.notes.setText("\n".join([*evaluation.notes, f"Saved as {path}."]))
                self.notes.show()
            except MeshpinError as error:
                problems.insert(0, error)
            self.show_problems(list(map(str, problems)))

        self.measuring.also(partial(write_page, evaluation, path, report=problems.append), say)
